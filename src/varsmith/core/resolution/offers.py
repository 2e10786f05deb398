"""An offer is one source's value for one variable. Resolution ranks them."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from varsmith.language.formats.json import read_json
from varsmith.language.hcl.evaluate import Invalid, read_literal
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.types import PRIMITIVES, Type
from varsmith.language.values.value import Value

Tier = Literal["default", "shell", "variables", "module-file", "manifest", "flag", "remote"]
# "engine" reads text as -var and TF_VAR_ do; "text" as ConfigMaps, Secrets and .env files are read.
Decoding = Literal["engine", "text"]
Undeclared = Literal["error", "warning", "quiet"]


class Offer:
    """Stacks that share a layer share its offers, and an offer is equal only to itself."""

    def __init__(
        self,
        name: str,
        value: Value,
        holder: str,
        tier: Tier,
        *,
        where: Location | None = None,
        decoding: Decoding | None = None,
        sensitive: bool = False,
        undeclared: Undeclared = "quiet",
    ) -> None:
        self.name = name
        self.value = value
        self.holder = holder
        self.tier = tier
        self.where = where or value.key or value.where  # where its name stands
        self.decoding = decoding
        self.sensitive = sensitive
        self.undeclared = undeclared  # what it means if the module has no such variable
        self.merge = self.final = self.inline = self.shared = False
        self.from_environment = False
        self.foreign = False  # shaped by another configuration, so extra attributes are no slip of ours
        self.file_key: tuple[Path, str] | None = None  # the file that a source took it from, and its key there
        self.asked_for = False  # `varsKeys` names it
        self.unreadable = False  # set remotely, to a value that we cannot see
        self.description = ""
        self.tie: int | None = None  # its layer's priority, if nothing but a name orders the layer among its equals

    def decoded(self, declared: Type | None) -> Value:
        value = self.value
        if isinstance(value, Invalid):
            raise value.cause
        text = value.data
        if self.decoding is None or declared is None or not isinstance(text, str) or declared.kind == "string":
            return value
        if declared.kind in PRIMITIVES:
            return value if self.decoding == "engine" else Value(text.strip(), value.where, key=value.key)
        if self.decoding == "engine":
            return read_literal(text, value.where)
        if declared.kind == "any" and not text.lstrip().startswith(("[", "{")):
            return value
        try:
            return read_json(Document(text, inside=value.where))
        except VarsmithError as cause:
            if cause.code == "limit" or cause.problems[0].message == "duplicate key":
                raise
            return read_literal(text, value.where)
