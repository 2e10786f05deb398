"""Finding projects and stacks, output formats, usage errors, `init` and `schema`."""

import subprocess

import jsonschema
import pytest
import yaml

from tests.support import REPOSITORY, layer, stack, variables
from varsmith.fronts.cli.commands import COMMANDS

AWKWARD = {
    "text": "a ${b} %{c} 'd' \"e\"\n$f",
    "big": 10**30,
    "list": ["null", None],
    "map": {"a b": {}},
    "version_": "1.30",
}


def test_every_format_reads_back_as_the_same_values(work):
    types = {"text": "string", "big": "number", "list": "list(string)", "map": "any", "version_": "string"}
    work.write("main.tf", variables(**{name: f"type = {kind}" for name, kind in types.items()}))
    work.manifests(stack(module=".", vars=AWKWARD))
    assert work.values() == yaml.safe_load(work.run("resolve", "--format", "yaml").out) == AWKWARD
    work.write("values.txt", work.run("resolve").out.encode())
    assert work.values(".", "-var-file", "values.txt") == AWKWARD
    script = f"set -a\n{work.run('resolve', '--format', 'env').out}env -0"
    exported = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout.split("\0")
    work.setenv(**dict(entry.split("=", 1) for entry in exported if entry.startswith("TF_VAR_")))
    assert work.values(".") == AWKWARD


def test_the_env_format_refuses_what_it_would_change(work):
    work.write("main.tf", variables(untyped="", fine="default = []"))
    work.write("terraform.tfvars", "untyped = [1]")
    assert 'cannot carry "untyped"' in work.run("resolve", "--format", "env", code=1).err


def test_a_project_is_found_from_below_and_holds_the_manifests_under_it(work):
    work.write("modules/a/main.tf", variables(x=""))
    work.manifests(layer("base", selector={}, vars={"x": 1}))
    work.manifests(stack("a", module="../modules/a"), name="stacks/a.varsmith.yaml")
    work.manifests(stack("b"), name="stacks/b.varsmith.yaml")
    for other in (".cache/c.varsmith.yaml", "nested/varsmith.yaml", "nested/c.varsmith.yaml", "stacks/c.yaml"):
        work.manifests(stack("c"), name=other)
    assert work.run("check", "--format", "json").json["checked"] == ["a", "b"]
    assert "The stacks are: a, b." in work.run("resolve", code=1).err
    assert work.run("-f", "stacks/c.yaml", "check", "--format", "json").json["checked"] == ["c"]
    work.monkeypatch.chdir(work / "modules/a")
    assert work.values() == {"x": 1}


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ("varsForm: []", 'varsmith.yaml:5:3\n  5 |   varsForm\n    |   ^^^^^^^^\n  Did you mean "varsFrom"?'),
        ("varsFrom: [{kind: Fille, path: x}]", 'Did you mean "File"?'),
        ("varsFrom: [{kind: File}]", 'a File source needs "path"'),
        ("vars: [{name: x}]", "exactly one of value, valueFrom"),
        ("vars: {x: 1}", '"vars" must be a list, not a map'),
        ("layers: [eruope]", 'there is no layer "eruope"'),
        ("suspend: maybe", '"suspend" must be true or false'),
        ("targets: [{file: {path: out.txt}}]", "ends in .tfvars or .tfvars.json"),
        ("taskOptions: [{for: [plna]}]", "[pre|post]init|plan|apply"),
        ("module: {path: nowhere}", "cannot read nowhere: No such file"),
        ("{}\n---\nkind: VarStak", 'Did you mean "VarStack"?'),
        (
            "{}\n---\n{apiVersion: varsmith.dev/v1alpha1, kind: VarStack, metadata: {name: app}}",
            "stack app is defined twice",
        ),
    ],
)
def test_a_faulty_manifest_says_where_and_what(work, spec, told):
    work.write(
        "varsmith.yaml",
        f"apiVersion: varsmith.dev/v1alpha1\nkind: VarStack\nmetadata: {{name: app}}\nspec:\n  {spec}\n",
    )
    ran = work.run("check", code=1)
    assert told in ran.err
    assert "varsmith.yaml:" in ran.err


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["reslove"], 'Did you mean "resolve"?'),
        (["resolve", "--formt", "json"], "unknown option --formt"),
        (["resolve", ".", "token=hunter2"], "too many arguments"),
        (["resolve", "-vra=token=hunter2"], "unknown option -vra"),
        (["resolve", "-var", "hunter2"], "no equals sign"),
        (["resolve", "nowhere"], 'there is no folder "nowhere"'),
        (["resolve"], "holds no Terraform files"),
        (["plan"], "varsmith init"),
        (["exec"], "needs a command after --"),
        (["promote"], "STACK"),
    ],
)
def test_wrong_usage_exits_1_and_echoes_no_value(work, words, told):
    ran = work.run(*words, code=1)
    assert told in ran.err
    assert "hunter2" not in ran.text


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example(work, command):
    with pytest.raises(SystemExit) as ended:
        work.run(command, "--help")
    assert ended.value.code == 0
    assert f"example:\n  varsmith {command}" in work.capfd.readouterr().out


def test_init_writes_a_manifest_that_works_once_filled_in(work):
    module = variables(
        region='type = string;description = "Where.\\nIt runs: #1"',
        size="default = 2",
        token='sensitive = true;default = "hunter2"',
    )
    work.write("My Module/main.tf", module)
    work.run("init", "My Module")
    text = (work / "varsmith.yaml").read_text()
    assert "hunter2" not in text
    assert 'required variable "region"' in work.run("check", "my-module", code=1).err
    work.write("varsmith.yaml", text.replace("# - ", "- ").replace('"..."', "eu"))
    work.setenv(TOKEN="t")
    assert work.values() == {"region": "eu", "size": 2, "token": "t"}
    assert "exists already" in work.run("init", "My Module", code=1).err
    work.run("init", "My Module", "--name", "second")
    assert (work / "second.varsmith.yaml").exists()


def test_the_json_schema_passes_the_example_and_catches_mistakes(work):
    validator = jsonschema.Draft202012Validator(work.run("schema").json)
    documents = [
        each
        for path in REPOSITORY.glob("examples/fleet/**/*varsmith.yaml")
        for each in yaml.safe_load_all(path.read_text())
    ]
    assert len(documents) > 5
    for document in documents:
        validator.validate(document)
    for wrong in (
        stack(varsForm=[]),
        stack(vars=[{"name": "x"}]),
        stack(varsFrom=[{"kind": "File"}]),
        layer("l", priority="high"),
    ):
        assert not validator.is_valid(wrong)
