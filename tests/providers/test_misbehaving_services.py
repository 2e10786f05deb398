"""Every service meets the same bounds: on time, size, pages and shape, and on outlasting a signal."""

import gzip
import itertools
import os
import signal
import threading
from contextlib import contextmanager

import pytest

from tests.providers.kubernetes.test_client import ApiServer, configure
from tests.providers.vault.test_source import VaultFront
from tests.servers.http import Raw, Server
from tests.services import planned, serving_coder, serving_hcp, variable_set, workspace
from tests.support import stack, variables
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.common import connection, paging, retry
from varsmith.providers.common.addresses import ApiError, Interrupted
from varsmith.providers.kubernetes.client import CONFIG_MAP, KubernetesClient
from varsmith.providers.kubernetes.kubeconfig import find_login

WRONG_SHAPES = [None, 7, "text", [7], {}, {"data": None}, {"data": 7}, {"data": [{}]}, b"[" * 100_000, b'"\xff"']


def stacks(work, count=1, **spec):
    work.manifests(*(stack(f"s{number}", **spec) for number in range(count)))


@contextmanager
def hcp_service(work, count):
    with serving_hcp(work, conform=False) as server:
        stacks(work, count, vars={"a": "1"}, targets=[workspace()])
        yield server


@contextmanager
def coder_service(work, count):
    with serving_coder(work) as server:
        work.write("m/main.tf", variables(a="default = 1"))
        stacks(work, count, module="m", targets=[{"coder": {"template": "${stack.name}"}}])
        yield server


@contextmanager
def vault_service(work, count):
    with VaultFront() as server:
        work.setenv(VAULT_ADDR=server.url, VAULT_TOKEN="the-token")
        stacks(work, count, varsFrom=[{"kind": "Vault", "path": "app", "optional": True}])
        yield server


@contextmanager
def cluster_service(work, count):
    with ApiServer(tls=True) as server:
        configure(work, server)
        stacks(work, count, varsFrom=[{"kind": "ConfigMap", "name": "values", "optional": True}])
        yield server


SERVICES = [hcp_service, coder_service, vault_service, cluster_service]


@pytest.fixture(params=SERVICES)
def service(work, request):
    with request.param(work, 1) as server:
        yield server


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_reply_that_trickles_meets_the_deadline(work, service, opening):
    work.monkeypatch.setattr(connection, "DEADLINE_SECONDS", 0.3)
    service.fault("GET", "", lambda _: Raw(itertools.chain([opening], itertools.repeat(b"x")), 0.02), times=None)
    assert "timed out after 0.3 s" in work.run("plan", code=1).err


@pytest.mark.parametrize("packed", [False, True])
def test_a_reply_has_a_size_limit(work, service, packed):
    work.monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 2**20)
    endless = itertools.chain([b"HTTP/1.1 200 OK\r\n\r\n"], itertools.repeat(b" " * 65536))
    reply = Raw.of(gzip.compress(b" " * 2**22), Content_Encoding="gzip") if packed else Raw(endless)
    service.fault("GET", "", reply, times=None)
    assert "with more than 1 MiB" in work.run("plan", code=1).err
    assert len(service.requests) == 1


def test_a_long_wait_for_the_rate_limit_is_announced_and_a_short_one_is_not(work, service, pauses):
    service.fault("GET", "", Raw.of({}, 429, Retry_After=1))
    assert "limiting" not in work.run("plan").err
    service.fault("GET", "", Raw.of({}, 429, Retry_After=90), times=2)
    assert work.run("plan").err.count("is limiting requests; waiting 90 s") == 1
    assert pauses == [1, 90, 90]


def test_a_service_that_always_says_at_once_is_not_flooded(work, service, pauses):
    service.fault("GET", "", Raw.of({}, 429, Retry_After=0), times=None)
    work.run("plan", code=1)
    assert len(service.requests) < 110


def test_a_failed_read_is_tried_four_times(work, service, pauses):
    service.fault("GET", "", 502, times=3)
    work.run("plan")
    service.requests.clear()
    service.fault("GET", "", 502, times=None)
    work.run("plan", code=1)
    assert len(service.requests) == 4


@pytest.mark.parametrize("status", [200, 400])
def test_a_reply_of_the_wrong_shape_is_the_services_error(work, service, status):
    for body in [*WRONG_SHAPES, {"errors": 7, "validations": 7, "details": 7, "metadata": {"name": "a"}, "data": 7}]:
        service.clear_faults()
        service.fault("GET", "^/(api|v1)/", Raw.of(body, status), times=None)
        said = work.run("plan", code=1).err
        assert ("did not answer" in said) == (status == 200), body


