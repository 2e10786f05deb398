"""The run that follows a change to a workspace."""

import pytest

from tests.services import applied, killed, lose_store, planned, reconciled, serving_hcp, workspace
from tests.support import stack


@pytest.fixture
def hcp(work):
    with serving_hcp(work) as server:
        yield server


def app(work, vars, run="apply", policy=None, **fields):
    work.manifests(stack(vars=vars, targets=[workspace(run=run, **fields)], policy=policy or {}))


def statuses(hcp):
    return [run.status for run in hcp.runs]


@pytest.mark.parametrize("auto_apply", [False, True])
@pytest.mark.parametrize(("goal", "status"), [("plan", "planned_and_finished"), ("apply", "applied")])
def test_one_run_follows_the_last_write_whatever_the_workspace_would_do(work, hcp, goal, status, auto_apply):
    hcp.workspaces["prod"].auto_apply = auto_apply
    app(work, {"a": "1", "b": "2"}, goal)
    assert planned(work)[f"a run that will {goal}"] == "start"
    assert f"is {status}" in work.apply().err
    (run,) = hcp.runs
    assert (run.status, run.values, run.auto_apply) == (status, {"a": "1", "b": "2"}, goal == "apply")
    assert applied(work, hcp) == []
    lose_store(work)
    assert applied(work, hcp) == []


def test_no_run_starts_unless_a_value_changes(work, hcp):
    hcp.set_variable("prod", "a", "1")
    for values in ({"a": "1"}, [{"name": "a", "value": "1", "description": "New words."}], {}):
        app(work, values, policy={"prune": False})
        assert applied(work, hcp) == ["PATCH"]
    app(work, {"a": "2"}, "none")
    work.apply()
    assert hcp.runs == []


def test_no_run_starts_after_a_failed_write_until_it_is_made_good(work, hcp):
    app(work, {"a": "1"})
    hcp.fault("POST", "/vars$", 500, times=None)
    work.apply(code=1)
    assert hcp.runs == []
    hcp.clear_faults()
    work.apply()
    assert statuses(hcp) == ["applied"]


@pytest.mark.parametrize("goal", ["plan", "apply"])
@pytest.mark.parametrize("empty_store", [False, True])
def test_a_failed_run_fails_the_apply_and_is_tried_again(work, hcp, goal, empty_store):
    hcp.workspaces["prod"].run_outcome = "errored"
    app(work, {"a": "1"}, goal)
    error = work.apply(code=1).err
    assert f"{hcp.url}/app/acme/workspaces/prod/runs/{hcp.runs[0].id}" in error
    if empty_store:
        lose_store(work)
    hcp.workspaces["prod"].run_outcome = None
    assert (applied(work, hcp), applied(work, hcp), len(hcp.runs)) == (["POST"], [], 2)


@pytest.mark.parametrize("fault", ["lost", 502])
@pytest.mark.parametrize("goal", ["plan", "apply"])
def test_a_lost_reply_starts_no_second_run(work, hcp, goal, fault):
    app(work, {"a": "1"}, goal)
    hcp.fault("POST", "/runs$", fault)
    work.apply()
    assert len(hcp.runs) == 1


@pytest.mark.parametrize(("method", "path"), [("POST", "/vars$"), ("POST", "/runs$"), ("GET", "/runs/")])
def test_a_crash_neither_loses_the_run_nor_doubles_it(work, hcp, method, path):
    app(work, {"a": "1"})
    killed(work, hcp, method, path)
    work.apply()
    assert (statuses(hcp), planned(work)) == (["applied"], {})


def test_a_run_that_waits_for_a_person_says_so_and_is_picked_up_again(work, hcp):
    hcp.workspaces["prod"].run_outcome = "policy_override"
    app(work, {"a": "1"}, timeout=0)
    hcp.fault("POST", "/runs$", lambda request: hcp.runs[0].ahead.pop(0))
    error = work.apply(code=1).err
    assert "waits for a person" in error
    assert "has not ended" in error
    hcp.runs[0].ahead = ["applied"]
    assert (applied(work, hcp), statuses(hcp), planned(work)) == ([], ["applied"], {})


@pytest.mark.parametrize(("stops_at", "outcome"), [(None, "unchanged"), ("errored", "failed")])
def test_a_caller_that_does_not_wait_comes_back_to_the_same_run(work, hcp, stops_at, outcome):
    hcp.workspaces["prod"].run_outcome = stops_at
    app(work, {"a": "1"})
    first, *_, last = (reconciled(work) for _ in range(6))
    assert (first, last, len(hcp.runs)) == ("pending", outcome, 1)


def test_an_organization_token_is_told_that_it_cannot_start_runs(work, hcp):
    work.setenv(TFE_TOKEN=hcp.organization_token)
    app(work, {"a": "1"})
    assert "a user's or a team's token" in work.apply(code=1).err
    work.setenv(TFE_TOKEN=hcp.token)
    work.apply()
    assert statuses(hcp) == ["applied"]


@pytest.mark.parametrize(("goal", "lists"), [("apply", 0), ("plan", 1)])
def test_the_slow_list_of_runs_is_read_only_when_nothing_else_tells(work, hcp, goal, lists):
    app(work, {"a": "1"}, goal)
    work.apply()
    lose_store(work)
    work.apply()
    work.apply()
    assert sum(each.method == "GET" and each.path.endswith("/runs") for each in hcp.requests) == lists
