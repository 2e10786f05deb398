"""Values that wait for another stack's outputs: what to tell of them, and refusing to act on them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Offer
from varsmith.language.problems import Problem, error

if TYPE_CHECKING:
    from varsmith.core.stacks.evaluation import Evaluation


def awaited_stacks(evaluation: Evaluation) -> list[str]:
    """The titles of the stacks that must be applied for all its values to be known."""
    return sorted({offer.awaits for name in evaluation.unknowns() for offer in _awaited_offers(evaluation, name)})


def unknown_errors(evaluation: Evaluation, *, may_mock: bool = False) -> list[Problem]:
    """For a command that would act on the values: one for each stack that is waited for."""
    waiting: dict[str, list[str]] = {}
    for name, unknown in evaluation.unknowns().items():
        waiting.setdefault(unknown.reason, []).append(name)
    problems = []
    for reason, names in waiting.items():
        offers = _awaited_offers(evaluation, names[0])
        hint = f"Apply {offers[0].awaits} first" if offers else "Every source must be read first"
        hint += ", or give the source a `mock` to plan with." if may_mock else "."
        at = offers[0].where if offers else evaluation.local[names[0]].variable.where
        problems.append(error("unknown-value", f"{_subject(names)} {reason}", at, hint))
    return problems


def refusing_unknowns(evaluation: Evaluation) -> Evaluation:
    """With errors in place of its notes on what is not known yet. A failed source is error enough."""
    if not (evaluation.complete and (errors := unknown_errors(evaluation))):
        return evaluation
    others = (problem for problem in evaluation.problems if problem.code != "unknown-value")
    return evaluation._replace(problems=(*others, *errors))


def awaiting_notes(evaluation: Evaluation) -> Iterator[Problem]:
    """For each source that has yet to give what counts."""
    groups: dict[tuple[str, bool], list[Offer]] = {}
    for offer in evaluation.offers:
        if offer.awaits:
            resolved = evaluation.local.get(offer.name)
            if offer in resolved.winners if resolved else offer.name in evaluation.read_by_templates:
                groups.setdefault((offer.awaits, offer.value.unknown), []).append(offer)
    for (title, is_unknown), offers in groups.items():
        message = f"{_subject([offer.name for offer in offers])} known after {title} is applied"
        if is_unknown:
            yield Problem("note", "unknown-value", message, offers[0].where)
        else:
            yield Problem("note", "mock", f"{message}, so a mock stands in", offers[0].where)


def _subject(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names) + (" are" if names[1:] else " is")


def _awaited_offers(evaluation: Evaluation, name: str) -> list[Offer]:
    """An unknown keeps its reason through any template, and each stack has a reason of its own."""
    reason = evaluation.unknowns()[name].reason
    own = [offer for offer in evaluation.local[name].winners if offer.awaits and offer.value.unknown]
    return own or [offer for offer in evaluation.offers if offer.awaits and offer.value.reason == reason]
