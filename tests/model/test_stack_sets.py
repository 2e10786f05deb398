"""VarStackSet, and the settings that stacks take from layers."""

import json

import jsonschema
import pytest

from tests.model.layouts import lay_out, module, values
from tests.servers.programs import require
from tests.support import layer, stack

FILE = {"kind": "File", "path": "environments/${label.component}/${label.env}.tfvars"}
TEMPLATE = {"module": {"path": "components/${label.component}"}, "varsFrom": [FILE]}
PATHS = "environments/{component}/{env}.tfvars"
OUTPUT = 'output "size" { value = var.size }\n'


def stack_set(name="all", labels=None, /, **spec):
    return stack(name, labels) | {"kind": "VarStackSet", "spec": spec}


@pytest.fixture
def platform(work):
    for component in ("db", "net"):
        work.write(f"components/{component}/main.tf", module("size") + OUTPUT)
        for env in ("dev", "prod"):
            work.write(f"environments/{component}/{env}.tfvars", values(size=f"{component}-{env}"))
    return work


def listed(work):
    return {each["name"]: each for each in work.run("list", "--format", "json").json["stacks"]}


def test_one_stack_for_each_match(platform):
    document = stack_set("all", {"team": "a"}, paths=PATHS, name="${label.component}-${label.env}", template=TEMPLATE)
    platform.manifests(document)
    jsonschema.validate(document, platform.run("schema").json)
    assert list(listed(platform)) == ["db-dev", "db-prod", "net-dev", "net-prod"]
    assert listed(platform)["db-prod"]["labels"] == {"team": "a", "component": "db", "env": "prod"}
    assert platform.values("net-dev") == {"size": "net-dev"}
    platform.run("check", "--strict")


def test_a_matrix_with_exclusions_and_the_default_name(platform):
    exclude = [{"region": "us", "env": "dev"}]
    platform.manifests(
        stack_set(matrix={"region": ["eu", "us"]}, paths=["environments/db/{env}.tfvars"], exclude=exclude)
    )
    assert list(listed(platform)) == ["all-eu-dev", "all-eu-prod", "all-us-prod"]


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({}, "needs paths or a matrix"),
        ({"paths": [PATHS, "moved/{env}"]}, '"moved/{env}" matches nothing'),
        ({"matrix": {"env": []}}, 'no value for "env"'),
        ({"paths": PATHS, "matrix": {"env": ["a"]}}, 'gives the label "env" twice'),
        ({"paths": PATHS, "exclude": [{"evn": "dev"}]}, 'neither paths nor matrix gives "evn"'),
        ({"paths": PATHS, "exclude": [{}]}, "leaves the set no stack"),
        ({"paths": PATHS, "name": "${label.env}"}, "from environments/net/dev.tfvars"),
        ({"paths": PATHS, "name": "${label.absent}"}, "from environments/db/dev.tfvars"),
        ({"matrix": {"env": ["a b"]}}, '"all-a b" cannot name a stack'),
        ({"paths": PATHS, "template": {"modul": 1}}, 'Did you mean "module"'),
        ({"matrix": {name: list(range(40)) for name in "abc"}}, "more than 50,000 stacks"),
        ({"matrix": {name: list(range(99)) for name in "abcdef"}, "exclude": [{"a": 1}]}, "more than 50,000 stacks"),
    ],
)
def test_a_faulty_set_is_refused_at_its_line(platform, spec, said):
    platform.manifests(stack_set(**spec))
    ran = platform.apply(code=1)
    assert said in ran.err
    assert "varsmith.yaml:" in ran.err


def test_an_error_in_a_generated_stack_names_the_set_and_the_match(platform):
    platform.write("environments/gone/dev.tfvars", "")
    platform.manifests(stack_set(paths=PATHS, template=TEMPLATE))
    (problem,) = platform.run("check", "--format", "json", code=1).json["problems"]
    assert (problem["file"], problem["stacks"]) == ("varsmith.yaml", ["all-gone-dev"])
    assert "Set all (varsmith.yaml:6) makes the stack from environments/gone/dev.tfvars" in problem["hint"]


def test_a_file_that_disappears_removes_one_stack(platform):
    targets = [{"file": {"path": "out/${stack.name}.tfvars"}}]
    platform.manifests(stack_set(paths=PATHS, template=TEMPLATE), layer("out", selector={}, targets=targets))
    platform.apply()
    platform.commit()
    (platform / "environments/db/dev.tfvars").unlink()
    assert "no longer in the project: all-db-dev" in platform.run("affected", "--since", "HEAD").err
    platform.apply()
    assert len(list((platform / "out").glob("*.tfvars"))) == 4
    platform.run("release", "--owner", "default/all-db-dev", "--delete", "--auto-approve")
    assert sorted(path.stem for path in (platform / "out").glob("*.tfvars")) == [
        "all-db-prod",
        "all-net-dev",
        "all-net-prod",
    ]


