"""What every part of a manifest shares."""

from __future__ import annotations

import os
from pathlib import Path
from typing import ClassVar

from msgspec import Meta, Struct

from varsmith.language.places import NOWHERE, Location
from varsmith.language.values.value import Value

GROUP = "varsmith.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"


def doc(description: str, pattern: str | None = None) -> Meta:
    return Meta(description=description, pattern=pattern)


class Part(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True, omit_defaults=True, dict=True, eq=False):
    """Remembers the YAML that it was read from, so that any later error can name the line."""

    one_of: ClassVar[tuple[str, ...]] = ()  # fields of which exactly one must be written

    @property
    def node(self) -> Value:
        node: Value = self.__dict__.get("node") or Value({}, NOWHERE)
        return node

    def at(self, field: str | None = None) -> Location:
        found = self.node.find([field]) if field else None
        return (found or self.node).where

    def local_path(self, path: str) -> Path:
        """A path is relative to the file that holds it."""
        document = self.node.where.document
        folder = document.path.parent if document and document.path else Path.cwd()
        return folder / os.path.expanduser(path)  # noqa: PTH111 - like a shell, it leaves ~old alone if that is no user
