"""Values that only a template's active version holds. Coder carries them forward, below all of ours."""

from __future__ import annotations

from varsmith.core.resolution.offers import Decoding, Offer, Tier, unreadable_value
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.remote import Ranking
from varsmith.language.places import Location
from varsmith.language.values.value import Value
from varsmith.providers.coder.connections import OpenOrganization


def rank_in_template(organization: OpenOrganization, name: str, evaluation: Evaluation) -> Ranking:
    client = organization.client
    template = client.template(organization.id, name)
    held = client.variables(template["active_version_id"]) if template else []
    unset = {each.name for each in evaluation.local.values() if not each.offers}
    supplier, where = f"Coder template {name}", Location(label="its active version")
    offers = []
    for variable in held:
        if variable["name"] in unset and variable["value"]:
            value = unreadable_value(where) if variable.get("sensitive") else Value(variable["value"], where)
            offers.append(Offer(variable["name"], value, supplier, Tier.REMOTE, decoding=Decoding.ENGINE))
    return Ranking([*offers, *evaluation.offers], f"{supplier} does not hold it either.")
