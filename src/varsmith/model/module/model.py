"""The parts of a module that bear on its variables."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from varsmith.language.places import Location
from varsmith.language.values.types import Type
from varsmith.language.values.value import Value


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


class Module:
    def __init__(self, folder: Path | None, inline: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.inline = inline or {}  # the files of a module that has no folder
        self.checkout: Checkout | None = None
        self.names: list[str] = []
        self.variables: dict[str, Variable] = {}
        self.locals: dict[str, str] = {}
        self.children: list[str] = []  # the paths of the local modules that it calls
        self.early_expressions: list[str] = []  # HCL text of the backend, the encryption and the modules' sources
        self.partly_read = False  # a file's other blocks than variables could not be read
        self.backend: Backend | None = None
        self.encrypts = False  # it has OpenTofu's `encryption` block

    @property
    def path_in_checkout(self) -> Path:
        return self.folder.relative_to(self.checkout.root) if self.folder and self.checkout else Path()
