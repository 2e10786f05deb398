"""The environment entries of several layers, as one environment."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.language.problems import Problem, error
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level


def environment_ties(entries: Sequence[tuple[Level, Mapping[str, Offer]]]) -> Iterator[tuple[Offer, Problem]]:
    """Each winning entry that only its layer's name puts above a different one. `entries` is weakest first."""
    givers = [(level, offers) for level, offers in entries if offers]
    winners = {name: (level, offer) for level, offers in givers for name, offer in offers.items()}
    for level, offers in givers:
        if not level.by_selector:
            continue
        for name, rival in offers.items():
            last, winner = winners[name]
            texts = {_text_of(rival), _text_of(winner)} - {None}  # None is for one that has not been read
            if last.by_selector and last.rank == level.rank and len(texts) > 1:
                message = f"{level.label} and {last.label} tie, and disagree on {name} in the environment"
                hint = f"The other value is at {rival.where}. Raise one's priority, or name them in `layers`."
                yield winner, error("tie", message, winner.where, hint)


def _text_of(entry: Offer) -> str | None:
    return entry.template.source.text if entry.template else entry.value.text


def written_task_ties(levels: Sequence[Level], variables: Mapping[str, Offer]) -> Iterator[Problem]:
    """Among the `taskOptions` entries that are written out. `run` finds the rest, once it has read them."""
    for task in sorted({task for level in levels for option in level.spec.task_options for task in option.tasks}):
        entries = [(level, _written_entries(level, task, variables)) for level in levels]
        yield from (problem for _, problem in environment_ties(entries))


def _written_entries(level: Level, task: str, variables: Mapping[str, Offer]) -> dict[str, Offer]:
    entries = {name: offer for name, offer in variables.items() if offer.supplier == level.label}
    for option in level.spec.task_options:
        if not option.is_for(task):
            continue
        for entry in option.env:
            value = Value(None if entry.value_from else entry.value, entry.at("name"))
            entries[entry.name] = Offer(entry.name, value, level.label, Tier.VARIABLES)
    return entries
