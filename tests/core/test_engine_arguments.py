"""`-var` and `-var-file` that reach the engine past us, and the subcommands that need values."""

import json
import os
import subprocess

import pytest

from tests.running import apply, backend, env, script
from tests.servers.programs import require
from tests.support import COMMAND, layer, stack, variables
from varsmith.language.formats.arguments import split_arguments

MODULE = variables(owner="type = string", size="type = number") + 'output "size" { value = var.size }\n'
FINAL = [{"name": "owner", "value": "platform", "final": True}]
BROKEN = '"owner" is final in stack app'


@pytest.fixture(params=["tofu", "terraform"])
def engine(request, work):
    require(request.param)
    work.setenv(VARSMITH_ENGINE=request.param)
    return request.param


@pytest.fixture
def app(work):
    require("tofu")
    work.write("m/main.tf", MODULE)
    work.write("m/ci.tfvars", 'owner = "someone-else"\nsize = 3\n')
    work.manifests(stack(module="m", vars=FINAL))


def piped(text):
    reader, writer = os.pipe()
    os.write(writer, text.encode())
    os.close(writer)
    return reader


def test_a_var_file_in_the_environment_counts(work, app):
    work.setenv(TF_CLI_ARGS_plan="-var-file=ci.tfvars")
    refusal = work.run("run", "app", "plan", code=1).err
    assert BROKEN in refusal
    assert "has no value" not in refusal
    work.write("m/ci.tfvars", "size = 3\n")
    assert "size = 3" in work.run("run", "app", "plan").out
    assert "-var-file in $TF_CLI_ARGS_plan" in work.run("explain", "size").out
    work.run("check", "--strict")


def test_the_order_is_the_engines(work, app, engine):
    work.setenv(TF_CLI_ARGS="--var 'size=1'", TF_CLI_ARGS_plan="-var=size=2")
    assert work.values("-var", "size=3")["size"] == 1
    assert "size = 1" in work.run("exec", "-var", "size=3", "--", engine, "plan", "-no-color").out


@pytest.mark.parametrize(
    "text",
    [r'-var "a=x\ny\"z" -lock=false', r"-var='a=it'\''s \n'", "-var a=x;y -var a=2", "-var=a=$HOME#x", "-var=a=$(x y)"],
)
def test_words_are_split_as_the_engine_splits_them(work, engine, text):
    work.write("main.tf", variables(a="") + 'output "a" { value = var.a }\n')
    work.setenv(TF_CLI_ARGS_plan=text, TF_CLI_ARGS_apply=text)
    subprocess.run([engine, "apply", "-auto-approve"], check=True, capture_output=True)
    assert work.values() == {"a": json.loads((work / "terraform.tfstate").read_text())["outputs"]["a"]["value"]}


@pytest.mark.parametrize("text", ["-var 'a=x", "-var=a=f(x)", "-var=a=\\"])
def test_text_that_the_engines_refuse_is_not_split(text):
    assert split_arguments(text) is None


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({}, "tofu plan -var owner=x"),
        ({}, "tofu -chdir=m plan --var-file ci.tfvars"),
        ({}, "env tofu plan -var=owner=x"),
        ({"TF_CLI_ARGS_destroy": "-var owner=x"}, "tofu destroy"),
        ({"TF_CLI_ARGS_state_list": "-var owner=x"}, "tofu state list"),
        ({"TF_CLI_ARGS_apply": "-var owner=x"}, "make deploy"),
    ],
)
def test_exec_lets_no_argument_change_a_final_value(work, app, environment, words):
    work.setenv(TF_VAR_size=1, **environment)
    assert BROKEN in work.run("exec", "--", *words.split(), code=1).err


def test_another_subcommands_arguments_are_told_of_but_not_ranked(work, app):
    work.setenv(TF_VAR_size=1, TF_CLI_ARGS_apply="-var owner=x -var size=2")
    assert work.values() == {"owner": "platform", "size": 1}
    told = work.run("explain").err
    assert BROKEN in told
    assert 'for apply, "size" gets another value from $TF_CLI_ARGS_apply' in told
    work.run("exec", "--", "tofu", "plan", "-var", "owner=platform")
    assert BROKEN in apply(work, code=1).err
    assert not (work / "m/terraform.tfstate").exists()


def test_a_manifests_own_arguments_count_and_stay_out_of_the_version(work, app):
    def project(arguments):
        given = [{"env": env(TF_CLI_ARGS_plan=arguments)}]
        values = [*FINAL, {"name": "size", "value": 1}]
        work.manifests(stack(module="m", vars=values, variables=given, targets=[{"file": {"path": "out.tfvars"}}]))

    project("-var size=2")
    assert work.values()["size"] == 2
    work.apply()
    assert "size=1" in (work / "out.tfvars").read_text().replace(" ", "")
    project("-var owner=x")
    assert BROKEN in work.apply(code=1).err


def test_a_tasks_own_arguments_cannot_change_a_final_value(work, app):
    options = [{"for": ["plan"], "env": env(TF_CLI_ARGS="-var-file=ci.tfvars")}]
    work.manifests(stack(module="m", vars=FINAL, taskOptions=options))
    work.setenv(TF_VAR_size=1)
    assert BROKEN in work.run("run", "app", "plan", code=1).err


