"""The environment entries of several layers, as one environment."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Offer
from varsmith.language.problems import Problem, error
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level


def environment_ties(entries: Sequence[tuple[Level, Mapping[str, Offer]]]) -> Iterator[tuple[Offer, Problem]]:
    """Each winning entry that only its layer's name puts above a different one. `entries` is weakest first."""
    givers = [(holder, offers) for holder, offers in entries if offers]
    winners = {name: (holder, offer) for holder, offers in givers for name, offer in offers.items()}
    for holder, offers in givers:
        for name, rival in offers.items() if holder.by_selector else ():
            last, winner = winners[name]
            texts = {rival.value.text, winner.value.text} - {None}  # None is for one that has not been read
            if last.by_selector and last.priority == holder.priority and len(texts) > 1:
                message = f"{holder.label} and {last.label} tie, and disagree on {name} in the environment"
                hint = f"The other value is at {rival.where}. Raise one's priority, or name them in `layers`."
                yield winner, error("tie", message, winner.where, hint)


def written_task_ties(levels: Sequence[Level], variables: Mapping[str, Offer]) -> Iterator[Problem]:
    """Among the `taskOptions` entries that are written out. `run` finds the rest, once it has read them."""
    for task in sorted({task for holder in levels for option in holder.spec.task_options for task in option.tasks}):
        entries = [(holder, _written_entries(holder, task, variables)) for holder in levels]
        yield from (problem for _, problem in environment_ties(entries))


def _written_entries(holder: Level, task: str, variables: Mapping[str, Offer]) -> dict[str, Offer]:
    entries = {name: offer for name, offer in variables.items() if offer.holder == holder.label}
    for option in holder.spec.task_options:
        for entry in option.env if {task, "*"} & {*option.tasks} else ():
            value = Value(None if entry.value_from else entry.value, entry.at("name"))
            entries[entry.name] = Offer(entry.name, value, holder.label, "variables")
    return entries
