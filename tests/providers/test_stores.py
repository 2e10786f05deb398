"""The same tests for every store, on real SQLite, PostgreSQL and Kubernetes, and on moto's S3."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from tests.servers.kube import Cluster
from tests.servers.postgres import Postgres
from tests.servers.programs import wait_until
from tests.servers.s3 import S3
from tests.support import KEY, REPOSITORY, stack
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.core.versions.records import Event, State, StoredValue, TargetRecord, Version
from varsmith.fronts.wiring.machine import open_machine
from varsmith.language.problems import VarsmithError
from varsmith.model.module.engine import Engine


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        yield server


@pytest.fixture(scope="module")
def s3():
    with S3() as server:
        yield server


def open_store(address, cleanup):
    machine = open_machine(os.environ, Engine("tofu", None), Workers(Clock(), Progress()), cleanup)
    return machine.storage(address, Path.cwd())().store


class Place:
    """An empty store, and a namespace that no other test uses."""

    def __init__(self, kind, request, work):
        self.address, self.namespace, self.cleanup = str(work / "state.db"), "team", ExitStack()
        if kind == "postgres":
            self.address = request.getfixturevalue("postgres").database()
        elif kind == "kubernetes":
            cluster = request.getfixturevalue("cluster")
            self.address, self.namespace = kind, cluster.namespace()
            work.setenv(KUBECONFIG=cluster.kubeconfig)
        elif kind == "s3":
            server = request.getfixturevalue("s3")
            self.address = f"s3://{server.bucket()}/team/varsmith"
            work.setenv(**server.environ)
        self.owner = f"{self.namespace}/app"

    def open(self):
        return open_store(self.address, self.cleanup)


@pytest.fixture(params=["sqlite", "postgres", "kubernetes", "s3"])
def place(request, work):
    place = Place(request.param, request, work)
    yield place
    place.cleanup.close()


def version(number, digest):
    values = {"it's ? %s": StoredValue(json='"\\u0000 é"')}
    return Version(number=number, digest=digest.ljust(64, "0"), created="2026-01-01T00:00:00Z", values=values)


def test_an_empty_store_reads_as_empty(place):
    store, owner = place.open(), place.owner
    assert (store.state(owner), store.events(owner), store.numbers(owner), store.next_number(owner)) == (
        State(),
        [],
        [],
        1,
    )
    assert owner not in store.owners()


def test_versions_are_found_by_number_and_digest(place):
    owner, made = place.owner, [version(1, "abcd1"), version(2, "abcd2"), version(3, "f" * 64)]
    store = place.open()
    for each in made:
        store.add(owner, each)
    store.add(f"{owner}-2", version(1, "eeee"))
    store = place.open()
    assert [store.named(owner, name) for name in ("v1", "abcd2", "ffff")] == made
    assert (store.numbers(owner), store.numbers(owner, limit=2), store.next_number(owner)) == ([3, 2, 1], [3, 2], 4)
    for name, told in (("abcd", "several"), ("eeee", "no version"), ("v9", "no version"), ("' OR 1=1", "no version")):
        with pytest.raises(VarsmithError, match=told):
            store.named(owner, name)


def test_state_and_events_last(place):
    state = State(
        active="a" * 64, targets={"file x": TargetRecord(spec={"file": {"path": "x"}}, notes={"k": [1, None]})}
    )
    events = [Event(time=str(n), who="ci", action="apply") for n in range(3)]
    place.open().save(place.owner, State(), events[0])
    place.open().save(place.owner, state, *events[1:])
    store = place.open()
    assert (store.state(place.owner), store.events(place.owner), store.events(place.owner, 1)) == (
        state,
        events[::-1],
        events[2:],
    )
    assert place.owner in store.owners()


def test_a_lock_keeps_out_others_and_only_for_its_stack(place):
    first, second = place.open(), place.open()
    with first.lock(place.owner):
        for store in (first, second):
            with pytest.raises(VarsmithError, match="another process"), store.lock(place.owner):
                pass
        with second.lock(f"{place.owner}-2"):
            pass
    with second.lock(place.owner):
        pass


HOLDER = """
import os, sys
from contextlib import ExitStack
from tests.providers.test_stores import open_store
with open_store(sys.argv[1], ExitStack()).lock(sys.argv[2]):
    os._exit(9)
