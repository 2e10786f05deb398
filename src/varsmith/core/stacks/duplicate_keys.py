"""The warning for a map that gives a key twice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import distinct_variables
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.hcl.duplicates import Duplicate, duplicate_keys
from varsmith.language.places import Document
from varsmith.language.problems import Problem, warning
from varsmith.language.values.types import PRIMITIVES, Type
from varsmith.language.values.value import CONTAINERS

_REFUSE_DUPLICATES = (".json", ".yaml", ".yml")


def duplicate_key_warnings(evaluations: Sequence[Evaluation]) -> Iterator[Problem]:
    chains = distinct_variables(each.shown.local for each in evaluations)
    secret = {offer.value.where for resolved in chains if resolved.sensitive for offer in resolved.offers}
    declared = {
        offer: wanted
        for resolved in chains
        if (wanted := resolved.variable.type) is None or wanted.kind not in PRIMITIVES
        for offer in resolved.offers
    }
    for offer, wanted in declared.items():
        for key, dropped, kept in _duplicates(offer, wanted):
            named = "a key" if offer.value.where in secret else f'the key "{key}"'
            hint = "The engines keep only the last."
            if dropped != kept:
                hint = f"It is also at {dropped}. The engines drop that one in silence."
            yield warning("duplicate-key", f'"{offer.name}" has {named} twice', kept, hint)


def _duplicates(offer: Offer, wanted: Type | None) -> list[Duplicate]:
    data, where = offer.value.data, offer.value.where
    if isinstance(data, str) and offer.decoding and wanted:
        return duplicate_keys(Document(data.lstrip(), inside=where))
    if isinstance(data, CONTAINERS) and where.document and not where.document.name.endswith(_REFUSE_DUPLICATES):
        return duplicate_keys(where.document, where.start)
    return []
