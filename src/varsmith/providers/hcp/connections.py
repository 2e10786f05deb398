"""A client for each server and token. A token goes only to the host that it was configured for."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.core.ports.access import Access
from varsmith.core.sources.texts import Texts
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.cache import Cache
from varsmith.model.manifest.sources import ValueFrom
from varsmith.model.module.model import Backend
from varsmith.providers.common.addresses import base_url, host_of
from varsmith.providers.common.retry import Retrier
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.tokens import DEFAULT_HOST, TokenFinder, sdk_url


class Connections:
    def __init__(self, access: Access, texts: Texts, tokens: TokenFinder, retrier: Retrier, engine: str) -> None:
        self._access, self._texts, self._tokens, self._retrier, self._engine = access, texts, tokens, retrier, engine
        self._found_tokens: Cache[str, str | None] = Cache()  # by URL
        self._clients: Cache[tuple[str, str], HcpClient] = Cache()  # by URL and token
        self._opened: list[HcpClient] = []

    def close(self) -> None:
        for client in self._opened:
            client.close()

    def client(
        self,
        address: str | None,
        token_from: ValueFrom | None,
        namespace: str | None,
        backend: Backend | None,
        at: Location,
    ) -> HcpClient:
        url = base_url(address, at) if address else _default_url(self._access.environ, backend, at)
        self._access.permit_host(host_of(url), at)
        token = self._texts.token(token_from, namespace) if token_from else self._default_token(url, backend, at)
        return self._clients.get((url, token), lambda: self._open(url, token))

    def _open(self, url: str, token: str) -> HcpClient:
        client = HcpClient(url, token.strip(), self._retrier)
        self._opened.append(client)
        return client

    def _default_token(self, url: str, backend: Backend | None, at: Location) -> str:
        token = None
        if backend and host_of(_default_url(self._access.environ, backend, at)) == host_of(url):
            token = backend.text("token")
        token = token or self._found_tokens.get(url, lambda: self._tokens.find(url))
        if not token:
            raise self._no_token(host_of(url), at)
        return token

    def _no_token(self, host: str, at: Location) -> VarsmithError:
        variable = "TF_TOKEN_" + host.replace("-", "__").replace(".", "_")
        hint = self._access.remedy(
            anywhere=f"Run `{self._engine} login {host}`, or set {variable} or tokenFrom.", in_manifest="Set tokenFrom."
        )
        return failure("token", f"there is no token for {host}", at, hint)


def _default_url(environ: Mapping[str, str], backend: Backend | None, at: Location) -> str:
    from_sdk, cloud_host = sdk_url(environ), environ.get("TF_CLOUD_HOSTNAME")
    if backend is None:
        return from_sdk or base_url(cloud_host or DEFAULT_HOST, Location(label="$TF_CLOUD_HOSTNAME"))
    host = backend.text("hostname")
    if not host and backend.kind == "cloud":
        host = cloud_host
    url = base_url(host or DEFAULT_HOST, at)
    # A block names only a host, so the SDK's address for that same host may tell its scheme.
    return from_sdk if from_sdk and host_of(from_sdk) == host_of(url) else url
