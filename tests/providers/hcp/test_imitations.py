"""What HCP Terraform refuses or delays, and what the servers that imitate it do differently."""

from dataclasses import replace

import pytest

from tests.servers.hcp_imitations import OtfServer, TerrakubeServer
from tests.services import applied, hidden, lose_store, planned, serving_hcp, variable_set, workspace
from tests.support import stack
from varsmith.providers.common.retry import Retrier


@pytest.fixture
def hcp(work):
    with serving_hcp(work, conform=False) as server:
        yield server


@pytest.fixture
def otf(work):
    with serving_hcp(work, conform=False, server=OtfServer) as server:
        yield server


def app(work, vars=None, run="apply", **spec):
    work.manifests(stack(vars=vars or {"a": "1"}, targets=[workspace(run=run)], **spec))


@pytest.mark.parametrize("target", [workspace(), variable_set()])
def test_a_line_break_in_an_environment_variable_is_refused_before_any_write(work, hcp, target):
    spec = {"vars": {"a": "two\nlines"}, "variables": [{"env": [hidden("KEY", "s3cret\n")]}], "targets": [target]}
    work.manifests(stack(**spec))
    for words in (["check", "--offline"], ["plan"], ["apply", "--auto-approve"]):
        said = work.run(*words, code=1).text
        assert said.count('line break in the environment variable "KEY"') == 1
        assert "s3cret" not in said
    assert hcp.writes == []
    work.manifests(stack(**spec, policy={"exclude": ["KEY"]}))
    work.run("check")
    work.apply()


def test_a_trimmed_value_converges_and_is_told(work, otf):
    app(work, [{"name": "a", "value": " padded\n"}, hidden("key", "s3cret\n")])
    assert 'trimmed the white space around "a"' in work.apply().err
    assert applied(work, otf) == []
    lose_store(work)
    assert applied(work, otf) == []
    assert 'trimmed the white space around "a"' in work.run("plan").err
    assert len(otf.runs) == 1
    otf.set_variable("prod", "a", "edited")
    assert planned(work)["a"] == "revert"


def test_on_a_server_that_keeps_white_space_its_removal_is_an_outside_edit(work, hcp):
    app(work, {"a": "padded\n"}, "none")
    assert "trimmed" not in work.apply().err
    hcp.set_variable("prod", "a", "padded")
    assert planned(work) == {"a": "revert"}


@pytest.mark.parametrize("goal", ["plan", "apply"])
def test_a_run_takes_the_newest_configuration_that_is_not_speculative(work, otf, goal):
    otf.upload("prod")
    newest = otf.upload("prod")
    otf.upload("prod", status="errored")
    otf.upload("prod", speculative=True)
    app(work, run=goal)
    work.apply()
    assert [(run.configuration, run.plan_only) for run in otf.runs] == [(newest, goal == "plan")]


def test_where_configurations_cannot_be_listed_a_speculative_one_is_only_planned_and_that_fails(work, otf):
    otf.upload("prod", speculative=True)
    otf.fault("GET", "configuration-versions", 403, times=None)
    app(work)
    assert "Nothing was applied" in work.apply(code=1).err
    lose_store(work)
    otf.upload("prod")
    work.apply()
    assert [run.status for run in otf.runs] == ["planned_and_finished", "applied"]


@pytest.mark.parametrize("goal", ["plan", "apply"])
def test_otf_neither_hides_a_failed_run_nor_gets_a_second_after_a_lost_reply(work, otf, goal):
    otf.workspaces["prod"].run_outcome = "errored"
    otf.fault("POST", "/runs$", "lost")
    app(work, run=goal)
    work.apply(code=1)
    assert len(otf.runs) == 1
    lose_store(work)
    assert planned(work) == {f"a run that will {goal}": "start"}


def test_a_failed_run_is_found_behind_a_page_of_others(work, hcp):
    hcp.workspaces["prod"].run_outcome = "errored"
    app(work, run="plan")
    work.apply(code=1)
    hcp.workspaces["prod"].runs += [replace(hcp.runs[0], id=f"run-{n}", message="a pull request") for n in range(150)]
    lose_store(work)
    assert planned(work) == {"a run that will plan": "start"}
    hcp.fault("GET", "/runs$", 404)
    assert "a failed one would go unnoticed" in work.run("plan").err


def test_a_404_on_a_run_names_each_cause_and_a_run_that_is_gone_is_replaced(work, hcp):
    hcp.workspaces["prod"].configurations.clear()
    app(work)
    assert "no configuration yet" in work.apply(code=1).err
    hcp.upload("prod")
    hcp.fault("GET", "/runs/run-", 404)
    assert "has no run" in work.apply(code=1).err
    work.apply()
    assert [run.status for run in hcp.runs] == ["pending", "applied"]


def test_what_otf_lacks_is_said(work, otf):
    work.manifests(stack(vars={"a": "1"}, targets=[variable_set(projects=["Default Project"])]))
    assert "OTF has none" in work.run("plan", code=1).err
    work.manifests(stack(vars={"a": "1"}, targets=[variable_set(priority=True, workspaces=["prod"])]))
    assert "has no priority sets" in work.apply(code=1).err
    assert "has no priority sets" in work.run("plan", code=1).err
    assert otf.values("shared") == {}


@pytest.mark.parametrize("target", [workspace(), variable_set()])
def test_what_terrakube_lacks_is_said(work, target):
    with serving_hcp(work, conform=False, server=TerrakubeServer):
        work.manifests(stack(vars={"a": "1"}, targets=[target]))
        assert "Terrakube does not serve" in work.run("plan", code=1).err


def test_outputs_that_are_being_extracted_are_waited_for_a_minute(work, hcp):
    pauses = []
    work.monkeypatch.setattr(Retrier, "sleep", lambda self, seconds: pauses.append(seconds))
    hcp.set_outputs("prod", {"a": "1"})
    work.manifests(stack(varsFrom=[{"kind": "Outputs", "workspace": {"organization": "acme", "name": "prod"}}]))
    hcp.workspaces["prod"].extracting = 10
    assert work.values() == {"a": "1"}
    pauses.clear()
    hcp.workspaces["prod"].extracting = 1000
    said = work.run("resolve", code=1).err
    assert (sum(pauses), said.count("waiting up to a minute"), "answered 503" in said) == (60, 1, True)
