"""An offer is one source's value for one variable. Resolution ranks them."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from varsmith.language.formats.json import DuplicateKey, read_json
from varsmith.language.hcl.evaluate import Invalid, read_literal
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import ANY, PRIMITIVES, Type
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.language.functions.templates import Input, Template


class Tier(StrEnum):
    """Where an offer comes from, weakest first. Stores keep these words."""

    DEFAULT = "default"
    SHELL = "shell"
    VARIABLES = "variables"  # a TF_VAR_ entry of a manifest's `variables`
    MODULE_FILE = "module-file"
    MANIFEST = "manifest"
    FLAG = "flag"
    REMOTE = "remote"  # its rank is for the service to say


class Decoding(Enum):
    """How text is read for a variable of another type than string."""

    ENGINE = auto()  # as -var and TF_VAR_ are
    TEXT = auto()  # as ConfigMaps, Secrets and .env files are


Undeclared = Literal["error", "warning", "quiet"]


class Offer(NamedTuple):
    """Stacks that share a layer share its offers, and an offer is equal only to itself."""

    name: str
    value: Value
    supplier: str  # such as "layer global"
    tier: Tier
    named_at: Location | None = None  # if its name does not stand beside its value
    decoding: Decoding | None = None
    undeclared: Undeclared = "quiet"  # what it means if the module has no such variable
    description: str = ""
    merge: bool = False
    final: bool = False
    inline: bool = False  # written out in a manifest
    shared: bool = False  # a layer gives it
    from_environment: bool = False
    foreign: bool = False  # shaped by another configuration, so extra attributes are no slip of ours
    file_key: tuple[Path, str] | None = None  # the file that a source took it from, and its key there
    asked_for: bool = False  # `varsKeys` names it
    tie: float | None = None  # its layer's priority, if nothing but a name orders the layer among its equals
    awaits: str = ""  # the stack that has yet to give it; its value is unknown, or a mock
    stand_in: Offer | None = None  # the same offer with its mock
    template: Template | None = None  # what it is computed from, for each stack; until then its value is Invalid
    inputs: Sequence[Input] = ()  # what the template read
    is_computed_alone: bool = False  # from something that no other stack has

    __hash__, __eq__, __ne__ = object.__hash__, object.__eq__, object.__ne__  # type: ignore[misc]

    @property
    def where(self) -> Location:
        """Where its name stands."""
        return self.named_at or self.value.key or self.value.where

    @property
    def origin(self) -> str:
        return f"{self.supplier}, {self.value.where}"

    @property
    def sensitive(self) -> bool:
        return self.value.sensitive

    @property
    def is_stacks_own(self) -> bool:
        """Whether it is written out in a stack or computed for it alone, so that no other stack has it."""
        return self.is_computed_alone or (self.inline and not self.shared)

    @property
    def unreadable(self) -> bool:
        """Whether it is set remotely, to a value that we cannot see."""
        return self.value.unknown and self.tier is Tier.REMOTE

    def decoded(self, declared: Type | None) -> Value:
        value = self.value
        if isinstance(value, Invalid):
            raise value.cause
        if self.decoding is None or declared is None or not isinstance(value.data, str) or declared.kind == "string":
            return value
        return self._read(value.data, declared).as_sensitive(value.sensitive)

    def _read(self, text: str, declared: Type) -> Value:
        value = self.value
        if declared.kind in PRIMITIVES:
            return value if self.decoding is Decoding.ENGINE else Value(text.strip(), value.where, key=value.key)
        if self.decoding is Decoding.ENGINE:
            return read_literal(text, value.where)
        if declared.kind == "any" and not text.lstrip().startswith(("[", "{")):
            return value
        try:
            return read_json(Document(text, inside=value.where))
        except VarsmithError as cause:
            if cause.code == "limit" or isinstance(cause, DuplicateKey):
                raise
            return read_literal(text, value.where)


def unreadable_value(where: Location) -> Value:
    """For a secret that a service holds and does not give out."""
    return Value.unknown_of(ANY, "sensitive: set and unreadable", where).as_sensitive()
