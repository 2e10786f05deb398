"""The shapes that Kubernetes' replies must have. An object is checked, and then handed on whole."""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec import Struct, field

from varsmith.providers.common.connection import Reply
from varsmith.providers.common.http import NOT_OF_THAT_SHAPE

Json = dict[str, Any]
_MAX_REASON = 500


class _Metadata(Struct, rename="camel"):
    name: str
    namespace: str = ""
    resource_version: str = ""
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class _Object(Struct):
    metadata: _Metadata
    spec: Json | None = None
    status: Json | None = None


class _ConfigMap(_Object, rename="camel"):
    data: dict[str, str] | None = None
    binary_data: dict[str, bytes | None] | None = None


class _Secret(_Object):
    data: dict[str, bytes | None] | None = None


class _PageMetadata(Struct):
    following: str | None = field(name="continue", default=None)


class _Page(Struct):
    items: list[Json] | None
    metadata: _PageMetadata


class _Cause(Struct):
    field: str = ""
    reason: str = ""


class _Details(Struct):
    causes: list[_Cause] | None = None


class _Status(Struct):
    message: str = ""
    reason: str = ""
    details: _Details | None = None

    @property
    def causes(self) -> list[_Cause]:
        return (self.details.causes or []) if self.details else []


_SHAPES: dict[str, type[_Object]] = {"ConfigMap": _ConfigMap, "Secret": _Secret}


def read_object(content: bytes, kind: str) -> Json:
    """Raises one of NOT_OF_THAT_SHAPE."""
    body = msgspec.json.decode(content, type=Json)
    msgspec.convert(body, _SHAPES.get(kind, _Object))
    return body


def read_page(content: bytes, kind: str) -> tuple[list[Json], str | None]:
    """The items, and the token for the next page. Raises one of NOT_OF_THAT_SHAPE."""
    page = msgspec.json.decode(content, type=_Page)
    for body in page.items or []:
        msgspec.convert(body, _SHAPES.get(kind, _Object))
    return page.items or [], page.metadata.following


def reason(reply: Reply, *, confidential: bool) -> str:
    """A rejected Secret can be quoted in the message, so of that only the fields at fault are told."""
    status = _status(reply)
    if not confidential or reply.status in (401, 403, 404):
        return " ".join(status.message.split())[:_MAX_REASON] or f"status {reply.status}"
    faults = ", ".join(f"{each.field}: {each.reason}" for each in status.causes)
    summary = status.reason or f"status {reply.status}"
    return f"{summary} ({faults})" if faults else summary


def has_cause(reply: Reply, cause: str) -> bool:
    return any(each.reason == cause for each in _status(reply).causes)


def _status(reply: Reply) -> _Status:
    try:
        return msgspec.json.decode(reply.content, type=_Status)
    except NOT_OF_THAT_SHAPE:
        return _Status(reply.content.decode(errors="replace"))
