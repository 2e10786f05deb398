"""What every part of a manifest shares."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self, dataclass_transform

from varsmith.language.places import NOWHERE, Document, Location, real_path
from varsmith.language.values.value import Value
from varsmith.model.manifest.fields import field, fields_of, unshare_defaults

GROUP = "varsmith.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
class Part:
    """A subclass annotates its fields, as a dataclass does.

    It remembers the YAML that it was read from, so that any later error can name the line.
    """

    one_of: ClassVar[tuple[str, ...]] = ()  # fields of which exactly one must be written
    # What it refers to, so that this is known without reading any of it.
    object_fields: ClassVar[Mapping[str, str]] = {}  # those that name a ConfigMap or Secret, with that kind
    file_field: ClassVar[str | None] = None  # the one that names a file of values, to read or to write
    local_fields: ClassVar[tuple[str, ...]] = ()  # those that need this machine's files or environment
    is_kubernetes_metadata: ClassVar[bool] = False  # it may hold what the API server adds

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        """A plug-in may say `kw_only`, as for a dataclass. Every field is so."""
        unshare_defaults(cls)

    def __init__(self, **fields: object) -> None:
        self.__dict__.update(fields)

    @classmethod
    def read_from(cls, node: Value, fields: dict[str, Any]) -> Self:
        """It takes `fields` for its own."""
        part = object.__new__(cls)
        fields["node"] = node
        part.__dict__ = fields
        return part

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={item!r}' for name, item in self.as_dict().items())})"

    @property
    def node(self) -> Value:
        node: Value = self.__dict__.get("node") or Value({}, NOWHERE)
        return node

    @property
    def plugin(self) -> str:
        """The name of the plug-in whose settings these are, if they are one's."""
        name: str = self.__dict__.get("plugin", "")
        return name

    def at(self, field: str | None = None) -> Location:
        node = self.node
        return node.data.get(field, node).where if field and isinstance(node.data, dict) else node.where

    @classmethod
    def schema_name(cls) -> str:
        """What the published schema calls it."""
        return cls.__name__

    def replaced(self, **fields: object) -> Self:
        """A copy that remembers the same YAML."""
        return type(self)(**self.__dict__ | fields)

    def as_dict(self) -> dict[str, Any]:
        """Every field, by its attribute's name."""
        return {each.attribute: getattr(self, each.attribute) for each in fields_of(type(self)).values()}

    def given(self) -> list[Any]:
        """What its fields hold, apart from defaults."""
        given = self.__dict__
        return [given[each.attribute] for each in fields_of(type(self)).values() if each.attribute in given]

    def holds_any(self, values: Container[Value]) -> bool:
        """Whether any of these very values is written within it."""
        pending = [self.node]
        while pending and pending[-1] not in values:
            pending += pending.pop().parts
        return bool(pending)

    def flaws(self) -> Iterator[tuple[str, str]]:
        """What is wrong with it that its fields' types cannot say: each a field and a message."""
        return iter(())

    def objects(self) -> Iterator[tuple[str, str]]:
        """The kind and name of each ConfigMap and Secret that it names."""
        for attribute, kind in self.object_fields.items():
            if reference := getattr(self, attribute):
                yield kind, reference.name

    def value_file(self) -> Path | None:
        path = getattr(self, self.file_field) if self.file_field else None
        return real_path(self.local_path(path)) if path else None

    def local_path(self, path: str) -> Path:
        """A path is relative to the file that holds it."""
        return beside(self.node.where.document, path)


def is_part(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Part)


def beside(document: Document | None, path: str) -> Path:
    folder = os.path.dirname(document.path) if document and document.path else os.getcwd()  # noqa: PTH109, PTH120
    return _joined(folder, os.path.expanduser(path))  # noqa: PTH111 - like a shell, it leaves ~old alone


@lru_cache(maxsize=256)
def _joined(folder: str, path: str) -> Path:
    """Stacks side by side name the same few paths, and a Path is slow to make and to hash."""
    return Path(folder, path)
