"""From words to a command and its arguments. Only its own parser is built, as building them all is slow."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from varsmith.fronts.cli.commands import COMMANDS, Command
from varsmith.fronts.cli.output import report
from varsmith.language.durations import read_seconds
from varsmith.language.problems import did_you_mean, failure, warning
from varsmith.language.regexes import lazy_regex
from varsmith.version import VERSION

_ASSIGNMENT = lazy_regex(r"([\w.-]+)=.*", re.DOTALL)
_AFTER_DASHES = {"exec": "-- COMMAND...", "run": "[-- ENGINE_FLAG...]"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):  # a stray word may be half of a secret
            flags = re.findall(r"(?<= )--?[a-z][-a-z]*(?=[ =]|\Z)", message)
            message = f"unknown option {flags[0]}" if flags else "too many arguments"
        message = re.sub(r"(?<=invalid choice): .*?(?= \(choose from)|(?<=explicit argument) .*", "", message)
        raise failure("usage", re.sub(r"=[^']*", "=...", message), hint=f"See: {self.prog} --help")


class _WholeParser(_Parser):
    def format_help(self) -> str:
        from varsmith.fronts.cli.overview import overview

        return overview()


def _settings(command: Command) -> dict[str, Any]:
    layout = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=32)
    return {
        "description": f"{command.summary}\n\n{command.details}".rstrip(),
        "epilog": f"example:\n  varsmith {command.example}",
        "formatter_class": layout,
        "allow_abbrev": False,
    }


def whole_parser(visit: Callable[[argparse.Action], object] = lambda action: None) -> argparse.ArgumentParser:
    parser = _WholeParser(prog="varsmith", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"varsmith {VERSION}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True, parser_class=_Parser)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.summary, **_settings(command))
        for add in command.flags:
            visit(add(subparser))
    return parser


def _synopsis(action: argparse.Action) -> str:
    word = " ".join([*action.option_strings, str(action.metavar or "|".join(action.choices or ()))])
    return {"?": f"[{word}]", "*": f"[{word}...]"}.get(str(action.nargs), word)


def parse(words: list[str]) -> argparse.Namespace:
    """Options may come before the command, or between its arguments."""
    if words[:1] == ["help"]:  # as in git and kubectl
        words = [*words[1:2], "--help"]
    position = _command_position(words)
    if position is None:
        return whole_parser().parse_args(words or ["--help"])
    name = words.pop(position)
    if name not in COMMANDS:
        hint = did_you_mean(name, COMMANDS) or "See: varsmith --help"
        # After an option, the word may be a value or half of one.
        shown = f' "{name}"' if position == 0 and re.fullmatch(r"[-\w]+", name) else " of that name"
        raise failure("usage", f"there is no command{shown}", hint=hint)
    command = COMMANDS[name]
    parser = _Parser(prog=f"varsmith {name}", **_settings(command))
    actions = [add(parser) for add in command.flags]
    shown_actions = [_synopsis(action) for action in actions if action.required or not action.option_strings]
    parser.usage = " ".join(["%(prog)s", *shown_actions, "[options]", _AFTER_DASHES.get(name, "")]).rstrip()
    end = words.index("--") if name in _AFTER_DASHES and "--" in words else len(words)
    args = argparse.Namespace(command=name, words=words[end + 1 :], given={}, overridden=[])
    parser.parse_intermixed_args(words[:end], args)
    _refuse_stray_values(args, actions)
    report(warning("usage", f"{flag} is given more than once, and only the last counts") for flag in args.overridden)
    return args


def _command_position(words: list[str]) -> int | None:
    """That of the first word that is neither an option nor an option's value."""
    actions: list[argparse.Action] = []
    if words and words[0].startswith("-"):
        whole_parser(actions.append)
    takes_value = {name for action in actions if action.nargs is None for name in action.option_strings}
    for position, word in enumerate(words):
        if not word.startswith("-") and (position == 0 or words[position - 1] not in takes_value):
            return position
    return None


def _refuse_stray_values(args: argparse.Namespace, actions: list[argparse.Action]) -> None:
    """A NAME=VALUE that lacks its -var would be quoted, value and all, as a stack or file that does not exist."""
    words = [argument for flag, argument in vars(args).get("values", ()) if flag == "-var-file"]
    for action in actions:
        if not action.option_strings or action.dest == "files":
            given = getattr(args, action.dest) or []
            words += given if isinstance(given, list) else [given]
    for word in words:
        if (found := _ASSIGNMENT.fullmatch(word)) and not os.path.lexists(word):
            message = f'"{found[1]}=..." stands where a name or a file belongs'
            raise failure("usage", message, hint="A value goes after -var.")


def parse_duration(text: str) -> float:
    seconds = read_seconds(text)
    if seconds is None:
        raise failure("usage", f'cannot read the duration "{text}"', hint="Examples: 90s, 10m, 1h30m")
    return seconds
