"""How a flag is declared, and the flags that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

from varsmith.language.problems import failure

Flag = Callable[[argparse.ArgumentParser], argparse.Action]


class _InOrder(argparse.Action):
    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        namespace.values = [*namespace.values, (self.option_strings[0], values)]


class _Once(argparse.Action):
    """The last one counts, as is usual, but one that it overrides is told of."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        name = self.option_strings[-1]
        if namespace.given.get(name, values) != values:
            namespace.overridden.append(name)
        namespace.given[name] = values
        setattr(namespace, self.dest, values)


class Edits(argparse.Action):
    """Kept apart from the other arguments, among which a NAME=VALUE is refused as a slip."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        namespace.edits = values


class _Refused(argparse.Action):
    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        hint = "`check --offline` checks the values, and `affected --since REF --offline` lists what has changed."
        raise failure("usage", f"`{parser.prog}` cannot work offline: {self.const}", hint=hint)


def flag(*names: str, **options: Any) -> Flag:
    if names[0].startswith("-"):
        options.setdefault("action", _Once)
    return lambda parser: parser.add_argument(*names, **options)


def switch(name: str, help: str) -> Flag:
    return flag(name, action="store_true", help=help)


def never_offline(reason: str) -> Flag:
    """Other commands take --offline, so one that cannot says why."""
    hidden = argparse.SUPPRESS
    return flag("--offline", action=_Refused, nargs=0, const=reason, default=hidden, help=hidden)


def formats(*names: str) -> Flag:
    return flag("--format", choices=names, default=names[0], help=f"default: {names[0]}")


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


VERBOSE = switch("--verbose", "log each request, without its content")
CONTEXT = flag("--context", metavar="NAME", help="the kubeconfig's context")
ENGINE = flag("--engine", choices=["tofu", "terraform"], help="default: VARSMITH_ENGINE, else the first on PATH")
PROJECT = (
    flag(
        "-f", "--file", dest="files", action="append", metavar="PATH", help="a manifest or a folder of them; repeatable"
    ),
    flag("-n", "--namespace", metavar="NS", help="take the stacks from this namespace of the cluster, with its store"),
    flag("--store", metavar="STORE", help="a SQLite path, postgresql://, s3:// or kubernetes; default: VARSMITH_STORE"),
    CONTEXT,
    ENGINE,
    VERBOSE,
)
VALUES = (
    flag("-var", "--var", dest="values", action=_InOrder, default=[], metavar="NAME=VALUE", help="as in Terraform"),
    flag("-var-file", "--var-file", dest="values", action=_InOrder, default=[], metavar="FILE", help="as in Terraform"),
    switch("--no-validate", "skip validation blocks"),
)
SUBJECT = flag("subject", nargs="?", metavar="STACK|DIR", help="default: the only stack here, else this folder")
STACK = flag("stack", metavar="STACK")
SELECTOR = flag("-l", "--selector", metavar="SELECTOR", help="only the stacks with these labels, such as ring=prod")
STACKS = (flag("stacks", nargs="*", metavar="STACK", help="default: all"), SELECTOR)
REVEAL = switch("--show-sensitive", "print sensitive values")
OFFLINE = switch("--offline", "ask no service")
DISCOVER = switch("--discover", "pair root modules with the var files around them, in place of any manifest")
APPROVE = switch("--auto-approve", "do not ask first")
ADOPT = switch("--adopt", "take variables from another stack or key, and overwrite unreadable ones")
DETAILED = switch("--detailed-exitcode", "exit with 2 if there are changes")
FORCE = switch("--force", "go on although the checkout is behind the last apply")
LOST_KEY = switch("--adopt", "go on although the stack's secrets are under a key that is not here")
ASKS_TARGETS = never_offline("it compares the values with what the targets hold now")
SYNC = (
    ASKS_TARGETS,
    ADOPT,
    REVEAL,
    switch("--rewrite-secrets", "write secrets that cannot be verified"),
    FORCE,
    flag("--parallelism", type=whole_number, metavar="N", help="stacks at a time; default: 16"),
)
EDITING = (switch("--dry-run", "show the change, and write nothing"), DISCOVER, OFFLINE, PROJECT[0], CONTEXT, ENGINE)
WHOSE = (
    flag("--layer", metavar="NAME", help="edit this layer, in place of a stack"),
    switch("--shared", "change the value where it is written, for all stacks that read it there"),
)
