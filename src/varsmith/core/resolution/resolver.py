"""All of a module's variables, from offers in order of strength."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import compress, count
from operator import attrgetter, is_not
from weakref import WeakValueDictionary

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.problems import Problem, did_you_mean, error, warning
from varsmith.language.tuples import NamedTuple
from varsmith.model.module.model import Module, Variable

_name_of = attrgetter("name")


class Resolution(NamedTuple):
    variables: dict[str, Resolved]
    dropped: list[Offer]  # the module declares no such variable, and no template reads it
    problems: list[Problem]  # all but missing values, which only the caller can judge


class Resolver:
    """One for each module. It settles a chain of offers once, however many stacks have that same chain."""

    def __init__(self, module: Module | None, secrets: Container[str] = ()) -> None:
        """`secrets` names those that are sensitive though the module does not say so."""
        self.declared = module.variables if module else None
        self._secrets = secrets
        self._defaults = {
            name: [Offer(name, variable.default, "module default", Tier.DEFAULT)] if variable.default else []
            for name, variable in (self.declared or {}).items()
        }
        self._latest: tuple[Sequence[Offer], Mapping[str, Resolved]] | None = None
        self._last_settled: dict[tuple[str, int], tuple[Sequence[Offer], Resolved]] = {}  # by name and chain's length
        self._settled: WeakValueDictionary[tuple[object, ...], Resolved] = WeakValueDictionary()

    def resolve(self, offers: Iterable[Offer], read_by_templates: Iterable[str] = ()) -> Resolution:
        """`offers` is weakest first. With no module, every name is a variable of any type."""
        offers = list(offers)
        variables = self._variables(offers)
        undeclared = set(map(_name_of, offers)).difference(variables, read_by_templates)
        dropped = [offer for offer in offers if offer.name in undeclared] if undeclared else []
        faulty = filter(attrgetter("problems"), variables.values())
        problems = [problem for resolved in faulty for problem in resolved.problems]
        problems += [self._undeclared(offer) for offer in dropped if offer.undeclared != "quiet"]
        return Resolution(variables, dropped, problems)

    def _variables(self, offers: Sequence[Offer]) -> dict[str, Resolved]:
        """One stack's offers are mostly those of the stack before it, so only the rest are looked at."""
        variables: dict[str, Resolved] = {}
        if self.declared is None:
            names = {offer.name for offer in offers}
        elif latest := self._latest:
            variables |= latest[1]
            names = _changed_names(latest[0], offers) & self.declared.keys()
        else:
            names = set(self.declared)
        chains: dict[str, list[Offer]] = {name: [] for name in sorted(names)}
        for offer in compress(offers, map(names.__contains__, map(_name_of, offers))):
            chains[offer.name].append(offer)
        for name, chain in chains.items():
            variables[name] = self.settle(name, chain)
        self._latest = offers, variables
        return variables

    def settle(self, name: str, chain: Sequence[Offer]) -> Resolved:
        """A name that the module lacks is taken for a variable of any type."""
        key = name, len(chain)
        last = self._last_settled.get(key)
        if last is None or last[0] != chain:
            is_own = chain and chain[-1].is_stacks_own
            last = self._last_settled[key] = chain, self._resolved(name, chain) if is_own else self._shared(name, chain)
        return last[1]

    def _shared(self, name: str, chain: Sequence[Offer]) -> Resolved:
        key = (name, *chain)
        resolved = self._settled.get(key)
        if resolved is None:
            resolved = self._settled[key] = self._resolved(name, chain)
        return resolved

    def _resolved(self, name: str, chain: Sequence[Offer]) -> Resolved:
        variable = (self.declared or {}).get(name) or Variable(name, chain[0].where)
        if name in self._secrets:
            variable = variable._replace(sensitive=True)
        return Resolved(variable, [*self._defaults.get(name, ()), *chain])

    def is_secret(self, name: str) -> bool:
        variable = (self.declared or {}).get(name)
        return name in self._secrets or bool(variable and variable.secret)

    def _undeclared(self, offer: Offer) -> Problem:
        if isinstance(offer.value, Invalid):
            return offer.value.cause.problems[0]
        # Only the name is shown: under its right spelling, the value might be sensitive.
        report = error if offer.undeclared == "error" else warning
        message = f'the module declares no variable "{offer.name}"'
        return report("undeclared", message, offer.where, did_you_mean(offer.name, self._defaults), offer.where)


def _changed_names(before: Sequence[Offer], after: Sequence[Offer]) -> set[str]:
    """Those whose chains may differ."""
    alike = next(compress(count(), map(is_not, before, after)), min(len(before), len(after)))  # the weakest mostly are
    before, after = before[alike:], after[alike:]
    earlier, later = set(before), set(after)
    is_order_kept = list(filter(later.__contains__, before)) == list(filter(earlier.__contains__, after))
    return set(map(_name_of, earlier ^ later if is_order_kept else earlier | later))
