"""Handing the engine its flags through the environment, which reaches it under any wrapper."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping

# Each is named, because a plain TF_CLI_ARGS would break commands such as `state list`.
VALUE_COMMANDS = ("init", "plan", "apply", "destroy", "import", "console", "refresh", "test")
# OpenTofu evaluates variables for backends, module sources and encryption, so these need them too.
TOFU_VALUE_COMMANDS = ("validate", "output", "show", "get", "graph", "taint", "untaint")


def with_flag(environ: Mapping[str, str], commands: Iterable[str], flag: str) -> dict[str, str]:
    """Ours goes first, so that the user's own flags still win."""
    names = (f"TF_CLI_ARGS_{command}" for command in commands)
    return {name: f"{shlex.quote(flag)} {environ.get(name, '')}".strip() for name in names}
