"""The operator's own connection keeps the rules that every other has."""

import base64
import itertools
import os
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.providers.kubernetes.test_client import ApiServer, configure
from tests.servers.http import Raw, Refusal, route
from tests.servers.kube import Cluster
from tests.servers.programs import wait_until
from varsmith.language.problems import VarsmithError
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.common import connection
from varsmith.providers.common.addresses import ApiError, ReplyTooLarge
from varsmith.providers.kubernetes import direct
from varsmith.providers.kubernetes.client import CONFIG_MAP, SECRET, KubernetesClient
from varsmith.providers.kubernetes.kubeconfig import find_login

A_SECRET = {"metadata": {"name": "a"}}


class Front(ApiServer):
    revoked = ()

    def admit(self, request):
        if request.headers["Authorization"] in self.revoked:
            raise Refusal(401)

    @route("GET", "/clusters/c1/api/v1/namespaces/{}/configmaps/{}")
    def read_under_a_path(self, request, namespace, name):
        return self.read(request, namespace, name)

    @property
    def links(self):
        return set(self._listener.connections)


@pytest.fixture
def server():
    with Front(tls=True) as server:
        yield server


@pytest.fixture
def connect(work, server, pauses):
    clients = []

    def connect(cluster=None, **user):
        configure(work, server, cluster, **user)
        clients.append(KubernetesClient(find_login(DiskFiles(), os.environ, None)))
        clients.append(clients[-1].direct())
        assert isinstance(clients[-1].connection, direct.DirectConnection)
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def login_seen(kube):
    return kube.get(CONFIG_MAP, "north", "a")["data"]["login"]


def test_threads_share_a_few_links_and_each_gets_its_own_reply(server, connect):
    kube, names = connect(), [f"n{number}" for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda name: kube.get(CONFIG_MAP, "north", name)["metadata"]["name"], names)) == names
    assert 1 <= len(server.links) <= 4
    assert server.requests[0].headers["User-Agent"] == connection.USER_AGENT


def test_an_address_may_have_a_path(server, connect):
    kube = connect({"server": f"{server.url}/clusters/c1/", "certificate-authority": str(server.ca_file)})
    assert login_seen(kube) == "Bearer plain"
    assert server.requests[0].path == "/clusters/c1/api/v1/namespaces/north/configmaps/a"


def test_each_kind_of_user_logs_in(server, connect):
    assert login_seen(connect(username="u", password="p")) == f"Basic {base64.b64encode(b'u:p').decode()}"
    keys = {"client-certificate": "tls.crt", "client-key": "tls.key"}
    assert connect(**{field: str(server.ca_file.parent / name) for field, name in keys.items()}).list(CONFIG_MAP, "a")
    assert "Authorization" not in server.requests[-1].headers


def test_a_refused_token_is_read_again_and_sent_only_if_it_is_new(work, server, connect):
    work.write("second/token", "old")
    kube = connect(tokenFile="token")
    assert login_seen(kube) == "Bearer old"
    server.revoked = ["Bearer old"]
    with pytest.raises(ApiError, match="Unauthorized"):
        kube.create(SECRET, "north", A_SECRET)
    work.write("second/token", "new\n")
    kube.create(SECRET, "north", A_SECRET)
    assert login_seen(kube) == "Bearer new"
    assert [each.status for each in server.requests] == [200, 401, 401, 201, 200]


@pytest.mark.parametrize("token", ["s3cret\nX-Other: 1", "s3cret\n more", "s3cret\u2019"])
def test_an_odd_token_is_neither_sent_nor_quoted(server, connect, token):
    with pytest.raises(VarsmithError, match="a character that no token has") as caught:
        login_seen(connect(token=token))
    assert ("s3cret" in str(caught.value), server.requests) == (False, [])


def test_a_server_that_is_not_trusted_gets_nothing(server, connect, pauses):
    with ApiServer(tls=True) as other, pytest.raises(ApiError, match="CERTIFICATE_VERIFY_FAILED") as caught:
        login_seen(connect({"certificate-authority": str(other.ca_file)}))
    assert (caught.value.problems[0].hint, server.requests, pauses) == (direct.TRUST_HINT, [], [])


def test_a_cluster_is_verified_as_kubectl_does(connect):
    flags = connect().connection._tls.verify_flags
    assert flags & (ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN) == ssl.VERIFY_X509_PARTIAL_CHAIN


def test_a_write_does_not_go_into_a_link_that_the_server_has_closed(server, connect):
    kube = connect()
    login_seen(kube)
    server.links.pop().shutdown(socket.SHUT_RDWR)
    wait_until(lambda: not server.links, "the link's end")
    assert kube.create(SECRET, "north", A_SECRET)["metadata"] == {"name": "a"}


