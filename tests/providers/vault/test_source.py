"""The `Vault` source, on a real Vault."""

import pytest

from tests.reading import PASSWORD, source, stopped
from tests.servers.http import Refusal, Server, route
from tests.servers.vault import Vault
from tests.support import stack, variables


@pytest.fixture(scope="module")
def vault_server(tmp_path_factory):
    with Vault(tmp_path_factory.mktemp("vault"), tls=True) as server:
        server.put("app", {"password": PASSWORD})
        yield server


@pytest.fixture
def vault(vault_server, work):
    work.setenv(VAULT_ADDR=vault_server.url, VAULT_TOKEN=vault_server.token)
    source(work, kind="Vault", path="app")
    return vault_server


def test_vault_values_are_typed_exact_and_sensitive(work, vault):
    data = {"password": PASSWORD, "zones": '["a","b"]', "tags": {"team": "data"}, "big": str(10**30 + 1)}
    vault.put("team a/caf\u00e9", data)
    work.write("main.tf", variables(password="", zones="type = list(string)", tags="", big="type = number"))
    work.manifests(stack(module=".", varsFrom=[{"kind": "Vault", "path": "/team a/caf\u00e9"}]))
    assert work.values() == data | {"zones": ["a", "b"], "big": 10**30 + 1}
    explained = work.run("explain", "--verbose").text
    assert "Vault secret/team a/caf\u00e9, key password" in explained
    assert PASSWORD not in explained
    assert vault.token not in explained


def test_vault_gives_the_version_asked_for(work, vault):
    first, _ = vault.put("rotated", {"key": "old"}), vault.put("rotated", {"key": "new"})
    source(work, kind="Vault", path="rotated")
    assert work.values() == {"key": "new"}
    source(work, kind="Vault", path="rotated", version=first)
    assert work.values() == {"key": "old"}


@pytest.mark.parametrize("where", [{"path": "absent"}, {"path": "deleted"}, {"path": "app", "version": 9}])
def test_only_an_optional_vault_secret_may_be_absent(work, vault, where):
    vault.put("deleted", {"key": "gone"})
    vault.delete("deleted")
    work.setenv(VAULT_TOKEN=vault.token_for("*"))
    source(work, kind="Vault", **where)
    assert "does not exist" in stopped(work)
    source(work, kind="Vault", optional=True, **where)
    assert work.values() == {}


def test_a_denied_vault_path_is_not_forgiven(work, vault):
    work.setenv(VAULT_TOKEN=vault.token_for("other"))
    source(work, kind="Vault", path="app", optional=True)
    message = stopped(work)
    assert "permission denied" in message
    assert "varsmith.yaml:" in message


def test_a_sealed_vault_is_not_forgiven_and_removes_nothing(work, tmp_path):
    with Vault(tmp_path / "vault") as vault:
        vault.put("app", {"password": PASSWORD})
        work.setenv(VAULT_ADDR=vault.url, VAULT_TOKEN=vault.token)
        sources = [{"kind": "Vault", "path": "app", "optional": True}]
        work.manifests(stack(varsFrom=sources, targets=[{"file": {"path": "out.tfvars"}}]))
        work.apply()
        vault.seal()
        assert "Vault is sealed" in work.apply(code=1).text
    assert PASSWORD in (work / "out.tfvars").read_text()


def test_a_wrong_vault_mount_is_not_forgiven(work, vault):
    source(work, kind="Vault", mount="nowhere", path="app", optional=True)
    assert "no handler for route" in stopped(work)
    vault.http.post("sys/mounts/keys", json={"type": "transit"}).raise_for_status()
    source(work, kind="Vault", mount="keys", path="app", optional=True)
    assert "not a KV engine" in stopped(work)


@pytest.mark.parametrize("least_privilege", [False, True])
def test_a_kv_engine_of_version_1_is_read(work, vault, least_privilege):
    mount = f"team/old-{least_privilege}"
    vault.http.post(f"sys/mounts/{mount}", json={"type": "kv"}).raise_for_status()
    held = {"password": PASSWORD, "data": {"a": "b"}}
    vault.http.post(f"{mount}/app", json=held).raise_for_status()
    vault.http.post(f"{mount}/data/app", json={"data": {"another": "secret"}}).raise_for_status()
    if least_privilege:
        work.setenv(VAULT_TOKEN=vault.token_for("app", "absent", mount=mount, version=1))
        source(work, kind="Vault", mount=mount, path="other", optional=True)
        assert "permission denied" in stopped(work)
    source(work, kind="Vault", mount=mount, path="app")
    assert work.values() == held
    assert PASSWORD not in work.run("explain").text
    source(work, kind="Vault", mount=mount, path="app", version=1)
    assert "keeps no versions" in stopped(work)
    source(work, kind="Vault", mount=mount, path="absent")
    assert "does not exist" in stopped(work)
    source(work, kind="Vault", mount=mount, path="absent", optional=True)
    assert work.values() == {}


def test_the_vault_token_is_found_in_its_usual_places(work, vault):
    work.setenv(VAULT_ADDR=None, BAO_ADDR=vault.url)
    assert work.values() == {"password": PASSWORD}
    work.setenv(VAULT_TOKEN=None)
    assert "there is no token for Vault" in stopped(work)
    work.write("../home/.vault-token", vault.token + "\n")
    assert work.values() == {"password": PASSWORD}
    work.setenv(BAO_ADDR=None)
    source(work, kind="Vault", path="app", address=vault.url, optional=True, tokenFrom={"env": "READER"})
    assert "READER is not set" in stopped(work)
    work.setenv(READER=vault.token)
    assert work.values() == {"password": PASSWORD}


