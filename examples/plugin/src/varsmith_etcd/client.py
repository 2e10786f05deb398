"""etcd's version 3 API, through its JSON gateway."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx2

from varsmith.plugins import failure


class Stored(NamedTuple):
    text: str
    revision: int  # of its last change
    created: int  # the revision that made it


class Etcd:
    def __init__(self, address: str, host: str, token: str | None) -> None:
        self.host = host
        self._url, self._headers = f"{address}/v3/kv/txn", {"Authorization": token} if token else {}

    def under(self, *prefixes: str) -> list[dict[str, Stored]]:
        """The keys right under each prefix, all as of one moment. A prefix ends in "/", and "0" sorts next."""
        ranges = [{"request_range": {"key": _pack(each), "range_end": _pack(each[:-1] + "0")}} for each in prefixes]
        replies = self._transact({"success": ranges})["responses"]
        return [_keys(prefix, reply["response_range"]) for prefix, reply in zip(prefixes, replies, strict=True)]

    def change(self, key: str, revision: object, texts: Mapping[str, str | None]) -> None:
        """Writes them all, if `key` is still at `revision`. None deletes, and revision 0 stands for no key."""
        condition = {"key": _pack(key), "target": "MOD", "result": "EQUAL", "mod_revision": revision}
        writes = [
            {"request_delete_range": {"key": _pack(name)}}
            if text is None
            else {"request_put": {"key": _pack(name), "value": _pack(text)}}
            for name, text in texts.items()
        ]
        if not self._transact({"compare": [condition], "success": writes}).get("succeeded"):
            raise failure("stale-plan", f"{key} in etcd has changed since the plan was made", hint="Plan again.")

    def _transact(self, body: dict[str, Any]) -> Any:
        try:
            reply = httpx2.post(self._url, json=body, headers=self._headers, timeout=30)
        except httpx2.TransportError as cause:
            raise failure("service", f"cannot reach etcd at {self.host}: {type(cause).__name__}") from None
        if not reply.is_success:  # its body may quote a value
            raise failure("service", f"etcd at {self.host} answered {reply.status_code} {reply.reason_phrase}")
        return reply.json()


def _pack(text: str) -> str:
    return b64encode(text.encode()).decode()


def _keys(prefix: str, reply: dict[str, Any]) -> dict[str, Stored]:
    found = {}
    for each in reply.get("kvs", []):
        name = b64decode(each["key"]).decode(errors="replace").removeprefix(prefix)
        if "/" not in name:
            try:
                text = b64decode(each.get("value", "")).decode()
            except UnicodeDecodeError:
                raise failure("format", f"{prefix}{name} in etcd is not text") from None
            found[name] = Stored(text, int(each["mod_revision"]), int(each["create_revision"]))
    return found
