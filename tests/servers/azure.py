"""Azure Key Vault's "Get Secret" with its bearer challenge, and Entra ID's client-credentials grant."""

import secrets
import time
from urllib.parse import parse_qsl

from tests.servers.http import Refusal, Server, route

TENANT = "11111111-1111-1111-1111-111111111111"


class AzureServer(Server):
    token = "dummy-azure-token-of-the-machine"
    granted_token = "dummy-azure-token-of-the-client"
    client_secret = "dummy-azure-client-secret"

    def __init__(self):
        super().__init__(tls=True)
        self.versions = {}  # by name, then id; None for one that is disabled

    @property
    def login(self):
        """The keys of a Secret for `credentialsFrom`."""
        who = {"AZURE_TENANT_ID": TENANT, "AZURE_CLIENT_ID": "reader", "AZURE_CLIENT_SECRET": self.client_secret}
        return who | {"AZURE_AUTHORITY_HOST": self.url}

    def put(self, name, text):
        version = secrets.token_hex(16)
        self.versions.setdefault(name, {})[version] = text
        return version

    def error_body(self, refusal):
        if "oauth" in refusal.extra:
            return {"error": refusal.extra["oauth"], "error_description": str(refusal)}
        return {"error": {"code": refusal.extra.get("code", "Unknown"), "message": str(refusal)}}

    def throttled_headers(self, seconds):
        return {"Retry-After": seconds}

    @route("GET", "/secrets/{}/?")
    @route("GET", "/secrets/{}/{}")
    def secret(self, request, name, version=None):
        if request.headers.get("Authorization") not in (f"Bearer {self.token}", f"Bearer {self.granted_token}"):
            challenge = f'Bearer authorization="{self.url}/{TENANT}", resource="https://vault.azure.net"'
            raise Refusal(401, headers={"WWW-Authenticate": challenge}, code="Unauthorized")
        versions = self.versions.get(name, {})
        version = version or next(reversed(versions), None)
        if version not in versions:
            raise Refusal(
                404, f"A secret with (name/id) {name} was not found in this key vault.", code="SecretNotFound"
            )
        if versions[version] is None:
            raise Refusal(403, "Operation get is not allowed on a disabled secret.", code="Forbidden")
        return 200, {"value": versions[version], "id": f"{self.url}/secrets/{name}/{version}", "attributes": {}}

    @route("GET", "/{}/v2.0/.well-known/openid-configuration")
    def describe(self, request, tenant):
        endpoints = {"token_endpoint": "token", "authorization_endpoint": "authorize"}
        described = {name: f"{self.url}/{tenant}/oauth2/v2.0/{last}" for name, last in endpoints.items()}
        return 200, described | {"issuer": f"{self.url}/{tenant}/v2.0"}

    @route("POST", "/{}/oauth2/v2.0/token")
    def grant(self, request, tenant):
        given = dict(parse_qsl(request.body.decode())).get("client_secret")
        if given != self.client_secret:
            raise Refusal(401, f"Invalid client secret provided: {given}", oauth="invalid_client")
        return 200, {"token_type": "Bearer", "expires_in": 3599, "access_token": self.granted_token}


class InjectedCredential:
    """In place of DefaultAzureCredential, which would look for a managed identity."""

    def get_token(self, *scopes, **_):
        from azure.core.credentials import AccessToken

        assert scopes == ("https://vault.azure.net/.default",)
        return AccessToken(AzureServer.token, int(time.time()) + 3600)
