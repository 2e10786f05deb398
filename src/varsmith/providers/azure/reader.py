"""Reading from Key Vault."""

from __future__ import annotations

import re
from threading import Lock
from typing import Any

from varsmith.core.sources.payloads import payload_reading
from varsmith.core.sources.reading import Reading
from varsmith.language.problems import VarsmithError, failure, missing_extra
from varsmith.model.cache import Cache
from varsmith.providers.azure.schema import AzureSecretSource
from varsmith.providers.common.addresses import ApiError, base_url, is_loopback
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.provider import Request, absent
from varsmith.providers.common.cloud.relay import Relay

try:
    from azure import identity
    from azure.core.exceptions import ClientAuthenticationError, HttpResponseError
    from azure.core.pipeline.transport import RequestsTransport
    from azure.keyvault.secrets import SecretClient
    from requests import Session

    from varsmith.providers.common.cloud.adapter import relayed
except ImportError:
    raise missing_extra("azure", "Azure") from None

_WRONG_LOGIN = "The login is wrong, has expired, or is of another tenant."
_HINTS = {
    401: _WRONG_LOGIN,
    403: "The login needs the role Key Vault Secrets User and a way through the firewall. Or the secret is disabled.",
}


class AzureReader:
    def __init__(self, login: Login, relay: Relay) -> None:
        self._login, self._relay = login, relay
        self._credential: Cache[None, Any] = Cache()
        self._clients: Cache[str, tuple[SecretClient, Lock]] = Cache()

    def read(self, source: AzureSecretSource, request: Request) -> Reading:
        url = vault_url(source.vault)
        client, turn = self._clients.get(url, lambda: (self._connect(url), Lock()))

        def get() -> str | None:
            try:
                with turn:  # each thread that met the vault's first challenge would drop the token and log in anew
                    return client.get_secret(source.name, source.version).value
            except HttpResponseError as cause:
                if cause.status_code == 404 and cause.error and cause.error.code == "SecretNotFound":
                    raise absent(source) from None
                raise

        text = request(get)
        if not isinstance(text, str):
            raise failure("source", f"{url} did not answer as Key Vault does")
        return payload_reading(source.label, text).as_sensitive()

    def explain(self, cause: Exception) -> VarsmithError | None:
        if isinstance(cause, ClientAuthenticationError):
            usual = "Run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and a secret or a federated token."
            hint = _WRONG_LOGIN if self._login.secret else usual
            return failure("token", "there is no login that Azure accepts", hint=hint)
        if isinstance(cause, HttpResponseError) and cause.status_code and cause.status_code >= 400:
            status = cause.status_code
            return ApiError(status, f"Azure Key Vault answered {status}", _HINTS.get(status, ""))
        return None

    def _connect(self, url: str) -> SecretClient:
        credential = self._credential.get(None, self._log_in)
        # The SDK gives a vault only tokens for its own domain. A tunnel on loopback has none.
        return SecretClient(url, credential, verify_challenge_resource=not is_loopback(url), **self._sending())

    def _log_in(self) -> Any:
        login = self._login
        if login.secret is None:
            return identity.DefaultAzureCredential()
        return identity.ClientSecretCredential(
            login.require("AZURE_TENANT_ID", "ARM_TENANT_ID"),
            login.require("AZURE_CLIENT_ID", "ARM_CLIENT_ID"),
            login.require("AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET"),
            authority=login.address("AZURE_AUTHORITY_HOST"),
            disable_instance_discovery=True,  # it would ask the public cloud about any other authority
            **self._sending(),
        )

    def _sending(self) -> dict[str, Any]:
        ca_file = None if self._login.secret else self._login.get("REQUESTS_CA_BUNDLE")
        transport = RequestsTransport(session=relayed(Session(), self._relay, ca_file), session_owner=False)
        return {"transport": transport, "retry_total": 0}  # the provider does the retrying


def vault_url(vault: str) -> str:
    url = base_url(f"{vault}.vault.azure.net" if re.fullmatch(r"[-A-Za-z0-9]+", vault) else vault)
    if not re.fullmatch(r"https://[^/]+", url):
        raise failure("address", "a vault's URL starts with https://, and has no path")
    return url
