"""Writing for a person: results to standard output, problems to standard error."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from varsmith.language.problems import Problem, failure, grouped
from varsmith.language.regexes import lazy_regex

_COLORS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_SEVERITY_COLORS = {"error": "red", "warning": "yellow", "note": "cyan"}
_CONTROL = lazy_regex(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_EXCERPT_WIDTH = 100
_NAMED_STACKS = 5


def has_color(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, color: str, stream: TextIO | None = None) -> str:
    return f"\x1b[{_COLORS[color]}m{text}\x1b[0m" if color and has_color(stream or sys.stdout) else text


def printable(text: str) -> str:
    """Names and messages can come from a remote service, and must not be able to steer the terminal."""
    return _CONTROL.sub(" ", text)


def tell(text: str) -> None:
    sys.stderr.write(f"{text}\n")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def columns(rows: Sequence[Sequence[str]], gap: str = "   ") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        printable(gap.join(cell.ljust(w) for cell, w in zip(row, widths, strict=True) if w).rstrip()) for row in rows
    ]


def fenced(language: str, rows: list[str]) -> str:
    body = printable("\n".join(rows))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def report(problems: Iterable[Problem], *, name_stacks: bool = True) -> None:
    for problem, stacks in grouped(problems).items():
        lines = [problem.message]
        if place := problem.location.describe(column=True):
            lines += [place, *_excerpt(problem)]
        lines += problem.hint.splitlines()
        if stacks and name_stacks:
            more = f" and {len(stacks) - _NAMED_STACKS} more" if len(stacks) > _NAMED_STACKS else ""
            lines.append(f"In {'stacks' if stacks[1:] else 'stack'} {', '.join(stacks[:_NAMED_STACKS])}{more}.")
        label = paint(f"{problem.severity}:", _SEVERITY_COLORS[problem.severity], sys.stderr)
        tell(f"{label} " + printable("\n  ".join(lines)) + "\n" * (len(lines) > 1))


def _excerpt(problem: Problem) -> list[str]:
    """The line, cut down to the span that is known to hold no secret."""
    at, safe = problem.location, problem.excerpt
    if safe is None or at.document is None or at.line is None or safe.document is not at.document:
        return []
    text = at.document.text
    line_start = at.document.line_starts[at.line - 1]
    line_end = text.find("\n", at.start)
    if line_end < 0:
        line_end = len(text)
    start = max(safe.start, line_start, at.start - _EXCERPT_WIDTH // 2)
    end = min(safe.end, line_end, start + _EXCERPT_WIDTH)
    if not start <= at.start < end:
        return []
    lead = text[line_start:start] if text[line_start:start].isspace() or start == line_start else "... "
    width = max(1, len(text[at.start : min(at.end, end)].rstrip()))
    number = str(at.line)
    shown = lead + text[start:end].rstrip() + (" ..." if end < min(safe.end, line_end) else "")
    return [f"{number} | {shown}", f"{' ' * len(number)} | {' ' * (len(lead) + at.start - start)}{'^' * width}"]


def require_terminal(instead: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise failure("declined", "there is no terminal to ask at, so nothing was changed", hint=instead)


def ask(question: str, instead: str) -> str:
    require_terminal(instead)
    sys.stdout.flush()
    sys.stderr.write(f"\n{question} ")
    sys.stderr.flush()
    return sys.stdin.readline().strip()


def confirm(question: str) -> bool:
    return ask(f'{question} Only "yes" goes ahead:', "Pass --auto-approve.") == "yes"