def test_a_private_authority_is_trusted_through_each_vault_setting(work, vault):
    work.setenv(VAULT_ADDR=vault.tls_url)
    assert "set VAULT_CACERT" in stopped(work)
    authority = work.write("authorities/company.pem", vault.ca_file.read_bytes())
    settings = {"CACERT": authority, "CAPATH": authority.parent, "CACERT_BYTES": authority.read_text()}
    for name, setting in (settings | {"SKIP_VERIFY": "true"}).items():
        work.setenv(**{f"VAULT_{name}": setting})
        assert work.values() == {"password": PASSWORD}, name
        work.setenv(**{f"VAULT_{name}": None})
    work.setenv(VAULT_CACERT=authority, VAULT_TLS_SERVER_NAME="other.example")
    assert "other.example" in stopped(work)
    work.setenv(VAULT_CACERT="absent.pem")
    assert "cannot load VAULT_CACERT: No such file" in stopped(work)


class VaultFront(Server):
    """For what a development server never does: namespaces, replicas and proxies."""

    answer = 200, {"data": {"data": {"password": PASSWORD}}}

    @route("GET", "/v1/secret/data/{}")
    def secret(self, request, _):
        return self.answer

    @route("GET", "/v1/sys/internal/ui/mounts/{}")
    def mount(self, request, _):
        raise Refusal(403)


@pytest.fixture
def front(work):
    with VaultFront() as server:
        work.setenv(VAULT_ADDR=server.url, VAULT_TOKEN="the-token")
        source(work, kind="Vault", path="app", optional=True)
        yield server


def test_vault_gets_its_headers_and_a_lagging_replica_is_asked_again(work, front):
    work.setenv(VAULT_NAMESPACE="teams/data")
    front.fault("GET", "app", 412)
    assert work.values() == {"password": PASSWORD}
    assert [request.status for request in front.requests] == [412, 200]
    headers = front.requests[-1].headers
    assert (headers["X-Vault-Namespace"], headers["X-Vault-Request"]) == ("teams/data", "true")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {"message": "no route"}), "answered 404"),
        ((404, b"<html>"), "answered 404"),
        ((200, b"<html>"), "as Vault does"),
        ((200, {"data": None, "wrap_info": {}}), "as Vault does"),
        ((307, None, {"Location": "/elsewhere"}), "answered 307"),
    ],
)
def test_an_answer_that_is_not_vaults_is_not_absence(work, front, answer, cause):
    front.answer = answer
    assert cause in stopped(work)
    assert len(front.requests) == 1


def test_a_vault_token_goes_only_to_its_own_address(work, front):
    with VaultFront() as other:
        source(work, kind="Vault", path="app", address=other.url)
        assert "there is no token" in stopped(work)
        assert not other.requests
        work.setenv(BAO_ADDR=other.url, BAO_TOKEN="the-other-token")
        work.values()
        assert [request.headers["X-Vault-Token"] for request in other.requests] == ["the-other-token"]


def test_a_secret_is_not_absent_while_vault_fails_to_tell_the_mounts_version(work, front):
    front.answer = 404, {"errors": []}
    assert work.values() == {}
    front.fault("GET", "mounts", 400)
    assert "answered 400" in stopped(work)


def test_an_agent_needs_no_token_and_extra_headers_go_only_to_their_address(work, front):
    work.setenv(VAULT_ADDR=None, VAULT_TOKEN=None, VAULT_AGENT_ADDR=front.url, VAULT_HEADERS='{"X-Gate": "s3cret"}')
    assert work.values() == {"password": PASSWORD}
    assert [front.requests[-1].headers[name] for name in ("X-Vault-Token", "X-Gate")] == [None, "s3cret"]
    for wrong in ('{"X-Gate": ["s3cret"]}', '{"X-Vault-Token": "s3cret"}'):
        work.setenv(VAULT_HEADERS=wrong)
        assert "VAULT_HEADERS" in (said := stopped(work))
        assert "s3cret" not in said
    work.setenv(VAULT_AGENT_ADDR=None, VAULT_HEADERS='{"X-Gate": "s3cret"}', READER="a-token")
    source(work, kind="Vault", path="app", address=front.url, tokenFrom={"env": "READER"})
    work.values()
    assert front.requests[-1].headers["X-Gate"] is None


def test_vaults_own_proxy_setting_is_followed(work, front):
    with Server() as proxy:
        work.setenv(VAULT_PROXY_ADDR=proxy.url)
        stopped(work)
    assert ([each.path for each in proxy.requests], front.requests) == ([f"{front.url}/v1/secret/data/app"], [])


def test_a_silent_vault_times_out(work, front, monkeypatch):
    monkeypatch.setattr("varsmith.providers.common.connection.SILENCE_SECONDS", 0.05)
    front.latency = 3
    assert "timed out" in stopped(work)


def test_a_shared_vault_secret_is_read_once_and_offline_never(work, front):
    work.manifests(*(stack(f"s{n}", varsFrom=[{"kind": "Vault", "path": "app"}]) for n in range(30)))
    assert "because of --offline" in work.run("check", "--offline").text
    assert not front.requests
    work.run("check")
    assert len(front.requests) == 1