def test_a_link_that_was_quiet_for_long_is_closed(work, server, connect):
    kube = connect()
    login_seen(kube)
    first = server.links
    work.monkeypatch.setattr(direct, "_IDLE_SECONDS", 0)
    login_seen(kube)
    wait_until(lambda: len(server.links) == 1 and server.links != first, "a new link in its place")


def test_a_reply_may_end_its_link(server, connect):
    kube, server.reply_headers = connect(), {"Connection": "close"}
    assert [login_seen(kube), login_seen(kube)] == ["Bearer plain"] * 2


def test_a_write_with_no_answer_is_not_repeated_and_a_read_is(server, connect):
    kube = connect()
    server.fault("*", "", "lost", times=2)
    with pytest.raises(ApiError, match="no answer from the cluster") as caught:
        kube.create(SECRET, "north", A_SECRET)
    assert (caught.value.uncertain, login_seen(kube), len(server.writes)) == (True, "Bearer plain", 1)


@pytest.mark.parametrize("spelling", ["Retry_After", "retry_after", "X_RateLimit_Reset"])
def test_a_throttled_request_waits_as_it_is_told(server, connect, pauses, spelling):
    server.fault("GET", "", Raw.of({}, 429, **{spelling: 7}))
    assert (login_seen(connect()), pauses) == ("Bearer plain", [7])


@pytest.mark.parametrize("framing", [b"Content-Length: 99\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n63\r\n"])
def test_a_reply_that_is_cut_short_is_no_answer(server, connect, framing):
    def cut_short():
        yield b"HTTP/1.1 200 OK\r\n" + framing + b'{"metadata": {"name": "a"}}'
        raise ConnectionError

    server.fault("POST", "", Raw(cut_short()))
    with pytest.raises(ApiError, match="no answer from the cluster"):
        connect().create(SECRET, "north", A_SECRET)


def test_silence_is_bounded_and_not_tried_again(work, server, connect):
    work.monkeypatch.setattr(direct, "SILENCE_SECONDS", 0.2)
    server.fault("GET", "", "silent")
    with pytest.raises(ApiError, match="timed out"):
        login_seen(connect())


def test_a_reply_that_trickles_meets_the_deadline(work, server, connect):
    work.monkeypatch.setattr(connection, "DEADLINE_SECONDS", 0.3)
    server.fault("GET", "", Raw(itertools.chain([b"HTTP/1.1 200 OK\r\n\r\n"], itertools.repeat(b"x")), 0.02))
    with pytest.raises(ApiError, match=r"timed out after 0\.3 s"):
        login_seen(connect())


def test_the_rest_of_a_reply_that_is_too_large_is_not_taken_for_the_next(work, server, connect):
    work.monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 1000)
    kube = connect()
    server.fault("GET", "", Raw.of(b" " * 200_000))
    with pytest.raises(ReplyTooLarge):
        login_seen(kube)
    assert login_seen(kube) == "Bearer plain"


@pytest.mark.parametrize(
    ("cluster", "environment", "expected"),
    [
        ({}, {}, True),
        ({}, {"HTTP_PROXY": "http://proxy.test"}, True),
        ({}, {"HTTPS_PROXY": "http://proxy.test"}, False),
        ({}, {"ALL_PROXY": "http://proxy.test", "NO_PROXY": "other.test"}, False),
        ({}, {"HTTPS_PROXY": "http://proxy.test", "NO_PROXY": "other.test, cluster.test"}, True),
        ({"server": "https://127.0.0.1:6443"}, {"HTTPS_PROXY": "http://proxy.test"}, True),
        ({"server": "http://127.0.0.1:8001"}, {}, False),
        ({"server": "https://u:p@cluster.test"}, {}, False),
        ({"proxy-url": "http://proxy.test"}, {}, False),
        ({"tls-server-name": "other.test"}, {}, False),
    ],
)
def test_any_other_way_to_the_cluster_is_left_to_the_usual_connection(work, server, cluster, environment, expected):
    work.setenv(**{name: None for name in os.environ if name.lower().endswith("_proxy")} | environment)
    configure(work, server, {"server": "https://cluster.test:6443"} | cluster)
    assert direct.is_direct(find_login(DiskFiles(), os.environ, None)) == expected


def test_a_refusal_that_comes_before_the_bodys_end_is_heard(tmp_path):
    with Cluster(tmp_path) as cluster:
        kube = KubernetesClient(find_login(DiskFiles(), {"KUBECONFIG": str(cluster.kubeconfig)}, None)).direct()
        with pytest.raises(ApiError) as caught:
            kube.create(CONFIG_MAP, "default", A_SECRET | {"data": {"a": "x" * 20_000_000}})
        assert (caught.value.status, kube.get(CONFIG_MAP, "default", "a")) == (413, None)
        kube.close()
