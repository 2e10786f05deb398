"""Handing the engine its flags through the environment, which reaches it under any wrapper."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping

# Each is named, because a plain TF_CLI_ARGS would break the commands that take no values.
_VALUE_COMMANDS = ("init", "plan", "apply", "destroy", "import", "console", "refresh", "test")
# OpenTofu evaluates variables for backends, module sources and encryption, so these need them too.
_TOFU_VALUE_COMMANDS = (
    *("validate", "output", "show", "get", "graph", "taint", "untaint", "force_unlock", "providers"),
    *(f"providers_{verb}" for verb in ("lock", "mirror", "schema")),
    *(f"state_{verb}" for verb in ("list", "show", "mv", "rm", "pull", "push", "replace_provider")),
    *(f"workspace_{verb}" for verb in ("list", "select", "new", "delete")),
)


def value_commands(program: str | None) -> list[str]:
    """The subcommands that take `-var-file`: for any program but tofu, those that both engines agree on."""
    return [*_VALUE_COMMANDS, *(_TOFU_VALUE_COMMANDS if program == "tofu" else ())]


def with_flag(environ: Mapping[str, str], commands: Iterable[str], flag: str) -> dict[str, str]:
    """Ours goes first, so that the user's own flags still win."""
    names = (f"TF_CLI_ARGS_{command}" for command in commands)
    return {name: f"{shlex.quote(flag)} {environ.get(name, '')}".strip() for name in names}