def spoiled(document):
    """The document with each of its parts in turn made null, and of another type."""
    yield from (None, 7.5)
    if isinstance(document, dict):
        for key, part in document.items():
            yield from (document | {key: each} for each in spoiled(part))
    elif isinstance(document, list) and document:
        yield from ([each] for each in spoiled(document[0]))


@pytest.mark.parametrize("serving", SERVICES)
def test_no_part_of_a_reply_can_be_spoiled_into_a_fault_of_ours(work, serving):
    with serving(work, 1) as server:
        work.apply()
        server.requests.clear()
        work.run("plan")
        for path, reply in {each.path: each.reply for each in server.requests}.items():
            for document in spoiled(reply):
                server.clear_faults()
                server.fault("GET", f"^{path}$", Raw.of(document), times=None)
                assert work.run("plan", code=None).code in (0, 1)  # `run` refuses an "unexpected" error


@pytest.mark.parametrize(("serving", "path"), [(hcp_service, "/vars$"), (coder_service, "/templateversions$")])
def test_a_write_whose_reply_has_the_wrong_shape_is_looked_into(work, serving, path):
    with serving(work, 1) as server:
        server.fault("POST", path, Raw.of({"data": None}, 201))
        work.apply()
        assert planned(work) == {}


@pytest.mark.parametrize(("kind", "requests"), [("empty", 5), ("repeated", 6), ("endless", 20), ("backwards", 1)])
def test_a_list_that_does_not_end_is_an_error(work, kind, requests):
    def page(request):
        number = int(request.query["page[number]"])
        item = {"id": str(number) if kind == "endless" else "same", "attributes": {"name": "other"}}
        following = number if kind == "backwards" else number + 1
        return Raw.of({"data": [] if kind == "empty" else [item], "meta": {"pagination": {"next-page": following}}})

    work.monkeypatch.setattr(paging, "MAX_PAGES", 20)
    with hcp_service(work, 1) as hcp:
        stacks(work, vars={"a": "1"}, targets=[variable_set()])
        hcp.fault("GET", "/varsets$", page, times=None)
        work.apply(code=1)
    assert (sum(each.path.endswith("/varsets") for each in hcp.requests), hcp.writes) == (requests, [])


def test_a_clusters_list_ends_and_takes_smaller_pages_of_large_objects(work):
    work.monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 1000)
    with cluster_service(work, 1) as server:
        kube = KubernetesClient(find_login(DiskFiles(), os.environ, None))
        server.fault("GET", "", Raw.of(b" " * 2000))
        assert len(kube.list(CONFIG_MAP, "north")) == 2
        assert [each.query["limit"] for each in server.requests] == ["500", "32", "32"]
        server.fault("GET", "", Raw.of({"metadata": {"continue": "more"}, "items": []}), times=None)
        with pytest.raises(ApiError, match="does not end"):
            kube.list(CONFIG_MAP, "north")
        kube.close()


def test_a_cancelled_command_can_still_clean_up_in_the_cluster_but_not_for_long(work):
    with cluster_service(work, 1) as server:
        work.monkeypatch.setattr("varsmith.providers.kubernetes.client._CLEANUP_SECONDS", 3)
        retrier = retry.Retrier()
        kube = KubernetesClient(find_login(DiskFiles(), os.environ, None), retrier)
        retrier.cancelled.set()
        assert kube.get(CONFIG_MAP, "north", "a")
        server.fault("GET", "", "silent", times=None)
        with pytest.raises(Interrupted):
            kube.get(CONFIG_MAP, "north", "a")
        kube.close()


@contextmanager
def git_service(work, count):
    with Server() as server:
        stacks(work, count, module={"git": {"url": f"{server.url}/modules"}})
        yield server


@pytest.mark.parametrize(("count", "number"), [(1, signal.SIGINT), (3, signal.SIGTERM)])
@pytest.mark.parametrize("serving", [*SERVICES, git_service])
def test_a_signal_does_not_wait_for_requests_that_hang(work, serving, count, number):
    with serving(work, count) as server:
        asked = threading.Event()
        server.chaos = lambda request: asked.set() or "silent"
        with work.start("plan") as process:
            try:
                assert asked.wait(60)
                process.send_signal(number)
                said = process.communicate(timeout=20)[1]  # less than any time-out of ours
            finally:
                process.kill()
    assert (process.returncode, said.splitlines()[0]) == (1, "error: interrupted")
