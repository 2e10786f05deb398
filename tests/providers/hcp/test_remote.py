"""Values that live in the workspace: `check`, `explain`, `resolve --remote` and `exec`."""

import json
import sys

import pytest

from tests.services import hidden, serving_hcp, variable_set, workspace
from tests.support import stack, variables

PROD = 'workspaces { name = "prod" }'
SHOW = """
import json, os
values = json.load(open(os.environ["VARSMITH_VAR_FILE"])) if "VARSMITH_VAR_FILE" in os.environ else None
print(json.dumps([values, {k: v for k, v in os.environ.items() if k.startswith(("TF_CLI_ARGS", "TF_VAR", "AWS_X"))}]))
"""


@pytest.fixture
def hcp(work):
    with serving_hcp(work) as server:
        yield server
    assert not any("/vars" in each.path and each.method != "POST" for each in server.writes)


def module(work, hcp, kind="cloud", selector=PROD, folder=".", **declared):
    block = "cloud" if kind == "cloud" else 'backend "remote"'
    settings = f'hostname = "{hcp.host}"\norganization = "acme"\n{selector}'
    work.write(f"{folder}/main.tf", f"terraform {{\n{block} {{\n{settings}\n}}\n}}\n{variables(**declared)}")


def problems(work, *words, code=0):
    found = work.run("check", "--format", "json", *words, code=code).json["problems"]
    return [f"{each['severity']} {each['code']}" for each in found]


def executed(work, *words):
    ran = work.run("exec", *words, "--", sys.executable, "-c", SHOW)
    return *json.loads(ran.out), ran.err


def test_a_variable_set_only_in_the_workspace_needs_no_dummy_default(work, hcp):
    module(work, hcp, "remote", aws_region="", size='default = "small"')
    assert "not set in workspace prod or its variable sets" in work.run("check", code=1).err
    hcp.set_variable("prod", "aws_region", "eu-north-1")
    hcp.set_variable("prod", "size", "large")
    assert problems(work, "--strict") == []
    wins, shadowed = work.run("explain", "size").out.splitlines()[1:]
    assert wins.split()[:4] == ["wins", '"large"', "workspace", "prod"]
    assert shadowed.split()[:4] == ["shadowed", '"small"', "module", "default"]
    assert work.values("--remote") == {"aws_region": "eu-north-1", "size": "large"}
    hcp.requests.clear()
    assert "--remote" in work.run("resolve", code=1).err
    assert hcp.requests == []


def test_a_sensitive_value_is_set_and_unreadable(work, hcp):
    module(work, hcp, key="sensitive = true;type = list(string)", token="")
    hcp.set_variable("prod", "key", '["s3cret"]', hcl=True, sensitive=True)
    hcp.set_variable(hcp.add_varset("all", is_global=True), "TF_VAR_token", "s3cret", category="env", sensitive=True)
    assert problems(work, "--strict") == []
    assert work.run("explain", "--show-sensitive").out.count("unreadable") >= 2
    assert work.values("--remote") == {"key": "(sensitive)", "token": "(sensitive)"}


@pytest.mark.parametrize(("text", "hcl"), [("s3cret", False), ('["s3cret" +', True), ("s3cret()", True)])
def test_a_wrong_value_in_the_workspace_is_an_error_that_quotes_no_secret(work, hcp, text, hcl):
    module(work, hcp, key="sensitive = true;type = list(string)")
    hcp.set_variable("prod", "key", text, hcl=hcl)
    hcp.set_variable("prod", "undeclared", "{", hcl=True)
    ran = work.run("check", code=1)
    assert "terraform variable key" in ran.err
    assert "undeclared" not in ran.err
    assert "s3cret" not in ran.text + work.run("explain", code=None).text


def test_a_workspace_that_executes_locally_supplies_nothing(work, hcp):
    module(work, hcp, a="")
    hcp.set_variable("prod", "a", "1")
    hcp.workspaces["prod"].execution_mode = "local"
    assert "executes locally" in work.run("check", code=1).err
    assert executed(work, "-var", "a=2")[0] == {"a": "2"}


@pytest.mark.parametrize("cause", ["--offline", "no token", "wrong or has expired", "503", "permission"])
def test_what_cannot_be_asked_is_a_warning_that_says_why(work, hcp, cause):
    module(work, hcp, a="")
    words = [cause] if cause == "--offline" else []
    work.setenv(TFE_TOKEN={"no token": None, "wrong or has expired": "wrong"}.get(cause, hcp.token))
    hcp.workspaces["prod"].forbidden = cause == "permission"
    if cause == "503":
        hcp.fault("GET", "/vars$", 503, times=None)
    assert cause in work.run("check", *words).err
    assert (problems(work, *words), problems(work, "--strict", *words, code=1)) == (
        ["warning unknown"],
        ["error unknown"],
    )
    if not words:
        assert work.run("resolve", "--remote", code=1).out == ""
        assert work.run("exec", "--remote", "--", sys.executable, "-c", SHOW, code=1).out == ""
    assert bool(hcp.requests) == (cause not in ("--offline", "no token"))


