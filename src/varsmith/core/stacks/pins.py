"""A stored version's values in place of the manifests', for `spec.pin` and `promote`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.engine_inputs import PREFIX, terraform_variables
from varsmith.core.stacks.evaluation import Evaluation, PinnedValues, Secrets
from varsmith.core.versions.content import Item, identity, unseal
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import StoredValue
from varsmith.core.versions.rotation import under_current_key
from varsmith.core.versions.store import Store
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, error, warning
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Project, Stack

_WEAKEST_FIRST = list(Tier)


class Pins(NamedTuple):
    store: Store
    keyring: Keyring
    project: Project | None
    modules: Modules

    def of_stack(self, stack: Stack) -> PinnedValues:
        try:
            return PinnedValues(self.store.named(stack.owner, stack.spec.pin or ""), Secrets.CURRENT, by_manifest=True)
        except VarsmithError as cause:
            at = stack.spec.at("pin")
            raise VarsmithError(*(problem._replace(location=at) for problem in cause.problems)) from None

    def secret_today(self, owner: str, stack: Stack | None) -> set[str]:
        """The names that are secrets now, whatever they were in older versions. Only the module is read."""
        active = self.store.with_digest(owner, self.store.state(owner).active)
        names = _sealed(active.values | active.env) if active else set()
        if self.project and self.project.problems and not stack:  # it may be the one that could not be read
            raise VarsmithError(*self.project.problems)
        if stack and self.project:
            self.project.refuse_doubts(stack)
            with suppress(VarsmithError):  # an old version can be read although today's manifest is broken
                for level in self.project.levels(stack):
                    names |= {entry.name for entry in level.spec.vars if entry.sensitive}
                    names |= {entry.name for group in level.spec.variables for entry in group.env if entry.sensitive}
                if module := self.modules.of_stack(stack):
                    names |= {name for name, variable in module.variables.items() if variable.secret}
        names |= {name.removeprefix(PREFIX) for name in names}
        return names | {PREFIX + name for name in names}

    def swap_in(self, pinned: PinnedValues, evaluation: Evaluation) -> Evaluation:
        """The version's offers replace the manifests'. With current secrets, what is or was one keeps today's value."""
        version, stack = pinned.version, evaluation.stack
        assert stack
        if pinned.secrets is Secrets.CURRENT:
            live, live_env = _secret_names(pinned, evaluation)
            marked = set[str]()
        else:
            live, live_env, marked = set(), set(), self.secret_today(stack.owner, stack)
        environment = self._offers(pinned, version.env, live_env, marked)
        stored = {name: each for name, each in version.values.items() if each.route is not Tier.VARIABLES}
        kept = [
            offer
            for offer in evaluation.offers
            if offer.tier not in (Tier.VARIABLES, Tier.MANIFEST) or offer.name in live
        ]
        offers = [*kept, *terraform_variables(environment), *self._offers(pinned, stored, live, marked)]
        current = {name: offer for name, offer in evaluation.environment.items() if name in live_env}
        return evaluation._replace(
            offers=sorted(offers, key=lambda offer: _WEAKEST_FIRST.index(offer.tier)),
            environment=current | {offer.name: offer for offer in environment},
            pinned=pinned,
        )

    def warnings(self, evaluation: Evaluation, todays_offers: Sequence[Offer]) -> Iterator[Problem]:
        """Where the stack departs from the version, or the version from what is final today."""
        assert evaluation.pinned
        version = evaluation.pinned.version
        for name, resolved in evaluation.local.items():
            plain = [offer for offer in resolved.winners if offer.inline and not offer.sensitive]
            if plain and resolved.value and not resolved.variable.secret:
                stored = under_current_key(version, self.keyring).values.get(name)
                if not stored or stored.digest != identity(name, Item(resolved.value.as_sensitive()), self.keyring):
                    message = f'"{name}" is not held at {version.name}: it has, or had, a secret among its sources'
                    hint = "It follows today's manifest. `promote --secrets old` brings back the whole of it."
                    yield warning("not-held", message, plain[-1].where, hint)
        guards = {level.label for level in evaluation.levels if level.is_cluster}
        for final in (offer for offer in todays_offers if offer.final and offer not in evaluation.offers):
            current, is_guard = evaluation.local.get(final.name), final.supplier in guards
            if current.differs([final], current.value) if current else is_guard and evaluation.module is None:
                message = f'"{final.name}" is final in {final.supplier}, but the stack is held at {version.name}'
                report = error if is_guard else warning
                yield report("held-final", message, final.where, "That version has another value, or none.")

    def _offers(
        self, pinned: PinnedValues, stored: Mapping[str, StoredValue], leave_out: Set[str], marked: Set[str]
    ) -> list[Offer]:
        supplier = f"pinned version {pinned.version.name}" if pinned.by_manifest else f"version {pinned.version.name}"
        wanted = {name: each for name, each in stored.items() if name not in leave_out}
        offers = []
        for name, item in unseal(wanted, self.keyring).items():
            value = item.value.relocated(Location(label=item.origin)).as_sensitive(name in marked)
            offers.append(Offer(name, value, supplier, item.route, undeclared="warning", description=item.description))
        return offers


def _sealed(stored: Mapping[str, StoredValue]) -> set[str]:
    return {name for name, each in stored.items() if each.sealed}


def _secret_names(pinned: PinnedValues, evaluation: Evaluation) -> tuple[set[str], set[str]]:
    """The variables, and the entries of the environment, that are secrets today or were in the version."""
    declared = evaluation.module.variables if evaluation.module else {}
    variables = {name for name, variable in declared.items() if variable.secret}
    variables |= {offer.name for offer in evaluation.offers if offer.sensitive} | _sealed(pinned.version.values)
    entries = {name for name, offer in evaluation.environment.items() if offer.sensitive} | _sealed(pinned.version.env)
    return variables, entries | {PREFIX + name for name in variables}
