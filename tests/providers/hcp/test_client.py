"""Reaching HCP Terraform: tokens, discovery, TLS, proxies, paging, limits and failures."""

import json
import os
import pty
import select
import signal
import socket
import socketserver
import threading
from contextlib import suppress

import httpx2
import pytest

from tests.servers.hcp import HcpServer
from tests.services import find_token, planned, serving_hcp, workspace
from tests.support import stack, variables
from varsmith.language.problems import VarsmithError
from varsmith.providers.common import connection, rate, retry
from varsmith.providers.common.addresses import base_url, segment
from varsmith.providers.hcp.client import HcpClient


@pytest.fixture
def hcp(work):
    with serving_hcp(work, conform=False) as server:
        app(work)
        yield server


def app(work, **fields):
    work.manifests(stack(vars={"a": "1"}, targets=[workspace(**fields)]))


def fleet(work, hcp, count):
    names = [hcp.add_workspace(f"w{number:03}").name for number in range(count)]
    work.manifests(*(stack(name, vars={"a": "1"}, targets=[workspace(name)]) for name in names))


def answer(hcp, path, status, body, **headers):
    """Something other than the service answers that path."""
    act = hcp._act
    hcp._act = lambda request: (status, body, headers) if request.path.endswith(path) else act(request)


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("TFE.example.com", "https://tfe.example.com"),
        ("https://tfe.example.com:443/", "https://tfe.example.com"),
        ("bücher.example:8443", "https://xn--bcher-kva.example:8443"),
        ("http://[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_an_address_has_one_form(address, url):
    assert base_url(address) == url


@pytest.mark.parametrize("address", ["", "http://tfe.example.com", "ftp://a", "u:s3cret@a", "a?b=s3cret", "a:x", "a b"])
def test_a_wrong_address_is_refused_and_not_quoted(address):
    with pytest.raises(VarsmithError) as caught:
        base_url(address)
    assert "s3cret" not in str(caught.value)


def test_a_name_stays_one_segment_of_the_path(work, hcp):
    assert segment("..") == "%2E%2E"
    app(work, organization="a/../b?c")
    work.run("plan", code=1)
    assert hcp.requests[-1].path == "/api/v2/organizations/a%2F..%2Fb%3Fc/workspaces/prod"


def test_tokens_are_found_in_terraforms_order_and_only_for_their_host(work):
    host, home = "my-tfe.example.com", work.folder
    environ = {"HOME": str(home), "XDG_CONFIG_HOME": str(home / "xdg"), "PATH": os.environ["PATH"]}

    def found():
        assert find_token("https://other.example.com", environ) is None
        return find_token(f"https://{host}", environ)

    def credentials(token):
        return json.dumps({"credentials": {host: {"token": token}}})

    environ["TFE_TOKEN"] = "for the default host"
    assert found() is None
    script = f'#!/bin/sh\n[ "$2 $3" = "get {host}" ] && echo "{{\\"token\\": \\"$1\\"}}" || echo "{{}}"\n'
    work.write(".terraform.d/plugins/terraform-credentials-mine", script).chmod(0o755)
    work.write(".terraformrc", helper := 'credentials_helper "mine" {\nargs = ["helper"]\n}\n')
    assert found() == "helper"
    work.write("xdg/opentofu/credentials.tfrc.json", credentials("tofu"))
    assert found() == "tofu"
    work.write(".terraformrc", f'{helper}disable_checkpoint = true\ncredentials "{host}" {{ token = "rc" }}\n')
    assert found() == "rc"
    work.write(".terraform.d/credentials.tfrc.json", credentials("login"))
    assert found() == "login"
    environ["TF_CLI_CONFIG_FILE"] = str(work.write("ci.tfrc", f'credentials "{host}" {{ token = "chosen" }}'))
    assert found() == "chosen"
    environ |= {"TFE_TOKEN": "sdk", "TFE_ADDRESS": f"https://{host}"}
    assert found() == "sdk"
    environ["TF_TOKEN_My__tfe_example_com"] = "variable"
    assert found() == "variable"


def test_a_token_comes_from_the_target_or_the_block(work, hcp):
    work.setenv(TFE_TOKEN="wrong", MINE=f"{hcp.token}\n")
    app(work, tokenFrom={"env": "MINE"})
    assert planned(work) == {"a": "create"}
    block = f'hostname = "{hcp.host}"\ntoken = "{hcp.token}"\norganization = "acme"\nworkspaces {{ name = "prod" }}'
    work.write("m/main.tf", f"terraform {{\ncloud {{\n{block}\n}}\n}}\n" + variables(a=""))
    work.manifests(stack(module="m", vars={"a": "1"}, targets=[{"workspace": {}}]))
    assert planned(work) == {"a": "create"}
    with HcpServer() as other:
        work.manifests(stack(module="m", vars={"a": "1"}, targets=[workspace(address=other.url)]))
        assert f"no token for {other.host}" in work.run("plan", code=1).err
        assert other.requests == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".terraformrc", 'credentials "HOST" { token = "s3cret }'),
        (".terraformrc", 'credentials "HOST" { token = s3cret }'),
        (".terraformrc", 'credentials "HOST" { token = "s3cret\\u0000" }'),
        (".terraformrc", 'credentials_helper "absent" {}'),
        (".terraform.d/credentials.tfrc.json", '{"credentials": {"HOST": {"token": "s3cret"}'),
    ],
)
def test_broken_credentials_give_a_message_without_the_token(work, hcp, name, text):
    work.setenv(TFE_TOKEN=None)
    work.write(f"../home/{name}", text.replace("HOST", hcp.host))
    assert "s3cret" not in work.run("plan", code=1).text
    assert hcp.requests == []