def test_every_rank_of_a_remote_run(work, hcp):
    module(work, hcp, x='default = "default"')
    project = "Default Project"
    scopes = {
        "global": {"is_global": True},
        "project": {"projects": [project]},
        "workspace": {"workspaces": ["prod"]},
        "own project": {"projects": [project], "parent": project},
        "own workspace": {"workspaces": ["prod"], "parent": project},
    }

    def add_set(name, **settings):
        hcp.set_variable(hcp.add_varset(name, **settings), "x", name)
        assert work.values("--remote", *flags)["x"] == hcp.effective("prod")["x"] == name

    flags = []
    hcp.set_variable("prod", "TF_VAR_x", "environment", category="env")
    assert work.values("--remote")["x"] == "environment"
    work.write("a.auto.tfvars", 'x = "file"')
    work.setenv(TF_VAR_x="shell")  # not sent while a local file beats it
    assert work.values("--remote")["x"] == "file"
    for name in ("global", "project", "workspace", "own project", "own workspace"):
        add_set(name, **scopes[name])
    add_set("Z sorts first", **scopes["own workspace"])
    hcp.set_variable("prod", "x", "its own")
    assert work.values("--remote")["x"] == "its own"
    (work / "a.auto.tfvars").unlink()
    assert work.values("--remote")["x"] == "shell"
    flags = ["-var", "x=flag"]
    assert work.values("--remote", *flags)["x"] == "flag"
    for name in ("own workspace", "own project", "workspace", "project", "global"):
        add_set(f"priority {name}", priority=True, **scopes[name])


@pytest.mark.parametrize("count", [1, 8])
def test_a_priority_set_that_shadows_ours_draws_a_warning(work, hcp, count):
    names = [hcp.add_workspace(f"w{number}").name for number in range(count)]
    forced = hcp.add_varset("forced", workspaces=names[-1:], priority=True)
    for key, category in (("a", "terraform"), ("TF_VAR_b", "env")):
        hcp.set_variable(forced, key, "theirs", category=category)
    hcp.set_variable(hcp.add_varset("weak", is_global=True), "a", "weak")
    environment = [{"env": [{"name": "TF_VAR_b", "value": "ours"}]}]
    work.manifests(
        *(stack(name, vars={"a": "ours"}, variables=environment, targets=[workspace(name)]) for name in names)
    )
    for command in ("check", "plan"):
        found = work.run(command, "--format", "json").json["problems"]
        assert [(each["code"], each["stacks"]) for each in found] == [("shadowed", names[-1:])] * 2
    assert work.values(names[-1], "--remote") == {"a": "theirs", "b": "theirs"}


def test_a_workspace_variable_shadows_the_set_that_carries_ours(work, hcp):
    module(work, hcp, folder="m", a="")
    hcp.set_variable("prod", "a", "theirs")
    for priority, found, winner in ((False, ["warning shadowed"], "theirs"), (True, [], "ours")):
        target = variable_set(workspaces=["prod"], priority=priority)
        work.manifests(stack(module="m", vars={"a": "ours"}, targets=[target]))
        assert (problems(work), work.values("--remote")) == (found, {"a": winner})


def test_what_the_next_apply_deletes_does_not_count_as_set(work, hcp):
    module(work, hcp, folder="m", a="")
    work.manifests(stack(module="m", vars={"a": "1"}, targets=[{"workspace": {}}]))
    work.apply()
    work.manifests(stack(module="m", targets=[{"workspace": {}}]))
    assert "the next apply would delete it" in work.apply(code=1).err
    work.manifests(stack(module="m", targets=[{"workspace": {}}], policy={"exclude": ["a"]}))
    assert problems(work) == []