def test_a_file_that_a_hook_will_make_is_no_error(work, app):
    options = [script("preplan", "echo 'size = 4' > made.tfvars")]
    work.manifests(stack(module="m", vars=FINAL, taskOptions=options))
    work.setenv(TF_VAR_size=1, TF_CLI_ARGS_plan="-var-file=made.tfvars")
    ran = work.run("run", "app", "plan")
    assert "is not checked" in ran.err
    assert "size = 4" in ran.out


def test_an_enclosing_exec_does_not_lend_its_values(work, app):
    work.manifests(
        *(stack(name, module="m", workspace=name, vars={"owner": name, "size": len(name)}) for name in ("a", "bb"))
    )
    work.run("run", "bb", "plan")
    inner = [*COMMAND, "exec", "bb", "--", "tofu", "plan", "-no-color"]
    assert "size = 2" in work.run("exec", "a", "--", *inner).out


def test_a_piped_var_file_is_json_by_its_text_and_is_read_once(work, app):
    ours, theirs = piped(' {"size": 1}'), piped('{"size": 7}')
    assert work.values(f"-var-file=/dev/fd/{ours}")["size"] == 1
    assert (
        "size = 7"
        in work.run("exec", "--", "tofu", "plan", "-no-color", "-var", "size=2", f"-var-file=/dev/fd/{theirs}").out
    )
    changing = piped('owner = "x"')
    assert BROKEN in work.run("exec", "--", "tofu", "plan", "-var-file", f"/dev/fd/{changing}", code=1).err
    work.setenv(TF_VAR_size=1, TF_CLI_ARGS=f"-var-file=/dev/fd/{changing}")
    assert "is a pipe" in work.run("exec", "--", "tofu", "plan", code=1).err
    for descriptor in (ours, theirs, changing):
        os.close(descriptor)


def test_terraform_gets_its_const_variables_in_every_subcommand(work):
    require("terraform")
    work.setenv(VARSMITH_ENGINE="terraform")
    work.write("parts/small/main.tf", 'resource "terraform_data" "it" {}\n')
    work.write(
        "main.tf",
        variables(flavour="type = string;const = true") + 'module "part" { source = "./parts/${var.flavour}" }\n',
    )
    work.write("terraform.tfvars", "")
    work.manifests(stack(module=".", vars={"flavour": "small"}))
    address = "module.part.terraform_data.it"
    calls = ["init", "validate", "get", "graph", "providers", "modules", "apply -auto-approve", "show", "output"]
    for words in [
        *calls,
        "state list",
        "state pull",
        f"taint {address}",
        f"untaint {address}",
    ]:
        work.run("exec", "--", "terraform", *words.split())
    work.write("terraform.tfvars", 'flavour = "weaker"')
    work.run("exec", "--", "sh", "-c", "terraform validate && terraform state list")


BY_VARIABLE = variables(env="type = string") + 'output "env" { value = var.env }\n'


@pytest.mark.parametrize(
    "path",
    ['"${var.env}.tfstate"', "local.path", '"${replace(var.env, "x", "y")}.tfstate"'],
    ids=["direct", "local", "call"],
)
def test_states_are_compared_with_their_variables_filled_in(work, path):
    require("tofu")
    work.write("main.tf", BY_VARIABLE + 'locals { path = "${var.env}.tfstate" }\n' + backend(body=f"path = {path}"))
    stacks = [stack(name, module=".", vars={"env": name}) for name in ("dev", "prod")]
    work.manifests(*stacks)
    apply(work, "dev")
    assert (work / "dev.tfstate").exists()
    assert work.run("exec", "dev", "--", "sh", "-c", "tofu output -raw env").out == "dev"
    assert "would share one state" in work.run("exec", "dev", "--", "tofu", "init", "-var", "env=prod", code=1).err
    work.manifests(*stacks, layer("all", selector={}, priority=200, vars={"env": "same"}))
    assert "would share one state" in work.run("run", "dev", "plan", code=1).err


def test_outputs_are_read_from_a_state_that_variables_name(work):
    require("tofu")
    work.write("network/main.tf", BY_VARIABLE + backend(body='path = "${var.env}.tfstate"'))
    everyone = layer(
        "all",
        selector={},
        varsFrom=[{"kind": "Outputs", "module": "network", "varsKeys": ["env:from"], "optional": True}],
    )
    network = stack("network", module="network", vars={"env": "prod"})
    work.manifests(network)
    apply(work, "network")
    work.manifests(network, everyone, stack())
    assert work.values("app") == {"from": "prod"}


@pytest.mark.parametrize(
    ("key", "other", "shared"),
    [
        ("lower(var.env)", {"module": "m", "vars": {"env": "DEV"}}, True),
        ('"${var.env}"', {"module": "n", "vars": {"env": "dev"}}, True),
        ("basename(abspath(path.module))", {"module": "m", "vars": {"env": "prod"}}, True),
        ("basename(abspath(path.module))", {"module": "n", "vars": {"env": "dev"}}, False),
    ],
)
def test_a_computed_key_is_compared_by_its_result(work, key, other, shared):
    for folder in "mn":
        work.write(f"{folder}/main.tf", BY_VARIABLE + backend("s3", f'bucket = "b";key = {key}'))
    work.manifests(stack("one", module="m", vars={"env": "dev"}), stack("other", **other))
    assert ("would share one state" in work.run("exec", "one", "--", "true", code=int(shared)).err) == shared
