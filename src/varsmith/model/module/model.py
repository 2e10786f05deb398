"""The parts of a module that bear on its variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from varsmith.language.places import Location
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import Type
from varsmith.language.values.value import Value
from varsmith.model.files.port import Files


class Rule(NamedTuple):
    """A `validation` block. Both expressions are HCL text, which only the engine evaluates."""

    condition: str
    message: str
    where: Location


class Variable(NamedTuple):
    name: str
    where: Location
    type: Type | None = None  # None, unlike `any`, makes text stay text
    default: Value | None = None
    description: str = ""
    sensitive: bool = False
    ephemeral: bool = False
    nullable: bool = True
    rules: tuple[Rule, ...] = ()
    const: bool = False  # Terraform needs it just to load the configuration

    @property
    def secret(self) -> bool:
        """An ephemeral value is one that must not be kept, so it gets a sensitive value's care."""
        return self.sensitive or self.ephemeral


class Backend(NamedTuple):
    """A `backend` block, or a `cloud` block (kind "cloud"). Nested settings are named like `workspaces.name`."""

    kind: str
    settings: dict[str, Value]
    where: Location
    computed: Mapping[str, str] = {}  # the settings that are no literals, as HCL text
    is_given: bool = False  # by a manifest's `backendType`: the module has no such block

    @property
    def remote(self) -> bool:
        return self.kind in ("cloud", "remote")

    def text(self, name: str) -> str | None:
        return self.settings[name].text if name in self.settings else None


def with_workspaces_flattened(settings: dict[str, Value]) -> dict[str, Value]:
    """A `backendConfig` gives `workspaces` as a map. Its entries are added under the names that a block's have."""
    if (block := settings.get("workspaces")) and isinstance(block.data, dict):
        return settings | {f"workspaces.{name}": value for name, value in block.data.items()}
    return settings


class Checkout(NamedTuple):
    url: str
    commit: str
    root: Path


class Folder(NamedTuple):
    """A module's folder, and the files through which it is read."""

    files: Files
    path: Path


class Module(NamedTuple):
    """Equal only to itself, so that it can key a cache."""

    home: Folder | None
    inline: Mapping[str, str]  # the files of a module that has no folder
    checkout: Checkout | None
    names: Sequence[str]  # of its files
    variables: Mapping[str, Variable]
    locals: Mapping[str, str]  # as HCL text
    children: Sequence[str]  # the paths of the local modules that it calls
    early_expressions: Sequence[str]  # HCL text of the backend, the encryption and the modules' sources
    backend: Backend | None
    encrypts: bool  # it has OpenTofu's `encryption` block
    partly_read: bool  # a file's other blocks than variables could not be read

    __hash__, __eq__, __ne__, __repr__ = object.__hash__, object.__eq__, object.__ne__, object.__repr__  # type: ignore[misc]

    @property
    def folder(self) -> Path | None:
        return self.home.path if self.home else None

    @property
    def remote_backend(self) -> Backend | None:
        return self.backend if self.backend and self.backend.remote else None

    @property
    def path_in_checkout(self) -> Path:
        return self.folder.relative_to(self.checkout.root) if self.folder and self.checkout else Path()
