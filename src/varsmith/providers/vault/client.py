"""Reading secrets from the KV engines of Vault or OpenBao."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from varsmith.language.formats.json import read_json
from varsmith.language.places import Document, Location
from varsmith.language.values.value import Value
from varsmith.model.files.port import Files
from varsmith.providers.common.addresses import ApiError, segment
from varsmith.providers.common.connection import Reply
from varsmith.providers.common.http import NOT_OF_THAT_SHAPE, Api, decode
from varsmith.providers.common.rate import RateLimiter
from varsmith.providers.common.retry import Retrier
from varsmith.providers.vault.settings import Settings, extra_headers, route

_KV_TYPES = ("kv", "generic", "cubbyhole", "ns_cubbyhole")  # a read from any other engine may create a credential


class _Envelope(Struct):
    errors: list[str] | None = None
    warnings: list[str] | None = None
    data: Any = None
    lease_duration: int = 0

    @property
    def explanation(self) -> str:
        return " ".join(" ".join(self.errors or self.warnings or []).split())


class _Mount(Struct):
    type: str
    options: dict[str, str] | None = None


class _MountReply(Struct):
    data: _Mount


class VaultClient(Api):
    service = "Vault"
    hints = {
        403: "The token is wrong or has expired, or its policy denies this path.",
        404: "Check the source's mount. A Vault namespace can lead it, as in team/secret.",
    }

    def __init__(self, url: str, token: str, settings: Settings, files: Files, retrier: Retrier) -> None:
        """The token is empty for an agent that adds its own."""
        headers = extra_headers(settings) | {"X-Vault-Request": "true"}
        if token:
            headers["X-Vault-Token"] = token
        if "NAMESPACE" in settings:
            headers["X-Vault-Namespace"] = settings["NAMESPACE"]
        super().__init__(url, headers, RateLimiter(None), retrier, route(settings, files))
        self._kv_versions: dict[str, int] = {}  # by mount

    def reason(self, content: bytes, *, confidential: bool) -> str:
        return decode(content, _Envelope).explanation

    def secret(self, mount: str, path: str, version: int | None, at: Location) -> dict[str, Value] | None:
        """None only where Vault itself says that it is absent or deleted."""
        # Version 2 is the usual one, so the mount is asked for its version only if the answer leaves a doubt.
        if self._kv_versions.get(mount) != 1:
            query = {"version": version} if version else None
            reply = self.send("GET", f"/v1/{_quoted(mount)}/data/{_quoted(path)}", params=query, tolerated=[403, 404])
            if not _may_be_of_version_1(reply) or self._kv_version(mount) != 1:
                return self._values(reply, ["data", "data"], at)
        if version:
            message = f'the mount "{mount}" is a KV engine of version 1, which keeps no versions'
            raise ApiError(400, message, "Remove the source's version.")
        return self._values(self.send("GET", f"/v1/{_quoted(mount)}/{_quoted(path)}", tolerated=[404]), ["data"], at)

    def _values(self, reply: Reply, keys: list[str], at: Location) -> dict[str, Value] | None:
        if not reply.succeeded:
            # A wrong mount or namespace is a 404 too, but one that comes with an explanation.
            envelope = _envelope(reply)
            if reply.status == 404 and envelope and not envelope.explanation:
                return None
            raise self.refusal(reply)
        self.read(reply, _Envelope)
        found = read_json(Document(reply.content.decode(errors="replace"), inside=at)).find(keys)
        if found is None or not isinstance(found.data, dict):
            raise self.stranger(reply, "it holds no secret")
        return found.data

    def _kv_version(self, mount: str) -> int | None:
        """None if Vault will not say. It tells whoever may read anything in the mount."""
        if mount not in self._kv_versions:
            reply = self.send("GET", f"/v1/sys/internal/ui/mounts/{_quoted(mount)}", tolerated=[403, 404])
            if not reply.succeeded:
                return None
            engine = self.read(reply, _MountReply).data
            if engine.type not in _KV_TYPES:
                raise ApiError(400, f'the mount "{mount}" is not a KV engine, but of the type {engine.type}')
            self._kv_versions[mount] = 2 if (engine.options or {}).get("version") == "2" else 1
        return self._kv_versions[mount]


def _envelope(reply: Reply) -> _Envelope | None:
    """None if something other than Vault answered."""
    try:
        envelope = decode(reply.content, _Envelope)
    except NOT_OF_THAT_SHAPE:
        return None
    return None if envelope.errors is None and envelope.warnings is None and envelope.data is None else envelope


def _may_be_of_version_1(reply: Reply) -> bool:
    """To version 1, data/ is a folder like any other: absent, denied, or with some other secret, which has a lease."""
    envelope = _envelope(reply)
    return envelope is not None and (not reply.succeeded or envelope.lease_duration > 0)


def _quoted(path: str) -> str:
    return "/".join(segment(part) for part in path.split("/") if part)
