"""What is particular to the S3 store. The tests that every store passes are in test_stores.py."""

import json
import re
from itertools import count

import pytest
from msgspec import structs

from tests.providers.test_stores import project, version
from tests.servers.programs import wait_until
from tests.servers.s3 import S3, refusal
from tests.support import KEY, REPOSITORY
from varsmith.core.versions.records import Event, State
from varsmith.language.problems import VarsmithError
from varsmith.providers.aws import store_lock
from varsmith.providers.aws.store import S3Store

OWNER = "default/app"


@pytest.fixture(scope="module")
def server():
    with S3() as running:
        yield running


@pytest.fixture
def s3(server, work):
    """With a new bucket as the store of a project that has yet to be applied."""
    server.meddle = None
    server.name = server.bucket()
    server.address = f"s3://{server.name}/state"
    work.setenv(VARSMITH_STORE=server.address, **server.environ)
    project(work, None, 1)
    server.requests.clear()
    return server


def events(total):
    return [Event(time=str(number), who="ci", action="apply") for number in range(total)]


def aging_locks(request, forward):
    reply = forward()
    if "/locks/" in request.path:
        reply.headers["Last-Modified"] = "Wed, 01 Jan 2020 00:00:00 GMT"
    return reply


def test_a_plan_only_reads_and_an_idle_apply_asks_once(s3, work):
    work.run("plan")
    assert {method for method, _ in s3.requests} == {"GET"}
    work.apply()
    s3.requests.clear()
    work.apply()
    assert [method for method, _ in s3.requests] == ["GET"]
    assert not any(b"s3cret" in content for content in s3.objects(s3.name).values())


@pytest.mark.parametrize("header", ["If-None-Match", "If-Match"])
def test_a_server_that_ignores_a_condition_is_refused_before_anything_is_delivered(s3, work, header):
    def ignoring(request, forward):
        request.environ.pop("HTTP_" + header.upper().replace("-", "_"), None)
        return forward()

    s3.meddle = ignoring
    assert f"ignores {header}" in work.apply(code=1).text
    assert list(s3.objects(s3.name)) == ["state/probe"]
    assert not (work / "out.tfvars").exists()


@pytest.mark.parametrize(
    ("method", "status", "code", "told"),
    [
        ("PUT", 501, "NotImplemented", "does not take conditional writes"),
        ("PUT", 412, "PreconditionFailed", "refuses a write whose condition holds"),
        ("GET", 403, "AccessDenied", "s3:ListBucket"),
        ("GET", 404, "NoSuchBucket", "makes no bucket"),
    ],
)
def test_a_refusal_is_never_an_empty_store(s3, work, method, status, code, told):
    s3.meddle = lambda request, forward: refusal(status, code) if request.method == method else forward()
    assert told in work.apply(code=1).text
    assert not (work / "out.tfvars").exists()


