"""Input past a limit is refused by name. How quickly is for the `limits` benchmark to say."""

import json

import pytest

from tests.runaways import RUNAWAYS, plant
from tests.support import variables


@pytest.mark.parametrize("case", RUNAWAYS)
def test_a_runaway_file_is_refused_by_name(work, case):
    name, told = plant(case, work.folder)
    ran = work.run("resolve", code=1)
    assert name in ran.err
    assert told in ran.err


def test_a_large_honest_file_works(work):
    entries = "".join(f'  host{n} = {{ ip = "10.0.{n // 256}.{n % 256}", port = {n} }}\n' for n in range(50_000))
    work.write("main.tf", variables(hosts="type = map(object({ ip = string, port = number }))"))
    assert work.write("terraform.tfvars", f"hosts = {{\n{entries}}}\n".encode()).stat().st_size > 2_000_000
    hosts = work.values()["hosts"]
    assert (len(hosts), hosts["host49999"]) == (50_000, {"ip": "10.0.195.79", "port": 49999})


def test_the_deepest_value_allowed_survives_a_version(work):
    nested = "[" * 63 + "1" + "]" * 63
    work.write("deep.tfvars", f"x = {nested}")
    spec = {"varsFrom": [{"kind": "File", "path": "deep.tfvars"}], "targets": [{"file": {"path": "out.tfvars.json"}}]}
    work.manifests(
        {"apiVersion": "varsmith.dev/v1alpha1", "kind": "VarStack", "metadata": {"name": "app"}, "spec": spec}
    )
    work.apply()
    assert "No changes" in work.run("promote", "app", "v1").out
    assert json.loads((work / "out.tfvars.json").read_text())["x"] == json.loads(nested)
    assert "wins" in work.run("explain").out
