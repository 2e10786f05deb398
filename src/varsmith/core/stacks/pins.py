"""Holding a stack at a stored version's values, for `spec.pin` and `promote`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from varsmith.core.resolution.offers import Offer
from varsmith.core.sources.modules import stack_module
from varsmith.core.stacks.evaluation import Evaluation, PinnedValues
from varsmith.core.stacks.gatherer import terraform_variables
from varsmith.core.stacks.session import Session
from varsmith.core.versions.content import Item, identity, unseal
from varsmith.core.versions.records import StoredValue
from varsmith.core.versions.rotation import under_current_key
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, warning
from varsmith.model.manifest.project import Stack


def marked_today(owner: str, stack: Stack | None, session: Session) -> set[str]:
    """The names that are secrets now, whatever they were in older versions. No source is read."""
    active = session.store.with_digest(owner, session.store.state(owner).active)
    names = {name for name, stored in (active.values | active.env).items() if stored.sealed} if active else set()
    if stack and session.project:
        with suppress(VarsmithError):  # an old version can be read although today's manifest is broken
            for spec in (holder.spec for holder in session.project.levels(stack)):
                names |= {entry.name for entry in spec.vars if entry.sensitive}
                names |= {entry.name for group in spec.variables for entry in group.env if entry.sensitive}
            module = None if session.confined else stack_module(stack, session)
            names |= {name for name, variable in module.variables.items() if variable.secret} if module else set()
    names |= {name.removeprefix("TF_VAR_") for name in names}
    return names | {f"TF_VAR_{name}" for name in names}


def hold_at(hold: PinnedValues, evaluation: Evaluation, session: Session) -> None:
    """Swap the manifests' offers for the version's. With current secrets, whatever is or was one keeps its sources."""
    version, follow = hold.version, hold.secrets == "current"
    declared = evaluation.module.variables if evaluation.module else {}
    secrets = {name for name, variable in declared.items() if variable.secret}
    secrets |= {offer.name for offer in evaluation.offers if offer.sensitive}
    secrets |= {name for name, stored in version.values.items() if stored.sealed}
    secret_env = {name for name, offer in evaluation.environment.items() if offer.sensitive}
    secret_env |= {name for name, stored in version.env.items() if stored.sealed} | {
        f"TF_VAR_{name}" for name in secrets
    }

    assert evaluation.stack
    marked = set() if follow else marked_today(evaluation.stack.owner, evaluation.stack, session)
    holder = f"{'pinned ' * hold.pinned}version {version.name}"

    def restored(stored: dict[str, StoredValue], leave_out: set[str]) -> list[Offer]:
        wanted = {name: each for name, each in stored.items() if not (follow and name in leave_out)}
        offers = []
        for name, item in unseal(wanted, session.keyring).items():
            value = item.value.relocated(Location(label=item.origin))
            sensitive = item.sensitive or name in marked
            offer = Offer(name, value, holder, item.route, sensitive=sensitive, undeclared="warning")
            offer.description = item.description
            offers.append(offer)
        return offers

    environment = restored(version.env, secret_env)
    values = restored({name: each for name, each in version.values.items() if each.route != "variables"}, secrets)
    kept = [
        offer
        for offer in evaluation.offers
        if offer.tier not in ("variables", "manifest") or (follow and offer.name in secrets)
    ]
    evaluation.displaced = [offer for offer in evaluation.offers if offer.final and offer not in kept]
    order = ("shell", "variables", "module-file", "manifest", "flag")
    evaluation.offers = sorted(
        [*kept, *terraform_variables(environment), *values], key=lambda offer: order.index(offer.tier)
    )
    current = {name: offer for name, offer in evaluation.environment.items() if follow and name in secret_env}
    evaluation.environment = current | {offer.name: offer for offer in environment}
    evaluation.hold = hold


def hold_warnings(hold: PinnedValues, evaluation: Evaluation, session: Session) -> Iterator[Problem]:
    """Where the stack departs from the version, or the version from what is final today."""
    version = hold.version
    for name, resolved in evaluation.local.items():
        plain = [o for o in resolved.winners if o.inline and not o.sensitive]
        if plain and resolved.value and not resolved.variable.secret:
            stored = under_current_key(version, session.keyring).values.get(name)
            if not stored or stored.digest != identity(name, Item(resolved.value, True), session.keyring):
                message = f'"{name}" is not held at {version.name}: it has, or had, a secret among its sources'
                hint = "It follows today's manifest. `promote --secrets old` brings back the whole of it."
                yield warning("not-held", message, plain[-1].where, hint)
    for final in evaluation.displaced:
        if (held := evaluation.local.get(final.name)) and held.differs([final], held.value):
            message = f'"{final.name}" is final in {final.holder}, but the stack is held at {version.name}'
            yield warning("held-final", message, final.where, "That version has another value, or none.")
