"""A layer's template is computed once for all the stacks that give it the very same inputs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from varsmith.core.resolution.offers import Offer
from varsmith.language.functions.catalog import READ_FILES
from varsmith.language.functions.templates import Template
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.scope import StackScope

_SHARED_ROOTS = {"var", "label", "stack"}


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

    def bound(self, offer: Offer, template: Template, compute: Callable[[Offer, Template, bool], Offer]) -> Offer:
        """`compute` is told whether the result is for this stack alone."""
        key = self._key(offer, template)
        if key is None:
            return compute(offer, template, True)
        budget, known = self._scope.budget, self._results.get(key)
        if known and budget.pay_again(known.steps, known.size):
            return known.bound
        steps, room, asked_once = budget.steps, budget.results, budget.asked_once
        bound = compute(offer, template, False)
        if budget.asked_once == asked_once:  # or its cost depends on what was computed before it
            self._results[key] = _Result(bound, steps - budget.steps, room - budget.results)
        return bound

    def _key(self, offer: Offer, template: Template) -> Hashable | None:
        """All that the result depends on. None if no other stack can have that, or if it takes computing to tell."""
        if not offer.shared or not template.functions.isdisjoint(READ_FILES):
            return None
        if not template.roots <= _SHARED_ROOTS or ("stack", "name") in template.references:
            return None
        key: list[Hashable] = [offer, self._context]
        for root, name in template.references:
            if not name:
                return None
            if root == "var":
                offers = self._offers_read(name, template)
                for each in offers:
                    if each.template or each.is_stacks_own:
                        return None
                key.append(tuple(offers))  # an offer is equal only to itself, so the marks are the same too
            else:
                fact = self._scope.fact(root, name)
                key.append(fact and str(fact.value.data))
        return tuple(key)