def test_discovery_moves_the_api_but_never_to_another_host(work, hcp):
    answer(hcp, "terraform.json", 200, {"tfe.v2": "/moved/"})
    work.run("plan", code=1)
    assert hcp.requests[-1].path.startswith("/moved/organizations/")
    with HcpServer() as other:
        answer(hcp, "terraform.json", 200, {"tfe.v2": f"{other.url}/api/v2/"})
        assert f"sends API calls to {other.host}" in work.run("plan", code=1).err
        answer(hcp, "terraform.json", 302, None, Location=other.url)
        assert "No redirect is followed" in work.run("plan", code=1).err
        assert other.requests == []


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"", [], {"ok": True}])
def test_an_answer_that_is_not_the_services_never_counts_as_empty(work, hcp, body):
    answer(hcp, "/vars", 200, body)
    assert "did not answer GET" in work.apply(code=1).err
    assert hcp.writes == []


def test_a_404_may_be_a_permission(work, hcp):
    hcp.workspaces["prod"].forbidden = True
    assert "lack the permission" in work.run("plan", code=1).err


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.asked.append(self.rfile.readline().split()[:2])
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(self.server.upstream) as upstream, suppress(OSError):
            other = {self.connection: upstream, upstream: self.connection}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


def test_a_private_ca_and_a_proxy(work):
    with serving_hcp(work, tls=True) as hcp, socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Tunnel) as proxy:
        proxy.asked, proxy.upstream = [], ("127.0.0.1", httpx2.URL(hcp.url).port)
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        work.setenv(HTTPS_PROXY=f"http://127.0.0.1:{proxy.server_address[1]}")
        app(work)
        assert "SSL_CERT_FILE" in work.run("plan", code=1).err
        assert hcp.requests == []
        work.setenv(SSL_CERT_FILE=hcp.ca_file)
        assert (planned(work), proxy.asked) == ({"a": "create"}, [])
        work.setenv(TFE_ADDRESS="tfe.test")  # a name that only the proxy knows
        assert (planned(work), proxy.asked) == ({"a": "create"}, [[b"CONNECT", b"tfe.test:443"]])
        proxy.shutdown()


def test_an_idle_fleet_costs_little_more_than_a_request_a_workspace(work, hcp):
    fleet(work, hcp, 110)
    hcp.set_variable(hcp.add_varset("all", is_global=True), "b", "1")
    work.run("plan")
    assert len(hcp.requests) <= 110 * 1.2
    assert hcp.writes == []


def test_a_few_stacks_do_not_list_a_large_organization(work, hcp):
    for number in range(2000):
        hcp.add_workspace(f"a{number}")
    fleet(work, hcp, 7)
    assert planned(work) == {"a": "create"}
    assert sum(each.path.endswith("/workspaces") for each in hcp.requests) == 2


def test_a_token_that_may_not_list_asks_by_workspace(work, hcp):
    fleet(work, hcp, 8)
    hcp.set_variable(hcp.add_varset("all", is_global=True, priority=True), "a", "theirs")
    hcp.fault("GET", "/organizations/acme/(workspaces|varsets)$", 404, times=None)
    assert {len(each["stacks"]) for each in work.run("plan", "--format", "json").json["problems"]} == {1}
    assert work.run("plan").err.count("shadows") == 8


