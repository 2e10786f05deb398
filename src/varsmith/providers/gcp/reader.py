"""Reading from Secret Manager, over the SDK's REST transport."""

from __future__ import annotations

import json
from typing import Any
from urllib.parse import urlsplit

from varsmith.core.sources.payloads import payload_reading
from varsmith.core.sources.reading import Reading
from varsmith.language.problems import VarsmithError, failure, missing_extra
from varsmith.model.cache import Cache
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.provider import Request, absent
from varsmith.providers.common.cloud.relay import Relay
from varsmith.providers.gcp.schema import GcpSecretSource

try:
    import google.auth
    from google.api_core.exceptions import GoogleAPICallError, NotFound
    from google.auth import jwt
    from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
    from google.cloud.secretmanager_v1 import SecretManagerServiceClient
    from google.cloud.secretmanager_v1.services.secret_manager_service.transports import (
        SecretManagerServiceRestTransport,
    )
    from google.oauth2.credentials import Credentials as AccessToken

    from varsmith.providers.common.cloud.adapter import relayed
except ImportError:
    raise missing_extra("gcp", "Google Cloud") from None

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_ENDPOINT = "CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER"  # gcloud's
_WRONG_LOGIN = "The login is wrong or has expired."
_HINTS = {
    400: "The version may be disabled or destroyed.",
    401: _WRONG_LOGIN,
    403: "The login needs secretmanager.versions.access, in a project that exists and has the API enabled.",
}


class GcpReader:
    def __init__(self, login: Login, relay: Relay) -> None:
        self._login, self._relay = login, relay
        self._credentials: Cache[None, Any] = Cache()
        self._clients: Cache[str, SecretManagerServiceClient] = Cache()

    def read(self, source: GcpSecretSource, request: Request) -> Reading:
        url = self._login.address(_ENDPOINT) or usual_endpoint(source.location)
        client = self._clients.get(url, lambda: self._connect(url))
        location = f"/locations/{source.location}" if source.location else ""
        name = f"projects/{source.project}{location}/secrets/{source.name}/versions/{source.version}"

        def access() -> Any:
            try:
                return client.access_secret_version(name=name, retry=None)
            except NotFound as cause:
                if _status_word(cause) == "NOT_FOUND":  # a proxy or a wrong endpoint gives a 404 too
                    raise absent(source) from None
                raise

        found = request(access)
        if not found.payload.data:  # Google stores no empty secret
            raise failure("source", f"{url} did not answer as Secret Manager does")
        return payload_reading(source.label, found.payload.data).as_sensitive()

    def explain(self, cause: Exception) -> VarsmithError | None:
        if isinstance(cause, GoogleAPICallError) and cause.code:
            status = int(cause.code)
            return ApiError(status, f"Google Secret Manager answered {status}", _HINTS.get(status, ""))
        if isinstance(cause, DefaultCredentialsError):
            hint = "Run `gcloud auth application-default login`, or check GOOGLE_APPLICATION_CREDENTIALS."
            return failure("token", "there is no usable login for Google Cloud", hint=hint)
        if isinstance(cause, GoogleAuthError):
            return failure("token", "the login for Google Cloud gave no token that is accepted", hint=_WRONG_LOGIN)
        return None

    def _connect(self, url: str) -> SecretManagerServiceClient:
        credentials = self._credentials.get(None, lambda: _credentials(self._login))
        transport = SecretManagerServiceRestTransport(
            host=url, url_scheme=urlsplit(url).scheme, credentials=credentials, always_use_jwt_access=True
        )
        ca_file = None if self._login.secret else self._login.get("REQUESTS_CA_BUNDLE")
        relayed(transport._session, self._relay, ca_file)  # the SDK has no public way to its session
        return SecretManagerServiceClient(transport=transport)


def usual_endpoint(location: str | None) -> str:
    return (
        f"https://secretmanager.{location}.rep.googleapis.com" if location else "https://secretmanager.googleapis.com"
    )


def _credentials(login: Login) -> Any:
    if token := login.get("GOOGLE_OAUTH_ACCESS_TOKEN"):
        return AccessToken(token)
    if login.secret is None:
        return google.auth.default(default_scopes=[_SCOPE])[0]
    return _service_account(login.require("GOOGLE_CREDENTIALS", "GOOGLE_OAUTH_ACCESS_TOKEN"), login.secret)


def _service_account(text: str, secret: str) -> Any:
    """It signs its own tokens, so no address in the key is ever asked.

    Google's other kinds of credential can name a program to run, a file to read, or this machine's metadata server.
    """
    try:
        given = json.loads(text)
        if given["type"] == "service_account":
            key = {name: given[name] for name in ("client_email", "private_key", "private_key_id")}
            return jwt.Credentials.from_service_account_info(key, audience=None, additional_claims={"scope": _SCOPE})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    hint = "It must hold the key's JSON itself. Other kinds of credential could run a program or read a file."
    raise failure("refused", f"GOOGLE_CREDENTIALS in Secret {secret} is not a service account's key", hint=hint)


def _status_word(cause: GoogleAPICallError) -> object:
    try:
        return cause.response.json()["error"]["status"]
    except (ValueError, LookupError, TypeError):
        return None