"""


def test_a_dead_holder_lets_go(place):
    command = [sys.executable, "-c", HOLDER, place.address, place.owner]
    assert subprocess.run(command, cwd=REPOSITORY, check=False).returncode == 9

    def free():
        with place.open().lock(place.owner):
            return True

    assert wait_until(free, "the lock", timeout=60, tolerate=(VarsmithError,))


def test_concurrent_writers_lose_nothing(place):
    owner = place.owner

    def write(name, store):
        for turn in range(3):

            def once(mark=f"{name}{turn}"):
                with store.lock(owner):
                    number, state = store.next_number(owner), store.state(owner)
                    store.add(owner, version(number, mark))
                    state.writes.append(mark)
                    store.save(owner, state, Event(time="", who=mark, action="apply", version=number))
                return True

            wait_until(once, "the lock", timeout=60, tolerate=(VarsmithError,))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, "abc", [place.open() for _ in range(3)]))
    store = place.open()
    marks = store.state(owner).writes
    assert sorted(marks) == [f"{name}{turn}" for name in "abc" for turn in range(3)]
    assert [(event.version, event.who) for event in store.events(owner)[::-1]] == list(enumerate(marks, 1))
    assert [store.numbered(owner, number).digest[:2] for number in store.numbers(owner)[::-1]] == marks


def project(work, namespace, size):
    entries = [{"name": "size", "value": size}, {"name": "token", "value": "s3cret-one", "sensitive": True}]
    work.manifests(stack(namespace=namespace, vars=entries, targets=[{"file": {"path": "out.tfvars"}}]))


def test_a_copied_store_carries_on_where_the_first_left_off(place, work):
    for size in (1, 2):
        project(work, place.namespace, size)
        work.apply()
    assert "Copied 2 versions of 1 stack" in work.run("copy-store", ".varsmith/state.db", place.address).out
    assert "Copied 0 versions" in work.run("copy-store", ".varsmith/state.db", place.address).out
    local = work.history()
    work.setenv(VARSMITH_STORE=place.address)
    assert work.history() == local
    work.run("promote", "app", "v1", "--auto-approve", "--secrets", "old")
    assert 'size = 1\ntoken = "s3cret-one"' in (work / "out.tfvars").read_text()
    assert "different history" in work.run("copy-store", ".varsmith/state.db", place.address, code=1).err


def test_after_rekey_the_old_key_is_not_needed(place, work):
    work.setenv(VARSMITH_STORE=place.address)
    for size in (1, 2):
        project(work, place.namespace, size)
        work.apply()
    work.setenv(VARSMITH_KEY="the-key-that-comes-next", VARSMITH_PREVIOUS_KEYS=KEY)
    work.run("rekey", "app")
    work.setenv(VARSMITH_PREVIOUS_KEYS=None)
    work.run("plan", "--detailed-exitcode")
    work.run("promote", "app", "v1", "--auto-approve", "--secrets", "old")
    assert 'size = 1\ntoken = "s3cret-one"' in (work / "out.tfvars").read_text()
    assert [each["name"] for each in work.history()["versions"]] == ["v2", "v1"]


def test_apply_refuses_a_checkout_that_is_behind(place, work):
    work.setenv(VARSMITH_STORE=place.address)
    work.write(".gitignore", "out.tfvars\nstate.db*\n")
    commits = []
    for size in (1, 2):
        project(work, place.namespace, size)
        commits.append(work.commit())
        work.apply()
    work.git("checkout", "--quiet", commits[0])
    assert f"lacks commit {commits[1][:12]}" in work.apply(code=1).err
    assert "size = 2" in (work / "out.tfvars").read_text()
    work.apply("--force")
    assert "size = 1" in (work / "out.tfvars").read_text()


def test_postgres_holds_no_secret_and_plan_makes_no_table(postgres, work):
    url = postgres.database()
    project(work, None, 1)
    work.run("plan", "--store", url)
    with psycopg.connect(url, autocommit=True) as connection:
        assert connection.execute("SELECT count(*) FROM pg_tables WHERE tablename LIKE 'varsmith%'").fetchone() == (0,)
        work.apply("--store", url)
        (content,) = connection.execute("SELECT content FROM varsmith_versions").fetchone()
        assert "sealed" in content
        assert "s3cret" not in content
        connection.execute("UPDATE varsmith_format SET number = 99")
    assert "Upgrade Varsmith" in work.run("plan", "--store", url, code=1).err


@pytest.mark.parametrize("password", ["hunter2", "hun%ter2", "hun@ter2", "hun/ter2"])
def test_a_database_password_stays_out_of_errors(postgres, work, password):
    project(work, None, 1)
    ran = work.run("plan", "--store", f"postgresql://127.0.0.1:{password}@127.0.0.1:{postgres.port}/absent", code=1)
    assert "ter2" not in ran.text
    assert "store" in ran.err


def test_a_folder_named_like_the_store_is_part_of_the_module(cluster, work):
    work.setenv(KUBECONFIG=cluster.kubeconfig, VARSMITH_STORE="kubernetes")
    work.write("main.tf", "")
    work.manifests(stack(namespace=cluster.namespace(), module="."))
    for replicas in (1, 2):
        work.write("kubernetes/app.yaml", f"replicas: {replicas}")
        work.apply()
    assert [version["name"] for version in work.history()["versions"]] == ["v2", "v1"]