def test_lost_answers_and_passing_conflicts_change_nothing(s3, work, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    puts = count()

    def unsteady(request, forward):
        if request.method != "PUT" or request.path.endswith("probe"):
            return forward()
        if next(puts) % 3 == 0:
            request.input_stream.read(request.content_length)
            return refusal(409, "ConditionalRequestConflict")
        reply = forward()
        return refusal(500, "InternalError") if reply.status_code == 200 else reply

    s3.meddle = unsteady
    work.apply()
    s3.meddle = None
    history = work.history()
    assert (len(history["versions"]), len(history["events"])) == (1, 1)
    with S3Store(s3.address).lock(OWNER):
        pass


def test_a_writer_that_is_killed_at_any_write_leaves_a_store_that_works(s3, work):
    work.apply()
    for step in count(1):
        project(work, None, step + 1)
        puts, started = count(1), []

        def killing(request, forward, step=step, puts=puts, started=started):
            reply = forward()
            if request.method == "PUT" and reply.status_code == 200 and next(puts) == step:
                started[0].kill()
            return reply

        s3.meddle = killing
        started.append(work.start("apply", "--auto-approve"))
        started[0].communicate(timeout=120)
        s3.meddle = aging_locks
        work.apply()
        assert f"size = {step + 1}\n" in (work / "out.tfvars").read_text()
        history = work.history()
        assert (len(history["versions"]), len(history["events"])) == (step + 1, step + 1)
        if started[0].returncode == 0:
            break
    assert step > 4  # the lock, the version, the head twice


@pytest.mark.parametrize("has_noticed", [False, True])
def test_a_writer_whose_lock_ran_out_cannot_undo_the_next(s3, monkeypatch, has_noticed):
    monkeypatch.setattr(store_lock, "SECONDS", 600)
    first, second = S3Store(s3.address), S3Store(s3.address)
    with first.lock(OWNER):
        s3.meddle = aging_locks
        with second.lock(OWNER):
            s3.meddle = None
            if has_noticed:
                monkeypatch.setattr(store_lock, "SECONDS", 0.001)
            else:
                second.add(OWNER, version(1, "b"))
            with pytest.raises(VarsmithError, match="has taken over"):
                first.add(OWNER, version(1, "a"))
            monkeypatch.setattr(store_lock, "SECONDS", 600)
    store = S3Store(s3.address)
    assert store.numbered(OWNER, 1) == (None if has_noticed else version(1, "b"))


def test_a_live_holder_keeps_its_lock_past_the_term(s3, monkeypatch):
    monkeypatch.setattr(store_lock, "SECONDS", 2)
    with S3Store(s3.address).lock(OWNER):
        s3.requests.clear()
        wait_until(lambda: sum(method == "PUT" for method, _ in s3.requests) >= 9)
        with pytest.raises(VarsmithError, match="another process"), S3Store(s3.address).lock(OWNER):
            pass


def test_a_long_log_is_paged_and_rewritten_whole_or_not_at_all(s3):
    store, made = S3Store(s3.address), events(250)
    store.add(OWNER, version(1, "a"))
    store.save(OWNER, State(), *made[:99])
    store.save(OWNER, State(), *made[99:])
    early = S3Store(s3.address)
    assert (early.events(OWNER), early.events(OWNER, 120)) == (made[::-1], made[:-121:-1])

    def anew(event):
        return structs.replace(event, who="anew")

    s3.meddle = lambda request, forward: (
        refusal(403, "AccessDenied") if request.method == "PUT" and "/stacks/" in request.path else forward()
    )
    with pytest.raises(VarsmithError, match="AccessDenied"):
        store.rewrite_events(OWNER, anew)
    s3.meddle = None
    assert store.events(OWNER) == made[::-1]
    store.rewrite_events(OWNER, anew)
    assert early.events(OWNER) == [anew(event) for event in made[::-1]]
    held = s3.objects(s3.name)
    assert len([key for key in held if "/history/" in key]) == 3
    assert not any(b'"ci"' in content for content in held.values())


def test_owners_and_prefixes_stay_apart(s3):
    owners = ["..", "a", "a/../b", "a/b", "a:b@c"]
    for owner in owners:
        S3Store(s3.address).add(owner, version(1, owner.encode().hex()))
    S3Store(f"{s3.address}/stacks/").add("nested", version(1, "f"))
    store = S3Store(s3.address)
    assert (store.owners(), S3Store(f"s3://{s3.name}").owners()) == (owners, [])
    assert [store.numbered(owner, 1) for owner in owners] == [version(1, owner.encode().hex()) for owner in owners]


@pytest.mark.parametrize(
    ("content", "told"),
    [(b'{"format": 2, "state": []}', "Upgrade Varsmith"), (b"\xff{", "damaged"), (b"{}", "damaged")],
)
def test_a_head_that_cannot_be_read_is_not_overwritten(s3, work, content, told):
    s3.client.put_object(Bucket=s3.name, Key="state/stacks/default%2Fapp.json", Body=content)
    assert told in work.apply(code=1).text
    assert list(s3.objects(s3.name).values()) == [content]


@pytest.mark.parametrize("address", ["s3://", "s3://id:hunter2@b/p", "s3://bucket/../x", "s3://bucket/p?region=x"])
def test_a_bad_address_is_refused_unquoted(s3, work, address):
    told = work.run("plan", "--store", address, code=1).err
    assert "s3://BUCKET/PREFIX" in told
    assert "hunter2" not in told
    assert not s3.requests


def test_the_documented_policy_is_all_that_is_used(s3, work):
    page = (REPOSITORY / "docs" / "s3.md").read_text()
    statements = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])["Statement"]
    granted = {(action, each["Resource"]) for each in statements for action in each["Action"]}
    used = set()

    def noting(request, forward):
        if request.path.strip("/") == s3.name:
            used.add(("s3:ListBucket", "arn:aws:s3:::BUCKET"))
        else:
            assert request.path.startswith(f"/{s3.name}/state/")
            folder = "PREFIX/history" if request.method == "DELETE" and "/history/" in request.path else "PREFIX"
            used.add((f"s3:{request.method.title()}Object", f"arn:aws:s3:::BUCKET/{folder}/*"))
        return forward()

    s3.client.put_object(Bucket=s3.name, Key="state/history/default%2Fapp.d/v1-left.json", Body=b"{}")
    s3.meddle = noting
    work.apply()
    work.setenv(VARSMITH_KEY="the-key-that-comes-next", VARSMITH_PREVIOUS_KEYS=KEY)
    work.run("rekey")
    work.run("copy-store", s3.address, "copy.db")
    assert used == granted
