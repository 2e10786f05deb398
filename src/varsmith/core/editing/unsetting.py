"""`unset`."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.editing.assignments import Address
from varsmith.core.editing.own_layer import without_emptied_layers
from varsmith.core.editing.owners import Belongings, Owner
from varsmith.core.editing.places import Slot
from varsmith.core.editing.proposal import Proposal, propose
from varsmith.core.editing.remarks import shared_command, would_spread
from varsmith.core.editing.setting import is_secret
from varsmith.core.editing.trial import Trial
from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import VarsmithError, did_you_mean, failure
from varsmith.language.values.value import Value
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.parts import without_part


def unset_values(start: Trial, owner: Owner, addresses: Sequence[Address]) -> Proposal:
    trial = start
    # From the last element of a list to the first, so that each index means what it did at the start.
    for address in sorted(set(addresses), key=lambda each: [str(step).zfill(20) for step in each.path], reverse=True):
        trial = _unset(trial, owner, address)
    return propose(start, trial)


def _unset(trial: Trial, owner: Owner, address: Address) -> Trial:
    name = address.name
    evaluations = trial.whole(owner.stacks)
    evaluation = next((each for each in evaluations if name in each.local), evaluations[0])
    own = Belongings(trial, owner, evaluation)
    offers = [each for each in owner.chain(evaluation, name) if _holds(each, address, evaluation)]
    slots = {slot: offer for offer in (offers[-1:] if owner.edits_shared else offers) if (slot := own.slot(offer))}
    if not slots:
        raise _not_its_own(trial, owner, address, offers, evaluation)
    draft = trial.draft
    for slot, offer in slots.items():
        if address.path and is_secret(evaluations, name) and offer.decoding and not slot.holder.is_encrypted:
            raise failure("sensitive", f'the rest of the sensitive "{name}" would be written in the clear', offer.where)
        draft = _removed(draft, slot, offer, address, evaluation)
    later = trial.with_draft(without_emptied_layers(draft, trial.project))
    if strays := owner.strays(trial.changes_in(later), name):
        raise would_spread(owner, name, next(iter(slots)).holder, strays)
    return later


def _decoded(offer: Offer, evaluation: Evaluation) -> Value:
    resolved = evaluation.local.get(offer.name)
    return offer.decoded(resolved.variable.type if resolved else None)


def _holds(offer: Offer, address: Address, evaluation: Evaluation) -> bool:
    return not address.path or (not offer.template and _decoded(offer, evaluation).find(address.path) is not None)


def _removed(draft: Draft, slot: Slot, offer: Offer, address: Address, evaluation: Evaluation) -> Draft:
    path = list(address.path)
    if path:
        value = _decoded(offer, evaluation)
        # What a merge adds is gone with its last key, and so are the maps that only led to it.
        while offer.merge and path and (holder := value.find(path[:-1])):
            if not isinstance(holder.data, dict) or len(holder.data) > 1:
                break
            path.pop()
        if path:
            return slot.holder.put(draft, slot.key, without_part(value, path))
    return slot.holder.remove(draft, slot.key)


def _not_its_own(
    trial: Trial, owner: Owner, address: Address, offers: Sequence[Offer], evaluation: Evaluation
) -> VarsmithError:
    given = [offer for offer in offers if offer.tier is not Tier.DEFAULT]
    if not given:
        known = {offer.name for offer in evaluation.offers} - {address.name}
        return failure("edit", f"{owner.label} does not set {address}", hint=did_you_mean(address.name, known))
    winner = given[-1]
    if trial.places.slot(winner, evaluation) is None:
        message = f"{address} is not written in a file of the project"
        return failure("edit", message, winner.where, "Remove it where it is kept, or leave it out with `varsKeys`.")
    hint = f"To remove it for all: {shared_command('unset', evaluation.stack or owner.stacks[0], winner, evaluation)}"
    source = winner.supplier if winner.supplier != owner.label else "a place that other stacks read too"
    return failure("shared", f"{owner.label} does not set {address} itself: it comes from {source}", winner.where, hint)