def test_stacks_are_read_at_the_same_time(work, hcp):
    fleet(work, hcp, 3)
    together = threading.Barrier(3, timeout=30)
    hcp.fault("GET", "/vars$", lambda request: together.wait(), times=3)
    assert planned(work) == {"a": "create"}


def test_a_terminal_gets_a_progress_bar(work, hcp):
    fleet(work, hcp, 5)
    hcp.latency = 0.1
    work.setenv(TERM="xterm")
    ours, theirs = pty.openpty()
    shown = b""
    with work.start("plan", "--parallelism", "1", stderr=theirs), os.fdopen(ours, "rb", 0) as screen, suppress(OSError):
        os.close(theirs)
        while chunk := screen.read(65536):
            shown += chunk
    assert b"reading" in shown
    assert b"/5" in shown


class Clock:
    """Time that passes only while someone waits."""

    now = 1000.0

    def monotonic(self):
        return self.now

    def time(self):
        return 2e9

    def wait(self, seconds):
        self.now += seconds + 1e-9


@pytest.fixture
def clock(work):
    clock = Clock()
    for module in (rate, retry):
        work.monkeypatch.setattr(module, "time", clock)
    work.monkeypatch.setattr(retry.Retrier, "sleep", lambda self, seconds: clock.wait(seconds))
    return clock


@pytest.mark.parametrize(("header", "limit"), [(None, 30), ("10.0", 10)])
def test_all_tokens_of_a_host_share_its_rate_limit(work, hcp, clock, header, limit):
    hcp.reply_headers = {"X-RateLimit-Limit": header} if header else {}
    sent = []
    hcp.chaos = lambda request: sent.append(clock.now)
    clients = [HcpClient(hcp.url, token) for token in (hcp.token, hcp.organization_token)]
    for client in clients * limit:
        client.variables(client.workspace("acme", "prod"), fresh=True)
    for client in clients:
        client.close()
    assert all(1 < later - earlier < 1.1 for earlier, later in zip(sent, sent[limit:], strict=False))
    assert sent[limit - 1] == sent[0]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"X-RateLimit-Reset": "0.25"}, 0.25),
        ({"X-RateLimit-Reset": "2000000007"}, 7),
        ({"Retry-After": "60", "X-RateLimit-Reset": "2000000007"}, 60),
        ({"Retry-After": "soon", "X-RateLimit-Reset": "nan"}, 1),
    ],
)
def test_a_429_is_waited_out_for_as_long_as_it_says(work, hcp, clock, headers, seconds):
    hcp.throttled_headers = lambda seconds: headers
    hcp.fault("POST", "/vars$", 429)
    work.apply()
    assert (hcp.values("prod"), clock.now) == ({"a": "1"}, pytest.approx(1000 + seconds))


def test_endless_429s_end_in_a_message(work, hcp, clock):
    hcp.throttled_headers = lambda seconds: {"Retry-After": "60"}
    hcp.fault("GET", "/vars$", 429, times=None)
    assert "rate limit" in work.run("plan", code=1).err


def test_the_limit_on_listing_runs_slows_nothing_else(work, hcp):
    client = HcpClient(hcp.url, hcp.token)
    assert client.latest_run(client.workspace("acme", "prod"), "") is None
    client.close()
    assert client.limiter.limit > hcp.run_list_limit[0]


def test_ctrl_c_ends_a_wait_for_the_rate_limit(work, hcp):
    fleet(work, hcp, 2)
    hcp.throttled_headers = lambda seconds: {"Retry-After": "500"}
    refused = threading.Event()
    hcp.chaos = lambda request: refused.set() or 429
    with work.start("plan") as process:
        assert refused.wait(60)
        process.send_signal(signal.SIGINT)
        try:
            assert "interrupted" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_reads_are_repeated_and_a_dead_server_is_asked_once_for_all_stacks(work, hcp):
    for fault in ("lost", 502, 503):
        hcp.fault("GET", "/vars$", fault)
    assert planned(work) == {"a": "create"}
    fleet(work, hcp, 4)
    hcp.requests.clear()
    released = threading.Event()
    hcp.chaos = lambda request: lambda request: released.wait(60)
    work.monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.2)
    assert "timed out" in work.run("plan", code=1).err
    released.set()
    assert len(hcp.requests) <= 1
