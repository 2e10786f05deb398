"""Handing the engine its flags through the environment, which reaches it under any wrapper."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping

from varsmith.model.module.dependencies import early_variables
from varsmith.model.module.engine import ENGINES
from varsmith.model.module.model import Module

# Each is named, because a plain TF_CLI_ARGS would break the commands that take no values.
_VALUE_COMMANDS = ("init", "plan", "apply", "destroy", "import", "console", "refresh", "test")
# These load the configuration, so they need Terraform's `const` variables. Before 1.15 it refuses the flag here.
_LOADING_COMMANDS = (
    *("validate", "show", "get", "graph", "taint", "modules", "providers"),
    *(f"providers_{verb}" for verb in ("lock", "mirror", "schema")),
    *(f"state_{verb}" for verb in ("mv", "rm", "pull", "push", "replace_provider")),
)
# OpenTofu evaluates variables for backends and encryption, so these need them too. Terraform refuses the flag here.
_STATE_COMMANDS = (
    *("output", "untaint", "force_unlock", "state_list", "state_show"),
    *(f"workspace_{verb}" for verb in ("list", "select", "new", "delete")),
)


def value_commands(program: str | None, module: Module | None) -> list[str]:
    """The subcommands that take `-var-file`. Where a wrapper hides the engine, the module may tell which it is."""
    variables = module.variables if module else {}
    if program not in ENGINES and module:
        needs_tofu = any(not variables[name].const for name in early_variables(module))
        program = "tofu" if needs_tofu else None
    if program == "tofu":
        return [*_VALUE_COMMANDS, *_LOADING_COMMANDS, *_STATE_COMMANDS]
    if any(variable.const for variable in variables.values()):
        return [*_VALUE_COMMANDS, *_LOADING_COMMANDS]
    return list(_VALUE_COMMANDS)


def without_outer_values(environ: Mapping[str, str]) -> dict[str, str]:
    """Inside another stack's `exec` or hook, its var file would stand after ours, and win."""
    outer = environ.get("VARSMITH_VAR_FILE")
    flag = shlex.quote(f"-var-file={outer}")
    return {
        name: text.replace(flag, "").strip() if outer and name.startswith("TF_CLI_ARGS_") else text
        for name, text in environ.items()
    }


def with_flag(environ: Mapping[str, str], commands: Iterable[str], flag: str) -> dict[str, str]:
    """Ours goes first, so that the user's own flags still win."""
    names = (f"TF_CLI_ARGS_{command}" for command in commands)
    return {name: f"{shlex.quote(flag)} {environ.get(name, '')}".strip() for name in names}
