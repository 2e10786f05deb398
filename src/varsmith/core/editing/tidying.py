"""`tidy`: fewer lines for the same values. Secrets, templates and entries with flags are left where they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from varsmith.core.editing.assignments import written_value
from varsmith.core.editing.own_layer import with_new_layer, without_emptied_layers
from varsmith.core.editing.owners import Belongings, stack_owner
from varsmith.core.editing.places import Slot, level_of
from varsmith.core.editing.proposal import Proposal, note, propose
from varsmith.core.editing.trial import Trial
from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem, VarsmithError, errors_in, failure, has_errors
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value, from_plain
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.entries import Entries
from varsmith.model.edits.holders import DataMap, VarFile
from varsmith.model.manifest.project import STACK_PRIORITY, Stack
from varsmith.model.manifest.schema import Selector


class _Use(NamedTuple):
    offer: Offer
    resolved: Resolved | None  # None if only a template reads it
    evaluation: Evaluation


class _Move(NamedTuple):
    name: str
    value: Value
    slots: Sequence[Slot]
    floor: int | None  # the highest priority among the layers that give it already


def tidy(start: Trial) -> Proposal:
    stacks = start.project.select()
    evaluations = start.whole(stacks)
    if not all(each.complete for each in evaluations):
        raise failure(
            "offline", "tidy must read every source, to know that nothing changes", hint="Leave out --offline."
        )
    trial, notes = _without_idle_overrides(start)
    if trial.project.discovery is None:
        for label, members in _groups(stacks):
            trial, moved = _with_repeats_moved(trial, label, members)
            notes += moved
    proposal = propose(start, trial, notes)
    if proposal.changes:
        change = proposal.changes[0]
        raise failure("edit", f'tidying would change "{change.name}" of {change.stack.title}, so nothing was written')
    return proposal


def _is_plain(offer: Offer) -> bool:
    is_marked = offer.final or offer.description or offer.template or offer.sensitive or offer.asked_for
    return offer.tier is Tier.MANIFEST and not is_marked and (offer.inline or offer.named_at is None)


def _without_idle_overrides(trial: Trial) -> tuple[Trial, list[Problem]]:
    uses: dict[Slot, list[_Use]] = {}
    slots: dict[Offer, Slot | None] = {}
    for evaluation in trial.evaluate(trial.project.stacks.values()):
        for offer in evaluation.offers:
            if offer not in slots:
                slots[offer] = trial.places.slot(offer, evaluation)
            resolved = evaluation.local.get(offer.name)
            if (slot := slots[offer]) and (resolved or offer.name in evaluation.read_by_templates):
                uses.setdefault(slot, []).append(_Use(offer, resolved, evaluation))
    draft, notes, removed = trial.draft, [], set[Offer]()
    for slot in sorted(uses, key=lambda each: -_strength(uses[each][0])):
        if _is_idle(uses[slot], removed, slots) and not (
            isinstance(slot.holder, DataMap) and _is_pointed_to(trial, slot)
        ):
            removed |= {use.offer for use in uses[slot]}
            draft, offer = slot.holder.remove(draft, slot.key), uses[slot][0].offer
            notes.append(note("idle-override", f'the override of "{offer.name}" in {offer.supplier} changes nothing'))
    return trial.with_draft(without_emptied_layers(draft, trial.project)), notes


def _strength(use: _Use) -> int:
    return use.evaluation.offers.index(use.offer)


def _is_pointed_to(trial: Trial, slot: Slot) -> bool:
    """Whether a ConfigMap's key also goes into an environment."""
    stacks = [trial.project.stacks[id] for id in trial.places.readers_of(slot.holder)]
    return any(
        trial.places.slot(entry, each) == slot for each in trial.evaluate(stacks) for entry in each.environment.values()
    )


def _is_idle(uses: Sequence[_Use], removed: set[Offer], slots: Mapping[Offer, Slot | None]) -> bool:
    """It wins somewhere, and everywhere the same value would come from a weaker entry. A default is no such entry."""
    wins, gone = False, {use.offer for use in uses}
    for offer, resolved, _ in uses:
        if resolved is None or resolved.value is None or resolved.sensitive or not _is_plain(offer):
            return False
        if any(each.template for each in resolved.offers):
            return False
        now = [each for each in resolved.offers if each not in removed]
        wins = wins or now[-1] is offer
        rest = Resolved(resolved.variable, [each for each in now if each not in gone])
        if rest.winner is None or rest.winner.tier is not Tier.MANIFEST or has_errors(rest.problems):
            return False
        if slots[rest.winner] is None or rest.winner.from_environment:  # from outside, and equal only today
            return False
        if rest.value is None or not rest.value.same(resolved.value) or resolved.problems:
            return False
    return wins


