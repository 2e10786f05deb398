"""Each release, installed from git: whatever it took and gave, today's code takes and gives too."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from tests.services import applied, hidden, serving_coder, serving_hcp, workspace
from tests.support import REPOSITORY, layer, stack, variables

RELEASES = ["20438a8"]
PUBLIC_NAMES = """
import dataclasses, inspect, json, varsmith
def shape(thing):
    if dataclasses.is_dataclass(thing):
        return [each.name for each in dataclasses.fields(thing) if not each.name.startswith("_")]
    if isinstance(thing, type):
        return [name for name in dir(thing) if not name.startswith("_")]
    return [f"{each.name} {each.kind} {each.default!r}" for each in inspect.signature(thing).parameters.values()]
print(json.dumps({name: shape(getattr(varsmith, name)) for name in varsmith.__all__}))
"""


def output(*command, codes=(0,)):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode in codes, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=RELEASES)
def python(request, tmp_path_factory):
    """An interpreter that has the release, with the libraries that it was released with."""
    if subprocess.run(["git", "-C", REPOSITORY, "cat-file", "-e", request.param], capture_output=True).returncode:
        pytest.skip(f"this copy lacks commit {request.param}")
    folder = tmp_path_factory.mktemp("release")
    output("git", "clone", "--quiet", "--no-checkout", REPOSITORY, folder / "source")
    output("git", "-C", folder / "source", "checkout", "--quiet", request.param)
    output(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", "--no-compile"]
    output(*pip, "--constraint", folder / "source/constraints.txt", folder / "source")
    return folder / "venv/bin/python"


@pytest.fixture
def released(python, work):
    work.setenv(PYTHONPATH=None)
    return lambda *words: output(python, "-m", "varsmith", *words, codes=(0, 1))


def paths(data, prefix=""):
    """Each key, with the kind of what it holds."""
    if isinstance(data, dict):
        return {path for key, item in data.items() for path in {f"{prefix}.{key}", *paths(item, f"{prefix}.{key}")}}
    if isinstance(data, list):
        return {path for item in data for path in paths(item, f"{prefix}[]")}
    return {f"{prefix}: {type(data).__name__}"}


def test_commands_flags_and_choices(work, released):
    def offered(text):
        choices = {choice for group in re.findall(r"\{(.*?)\}", text) for choice in group.split(",")}
        return choices | set(re.findall(r"(?:^  |, )(--?[a-z][-a-z]*)", text, re.MULTILINE))

    commands = re.findall(r"^    ([a-z][-a-z]+)", released("--help"), re.MULTILINE)
    assert len(commands) >= 19
    for command in commands:
        today = output(sys.executable, "-m", "varsmith", command, "--help")
        assert offered(released(command, "--help")) - offered(today) == set(), command


def accepted(schema, prefix=""):
    """A CRD's fields with their types and choices, and what it requires."""
    fields = {f"{prefix}: {schema.get('type')}", *(f"{prefix} = {choice}" for choice in schema.get("enum", ()))}
    if schema.get("x-kubernetes-int-or-string"):
        fields |= {f"{prefix}: integer", f"{prefix}: string"}
    required = {f"{prefix}.{name}" for name in schema.get("required", ())}
    inner = {f"{prefix}.{name}": each for name, each in schema.get("properties", {}).items()}
    inner |= {f"{prefix}[]": schema[key] for key in ("items", "additionalProperties") if key in schema}
    for path, each in inner.items():
        more_fields, more_required = accepted(each, path)
        fields, required = fields | more_fields, required | more_required
    return fields, required


def test_the_manifests_fields(work, released):
    def by_kind(text):
        definitions = (each["spec"] for each in yaml.safe_load_all(text))
        return {
            each["names"]["kind"]: accepted(each["versions"][0]["schema"]["openAPIV3Schema"]) for each in definitions
        }

    today = by_kind(work.run("schema", "--crds").out)
    for kind, (fields, required) in by_kind(released("schema", "--crds")).items():
        assert len(fields) > 100
        assert fields - today[kind][0] == set()
        parents = {field.partition(":")[0] for field in fields}
        assert {name for name in today[kind][1] - required if name.rpartition(".")[0] in parents} == set()


def test_public_python_names(python, released):
    then, today = (json.loads(output(each, "-c", PUBLIC_NAMES)) for each in (python, sys.executable))
    for name, parts in then.items():
        assert [part for part in today[name] if part in parts] == parts, name


def write_project(work, size, *targets):
    work.write("m/main.tf", variables(size="type = number", tags="type = map(string)", token="sensitive = true"))
    entries = [{"name": "size", "value": size}, {"name": "tags", "value": {"b": "2"}, "merge": True}]
    work.manifests(
        layer("all", selector={}, vars={"tags": {"a": "1"}, "unused": 1}),
        stack(labels={"ring": "a"}, module="m", vars=[*entries, hidden("token", "s3cret")], targets=[*targets]),
    )


def test_json_keys(work, released, tmp_path):
    def journey(run, name):
        work.setenv(VARSMITH_STORE=tmp_path / f"{name}.db")
        answers = []
        for size, commands in (
            (1, ["plan", "apply --auto-approve"]),
            (2, ["resolve", "explain", "check", "affected --since HEAD", "plan", "apply --auto-approve"]),
            (2, ["diff app@v1 app", "promote app v1 --auto-approve", "history app"]),
            (2, ["release app --delete --auto-approve"]),
        ):
            write_project(work, size, {"file": {"path": "out.tfvars"}})
            answers += [(command, paths(json.loads(run(*command.split(), "--format", "json")))) for command in commands]
        return answers

    write_project(work, 1)
    work.commit()
    then, today = journey(released, "then"), journey(lambda *words: work.run(*words).out, "today")
    for (command, before), (_, after) in zip(then, today, strict=True):
        assert before - after == set(), command


def test_an_upgrade_alone_makes_no_version_write_or_run(work, released):
    with serving_hcp(work) as hcp, serving_coder(work) as coder:
        targets = [{"file": {"path": "out.tfvars"}}, workspace(run="apply")]
        write_project(work, 1, *targets)
        work.write("plain/main.tf", variables(size="type = number"))
        work.manifests(
            stack("dev", module="plain", vars={"size": 1}, targets=[{"coder": {"template": "dev"}}]),
            name="dev.varsmith.yaml",
        )
        assert "2 stacks applied" in released("apply", "--auto-approve")
        store, imports = (work / ".varsmith/state.db").read_bytes(), len(coder.writes)
        assert (applied(work, hcp), coder.writes[imports:]) == ([], [])
        assert (work / ".varsmith/state.db").read_bytes() == store
