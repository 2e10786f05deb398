"""After any edit, the value is what was asked, nothing else has changed, and setting it back restores the bytes.

With VAR_FILES set to a folder, the same runs over every var file below it.
"""

import json
import os
import random
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from tests.model.test_edits import AWKWARD
from tests.servers.programs import require
from tests.support import layer, stack
from varsmith.language.values.value import format_path

EDITS_PER_FILE = 3
FOUND = sorted(
    path
    for pattern in ("*.tfvars", "*.tfvars.json")
    for path in (Path(os.environ["VAR_FILES"]).rglob(pattern) if "VAR_FILES" in os.environ else ())
    if path.is_file()
)


def leaves(data, path=()):
    if isinstance(data, dict | list):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(item, (*path, step))
    elif data is not None:
        yield path, data


def spelt(value):
    return json.dumps(value) if isinstance(value, bool) else str(value)


def another(value, rng):
    if isinstance(value, str):
        return rng.choice([each for each in AWKWARD if each != value])
    return not value if isinstance(value, bool) else value + rng.choice([1, 1000, Decimal("0.5")])


def unformatted(work, contents):
    """The positions of those that `tofu fmt` would change."""
    for number, content in enumerate(contents):
        work.write(f"fmt/{number}.tfvars", content)
    listed = subprocess.run([require("tofu"), "fmt", "-check", work / "fmt"], capture_output=True, text=True).stdout
    return {int(Path(line).stem) for line in listed.split()}


def holds_for(work, name, content, rng):
    """The edits that were made, and those of them after which setting back did not restore the bytes."""
    file = work.write(name, content)
    sources = [{"kind": "File", "path": name}]
    work.manifests(layer("all", selector={}, values={"shared": 1}), stack("prod", varsFrom=sources), stack("other"))
    manifest, values = (work / "varsmith.yaml").read_bytes(), work.values("prod")
    stages = [content]
    own = [(path, old) for path, old in leaves(values) if path != ("shared",) and old != "-"]
    chosen, unrestored = rng.sample(own, min(len(own), EDITS_PER_FILE)), []
    for path, old in chosen:
        address, new = format_path(path[0], path[1:]), another(old, rng)
        work.run("set", "prod", f"{address}={spelt(new)}")
        assert dict(leaves(work.values("prod"))) == dict(leaves(values)) | {path: new}
        stages.append(file.read_bytes())
        work.run("set", "prod", f"{address}={spelt(old)}")
        if file.read_bytes() != content:
            assert work.values("prod") == values
            unrestored.append((address, new))
            file.write_bytes(content)
    work.run("set", "prod", "shared=2")
    assert (work.values("prod"), work.values("other")) == (values | {"shared": 2}, {"shared": 1})
    stages.append(file.read_bytes())
    work.run("unset", "prod", "shared")
    if file.read_bytes() != content:
        unrestored.append(("shared", None))
    assert (work / "varsmith.yaml").read_bytes() == manifest
    changed_by_fmt = unformatted(work, stages) if name.endswith(".tfvars") else set()
    assert not changed_by_fmt or 0 in changed_by_fmt
    return len(chosen) + 1, unrestored


def generated(suffix, rng):
    def scalar():
        return rng.choice(["eu-west-1", "1.30", "a b", 3, 250, True])

    def written(value):
        return json.dumps(value)

    def comment():
        return rng.choice(["", "", " # why", "   # é"])

    names = rng.sample(["a", "region", "node_count", "x1", "long_name_here"], 4)
    if suffix == ".json":
        data = {name: rng.choice([scalar(), [scalar(), scalar()], {"k": scalar(), "a.b": scalar()}]) for name in names}
        lines = json.dumps(data, indent=rng.choice([None, 2, 4, "\t"])).split("\n")
    elif suffix == ".env":
        lines = [f"{rng.choice(['', 'export '])}{name}={written(str(scalar()))}{comment()}" for name in names]
    else:
        sign = ": " if suffix == ".yaml" else rng.choice([" = ", "=", "   =  "])
        lines = []
        for name in names:
            first, second = written(scalar()), written(scalar())
            inner = [f"  k{sign}{first}{comment()}", f"  key{sign}{second}"]
            shapes = [[f"{name}{sign}{first}{comment()}"], [f"{name}{sign}[{first}, {second}]{comment()}"]]
            if suffix == ".yaml":
                shapes += [[f"{name}:", *inner], [f"{name}:", f"- {first}{comment()}", f"- {second}"]]
            else:
                shapes += [[f"{name}{sign}{{", *inner, "}"], [f"{name}{sign}[", f"  {first},{comment()}", "]"]]
            lines += [*rng.choice([[], [""], ["# note"]]), *rng.choice(shapes)]
    end = rng.choice(["\n", "\r\n"])
    return (rng.choice(["", "", "\ufeff"]) + end.join(lines) + rng.choice([end, end, ""])).encode()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "3"))))
@pytest.mark.parametrize("suffix", [".tfvars", ".json", ".yaml", ".env"])
def test_generated_files(work, suffix, seed):
    rng = random.Random(f"{suffix}{seed}")
    name, content = f"prod{suffix}", generated(suffix, rng)
    if suffix == ".tfvars" and seed % 2:
        subprocess.run([require("tofu"), "fmt", work.write(name, content)], check=True, capture_output=True)
        content = (work / name).read_bytes()
    assert holds_for(work, name, content, rng)[1] == []


if FOUND:

    @pytest.mark.parametrize("path", FOUND, ids=lambda path: str(path.relative_to(os.environ["VAR_FILES"])))
    def test_found_files(work, path, record_property):
        name = "prod" + (".json" if path.suffix == ".json" else ".tfvars")
        work.write(name, path.read_bytes())
        work.manifests(stack("prod", varsFrom=[{"kind": "File", "path": name}]))
        if work.run("resolve", "prod", code=None).code:
            pytest.skip("it is no valid var file")
        edits, unrestored = holds_for(work, name, path.read_bytes(), random.Random(path.name))
        record_property("edits", edits)
        assert unrestored == []