def test_the_strongest_setting_wins_and_the_others_merge(platform):
    platform.write("sub/prod.tfbackend", values(bucket="from-file", key="from-file"))
    low = layer(
        "low",
        selector={},
        module={"path": "components/${label.component}"},
        backendType="s3",
        backendConfig={"bucket": "low", "key": "${label.component}/${var.size}"},
        workspace="low",
        targets=[{"file": {"path": "out/${stack.name}.tfvars"}}],
        values={"size": "s"},
    )
    high = layer("high", selector={"matchLabels": {"env": "prod"}}, priority=1, backendConfig={"bucket": "high"})
    own = {"module": "components/net", "backendConfig": {"key": "own"}, "workspace": "own"}
    platform.manifests(
        low,
        high,
        stack("a", {"component": "db", "env": "prod"}, targets=[{"file": {"path": "more.tfvars"}}]),
        stack("unlabelled", **own),
    )
    rows = listed(platform)
    assert (rows["a"]["module"], rows["unlabelled"]["module"]) == ("components/db", "components/net")
    assert rows["unlabelled"]["state"] == "s3 low/own, workspace own"
    platform.apply()
    assert all((platform / name).exists() for name in ("more.tfvars", "out/a.tfvars", "out/unlabelled.tfvars"))
    script = 'set -- $TF_CLI_ARGS_init; cat "${1#*=}"; echo "$TF_WORKSPACE"'
    ran = platform.spawn("exec", "a", "--", "sh", "-c", script)
    assert ran.out == 'bucket = "high"\nkey = "db/s"\nlow\n'


def test_backend_files_lie_beneath_backend_config_and_affected_sees_them(platform):
    platform.write("sub/prod.tfbackend", values(bucket="file", key="file"))
    platform.manifests(layer("files", selector={}, backendFiles=["prod.tfbackend"]), name="sub/l.varsmith.yaml")
    spec = {"module": "components/db", "backendType": "s3", "values": {"size": 1}}
    platform.manifests(stack("a", backendConfig={"key": "a"}, **spec), stack("b", **spec))
    assert [row["state"] for row in listed(platform).values()] == ["s3 file/a", "s3 file/file"]
    platform.commit()
    platform.write("sub/prod.tfbackend", values(bucket="file", key="other"))
    assert platform.run("affected", "--since", "HEAD").out == "b   backendConfig\n"
    platform.commit()
    platform.manifests(stack("a", backendConfig={"key": "a"}, workspace="w", **spec), stack("b", **spec))
    (row,) = platform.run("affected", "--since", "HEAD", "--format", "json").json["include"]
    assert (row["stack"], row["reason"], row["settings"]) == ("a", "changed", ["workspace"])
    (platform / "sub/prod.tfbackend").unlink()
    assert "cannot read sub/prod.tfbackend" in platform.run("check", code=1).err


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_backend_type_writes_nothing_into_the_module(platform, engine):
    require(engine)
    lay_out(platform, {"lib/main.tf": "", "components/db/more.tf": module(calls=["../../lib"])})
    state = {"backendType": "local", "backendConfig": {"path": "../../states/${label.env}.tfstate"}}
    platform.manifests(
        stack_set(paths="environments/db/{env}.tfvars", matrix={"component": ["db"]}, template=TEMPLATE | state)
    )
    for env in ("dev", "prod"):
        platform.spawn("run", f"all-{env}-db", "apply", "--auto-approve", "--engine", engine)
        assert json.loads((platform / f"states/{env}.tfstate").read_text())["outputs"]["size"]["value"] == f"db-{env}"
    assert sorted(path.name for path in (platform / "components/db").iterdir()) == ["main.tf", "more.tf"]
    assert platform.spawn("exec", "all-dev-db", "--", engine, "output", "-raw", "size").out == "db-dev"


def test_backend_type_does_not_overrule_a_modules_own(platform):
    platform.write("components/db/state.tf", 'terraform {\n backend "gcs" {}\n}\n')
    platform.manifests(stack(module="components/db", backendType="s3", values={"size": 1}))
    assert 'has a "gcs" backend of its own' in platform.run("check", code=1).err


def test_run_refuses_until_the_state_is_given(platform):
    spec = {"module": "components/db", "values": {"size": 1}, "stateFromPipeline": True, "backendType": "local"}
    platform.manifests(stack(**spec))
    assert "nothing says where the state of stack app is" in platform.run("run", "app", "plan", code=1).err
    assert platform.run("list", "--format", "json").json["stacks"][0]["state"] is None
    platform.manifests(stack(**spec), layer("state", selector={}, backendConfig={"path": "app.tfstate"}))
    assert platform.run("list", "--format", "json").json["stacks"][0]["state"].endswith("app.tfstate")
    platform.spawn("run", "app", "plan")
