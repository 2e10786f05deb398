"""Google's Secret Manager, as far as `versions.access` of its REST API goes."""

import base64
import json

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.servers.http import Refusal, Server, route

_WORDS = {
    400: "FAILED_PRECONDITION",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
}
_KEY = rsa.generate_private_key(65537, 2048)


def service_account(**more):
    """A dummy key's JSON, whose self-signed tokens the server accepts."""
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    key = {"private_key": _KEY.private_bytes(*form).decode(), "private_key_id": "1"}
    return json.dumps({"type": "service_account", "client_email": "reader@acme.example", **key, **more})


def _is_signed(token):
    signed, _, signature = token.rpartition(".")
    try:
        given = base64.urlsafe_b64decode(signature + "==")
        _KEY.public_key().verify(given, signed.encode(), padding.PKCS1v15(), hashes.SHA256())
    except (InvalidSignature, ValueError):
        return False
    claims = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))
    return "cloud-platform" in claims.get("scope", "") or claims.get("aud") == "https://secretmanager.googleapis.com/"


class GcpServer(Server):
    token = "dummy-google-token-of-the-machine"

    def __init__(self):
        super().__init__()
        self.versions = {}  # by location and name; None for one that is disabled

    def put(self, name, payload, location=None):
        versions = self.versions.setdefault((location, name), [])
        versions.append(payload.encode() if isinstance(payload, str) else payload)
        return str(len(versions))

    def admit(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token != self.token and not _is_signed(token):
            raise Refusal(401)

    def error_body(self, refusal):
        word = _WORDS.get(refusal.status, "UNAVAILABLE")
        return {"error": {"code": refusal.status, "message": str(refusal), "status": word}}

    def throttled_headers(self, seconds):
        return {"Retry-After": seconds}

    @route("GET", "/v1/projects/{}/secrets/{}/versions/{}:access")
    def access(self, request, project, name, version, location=None):
        if project != "acme":  # Google does not tell which projects exist
            raise Refusal(403)
        versions = self.versions.get((location, name), [])
        number = len(versions) if version == "latest" else int(version)
        if not 0 < number <= len(versions):
            raise Refusal(404, f"Secret [{name}] not found or has no versions.")
        if versions[number - 1] is None:
            raise Refusal(400, "The version is in DISABLED state.")
        payload = {"data": base64.b64encode(versions[number - 1]).decode()}
        return 200, {"name": f"projects/1/secrets/{name}/versions/{number}", "payload": payload}

    @route("GET", "/v1/projects/{}/locations/{}/secrets/{}/versions/{}:access")
    def access_regional(self, request, project, location, name, version):
        return self.access(request, project, name, version, location)
