"""`copy`: what one stack would take from another."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

from varsmith.core.editing.assignments import Address, Assignment, written_value
from varsmith.core.editing.setting import taking_it
from varsmith.core.editing.trial import Trial, is_computed
from varsmith.core.resolution.offers import Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.language.problems import VarsmithError, errors_in, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Stack


class Obstacle(Enum):
    SECRET = "it is sensitive"
    COMPUTED = "it is computed"
    OUTSIDE = "it is read from outputs or from the environment"
    NO_VALUE = "there is no valid value to copy"
    FINAL = "it is final"


class Copy(NamedTuple):
    assignments: Sequence[Assignment]
    left_out: Sequence[tuple[Address, Obstacle]]


def plan_copy(trial: Trial, source: Stack, target: Stack, addresses: Sequence[Address]) -> Copy:
    """With no addresses, all that differs. One that is named and cannot be copied is an error."""
    giver, taker = (each.shown for each in trial.whole([source, target]))
    for address in addresses:
        taking_it([taker], address.name)
        if address.name not in giver.local:
            raise failure("usage", f'{source.title} has no variable "{address.name}"')
    shared = [Address(name) for name in giver.local if name in taker.local or taker.module is None]
    assignments, left_out = [], []
    for address in addresses or shared:
        given, held = giver.local[address.name], taker.local.get(address.name)
        obstacle = _obstacle(address, given, held, is_named=bool(addresses))
        if obstacle and addresses:
            problems = errors_in(given.problems)
            raise VarsmithError(*problems, *failure("edit", f"{address} is not copied: {obstacle.value}").problems)
        if not _differs(address, given, held) or not (addresses or _is_given(given) or _is_given(held)):
            continue
        if obstacle:
            left_out.append((address, obstacle))
        else:
            assignments.append(Assignment(address, _value(address, given)))
    return Copy(assignments, left_out)


def _obstacle(address: Address, given: Resolved, held: Resolved | None, *, is_named: bool) -> Obstacle | None:
    """Unless it is named, what the target computes or reads from outside stays so as well."""
    sides = [given] if is_named or held is None else [given, held]
    if given.sensitive or (held and held.sensitive):
        return Obstacle.SECRET
    if any(map(is_computed, sides)):
        return Obstacle.COMPUTED
    if any(offer.foreign or offer.from_environment for side in sides for offer in side.winners):
        return Obstacle.OUTSIDE
    if given.value is None or given.value.holds_unknown or given.value.find(address.path) is None:
        return Obstacle.NO_VALUE
    return Obstacle.FINAL if not is_named and held and any(offer.final for offer in held.offers) else None


def _differs(address: Address, given: Resolved, held: Resolved | None) -> bool:
    new = given.value and given.value.find(address.path)
    old = held and held.value and held.value.find(address.path)
    return not (new and old and new.same(old))


def _is_given(resolved: Resolved | None) -> bool:
    return bool(resolved and resolved.winner and resolved.winner.tier is not Tier.DEFAULT)


def _value(address: Address, given: Resolved) -> Value:
    """A map or list as it is written, without the nulls of its optional attributes."""
    converted = given.value and given.value.find(address.path)
    assert converted
    written = written_value(given.offers, given.variable.type)
    part = written and written.find(address.path)
    return part if part and part.parts else converted
