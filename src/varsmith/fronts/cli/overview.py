"""What `varsmith --help` prints: the commands, grouped by what a person wants to do."""

from __future__ import annotations

from varsmith.fronts.cli.commands import COMMANDS

GROUPS = {
    "Look at values": ("check", "explain", "resolve", "eval", "list", "diff", "affected", "report"),
    "Change values in the project's files": ("set", "unset", "copy", "rename", "tidy"),
    "Run Terraform or OpenTofu on this machine": ("run", "exec"),
    "Deliver values to targets (files, HCP Terraform, Coder, Kubernetes)": ("plan", "apply", "promote", "release"),
    "Look after the history": ("history", "rekey", "copy-store"),
    "Start a project": ("init", "import"),
    "Connect an editor, a shell or a cluster": ("lsp", "schema", "completion", "operator"),
}

_OPENING = """\
usage: varsmith COMMAND [options]

The variable layer for Terraform and OpenTofu.
To start, run `varsmith check` in a module or a repository. It needs no manifest."""

_CLOSING = """\
There are two applies:
  varsmith apply STACK       delivers the stack's values to its targets
  varsmith run STACK apply   runs the engine's init, plan and apply here, and changes resources

`varsmith COMMAND --help` lists a command's options. `varsmith --version` prints the version."""


def overview() -> str:
    width = max(map(len, COMMANDS))
    blocks = [_OPENING]
    for title, names in GROUPS.items():
        rows = [f"  {name.ljust(width)}  {COMMANDS[name].summary}" for name in names]
        blocks.append("\n".join([f"{title}:", *rows]))
    return "\n\n".join([*blocks, _CLOSING]) + "\n"