@pytest.mark.parametrize(
    ("kind", "selector", "selected", "found"),
    [
        ("cloud", PROD, None, "prod"),
        ("cloud", PROD, "app-eu", "but the block names"),
        ("cloud", "", "app-eu", "app-eu"),
        ("cloud", 'workspaces { tags = ["app", "eu"] }', "app-eu", "app-eu"),
        ("cloud", 'workspaces { tags = { ring = "canary" } }', "app-eu", "app-eu"),
        ("cloud", 'workspaces { tags = ["app"] }', "prod", "has the block's tags"),
        ("cloud", 'workspaces { tags = ["app"] }', None, "none is selected"),
        ("remote", 'workspaces { prefix = "app-" }', "eu", "app-eu"),
        ("remote", 'workspaces { prefix = "app-" }', None, "none is selected"),
    ],
)
def test_a_block_selects_its_workspace_as_terraform_does(work, hcp, kind, selector, selected, found):
    hcp.add_workspace("app-eu", tags=["app", "eu"], tag_bindings={"ring": "canary"})
    for name in hcp.workspaces:
        hcp.set_variable(name, "a", name)
    module(work, hcp, kind, selector, a="")
    work.setenv(TF_WORKSPACE=selected)
    if found in hcp.workspaces:
        assert work.values("--remote") == {"a": found}
    else:
        assert found in work.run("resolve", "--remote", code=1).err


def test_the_environment_the_selection_and_backend_config_fill_a_block(work, hcp):
    hcp.set_variable("prod", "a", "1")
    work.setenv(TF_CLOUD_HOSTNAME=hcp.host, TF_CLOUD_ORGANIZATION="acme")
    work.write("cloud/main.tf", "terraform {\ncloud {}\n}\n" + variables(a=""))
    work.write("cloud/.terraform/environment", "prod")
    assert work.values("cloud", "--remote") == {"a": "1"}
    work.write("m/main.tf", 'terraform {\nbackend "remote" {}\n}\n' + variables(a=""))
    settings = {"hostname": hcp.host, "organization": "acme", "workspaces": {"name": "prod"}}
    work.manifests(stack(module="m", backendConfig=settings))
    assert work.values("app", "--remote") == {"a": "1"}


def test_exec_passes_no_values_to_a_remote_run_and_warns_of_a_lag(work, hcp):
    module(work, hcp, folder="m", a="", b="", key="sensitive = true")
    environment = [{"env": [{"name": "TF_VAR_b", "value": "1"}]}]
    values = [{"name": "a", "value": "1"}, hidden("key", "s3cret")]
    work.manifests(stack(module="m", vars=values, variables=environment, targets=[{"workspace": {}}]))
    *passed, error = executed(work, "app")
    assert passed == [None, {}]
    assert "lags behind the manifest in TF_VAR_b, a, key" in error
    work.apply()
    assert executed(work, "app") == (None, {}, "")
    work.manifests(stack(module="m", vars={"a": "1", "b": "2", "key": "3"}))
    assert "lags behind the manifest in b, key" in executed(work, "app")[2]
    work.setenv(TFE_TOKEN=None)
    error = executed(work, "app")[2]
    assert "could not be asked" in error
    assert "lags" not in error


def test_exec_remote_gives_local_commands_what_can_be_read(work, hcp):
    module(work, hcp, zones="type = list(string)", key="")
    hcp.set_variable("prod", "zones", '["a"]', hcl=True)
    hcp.set_variable("prod", "key", "s3cret", sensitive=True)
    hcp.set_variable("prod", "AWS_X_REGION", "north", category="env")
    hcp.set_variable("prod", "AWS_X_SECRET", "s3cret", category="env", sensitive=True)
    values, environment, error = executed(work, "--remote")
    assert values == {"zones": ["a"]}
    assert sorted(environment) == ["AWS_X_REGION", "TF_CLI_ARGS_console", "TF_CLI_ARGS_import"]
    assert "the sensitive AWS_X_SECRET, key" in error


def test_validation_sees_the_workspaces_values_and_passes_over_unreadable_ones(work, hcp):
    rule = 'validation {;condition = var.{} != "bad";error_message = "Not that.";}'
    module(work, hcp, a=rule.replace("{}", "a"), key=rule.replace("{}", "key"))
    hcp.set_variable("prod", "key", "bad", sensitive=True)
    hcp.set_variable("prod", "a", "bad")
    assert problems(work, code=1) == ["error validation"]
    hcp.set_variable("prod", "a", "good")
    assert problems(work) == []


def test_the_engines_console_gets_the_workspaces_values(work):
    with serving_hcp(work, tls=True, cookies=False, conform=False) as hcp:
        module(work, hcp, "remote", zones="type = list(string)")
        hcp.set_variable("prod", "zones", '["north", "south"]', hcl=True)
        login = work.write("login.tfrc", f'credentials "{hcp.host}" {{ token = "{hcp.token}" }}')
        work.setenv(SSL_CERT_FILE=hcp.ca_file, TF_CLI_CONFIG_FILE=login, TFE_ADDRESS=None, TFE_TOKEN=None)
        work.spawn("exec", "--", "tofu", "init")
        with work.write("question", "var.zones[1]\n").open() as question:
            answer = work.spawn("exec", "--remote", "--", "tofu", "console", stdin=question)
        assert '"south"' in answer.out
