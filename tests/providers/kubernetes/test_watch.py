"""The list and watch, on a real API server, and on a small one for refusals."""

import os
import socket
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Event, Thread

import pytest

from tests.providers.kubernetes.test_client import ApiServer, configure
from tests.servers.http import Raw
from tests.servers.kube import Cluster
from tests.servers.operator import PATIENCE, Tenant
from tests.support import config_map
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.kubernetes.client import CONFIG_MAP
from varsmith.providers.kubernetes.kubeconfig import find_login
from varsmith.providers.kubernetes.watch import Watch


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        yield server


@pytest.fixture
def tenant(cluster):
    return Tenant(cluster)


@contextmanager
def watching(tenant, kubeconfig=None, after_each=lambda: None):
    """Yields a function that waits for the next so many reports."""

    def tell(seen, body):
        told.put((seen.name, body["metadata"]["name"], body.get("data")))
        after_each()

    told, stopping = SimpleQueue(), Event()
    access = find_login(DiskFiles(), {"KUBECONFIG": str(kubeconfig or tenant.cluster.kubeconfig)}, None)
    thread = Thread(target=Watch(access, CONFIG_MAP, tenant.name, tell, {}, seconds=2).run, args=(stopping,))
    thread.start()
    try:
        yield lambda count: [told.get(timeout=PATIENCE) for _ in range(count)]
    finally:
        stopping.set()
        thread.join()
    assert told.empty()


class Relay:
    """Carries connections to the API server, and can leave those that it has open but silent."""

    def __init__(self, port):
        self.listener, self.sockets, self.silenced = socket.create_server(("127.0.0.1", 0)), [], []
        Thread(target=self.accept, args=(port,), daemon=True).start()

    def accept(self, port):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                self.sockets += ends
                for pair in (ends, ends[::-1]):
                    Thread(target=self.carry, args=pair, daemon=True).start()

    def carry(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(65536)) and source not in self.silenced:
                sink.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self.listener, *self.sockets):
            each.close()


def test_every_page_and_then_every_change_is_told_once(tenant):
    names = [f"c{number:03}" for number in range(205)]
    tenant.apply(*map(config_map, names))
    with watching(tenant) as told:
        assert told(len(names)) == [("FOUND", name, None) for name in names]
        text = "a\x85b\u2028c\n" + "x" * 200_000  # line breaks that JSON leaves as they are, and many chunks
        # Not by an apply, whose YAML parser would fold them.
        tenant.cluster.http.post(f"/api/v1/namespaces/{tenant.name}/configmaps", json=config_map("new", a=text))
        tenant.apply(config_map("new", a="2"))
        tenant.delete("new", "ConfigMap")
        assert told(3) == [
            ("ADDED", "new", {"a": text}),
            ("MODIFIED", "new", {"a": "2"}),
            ("DELETED", "new", {"a": "2"}),
        ]


def test_after_an_expired_version_it_tells_what_it_missed(tenant, caplog):
    go_on = Event()
    tenant.apply(*map(config_map, ("edited", "gone", "kept")))
    with watching(tenant, after_each=lambda: go_on.wait(PATIENCE)) as told:
        told(1)
        tenant.apply(config_map("edited", a="1"), config_map("new"))
        tenant.delete("gone", "ConfigMap")
        tenant.cluster.restart_apiserver()  # which then knows no version from before
        go_on.set()
        assert told(5)[2:] == [("MODIFIED", "edited", {"a": "1"}), ("ADDED", "new", None), ("DELETED", "gone", None)]
    assert [each for each in caplog.records if each.name == "varsmith.watch"] == []


def test_a_connection_that_falls_silent_is_replaced(tenant, tmp_path, caplog):
    cluster, kubeconfig = tenant.cluster, tmp_path / "kubeconfig"
    with Relay(cluster.port) as relay:
        relayed = f"https://127.0.0.1:{relay.listener.getsockname()[1]}"
        kubeconfig.write_text(cluster.kubeconfig.read_text().replace(cluster.url, relayed))
        tenant.apply(config_map("before"))
        with watching(tenant, kubeconfig) as told:
            told(1)
            relay.silenced += relay.sockets
            tenant.apply(config_map("during"))
            assert told(1) == [("ADDED", "during", None)]
    assert "were cut off" in caplog.text


class Attempts:
    """In place of `stopping`: it allows so many, with no pause, and notes whether the watch counted as tried."""

    def __init__(self, watch, count):
        self.watch, self.count, self.tried = watch, count, []

    def is_set(self):
        return len(self.tried) == self.count

    def wait(self, seconds):
        self.tried.append(self.watch.tried.is_set())


@pytest.mark.parametrize(
    ("statuses", "tried", "warned_of"),
    [
        ([429] * 3, [False] * 3, []),
        ([429] * 9, [False] * 3 + [True] * 6, [429]),
        ([429, 403, 403, 500], [False, True, True, True], [403, 500]),
    ],
)
def test_throttling_is_a_failure_only_if_it_lasts(work, caplog, statuses, tried, warned_of):
    with ApiServer(tls=True) as server:
        configure(work, server)
        for status in statuses:
            server.fault("GET", "", Raw.of({}, status))
        watch = Watch(find_login(DiskFiles(), os.environ, None), CONFIG_MAP, "north", print, {})
        watch.run(attempts := Attempts(watch, len(statuses)))
    assert attempts.tried == tried
    assert [each.getMessage() for each in caplog.records if each.name == "varsmith.watch"] == [
        f"the watches were refused with status {status} for ConfigMaps in namespace north, and try again"
        for status in warned_of
    ]
