"""What could not be checked is not delivered, and no argument or secret goes astray."""

import os

import pytest
import yaml

from tests.servers.kube import Cluster
from tests.services import serving_hcp
from tests.support import config_map, layer, stack, variables
from varsmith.fronts.cli.main import main

OUT = [{"file": {"path": "out.tfvars"}}]
RULE = 'type = number;validation {;condition = var.size <= 10;error_message = "At most 10.";}'


def test_a_rule_that_runs_away_passes_nothing(work):
    endless = "can(setproduct(range(1000), range(1000), range(var.size)))"
    work.write("m/main.tf", variables(size=RULE.replace("var.size <= 10", endless)))
    work.manifests(stack(module="m", vars={"size": 9}, targets=OUT))
    assert "was not checked" in work.apply(code=1).err
    assert not (work / "out.tfvars").exists()


def test_a_crash_while_judging_passes_no_rule(work, monkeypatch):
    def crash(*_):
        raise MemoryError

    work.write("m/main.tf", variables(size=RULE))
    work.manifests(stack(module="m", vars={"size": 9}, targets=OUT))
    monkeypatch.setattr("varsmith.language.functions.interpreter.Interpreter.evaluate", crash)
    assert main(["apply", "--auto-approve"]) != 0
    assert not (work / "out.tfvars").exists()


def test_a_file_that_could_not_be_read_back_is_not_written(work):
    for name in "ab":
        work.write(name, "x" * 9 * 2**20)
    work.manifests(stack(vars=[{"name": name, "valueFrom": {"file": name}} for name in "ab"], targets=OUT))
    assert "larger than the 16 MiB" in work.apply(code=1).err
    assert not (work / "out.tfvars").exists()


def test_values_may_stand_before_the_command(work):
    work.write("main.tf", variables(token="sensitive = true"))
    ran = work.run("-var", "token=s3cret", "--format", "json", "resolve")
    assert (ran.json, "s3cret" in ran.text) == ({"token": "(sensitive)"}, False)


@pytest.mark.parametrize(
    "command",
    [
        "-var token=s3cret plan",
        "-var token=s3cret",
        "--vars token=s3cret resolve",
        "-var token= s3cret resolve",
        "token=s3cret resolve",
        "resolve token=s3cret",
        "resolve -var-file token=s3cret",
        "explain . token=s3cret",
        "plan -var token=s3cret",
        "run app -var token=s3cret plan",
        "resolve --show-sensitive=s3cret",
        "resolve -f token=s3cret",
    ],
)
def test_a_usage_error_quotes_no_value(work, command):
    work.write("main.tf", variables(token="sensitive = true"))
    assert "s3cret" not in work.run(*command.split(), code=1).text


def test_a_repeated_option_is_told_of(work):
    work.manifests(stack("a", {"ring": "a"}), stack("b", {"ring": "b"}))
    ran = work.run("check", "-l", "ring=a", "--selector", "ring=b", "--format", "json")
    assert (ran.json["checked"], "--selector is given more than once" in ran.err) == (["b"], True)
    assert work.run("check", "-l", "ring=a", "-l", "ring=a").err == ""


def test_import_takes_every_workspace_named(work):
    with serving_hcp(work) as hcp:
        hcp.add_workspace("dev")
        for name in ("dev", "prod"):
            hcp.set_variable(name, "env", name)
        both = ["import", "--workspace", "acme/prod", "--workspace", "acme/dev"]
        assert "one at a time" in work.run(*both, "--name", "one", code=1).err
        work.run(*both, "-o", "varsmith.yaml")
        assert [work.values(name) for name in ("dev", "prod")] == [{"env": "dev"}, {"env": "prod"}]


def test_exec_hands_on_the_callers_descriptors(work):
    work.write("main.tf", variables(size="default = 1"))
    reader, writer = os.pipe()
    os.write(writer, b"hello")
    os.close(writer)
    assert work.spawn("exec", "--", "cat", f"/dev/fd/{reader}", pass_fds=[reader]).out == "hello"
    os.close(reader)


def test_files_are_previewed_against_a_namespace(work, tmp_path):
    spec = {"varsFrom": [{"kind": "ConfigMap", "name": "values"}], "targets": [{"secret": {"name": "out"}}]}
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.apply(*yaml.safe_load_all(work.run("schema", "--crds").out))
        cluster.namespace("team")
        work.setenv(KUBECONFIG=cluster.kubeconfig)
        held = [stack(**spec), layer("all", selector={}, vars={"zone": "a"}), config_map("values", size="1")]
        cluster.kubectl("apply", "-n", "team", "-f", work.manifests(*held, name="held.yaml"))
        work.apply("-n", "team")
        work.manifests(stack(suspend=True, **spec), config_map("values", size="2"), name="next.yaml")
        preview = ("-n", "team", "-f", "next.yaml")
        assert work.values("app", *preview) == {"size": "2", "zone": "a"}
        (planned,) = work.run("plan", "--format", "json", *preview).json["stacks"]
        changes = [(each["action"], each["name"]) for each in planned["targets"][0]["changes"]]
        assert (planned["suspended"], planned["active"], changes) == (True, "v1", [("update", "size")])
        assert "kubectl apply" in work.apply(*preview, code=1).err
        assert "No changes" in work.run("plan", "-n", "team").out
        work.manifests(stack(namespace="other"), name="next.yaml")
        assert "is in namespace other" in work.run("plan", *preview, code=1).err
