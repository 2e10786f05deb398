"""Keeping another stack's secret out of what is shown. What is stored and delivered does not depend on it."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem, error

MARKS = "marks what it shares as sensitive"
MAY_MARK = "cannot be read, and may mark what it shares as sensitive"

_WITHHELD = "the details are withheld, since they may show another stack's secret"
_MOST_NAMED = 5
_QUOTE_NO_VALUE = {"missing", "unsupplied", "undeclared", "offline", "unknown", "unknown-value", "mock"}


def may_quote_a_value(problems: Sequence[Problem]) -> bool:
    return any(problem.code not in _QUOTE_NO_VALUE for problem in problems)


def with_masked(evaluation: Evaluation, marked: Evaluation) -> Evaluation:
    """`marked` is the same stack, evaluated as if its own module marked those secrets."""
    problems = _reworded(evaluation.problems, marked.problems)
    shown = marked._replace(problems=problems, stack=evaluation.stack, levels=evaluation.levels)
    return evaluation._replace(problems=problems, masked=shown)


def masked_names(evaluation: Evaluation) -> set[str]:
    """The variables and entries of the environment that `shown` masks, if it masks more than the stack does."""
    shown = evaluation.masked
    if shown is None:
        return set()
    variables = {*shown.withheld, *(name for name, resolved in shown.local.items() if resolved.sensitive)}
    entries = {name for name, entry in shown.environment.items() if entry.sensitive}
    entries |= evaluation.environment.keys() - shown.environment.keys()  # a mark can keep one from being computed
    return variables | entries | {PREFIX + name for name in variables}


def withheld_notes(shown: Evaluation, names: Sequence[str]) -> list[Problem]:
    """Why these variables are masked, where their own stack does not say."""
    by_reason: dict[str, list[str]] = {}
    for name in names:
        if name in shown.withheld:
            by_reason.setdefault(shown.withheld[name], []).append(name)
    return [Problem("note", "masked", f"{_listed(each)} masked, since {reason}") for reason, each in by_reason.items()]


def doubt_errors(shown: Evaluation) -> list[Problem]:
    """For output that a program may take. Its author knows which values are secrets, but not which are in doubt."""
    hint = "Mend that module, or pass --show-sensitive."
    reasons = dict.fromkeys(reason for reason in shown.withheld.values() if reason.endswith(MAY_MARK))
    return [error("masked", f"this answer is not whole, since {reason}", hint=hint) for reason in reasons]


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(f'"{name}"' for name in names[:_MOST_NAMED]) + more + (" are" if names[1:] else " is")


def _reworded(problems: Sequence[Problem], discreet: Sequence[Problem]) -> tuple[Problem, ...]:
    """The same verdicts, in the words that a secret's would have. A mark alone must not fail a stack, nor pass one."""
    same = set(discreet)
    by_place = {(each.code, each.location): each for each in discreet}

    def reworded(problem: Problem) -> Problem:
        if twin := by_place.get((problem.code, problem.location)):
            return twin._replace(severity=problem.severity)
        return problem._replace(message=_WITHHELD, hint="", excerpt=None)

    return tuple(dict.fromkeys(each if each in same else reworded(each) for each in problems))
