"""`history` across the fleet: what changed, who changed it, and from which commit."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.product.test_release import python, released  # noqa: F401
from tests.providers.test_stores import cluster, place, postgres, s3  # noqa: F401
from tests.servers.programs import require
from tests.services import hidden
from tests.support import REPOSITORY, layer, stack, variables
from varsmith.core.ports.clock import Clock
from varsmith.providers.common.sql import SqlStore


def write_fleet(work, version="1.30", token="first-token", *, names=("eu", "us", "dev"), namespace=None, **own):
    def one(name):
        entries = [hidden("token", token), *({"name": key, "value": value} for key, value in own.items())]
        labels = {"env": "dev" if name == "dev" else "prod"}
        return stack(name, labels, namespace, vars=entries, targets=[{"file": {"path": f"{name}.tfvars"}}])

    work.manifests(layer("all", selector={}, vars={"kubernetes_version": version}), *map(one, names))


def apply_as(work, actor, time=None, *words):
    work.setenv(VARSMITH_ACTOR=actor)
    with pytest.MonkeyPatch.context() as patch:
        if time:
            patch.setattr(Clock, "timestamp", lambda _: time)
        work.apply(*words)


def events(work, *words):
    return work.run("history", "--format", "json", *words).json["events"]


def changes(event):
    return {each["name"]: each["action"] for each in event["changes"]}


def test_who_changed_a_variable_in_production_last_week(work, place):  # noqa: F811
    work.setenv(VARSMITH_STORE=place.address)
    work.write(".gitignore", "*.tfvars\n*.db*\n")
    namespace = place.namespace
    write_fleet(work, "1.29", namespace=namespace)
    apply_as(work, "setup", "2020-01-01T00:00:00Z")
    write_fleet(work, "1.30", namespace=namespace)
    commit = work.commit()
    apply_as(work, "upgrader")
    write_fleet(work, "1.30", "second-token", namespace=namespace)
    apply_as(work, "rotator")
    write_fleet(work, "1.30", "second-token", names=["eu", "dev"], namespace=namespace)
    work.setenv(VARSMITH_KEY="")  # any use of the key would now fail

    question = ["-l", "env=prod", "--since", "7d", "--variable", "kubernetes_version"]
    found = events(work, *question)
    assert sorted(each["stack"] for each in found) == [f"{namespace}/eu", f"{namespace}/us"]
    for event in found:
        told = [event[key] for key in ("who", "commit", "dirty", "previous", "version")]
        assert (told, changes(event)) == (["upgrader", commit, False, "v1", "v2"], {"kubernetes_version": "update"})
    text = work.run("history", *question).out
    assert (text.count("  ~kubernetes_version\n"), text.count(commit[:7])) == (2, 2)
    rotated = events(work, "--variable", "token", "-l", "env=dev")
    assert [(each["who"], each["dirty"], changes(each)["token"]) for each in rotated] == [
        ("rotator", True, "update"),
        ("setup", False, "create"),
    ]
    assert "-token" not in work.run("history").text + work.run("history", "--format", "json").text
    assert [each["who"] for each in events(work, f"{namespace}/us", "--variable", "token")] == ["rotator", "setup"]


@pytest.mark.parametrize(
    ("since", "expected"),
    [
        ("2020-03-01", ["late", "early"]),
        ("2020-03-01T12:00", ["late"]),
        ("2020-03-01 12:00:01Z", []),
        ("2020-03-01T09:30+01:00", ["late", "early"]),
        ("0001-01-01", ["late", "early"]),
        ("1h30m", []),
        ("5200w", ["late", "early"]),
    ],
)
def test_since(work, since, expected):
    for version, actor, time in (("1", "early", "2020-03-01T09:00:00Z"), ("2", "late", "2020-03-01T12:00:00Z")):
        write_fleet(work, version, names=["eu"])
        apply_as(work, actor, time)
    for words in ([], ["eu"]):
        assert [each["who"] for each in events(work, *words, "--since", since)] == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        *((["--since", text], "a duration, a date or a time") for text in ("7", "main", "", "0001-01-01T00:00+01:00")),
        (["--variable", "token=s3cret"], "a name alone"),
        (["eu", "-l", "env=prod"], "not both"),
        (["-l", "=="], "cannot read the selector"),
        (["-A", "-n", "team"], "whole cluster"),
        (["--show-sensitive"], "needs a stack"),
        (["nowhere", "--since", "7d"], "there is no stack"),
    ],
)
def test_bad_questions(work, words, message):
    write_fleet(work)
    told = work.run("history", *words, code=1).text
    assert (message in told, "s3cret" in told) == (True, False)


def test_empty_answers_say_why(work):
    assert "there is no varsmith.yaml" in work.run("history", code=1).err
    write_fleet(work)
    assert "There is no history in" in work.run("history").out
    work.apply()
    assert work.run("history", "--variable", "absent").out == "No event matches.\n"
    assert work.run("history", "eu", "--variable", "absent").out == "No event matches.\n"


def test_a_limit_counts_matches_and_says_when_it_cuts(work):
    for number in range(4):
        write_fleet(work, str(number), names=["eu"], size=min(number, 1))
        apply_as(work, f"actor{number}", f"2020-01-0{number + 1}T00:00:00Z")
    for words in ([], ["eu"]):
        cut = work.run("history", *words, "--variable", "size", "--limit", 1, "--format", "json").json
        assert ([each["who"] for each in cut["events"]], cut["more"]) == (["actor1"], True)
        assert "--limit 0" in work.run("history", *words, "--limit", 3).err
        assert work.run("history", *words, "--limit", 4).err == ""


def test_going_back_and_removing_are_changes(work):
    write_fleet(work, "1", names=["eu"], size=1)
    work.apply()
    write_fleet(work, "2", names=["eu"])
    work.apply()
    work.run("promote", "eu", "v1", "--auto-approve")
    back, forth, _ = events(work)
    assert (back["previous"], changes(back)) == ("v2", {"kubernetes_version": "update", "size": "create"})
    assert changes(forth) == {"kubernetes_version": "update", "size": "delete"}


def test_undoing_a_half_delivered_version_is_a_change(work):
    def write(size, *paths):
        work.manifests(stack(vars={"size": size}, targets=[{"file": {"path": path}} for path in paths]))

    write(1, "a.tfvars")
    work.apply()
    write(2, "a.tfvars", "b.tfvars")
    work.write("b.tfvars", "theirs = 1\n")
    work.apply(code=1)
    write(1, "a.tfvars")
    work.apply()
    told = [(each["outcome"], changes(each)) for each in events(work)]
    assert told == [
        ("succeeded", {"size": "update"}),
        ("failed", {"size": "update"}),
        ("succeeded", {"size": "create"}),
    ]
    forget_new_fields(work / ".varsmith/state.db")
    assert [(each["outcome"], changes(each)) for each in events(work)] == told


def test_a_selector_takes_the_labels_of_then_and_of_today(work):
    work.manifests(stack(labels={"env": "staging"}, vars={"a": 1}))
    work.apply()
    work.manifests(stack(labels={"env": "prod"}, vars={"a": 1}))
    assert [len(events(work, "-l", f"env={env}")) for env in ("staging", "prod", "dev")] == [1, 1, 0]


def test_the_environment_and_the_modules_files(work):
    def write(text):
        work.write("m/main.tf", variables(size="") + f"# {text}\n")
        env = [{"name": "TF_VAR_size", "value": text}, {"name": "AWS_REGION", "value": text}]
        work.manifests(stack(module="m", variables=[{"env": env}]))
        work.apply()

    write("a")
    write("b")
    assert "  the module's files, ~size, ~env.AWS_REGION, ~env.TF_VAR_size\n" in work.run("history").out
    event = events(work, "--variable", "AWS_REGION")[0]
    assert event["moduleChanged"]
    assert {"name": "AWS_REGION", "category": "env", "action": "update"} in event["changes"]


def test_a_run_is_compared_with_the_last_run(work):
    require("tofu")
    work.write("m/main.tf", variables(size="", zone=""))
    for size, zone, goal in ((1, "a", "apply"), (2, "a", "plan"), (2, "b", "apply")):
        work.manifests(stack(module="m", vars={"size": size, "zone": zone}, targets=[{"file": {"path": "o.tfvars"}}]))
        work.apply()
        work.run("run", "app", goal, *(["--auto-approve"] if goal == "apply" else []))
    told = [(each["action"], changes(each)) for each in events(work)]
    assert told[:3] == [
        ("run apply", {"size": "update", "zone": "update"}),
        ("apply", {"zone": "update"}),
        ("run plan", {}),
    ]
    forget_new_fields(work / ".varsmith/state.db")
    assert [(each["action"], changes(each)) for each in events(work)] == told


def forget_new_fields(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE varsmith_events SET content = json_remove(content, '$.changed', '$.previous')")


def test_the_first_releases_history_names_its_changes(work):
    sample = REPOSITORY / "tests/stored/1"
    shutil.copytree(sample / "project", work.folder, dirs_exist_ok=True)
    work.setenv(VARSMITH_STORE=shutil.copy(sample / "state.db", work.folder), VARSMITH_KEY="")
    second, first = (each for each in events(work) if each["owner"] == "sample/app")
    assert (second["previous"], changes(second)) == ("v1", {"size": "update", "token": "update"})
    assert set(changes(first).values()) == {"create"}
    work.manifests(stack("other"))
    assert "labels were not recorded" in work.run("history", "-l", "env=prod").err


def test_the_first_release_and_this_one_share_a_store(work, released):  # noqa: F811
    for version, run in enumerate([released, lambda *words: work.run(*words).out] * 2):
        write_fleet(work, str(version), names=["eu"])
        run("apply", "--auto-approve")
    assert len(json.loads(released("history", "eu", "--format", "json"))["events"]) == 4
    found = events(work, "-l", "env=prod", "--variable", "kubernetes_version")
    assert [(each["previous"], len(each["changes"])) for each in found] == [("v3", 1), ("v2", 1), ("v1", 1), (None, 2)]


def test_one_damaged_history_hides_no_other(work):
    write_fleet(work)
    work.apply()
    with closing(sqlite3.connect(work / ".varsmith/state.db")) as database, database:
        database.execute("UPDATE varsmith_events SET content = '{' WHERE owner = 'default/us'")
    ran = work.run("history", "--format", "json", code=1)
    assert (sorted(each["stack"] for each in ran.json["events"]), "In stack us" in ran.err) == (["dev", "eu"], True)


def test_what_the_kubernetes_store_has_dropped_is_told_of(work, cluster, monkeypatch):  # noqa: F811
    monkeypatch.setattr("varsmith.providers.kubernetes.store.KEPT_EVENTS", 3)
    namespace = cluster.namespace()
    work.setenv(KUBECONFIG=cluster.kubeconfig, VARSMITH_STORE="kubernetes")
    for day in range(1, 5):
        write_fleet(work, str(day), names=["eu"], namespace=namespace)
        apply_as(work, "someone", f"2020-01-0{day}T00:00:00Z")
    assert "complete only from 2020-01-02T00:00:00Z" in work.run("history", "-n", namespace).err
    assert work.run("history", "-n", namespace, "--since", "2020-01-03").err == ""


def test_old_versions_are_read_only_for_the_events_that_are_shown(work, monkeypatch):
    for day in range(1, 5):
        write_fleet(work, str(day))
        apply_as(work, "someone", f"2020-01-0{day}T00:00:00Z")
    forget_new_fields(work / ".varsmith/state.db")
    read, numbered = [], SqlStore.numbered
    monkeypatch.setattr(SqlStore, "numbered", lambda *given: read.append(given[1:]) or numbered(*given))
    (newest,) = events(work, "--limit", 1)
    assert changes(newest) == {"kubernetes_version": "update"}
    assert sorted(read) == [("default/dev", 3), ("default/dev", 4)]
