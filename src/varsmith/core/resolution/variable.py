"""One variable's value, from its offers."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from operator import attrgetter

from varsmith.core.resolution.findings import describe_finding
from varsmith.core.resolution.offers import Offer, Tier
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.problems import Problem, VarsmithError, error, warning
from varsmith.language.values.convert import Finding, convert
from varsmith.language.values.types import ANY
from varsmith.language.values.value import Value, merge
from varsmith.model.module.model import Variable

_holds_sensitive = attrgetter("value.holds_sensitive")
_is_final, _tie_of = attrgetter("final"), attrgetter("tie")


class Resolved:
    """`offers` is weakest first, and starts with the module's default if there is one."""

    __slots__ = ("__weakref__", "name", "offers", "problems", "sensitive", "value", "variable", "winner", "winners")

    def __init__(self, variable: Variable, offers: Sequence[Offer]) -> None:
        self.variable = variable
        self.name = variable.name
        self.offers = offers
        # The mark covers the whole chain: a shadowed value is often the last secret, or the next.
        self.sensitive = variable.secret or any(map(_holds_sensitive, offers))
        self.winner = offers[-1] if offers else None
        self.winners = winners_of(offers)  # more than one only through `merge`
        self.value: Value | None = None  # None if missing, wrong or unreadable
        self.problems: list[Problem] = []
        if self.winner and not self.winner.unreadable:
            self._settle(self.winner)
        if self.value is not None and self.sensitive:
            self.value = self.value.as_sensitive()
        if self.value is not None and len(offers) > 1:
            self._check_chain()

    def value_from(self, offers: Sequence[Offer]) -> Value | None:
        """What the variable would be if these were its only offers."""
        try:
            return convert(self._merged(winners_of(offers)), self.variable.type or ANY)[0]
        except VarsmithError:
            return None

    def _merged(self, winners: Sequence[Offer]) -> Value:
        merged = winners[0].decoded(self.variable.type)
        for offer in winners[1:]:
            merged = merge(merged, offer.decoded(self.variable.type))
        return merged

    def _settle(self, winner: Offer) -> None:
        variable = self.variable
        if self.sensitive and winner.from_environment and winner.value.data == "":
            hint = "CI systems give an empty value for a secret that they withhold, as on a fork's pull request."
            self.problems.append(
                error("empty-secret", f'the sensitive "{self.name}" is empty', winner.value.where, hint)
            )
            return
        try:
            given = self._merged(self.winners) if winner.merge else winner.decoded(variable.type)
        except VarsmithError as cause:
            wanted = f" as {variable.type}" if winner.decoding and variable.type else ""
            # A template's error has its own place, and is one problem however many values need that template.
            is_computed = any(offer.template and isinstance(offer.value, Invalid) for offer in self.winners)
            prefix = "" if is_computed else f'cannot read "{self.name}"{wanted}: '
            self.problems += [problem._replace(message=prefix + problem.message) for problem in cause.problems]
            return
        if not variable.nullable and given.null:
            if variable.default is None:
                self.problems.append(error("type", f'"{self.name}" is not nullable and has no default', given.where))
            self.value = variable.default
            return
        self.value, findings = convert(given, variable.type or ANY)
        for finding in findings:
            for writer, written in self._writers(finding):
                self.problems.append(describe_finding(written, variable, writer, sensitive=self.sensitive))

    def _writers(self, finding: Finding) -> list[tuple[Offer, Finding]]:
        """Who wrote the part at fault. Each of the merged offers that has an unknown attribute answers for its own."""
        parts = [(offer, offer.decoded(self.variable.type).find(finding.path)) for offer in self.winners]
        writers = [(offer, finding._replace(value=part)) for offer, part in parts if part is not None]
        is_merged = all(isinstance(step, str) for step in finding.path)  # a list is replaced whole
        if finding.kind == "unknown-attribute" and is_merged and writers:
            return writers
        return [(writers[-1][0] if writers else self.offers[-1], finding)]

    def differs(self, offers: Sequence[Offer], value: Value | None) -> bool:
        other = self.value_from(offers)
        return value is not None and (other is None or not other.same(value))

    def _check_chain(self) -> None:
        if any(map(_is_final, self.offers)):
            self.problems += self._broken_finals()
        if len(set(map(_tie_of, self.offers))) < len(self.offers):
            self.problems += self._ties()
        if self.sensitive:
            self.problems += self._exposures()

    def _broken_finals(self) -> Iterator[Problem]:
        for index, final in enumerate(self.offers):
            if final.final:
                fixed = self.value_from(self.offers[: index + 1])
                for end, offer in enumerate(self.offers[index + 1 :], index + 2):
                    if offer.tier is not Tier.REMOTE and self.differs(self.offers[:end], fixed):
                        message = f'"{self.name}" is final in {final.supplier}, and {offer.supplier} changes it'
                        yield error("final", message, offer.where, f"It is made final at {final.where}.")
                        return

    def _ties(self) -> Iterator[Problem]:
        """Layers that tie are in error if putting another of them last would change the result."""
        for last in reversed(self.winners):
            rank = (last.tier, last.tie)
            tied = [offer for offer in self.offers if (offer.tier, offer.tie) == rank] if last.tie is not None else []
            rivals = {offer.supplier: offer for offer in tied if offer.supplier != last.supplier}
            for rival in rivals.values():
                end = self.offers.index(tied[-1]) + 1
                others = [offer for offer in self.offers[:end] if offer.supplier != rival.supplier or offer not in tied]
                moved = [offer for offer in tied if offer.supplier == rival.supplier]
                if self.differs([*others, *moved, *self.offers[end:]], self.value):
                    message = f'{rival.supplier} and {last.supplier} tie, and disagree on "{self.name}"'
                    hint = f"The other value is at {rival.where}. Raise one's priority, or name them in `layers`."
                    yield error("tie", message, last.where, hint)
                    return

    def _exposures(self) -> Iterator[Problem]:
        winner = self.offers[-1]
        beaten = [offer for offer in self.offers if offer.sensitive and offer not in self.winners]
        if winner.inline and not winner.sensitive and beaten:
            message = f'an inline value of "{self.name}" beats the sensitive one from {beaten[-1].value.where}'
            yield warning("inline-beats-sensitive", message, winner.where)

    def idle_override(self) -> Offer | None:
        """The weaker layer's offer that would give the same value without the winner, if there is one."""
        winner = self.winner
        if winner is None or self.value is None or len(self.offers) < 2 or winner.final:
            return None
        if _plainly_differ(self.offers[-2], winner, self.value) or winner.tier is not Tier.MANIFEST:
            return None
        if self.problems and any(problem.code == "unknown-attribute" for problem in self.problems):
            return None  # that is why it changes nothing, and is told already
        rest = [offer for offer in self.offers if offer.supplier != winner.supplier]
        if not rest or rest[-1].tier is not Tier.MANIFEST or (winner.tie is not None and rest[-1].tie == winner.tie):
            return None
        return None if self.differs(rest, self.value) else rest[-1]


def _plainly_differ(weaker: Offer, winner: Offer, value: Value) -> bool:
    """Whether another supplier gives other text or another number than `value`, which takes no converting to see."""
    data = weaker.value.data
    is_plain = data.isascii() if isinstance(data, str) else isinstance(data, Decimal)
    is_comparable = is_plain and type(data) is type(value.data) and weaker.decoding is None
    return is_comparable and weaker.supplier != winner.supplier and data != value.data


def distinct_variables(stacks: Iterable[Mapping[str, Resolved]]) -> Collection[Resolved]:
    """Those of many stacks, in order. One that several share comes once."""
    return dict.fromkeys(chain.from_iterable(variables.values() for variables in stacks))


def winners_of(offers: Sequence[Offer]) -> Sequence[Offer]:
    if not (offers and offers[-1].merge):
        return offers[-1:]
    winners: list[Offer] = []
    for offer in reversed(offers):
        if not winners or offer.tier is not Tier.REMOTE:  # a merge happens here, before anything is delivered
            winners.insert(0, offer)
            if not offer.merge:
                break
    return winners
