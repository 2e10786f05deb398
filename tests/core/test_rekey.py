"""Changing the key: no value, version or run comes of it, in any store or target."""

import json
import sqlite3

import pytest

from tests.servers.kube import Cluster
from tests.servers.postgres import Postgres
from tests.services import applied, hidden, lose_store, planned, serving_coder, serving_hcp, variable_set, workspace
from tests.support import KEY, stack, variables

NEW, NEWER = "the-key-that-comes-second", "the-key-that-comes-third"
OUT = {"file": {"path": "out.tfvars"}}


def write(work, token, *targets, size=1, **spec):
    work.manifests(stack(vars=[{"name": "size", "value": size}, hidden("token", token)], targets=[*targets], **spec))


def rotate(work, new=NEW, old=KEY):
    work.setenv(VARSMITH_KEY=new, VARSMITH_PREVIOUS_KEYS=old)
    ran = work.run("rekey")
    work.setenv(VARSMITH_PREVIOUS_KEYS=None)
    return ran


def idle(work):
    return not work.run("plan", "--format", "json").json["pending"]


@pytest.fixture
def cluster(work, tmp_path):
    with Cluster(tmp_path / "cluster") as server:
        work.setenv(KUBECONFIG=server.kubeconfig)
        yield server


@pytest.fixture(params=["sqlite", "postgres", "kubernetes"])
def store(request, work, tmp_path):
    if request.param == "postgres":
        with Postgres(tmp_path / "postgres") as postgres:
            work.setenv(VARSMITH_STORE=postgres.database())
            yield
        return
    if request.param == "kubernetes":
        request.getfixturevalue("cluster")
        work.setenv(VARSMITH_STORE="kubernetes")
    yield


def test_history_and_pins_outlive_two_changes_of_key(work, store):
    for size, token in enumerate(["first-token", "second-token"]):
        write(work, token, OUT, size=size)
        work.apply()
    versions = work.history()["versions"]
    work.setenv(VARSMITH_KEY=NEW, VARSMITH_PREVIOUS_KEYS=KEY)
    assert idle(work)
    assert "No differences" in work.run("diff", "app@v2", "app").out
    assert "2 versions" in rotate(work).out
    assert idle(work)
    rotate(work, NEWER, NEW)
    assert idle(work)
    assert '"first-token" -> "second-token"' in work.run("diff", "app@v1", "app", "--show-sensitive").out
    write(work, "first-token", OUT, size=7, pin=versions[1]["digest"][:12])
    assert "warning" not in work.apply().err
    assert "size = 0" in (work / "out.tfvars").read_text()
    assert [(each["digest"], each["active"]) for each in work.history()["versions"]] == [
        (versions[0]["digest"], False),
        (versions[1]["digest"], True),
    ]
    work.setenv(VARSMITH_KEY=KEY)
    assert "under key" in work.apply(code=1).err


def test_the_old_key_opens_nothing_that_stays_in_the_file(work):
    write(work, "first-token", OUT)
    work.apply()
    with sqlite3.connect(work / ".varsmith/state.db") as connection:
        (content,) = connection.execute("SELECT content FROM varsmith_versions").fetchone()
    rotate(work)
    assert json.loads(content)["values"]["token"]["sealed"].encode() not in (work / ".varsmith/state.db").read_bytes()


def held(hcp):
    return {name: (each.id, each.value, each.sensitive) for name, each in hcp.variables("prod").items()}


@pytest.mark.parametrize("keeps_store", [True, False])
def test_claims_in_a_workspace_move_and_nothing_else_does(work, keeps_store):
    with serving_hcp(work) as hcp:
        write(work, "first-token", workspace(run="apply"))
        work.apply()
        hcp.set_variable("prod", "typed", "by a person", sensitive=True)
        write(work, "first-token", workspace(run="apply"))
        if not keeps_store:
            lose_store(work)
        before, writes = held(hcp), len(hcp.writes)
        work.setenv(VARSMITH_KEY=NEW, VARSMITH_PREVIOUS_KEYS=KEY)
        assert idle(work)
        assert "2 claims" in rotate(work).out
        assert [each.method for each in hcp.writes[writes:]] == ["PATCH", "PATCH"]
        assert planned(work) == ({} if keeps_store else {"token": "unverified"})
        assert (applied(work, hcp), held(hcp)) == ([], before)
        assert "claim" not in rotate(work).out


