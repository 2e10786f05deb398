"""A layer's template is computed once for all the stacks that give it the very same inputs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from varsmith.core.resolution.offers import Offer
from varsmith.language.functions.catalog import READ_FILES
from varsmith.language.functions.templates import Template
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.scope import StackScope


class _Result(NamedTuple):
    bound: Offer
    steps: int
    size: int


SharedResults = dict[Hashable, _Result]  # of the stacks that are evaluated together


class ResultSharing:
    """One stack's use of them. A result costs its budget the same, whichever stack computed it."""

    def __init__(
        self,
        results: SharedResults,
        context: Hashable,
        scope: StackScope,
        offers_read: Callable[[str, Template], Sequence[Offer]],
    ) -> None:
        """`context` is what else bears on a result. `offers_read` gives a variable's chain as a template sees it."""
        self._results, self._context, self._scope, self._offers_read = results, context, scope, offers_read

    def bound(self, offer: Offer, template: Template, compute: Callable[[Offer, Template], Offer]) -> Offer:
        key = self._key(offer, template)
        if key is None:
            return compute(offer, template)
        budget, known = self._scope.budget, self._results.get(key)
        if known and budget.pay_again(known.steps, known.size):
            return self._with_own_facts(known.bound, template)
        steps, room, asked_once = budget.steps, budget.results, budget.asked_once
        bound = compute(offer, template)
        if budget.asked_once == asked_once:  # or its cost depends on what was computed before it
            self._results[key] = _Result(bound, steps - budget.steps, room - budget.results)
        return bound

    def _key(self, offer: Offer, template: Template) -> Hashable | None:
        """All that the result depends on. None if no other stack can have that, or if it takes computing to tell."""
        if not offer.shared or not template.functions.isdisjoint(READ_FILES):
            return None
        key: list[Hashable] = [offer, self._context]
        for root, name in template.references:
            if not name or root not in ("var", "label", "stack") or (root, name) == ("stack", "name"):
                return None
            if root == "var":
                offers = self._offers_read(name, template)
                if any(each.template or each.is_stacks_own for each in offers):
                    return None
                key.append(tuple(offers))  # an offer is equal only to itself, so the marks are the same too
            else:
                fact = self._scope.fact(root, name)
                key.append(fact and fact.value.text)
        return tuple(key)

    def _with_own_facts(self, bound: Offer, template: Template) -> Offer:
        """Equal labels stand at another line in each stack, and `explain` shows that."""
        facts = (self._scope.fact(root, name) for root, name in template.references if root != "var")
        own = {fact.reference: fact for fact in facts if fact}
        return bound._replace(inputs=tuple(own.get(each.reference, each) for each in bound.inputs)) if own else bound
