"""Holding a stack at a stored version's values, for `spec.pin` and `promote`."""

from __future__ import annotations

from varsmith.places import Location
from varsmith.resolution.offers import Offer
from varsmith.stacks.gather import terraform_variables
from varsmith.stacks.model import Evaluation, Hold
from varsmith.stacks.session import Session
from varsmith.versions.content import unseal
from varsmith.versions.records import StoredValue


def hold_at(hold: Hold, evaluation: Evaluation, session: Session) -> None:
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

    def restored(stored: dict[str, StoredValue], leave_out: set[str]) -> list[Offer]:
        wanted = {name: each for name, each in stored.items() if not (follow and name in leave_out)}
        offers = []
        for name, item in unseal(wanted, session.keyring).items():
            value = item.value.relocated(Location(label=item.origin))
            offer = Offer(
                name, value, f"version {version.name}", item.route, sensitive=item.sensitive, undeclared="warning"
            )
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
    order = ("shell", "variables", "module-file", "manifest", "flag")
    evaluation.offers = sorted(
        [*kept, *terraform_variables(environment), *values], key=lambda offer: order.index(offer.tier)
    )
    current = {name: offer for name, offer in evaluation.environment.items() if follow and name in secret_env}
    evaluation.environment = current | {offer.name: offer for offer in environment}
    evaluation.hold = hold