def test_edits_and_pending_changes_stay_what_they_were(work):
    with serving_hcp(work) as hcp:
        write(work, "first-token", workspace())
        work.apply()
        hcp.set_variable("prod", "token", "typed over ours", sensitive=True)
        write(work, "first-token", workspace(), size=2)
        expected, before = planned(work), held(hcp)
        assert expected == {"size": "update", "token": "revert"}
        rotate(work)
        assert (planned(work), held(hcp)) == (expected, before)
        work.apply()
        assert "typed over ours" in json.dumps(before)
        assert hcp.values("prod") == {"size": "2", "token": "first-token"}


@pytest.mark.parametrize("after", [0, 1])
def test_a_killed_rekey_is_finished_by_the_next(work, after):
    with serving_hcp(work) as hcp:
        write(work, "first-token", workspace(run="apply"))
        work.apply()
        before, seen = held(hcp), []

        def kill(request):
            if request.method == "PATCH":
                seen.append(request)
                if len(seen) > after:
                    process.kill()
                    process.wait()
                    return "lost"
            return None

        hcp.chaos = kill
        work.setenv(VARSMITH_KEY=NEW, VARSMITH_PREVIOUS_KEYS=KEY)
        with work.start("rekey") as process:
            process.communicate(timeout=60)
        hcp.chaos = None
        assert (process.returncode, idle(work)) == (-9, True)
        rotate(work)
        assert (applied(work, hcp), held(hcp)) == ([], before)


def test_a_secret_whose_description_is_frozen_is_told_of(work):
    with serving_hcp(work) as hcp:
        hcp.freeze_sensitive_descriptions = True
        write(work, "first-token", workspace())
        work.apply()
        before = held(hcp)
        work.setenv(VARSMITH_KEY=NEW, VARSMITH_PREVIOUS_KEYS=KEY)
        assert "--rewrite-secrets" in work.run("rekey", code=1).err
        assert held(hcp) == before
        work.apply("--rewrite-secrets")
        rotate(work)
        assert planned(work) == {}


def test_a_variable_set_its_backups_and_a_removed_stack(work):
    with serving_hcp(work) as hcp:
        hcp.set_variable("prod", "token", "replaced-by-ours")
        write(work, "first-token", variable_set(workspaces=["prod"]), workspace())
        work.apply()
        work.manifests(stack("other"))
        assert "4 claims" in rotate(work).out
        assert "replaced-by-ours" in work.run("history", "app", "--show-sensitive").out
        work.run("release", "--owner", "app", "--delete", "--auto-approve")
        assert hcp.variables("prod") == {}


def test_claims_in_a_secret_move_and_its_data_stays(work, cluster):
    write(work, "first-token", {"secret": {"name": "out"}})
    work.apply()
    cluster.patch("v1", "Secret", "out", "default", {"stringData": {"size": "9", "theirs": "1"}})
    before = cluster.get("v1", "Secret", "out", "default")["data"]
    assert "2 claims" in rotate(work).out
    assert (cluster.get("v1", "Secret", "out", "default")["data"], planned(work)) == (before, {"size": "revert"})


def test_coder_gets_no_new_version(work):
    work.write("m/main.tf", variables(size="type = number", token="sensitive = true"))
    with serving_coder(work) as coder:
        write(work, "first-token", {"coder": {"template": "dev"}}, module="m")
        work.apply()
        rotate(work)
        assert applied(work, coder) == []


def test_a_source_that_is_down_leaves_the_claims_for_later(work):
    with serving_hcp(work):
        work.setenv(TOKEN="first-token")
        work.manifests(
            stack(vars=[{"name": "t", "valueFrom": {"env": "TOKEN"}, "sensitive": True}], targets=[workspace()])
        )
        work.apply()
        work.setenv(VARSMITH_KEY=NEW, VARSMITH_PREVIOUS_KEYS=KEY, TOKEN=None)
        assert "the previous key" in work.run("rekey", code=1).out
        work.setenv(TOKEN="first-token")
        rotate(work)
        assert planned(work) == {}


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"VARSMITH_KEY": NEW}, "no previous key"),
        ({"VARSMITH_KEY": None, "VARSMITH_PREVIOUS_KEYS": KEY}, "VARSMITH_KEY is not"),
        ({"VARSMITH_KEY": NEW, "VARSMITH_PREVIOUS_KEYS": f"{KEY},short"}, "at least 16"),
        ({"VARSMITH_KEY": NEW, "VARSMITH_PREVIOUS_KEYS": NEWER}, "under key"),
    ],
)
def test_wrong_keys_change_nothing(work, keys, told):
    write(work, "first-token", OUT)
    work.apply()
    before = (work / ".varsmith/state.db").read_bytes()
    work.setenv(**keys)
    assert told in work.run("rekey", code=1).err
    assert (work / ".varsmith/state.db").read_bytes() == before
