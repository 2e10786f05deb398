"""What `set` and `unset` say about where a value comes from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from varsmith.core.editing.owners import Owner
from varsmith.core.editing.places import Slot, level_of
from varsmith.core.editing.proposal import note
from varsmith.core.editing.trial import Change
from varsmith.core.resolution.offers import Offer
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.model.edits.holders import Holder
from varsmith.model.manifest.project import Stack

_LISTED = 5


def listed(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def shared_command(verb: str, stack: Stack, offer: Offer, evaluation: Evaluation) -> str:
    level = level_of(offer, evaluation)
    whose = f"--layer {level.name}" if level and level.is_layer else f"{stack.title} --shared"
    return f"varsmith {verb} {whose} {offer.name}" + ("=..." if verb == "set" else "")


def for_everyone(stack: Stack, beaten: Offer, evaluation: Evaluation, slot: Slot | None) -> Iterator[Problem]:
    if slot:
        source = beaten.supplier if beaten.shared else str(beaten.where)
        hint = f"To change it for all: {shared_command('set', stack, beaten, evaluation)}"
        yield note("override", f'"{beaten.name}" came from {source}, so {stack.title} now overrides it', hint)


def kept_by_others(name: str, evaluations: Sequence[Evaluation]) -> Iterator[Problem]:
    if evaluations:
        titles = listed([each.title for each in evaluations])
        hint = "`varsmith tidy` finds the overrides that change nothing."
        yield note("override", f'"{name}" is overridden in {titles}', hint)


def shadowed(owner: Owner, name: str, chain: Sequence[Offer]) -> VarsmithError:
    rivals = [offer for offer in chain if not owner.gives(offer)]
    if not chain or chain[-1] not in rivals:
        rival = chain[-1].where if chain else owner.stacks[0].spec.at()
        return failure("shadowed", f'"{name}" would not come out as it was given, so nothing was written', rival)
    winner = chain[-1]
    where = "in every stack that takes it" if owner.is_layer else f"in {owner.label}"
    message = f'{winner.supplier} would shadow "{name}" {where}, so nothing was written'
    return failure("shadowed", message, winner.where, "Change it there, or unset it there first.")


def would_spread(owner: Owner, name: str, holder: Holder, strays: Sequence[Change]) -> VarsmithError:
    others = listed([f"{each.name} of {each.stack.title}" for each in strays])
    message = f'changing "{name}" in {holder.label} would also change {others}'
    return failure("shared", message, hint=f"Give {owner.label} a var file of its own, or pass --shared.")


def nowhere_to_write(
    owner: Owner, name: str, winner: Offer | None, is_secret: bool, is_computed: bool
) -> VarsmithError:
    where = winner.where if winner else owner.stacks[0].spec.at()
    if is_secret:
        message = f'"{name}" is sensitive, and {owner.label} has no encrypted file of its own to hold it'
        hint = "Add an encrypted file to its `varsFrom`, or change the value where it is kept."
        return failure("sensitive", message, where, hint)
    if is_computed:
        message = f'"{name}" is computed, and setting this part of it would fix the rest at today\'s result'
        return failure("edit", message, where, "Change the template, or set the whole value.")
    if owner.edits_shared:
        return failure("edit", f'"{name}" is not written in a file of the project', where, "Leave out --shared.")
    hint = "Give it a var file of its own, or pass --shared to change the value for all that read it."
    return failure("shared", f'{owner.label} has no file of its own to hold "{name}"', where, hint)
