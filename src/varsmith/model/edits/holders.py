"""The things in a project that keep values by name: var files and ConfigMaps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from varsmith.language.places import display_path
from varsmith.language.values.value import Value
from varsmith.model.edits.dotenv import Dotenv
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.editor import Editor
from varsmith.model.edits.embedded import as_text
from varsmith.model.edits.formats import syntax_of
from varsmith.model.edits.hcl import Tfvars
from varsmith.model.edits.manifests import Manifest
from varsmith.model.edits.syntax import Syntax

_PREFIX = "TF_VAR_"


@dataclass(frozen=True)
class Holder(ABC):
    """Two are equal if they are the same place."""

    path: Path  # of its file, with links resolved
    is_encrypted: ClassVar[bool] = False

    @property
    def label(self) -> str:
        return display_path(self.path)

    @abstractmethod
    def has(self, draft: Draft, key: str) -> bool: ...

    @abstractmethod
    def put(self, draft: Draft, key: str, value: Value) -> Draft: ...

    @abstractmethod
    def remove(self, draft: Draft, key: str) -> Draft: ...

    @abstractmethod
    def rename(self, draft: Draft, key: str, new: str) -> Draft: ...


@dataclass(frozen=True)
class VarFile(Holder):
    filename: str  # which tells its format; a link's may differ from its target's
    is_read_by_engine: bool = False

    def has(self, draft: Draft, key: str) -> bool:
        text = draft.text(self.path)
        return self._editor(text).read(text).find([self._key(text, key)]) is not None

    def put(self, draft: Draft, key: str, value: Value) -> Draft:
        def change(text: str) -> str:
            editor, path = self._editor(text), [self._key(text, key)]
            if not isinstance(self._syntax(text), Dotenv):
                return editor.put(text, path, value)
            old = editor.read(text).find(path)
            return editor.put(text, path, Value(as_text(value, (old and old.text) or "")))

        return draft.edited(self.path, change)

    def remove(self, draft: Draft, key: str) -> Draft:
        return draft.edited(self.path, lambda text: self._editor(text).remove(text, [self._key(text, key)]))

    def rename(self, draft: Draft, key: str, new: str) -> Draft:
        def change(text: str) -> str:
            written = self._key(text, key)
            return self._editor(text).rename(text, [written], written.removesuffix(key) + new)

        return draft.edited(self.path, change)

    def _syntax(self, text: str) -> Syntax:
        syntax = syntax_of(self.filename)
        if syntax is None or isinstance(syntax, Tfvars):
            return Tfvars(heredocs=not (self.is_read_by_engine and "\r\n" in text))
        return syntax

    def _editor(self, text: str) -> Editor:
        return Editor(self._syntax(text))

    def _key(self, text: str, name: str) -> str:
        if not isinstance(self._syntax(text), Dotenv):
            return name
        keys = self._editor(text).read(text).data
        assert isinstance(keys, dict)
        return dotenv_key(name, keys, any(key.startswith(_PREFIX) for key in keys))


def dotenv_key(name: str, keys: Container[str], uses_prefix: bool) -> str:
    """How a .env file with these keys spells a variable's name, or would."""
    return _PREFIX + name if _PREFIX + name in keys or (uses_prefix and name not in keys) else name


@dataclass(frozen=True)
class DataMap(Holder):
    """A ConfigMap or Secret in the project's manifests."""

    manifest: Manifest
    title: str

    @property
    def label(self) -> str:
        return self.title

    def has(self, draft: Draft, key: str) -> bool:
        return self.manifest.find(draft, self._path(draft, key)) is not None

    def put(self, draft: Draft, key: str, value: Value) -> Draft:
        old = self.manifest.find(draft, ["data", key])
        return self.manifest.put(draft, ["data", key], Value(as_text(value, (old and old.text) or "")))

    def remove(self, draft: Draft, key: str) -> Draft:
        return self.manifest.remove(draft, self._path(draft, key))

    def rename(self, draft: Draft, key: str, new: str) -> Draft:
        return self.manifest.rename(draft, self._path(draft, key), new)

    def _path(self, draft: Draft, key: str) -> list[str]:
        paths = ([section, key] for section in ("stringData", "data", "binaryData"))
        return next((path for path in paths if self.manifest.find(draft, path)), ["data", key])
