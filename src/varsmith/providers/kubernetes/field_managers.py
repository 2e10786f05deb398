"""Who wrote a field of an object, by its `managedFields`. A manager's name is what the client calls itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from varsmith.language.tuples import NamedTuple

Path = Sequence[str]
_LAST_APPLIED = ("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
_CONTENT = (("spec",), ("data",), ("stringData",), ("binaryData",), ("metadata", "labels"))


class Write(NamedTuple):
    """A manager's last write. Its time is the API server's, in whole seconds."""

    time: str
    manager: str
    fields: Mapping[str, Any]
    is_declarative: bool  # it sends all that it wants, so that it shows even if it only leaves a field out

    def node(self, path: Path) -> Mapping[str, Any] | None:
        """None unless it owns that field, or a part of it."""
        node: Mapping[str, Any] | None = self.fields
        for step in path:
            node = node.get(f"f:{step}") if node else None
        return node


def writes_in(managed_fields: Sequence[Mapping[str, Any]] | None) -> list[Write]:
    """Oldest first. Those of a status, a finalizer or an annotation alone are left out."""
    writes = []
    for entry in managed_fields or ():
        write = Write(entry.get("time") or "", entry.get("manager") or "", entry.get("fieldsV1") or {}, False)
        is_declarative = entry.get("operation") == "Apply" or write.node(_LAST_APPLIED) is not None
        has_content = any(write.node(path) is not None for path in _CONTENT)
        if (has_content or is_declarative) and not entry.get("subresource"):
            writes.append(write._replace(is_declarative=is_declarative))
    return sorted(writes, key=lambda write: write.time)


def last_owner(writes: Sequence[Write], path: Path) -> tuple[Write, bool] | None:
    """The newest write that owns the field, and whether that has no parts which others could own or remove."""
    for write in reversed(writes):
        for spelling in _spellings(path):
            if (node := write.node(spelling)) is not None:
                return write, not node
    return None


def manager_of_change(writes: Sequence[Write], path: Path, after: str) -> str | None:
    """Of a field that has changed since the object's write at `after`. None where it could be anybody's doing.

    Whoever changes a value takes it over. A removal leaves no such trace, so it takes a write that is known to be new.
    """
    if found := last_owner(writes, path):
        write, is_whole = found
        if is_whole or write.time > after:
            return write.manager
    later = {write.manager for write in writes if write.is_declarative and write.time > after}
    return later.pop() if len(later) == 1 else None


def _spellings(path: Path) -> list[Path]:
    if path[0] != "data":
        return [path]
    return [(section, *path[1:]) for section in ("data", "stringData", "binaryData")]
