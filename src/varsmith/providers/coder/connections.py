"""A client for each server and token. A token goes only to the address that it was configured for."""

from __future__ import annotations

from varsmith.core.ports.access import Access
from varsmith.core.sources.texts import Texts
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.providers.coder.client import CoderClient
from varsmith.providers.coder.login import extra_headers, login_folder
from varsmith.providers.coder.schema import CoderSpec
from varsmith.providers.common.addresses import base_url, host_of
from varsmith.providers.common.logins import saved_text
from varsmith.providers.common.retry import Retrier


class OpenOrganization(NamedTuple):
    client: CoderClient
    id: str


class Connections:
    def __init__(self, files: Files, access: Access, texts: Texts, retrier: Retrier) -> None:
        self._files, self._access, self._texts, self._retrier = files, access, texts, retrier
        self._clients: Cache[tuple[str, str], CoderClient] = Cache()  # by URL and token
        self._organization_ids: Cache[tuple[CoderClient, str], str] = Cache()
        self._opened: list[CoderClient] = []

    def close(self) -> None:
        for client in self._opened:
            client.close()

    def url(self, spec: CoderSpec) -> str:
        if spec.address:
            return base_url(spec.address, spec.at("address"))
        if url := self._default_url():
            return url
        hint = self._access.remedy(
            anywhere="Set address or CODER_URL, or run `coder login`.", in_manifest="Set address."
        )
        raise failure("address", "Coder has no address", spec.at(), hint)

    def open(self, spec: CoderSpec, namespace: str | None) -> OpenOrganization:
        url, environ = self.url(spec), self._access.environ
        self._access.permit_host(host_of(url), spec.at())
        token = self._texts.token(spec.token_from, namespace) if spec.token_from else ""
        organization = spec.organization
        is_default = self._default_url() == url
        if is_default:
            token = token or environ.get("CODER_SESSION_TOKEN", "").strip()
            organization = organization or environ.get("CODER_ORGANIZATION")
        if self._saved_url() == url:
            token = token or self._saved("session")
            organization = organization or self._saved("organization")
        if not token:
            anywhere = (
                "Set CODER_URL to that address and CODER_SESSION_TOKEN, or set tokenFrom. The OS keyring is not read."
            )
            hint = self._access.remedy(anywhere=anywhere, in_manifest="Set tokenFrom.")
            raise failure("token", f"there is no token for Coder at {url}", spec.at(), hint)
        client = self._clients.get((url, token), lambda: self._connect(url, token, is_default))
        name = organization or "default"
        return OpenOrganization(
            client, self._organization_ids.get((client, name), lambda: client.organization_id(name))
        )

    def _connect(self, url: str, token: str, is_default: bool) -> CoderClient:
        headers = extra_headers(url, self._access.environ, self._retrier.cancelled) if is_default else {}
        client = CoderClient(url, token, headers, self._retrier)
        self._opened.append(client)
        return client

    def _default_url(self) -> str | None:
        address = self._access.environ.get("CODER_URL")
        return base_url(address, Location(label="$CODER_URL")) if address else self._saved_url()

    def _saved_url(self) -> str | None:
        saved = self._saved("url")
        return base_url(saved, Location(label="the address that `coder login` saved")) if saved else None

    def _saved(self, name: str) -> str:
        return saved_text(self._files, login_folder(self._access.environ) / name)
