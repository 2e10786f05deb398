"""The `variableSet` target."""

import pytest

from tests.services import applied, hidden, lose_store, planned, serving_hcp, variable_set
from tests.support import stack


@pytest.fixture
def hcp(work):
    with serving_hcp(work) as server:
        for name in ("dev", "theirs"):
            server.add_workspace(name)
        server.add_project("Data & more")
        yield server


def app(work, vars=None, **fields):
    work.manifests(stack(vars=vars or {"a": "1"}, targets=[variable_set(**fields)]))


def attached(hcp):
    varset = hcp.varsets["shared"]
    return sorted(each.name for each in (*varset.workspaces, *varset.projects))


def test_a_set_is_created_filled_and_only_then_attached(work, hcp):
    hcp.add_varset("shared too")
    app(work, [hidden("key", "s3cret")], workspaces=["prod", "dev"], projects=["Data & more"], priority=True)
    assert planned(work) == {
        "variable set shared": "create",
        "priority: true": "update",
        "workspace prod": "attach",
        "workspace dev": "attach",
        "project Data & more": "attach",
        "key": "create",
    }
    assert hcp.writes == []
    work.apply()
    steps = [each.path.rpartition("/")[2] for each in hcp.writes]
    assert steps == ["varsets", "vars", hcp.varsets["shared"].id, "workspaces", "projects"]
    assert (hcp.effective("prod"), hcp.varsets["shared"].priority) == ({"key": "s3cret"}, True)
    lose_store(work)
    assert applied(work, hcp) == []


def test_only_our_own_attachments_are_undone(work, hcp):
    hcp.add_varset("shared", workspaces=["theirs"], priority=True)
    app(work, workspaces=["prod", "dev", "theirs"])
    work.apply()
    app(work, workspaces=["prod"])
    work.apply()
    assert (attached(hcp), hcp.varsets["shared"].priority) == (["prod", "theirs"], True)
    hcp.varsets["shared"].workspaces.add(hcp.workspaces["dev"])
    assert applied(work, hcp) == []
    app(work, policy={"prune": False})
    assert applied(work, hcp) == []


def test_global_is_set_and_unset_as_declared(work, hcp):
    for on, seen in ((True, {"a": "1"}), (False, {})):
        app(work, **{"global": on})
        work.apply()
        assert hcp.effective("theirs") == seen


def test_a_collision_between_global_sets_is_reported(work, hcp):
    hcp.set_variable(hcp.add_varset("other", is_global=True), "a", "theirs")
    app(work, **{"global": True})
    assert "conflicts with a variable of the global set other" in work.apply(code=1).err


@pytest.mark.parametrize("fault", ["lost", 503])
def test_every_step_survives_a_lost_reply(work, hcp, fault):
    for method, path in (("POST", "/varsets$"), ("PATCH", "/varsets/"), ("POST", "/workspaces$"), ("DELETE", "/")):
        hcp.fault(method, path, fault)
    app(work, workspaces=["prod", "dev"], priority=True)
    work.apply()
    app(work, workspaces=["prod"], priority=True)
    work.apply()
    assert (list(hcp.varsets), attached(hcp), planned(work)) == (["shared"], ["prod"], {})
    assert sum(each.status < 300 for each in hcp.writes) == 5


def test_two_stacks_create_one_set_and_a_long_one_is_read_whole(work, hcp):
    many = {f"v{number}": "1" for number in range(101)}
    work.manifests(
        *(stack(name, vars=values, targets=[variable_set()]) for name, values in (("a", many), ("b", {"b": 1})))
    )
    work.apply()
    assert (len(hcp.values("shared")), planned(work)) == (102, {})


@pytest.mark.parametrize("fields", [{"workspaces": ["absent"]}, {"projects": ["absent"]}])
def test_an_unknown_attachment_stops_it_before_any_write(work, hcp, fields):
    app(work, **fields)
    assert "permission" in work.apply(code=1).err
    assert hcp.writes == []


def test_a_release_leaves_the_set_and_its_attachments(work, hcp):
    hcp.workspaces["prod"].execution_mode = "local"
    app(work, workspaces=["prod"])
    assert "executes locally" in work.apply().err
    work.run("release", "app", "--delete", "--auto-approve")
    assert (hcp.values("shared"), attached(hcp)) == ({}, ["prod"])
