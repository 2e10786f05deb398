"""From words to a command and its arguments. Only its own parser is built, as building them all is slow."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from varsmith import __version__
from varsmith.cli.commands import COMMANDS
from varsmith.language.problems import did_you_mean, failure

_TAKES_A_VALUE = ("-f", "--file", "-n", "--namespace", "--store", "--context", "--engine")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):  # a stray word may be half of a secret
            flags = re.findall(r"(?<= )--?[a-z][-a-z]*(?=[ =]|\Z)", message)
            message = f"unknown option {flags[0]}" if flags else "too many arguments"
        raise failure("usage", re.sub(r"=[^']*", "=...", message), hint=f"See: {self.prog} --help")


def _settings(summary: str, example: str) -> dict[str, Any]:
    layout = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=32)
    return {
        "description": summary,
        "epilog": f"example:\n  varsmith {example}",
        "formatter_class": layout,
        "allow_abbrev": False,
    }


def whole_parser(visit: Callable[[argparse.Action], object] = lambda action: None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="varsmith", **_settings("The variable layer for Terraform and OpenTofu.", COMMANDS["explain"].example)
    )
    parser.add_argument("--version", action="version", version=f"varsmith {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.summary, **_settings(command.summary, command.example))
        for add in command.flags:
            visit(add(subparser))
    return parser


def _synopsis(action: argparse.Action) -> str:
    word = " ".join([*action.option_strings, str(action.metavar or "|".join(action.choices or ()))])
    return {"?": f"[{word}]", "*": f"[{word}...]"}.get(str(action.nargs), word)


def parse(words: list[str]) -> argparse.Namespace:
    """Options may come before the command, or between its arguments."""
    position = next(
        (at for at, word in enumerate(words) if word[:1] != "-" and (not at or words[at - 1] not in _TAKES_A_VALUE)),
        None,
    )
    if position is None:
        return whole_parser().parse_args(words or ["--help"])
    name = words.pop(position)
    if name not in COMMANDS:
        raise failure(
            "usage", f'there is no command "{name}"', hint=did_you_mean(name, COMMANDS) or "See: varsmith --help"
        )
    command = COMMANDS[name]
    parser = _Parser(prog=f"varsmith {name}", **_settings(command.summary, command.example))
    actions = [add(parser) for add in command.flags]
    shown = [_synopsis(action) for action in actions if action.required or not action.option_strings]
    parser.usage = " ".join(["%(prog)s", *shown, "[options]", *["-- COMMAND..."] * (name == "exec")])
    end = words.index("--") if name == "exec" and "--" in words else len(words)
    return parser.parse_intermixed_args(words[:end], argparse.Namespace(command=name, words=words[end + 1 :]))


def parse_duration(text: str) -> float:
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)([smh]?)", text)
    if not found:
        raise failure("usage", f'cannot read the duration "{text}"', hint="Examples: 90s, 10m, 1h")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)
