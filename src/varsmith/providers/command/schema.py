"""Schema: the Command source."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from varsmith.language.durations import whole_seconds
from varsmith.model.manifest.fields import doc
from varsmith.plugins import SourceSpec


class CommandSource(SourceSpec, tag="Command"):
    """What a program prints. The operator refuses it."""

    runs_program: ClassVar = True
    command: Annotated[list[Annotated[str, doc("", r"^[^\x00]*$")]], doc("The program and its arguments. No shell.")]
    format: Annotated[Literal["json", "yaml", "env", "tfvars"], doc("How its output gives keys.")] = "json"
    timeout: Annotated[str, doc("How long it may take, such as 30s or 2m.", r"^[1-9][0-9]{0,3}[sm]?$")] = "60s"
    sensitive: Annotated[bool, doc("Treat every value as sensitive.")] = True

    def flaws(self) -> Iterator[tuple[str, str]]:
        if not self.command or not self.command[0]:
            yield "command", '"command" must start with a program'

    @property
    def seconds(self) -> int:
        return whole_seconds(self.timeout)
