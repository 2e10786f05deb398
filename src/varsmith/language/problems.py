"""Problems are data until a front renders them. No field of one ever holds a sensitive value."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from varsmith.language.places import NOWHERE, Location
from varsmith.language.tuples import NamedTuple

Severity = Literal["error", "warning", "note"]


class Problem(NamedTuple):
    severity: Severity
    code: str
    message: str
    location: Location = NOWHERE
    hint: str = ""
    # The span around `location` known to hold no secret. Nothing outside it is ever quoted.
    excerpt: Location | None = None
    stack: str = ""

    def __str__(self) -> str:
        place = str(self.location)
        return " ".join(filter(None, [self.message, place and f"({place})", self.hint]))


class VarsmithError(Exception):
    """A failure that the user can act on, as one or more problems."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))

    @property
    def code(self) -> str:
        return self.problems[0].code


def error(code: str, message: str, at: Location = NOWHERE, hint: str = "", excerpt: Location | None = None) -> Problem:
    return Problem("error", code, message, at, hint, excerpt)


def warning(
    code: str, message: str, at: Location = NOWHERE, hint: str = "", excerpt: Location | None = None
) -> Problem:
    return Problem("warning", code, message, at, hint, excerpt)


def failure(code: str, message: str, at: Location = NOWHERE, hint: str = "") -> VarsmithError:
    return VarsmithError(error(code, message, at, hint))


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)


def closest(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_folded = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name[:200].lower(), by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    match = closest(name, known)
    return f'Did you mean "{match}"?' if match else ""


def missing_extra(extra: str, purpose: str) -> VarsmithError:
    return failure(
        "missing-extra",
        f'{purpose} needs Varsmith\'s "{extra}" extra',
        hint=f"In Varsmith's checkout, run: pip install '.[{extra}]'",
    )


def grouped(problems: Iterable[Problem]) -> dict[Problem, list[str]]:
    """Each distinct problem with the stacks that have it, errors first."""
    groups: dict[Problem, dict[str, None]] = {}
    for problem in sorted(problems, key=lambda problem: problem.severity != "error"):
        groups.setdefault(problem._replace(stack=""), {})[problem.stack] = None
    return {problem: [stack for stack in stacks if stack] for problem, stacks in groups.items()}


def problems_data(problems: Iterable[Problem]) -> list[dict[str, object]]:
    """The public JSON shape."""
    return [
        {"severity": each.severity, "code": each.code, "message": each.message, "hint": each.hint or None}
        | each.location.data()
        | {"stacks": stacks}
        for each, stacks in grouped(problems).items()
    ]


def unexpected(cause: Exception) -> Problem:
    """An exception's text may hold a value, so only its type and place are told."""
    from traceback import extract_tb

    frames = [frame for frame in extract_tb(cause.__traceback__) if "varsmith" in frame.filename]
    place = (
        f" in {frames[-1].name} ({frames[-1].filename.rpartition('varsmith')[2][1:]}:{frames[-1].lineno})"
        if frames
        else ""
    )
    return error(
        "internal", f"unexpected {type(cause).__name__}{place}", hint="This is a fault in Varsmith. Please report it."
    )