def _groups(stacks: Sequence[Stack]) -> list[tuple[tuple[str, str], list[Stack]]]:
    """The stacks with each label, the largest group first."""
    groups: dict[tuple[str, str], list[Stack]] = {}
    for stack in stacks:
        for label in stack.labels.items():
            groups.setdefault(label, []).append(stack)
    several = [(label, members) for label, members in groups.items() if len(members) > 1]
    return sorted(several, key=lambda group: (-len(group[1]), group[0]))


def _with_repeats_moved(trial: Trial, label: tuple[str, str], members: Sequence[Stack]) -> tuple[Trial, list[Problem]]:
    moves = list(_repeats(trial, members))
    if not moves:
        return trial, []
    # One that cannot move, as when it would tie with another layer, must not hold back the others.
    later, notes = _tried(trial, label, moves)
    if later is trial and len(moves) > 1:
        for move in moves:
            later, more = _tried(later, label, [move])
            notes += more
    return later, notes


def _repeats(trial: Trial, members: Sequence[Stack]) -> Iterator[_Move]:
    evaluations = [each.shown for each in trial.evaluate(members)]  # another stack's secret is not moved
    for name, first in evaluations[0].local.items():
        chains = [each.local.get(name) for each in evaluations]
        if first.value is None or not all(each and _repeats_value(each, first.value) for each in chains):
            continue
        slots, floors = [], []
        for stack, evaluation in zip(members, evaluations, strict=True):
            *weaker, winner = evaluation.local[name].offers
            slots.append(Belongings(trial, stack_owner(stack), evaluation).slot(winner))
            floors += [level.priority for offer in weaker if (level := level_of(offer, evaluation))]
        written = written_value(first.offers, first.variable.type)
        value = written if written and written.parts else first.value
        movable = [slot for slot in slots if slot and isinstance(slot.holder, Entries | VarFile | DataMap)]
        if len(movable) == len(members) and max(floors, default=0) < STACK_PRIORITY - 1:
            yield _Move(name, from_plain(value.plain()), movable, max(floors, default=None))


def _repeats_value(resolved: Resolved, value: Value) -> bool:
    winner = resolved.winner
    if winner is None or resolved.value is None or resolved.sensitive or resolved.problems:
        return False
    return _is_plain(winner) and not winner.merge and not winner.foreign and resolved.value.same(value)


def _tried(trial: Trial, label: tuple[str, str], moves: Sequence[_Move]) -> tuple[Trial, list[Problem]]:
    """The same trial, if a value would change or an error would appear."""
    floor = max((move.floor for move in moves if move.floor is not None), default=None)
    draft, entries = _layer_for(trial, label, floor)
    with suppress(VarsmithError):
        for move in moves:
            draft = entries.put(draft, move.name, move.value)
            for slot in move.slots:
                draft = slot.holder.remove(draft, slot.key)
        later = trial.with_draft(without_emptied_layers(draft, trial.project))
        stacks = trial.reached_by(later)
        errors = [sum(len(errors_in(each.problems)) for each in side.evaluate(stacks)) for side in (trial, later)]
        if not trial.changes_in(later) and errors[1] <= errors[0]:
            who = f"all {len(moves[0].slots)} stacks with {label[0]}={label[1]}"
            return later, [
                note("repeated", f'{who} repeat "{each.name}", which moves to {entries.label}') for each in moves
            ]
    return trial, []


def _layer_for(trial: Trial, label: tuple[str, str], floor: int | None) -> tuple[Draft, Entries]:
    """One that selects just this label and is strong enough, else a new one."""
    for layer in trial.project.layers.values():
        selector, priority = layer.spec.selector, layer.spec.priority
        is_for_label = selector and selector.match_labels == dict([label]) and not selector.match_expressions
        is_strong_enough = (floor is None or floor < priority) and priority < STACK_PRIORITY
        is_fit = is_for_label and is_strong_enough and layer.spec.variable_set is None  # a set serves others too
        if is_fit and (entries := trial.places.layer_entries(layer)):
            return trial.draft, entries
    return with_new_layer(
        trial.draft,
        trial.project,
        "-".join(label),
        Selector(match_labels=dict([label])),
        0 if floor is None else floor + 1,
    )
