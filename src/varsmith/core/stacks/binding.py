"""Late binding: one stack's templates are computed after precedence, and only those that count."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import Path

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.resolution.variable import Resolved, winners_of
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.shared_results import ResultSharing, SharedResults
from varsmith.language.functions.reader import FileReader, NoFiles
from varsmith.language.functions.templates import Input, Template, placed
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY, STRING
from varsmith.language.values.value import Value
from varsmith.model.files.for_functions import FolderReader
from varsmith.model.files.port import Files
from varsmith.model.manifest.scope import Computed, Readers, StackScope, reference_to
from varsmith.model.manifest.settings import with_values_known

_STEPS_TO_SETTLE = 8  # for each part of a variable's value, which is copied, converted and compared
_name_of, _template_of = attrgetter("name"), attrgetter("template")


def manifest_readers(files: Files, home: str | None) -> Readers:
    """A path is relative to the manifest that holds the template."""

    def reader(where: Location) -> FileReader | NoFiles:
        if files.refusal:
            return NoFiles(f"{files.refusal.capitalize()}.")
        manifest = where.document and where.document.path
        return FolderReader(files, manifest.parent if manifest else Path.cwd(), home)

    return reader


class _Chains(defaultdict[str, list[Offer]]):
    """Each name's offers, weakest first."""

    def read_by(self, name: str, template: Template) -> Sequence[Offer]:
        """All of them or, within one of the variable's own definitions, those that are weaker."""
        chain = self.get(name, [])
        for offer in chain:
            if offer.template is template:
                return chain[: chain.index(offer)]
        return chain


class Binder:
    """It answers for `var` in the stack's scope."""

    def __init__(
        self,
        evaluation: Evaluation,
        resolver: Resolver,
        engine: str,
        readers: Readers,
        spare: Sequence[Offer] = (),
        shared: SharedResults | None = None,
    ) -> None:
        """`spare` offers stand in for the names that only templates read, which a pinned version does not hold."""
        self._evaluation, self._resolver = evaluation, resolver
        self._scope = StackScope(evaluation.stack, evaluation.levels, engine, readers)
        self._chains = chains = _Chains(list)
        for offer in evaluation.offers:
            chains[offer.name].append(offer)
        declared = resolver.declared or ()
        for offer in [each for each in spare if each.name not in chains and each.name not in declared]:
            chains[offer.name].append(offer)
        context = resolver, evaluation.complete
        self._sharing = ResultSharing({} if shared is None else shared, context, self._scope, chains.read_by)
        self._bound: dict[Offer, Offer] = {}
        self._inputs: dict[tuple[str, int], Input] = {}
        self.names_read: set[str] = set()

    def bound(self) -> Evaluation:
        """The evaluation with results in place of its templates, in its values, environment and settings."""
        evaluation, declared = self._evaluation, self._resolver.declared
        for name in dict.fromkeys(map(_name_of, filter(_template_of, evaluation.offers))):
            if declared is None or name in declared:
                self._bind_chain(self._chains[name])
        environment = dict(evaluation.environment)
        problems: list[Problem] = []
        for name, entry in evaluation.environment.items():
            try:
                environment[name] = self._entry(entry) if entry.template else entry
            except VarsmithError as cause:
                problems += cause.problems
                del environment[name]
        stack, levels = evaluation.stack, evaluation.levels
        if stack and stack.spec.waiting:
            try:
                stack, levels = with_values_known(stack, levels, self._scope, self)
            except VarsmithError as cause:
                problems += cause.problems
        written = (level.spec.templates.variables for level in levels if level.spec.templates)
        return evaluation.with_problems(problems)._replace(
            stack=stack,
            levels=levels,
            offers=self._with_results(evaluation.offers),
            environment=environment,
            read_by_templates=frozenset(self.names_read.union(*written)),
        )

    def compute(self, template: Template) -> Computed:
        return self._scope.compute(template, self)

    def names(self) -> Iterable[str]:
        return sorted({*self._chains, *(self._resolver.declared or ())})

    def read(self, name: str, by: Template) -> Input | None:
        """The final value or, within one of the variable's own definitions, the next weaker."""
        chain = self._chains.read_by(name, by)
        end = len(chain)
        self.names_read.add(name)
        if (found := self._inputs.get((name, end))) is None:
            if any(map(_template_of, chain)):
                self._bind_chain(chain)
                chain = self._with_results(chain)
            resolved = self._resolver.settle(name, chain) if self._has(name, end) else None
            if resolved is None or resolved.winner is None:
                return self._absent(name, by, is_own=end < len(self._chains.get(name, ())))
            found = self._inputs[name, end] = _as_input(resolved, resolved.winner, by)
        return found

    def _has(self, name: str, offers: int) -> bool:
        return offers > 0 or name in (self._resolver.declared or ())

    def _absent(self, name: str, by: Template, *, is_own: bool) -> Input | None:
        reference = reference_to("var", name)
        if not self._evaluation.complete:  # the source that failed is the likely cause, and is told of
            return Input(reference, Value.unknown_of(ANY, "known once every source is read"), "", by.where)
        if not is_own and name in (self._resolver.declared or ()):
            raise failure("expression", f"this needs {reference}, which has no value", by.where)
        return None

    def _bind_chain(self, chain: Sequence[Offer]) -> None:
        *weaker, last = chain
        if last.template and not any(map(_template_of, weaker)):
            self._bind(last, last.template)
        else:
            for offer, template in _templates_that_count(chain):
                self._bind(offer, template)

    def _with_results(self, offers: Sequence[Offer]) -> list[Offer]:
        return list(map(self._bound.get, offers, offers))

    def _bind(self, offer: Offer, template: Template) -> Offer:
        if (bound := self._bound.get(offer)) is None:
            try:
                bound = self._sharing.bound(offer, template, self._computed)
            except VarsmithError as cause:
                value = Invalid(cause, template.where, offer.where).as_sensitive(offer.sensitive)
                bound = offer._replace(value=value, inputs=())
            # Within a cycle it is asked for again, and that first failure is the one to keep.
            bound = self._bound.setdefault(offer, bound)
        return bound

    def _computed(self, offer: Offer, template: Template, is_alone: bool) -> Offer:
        name, is_secret = reference_to("var", offer.name), self._resolver.is_secret(offer.name)
        value, inputs = self._scope.compute(template, self, name, secret=is_secret)
        self._scope.budget.spend(_STEPS_TO_SETTLE * value.measure.size, template.where)
        value = _as_text(value) if offer.tier is Tier.VARIABLES else placed(value, template.source)
        if value.key != offer.value.key:
            value = value.keyed(offer.value.key)
        return offer._replace(
            value=value.as_sensitive(value.holds_sensitive), inputs=inputs, is_computed_alone=is_alone
        )

    def _entry(self, entry: Offer) -> Offer:
        """A TF_VAR_ entry is computed as its variable's offer, so that the two agree."""
        assert entry.template
        chain = self._chains.get(entry.name.removeprefix(PREFIX), [])
        offer = next((each for each in chain if each.template is entry.template), entry)
        bound = self._bind(offer, entry.template)
        if isinstance(bound.value, Invalid):
            raise bound.value.cause
        if unknown := bound.value.first_unknown():
            raise failure("unknown-setting", f"{entry.name} is {unknown.reason}", entry.where)
        return entry._replace(value=bound.value, inputs=bound.inputs)


def _templates_that_count(chain: Sequence[Offer]) -> list[tuple[Offer, Template]]:
    """Those that win, and whatever `final` or a tie must compare with them."""
    computed = [(offer, offer.template) for offer in chain if offer.template]
    winners = winners_of(chain)
    tied = {offer.tie for offer in winners} - {None}
    first_final = next((index for index, offer in enumerate(chain) if offer.final), len(chain))
    compared = [*chain[first_final:], *winners_of(chain[: first_final + 1])] if first_final < len(chain) else []
    return [(offer, template) for offer, template in computed if offer in (*winners, *compared) or offer.tie in tied]


def _as_input(resolved: Resolved, winner: Offer, by: Template) -> Input:
    """A variable's own errors are passed on as they are, and so are reported once."""
    reference = reference_to("var", resolved.name)
    if resolved.problems and (errors := list(filter(_stops_a_reader, resolved.problems))):
        raise VarsmithError(*errors)
    if resolved.value is None:
        raise failure("expression", f"this needs {reference}, which has no value", by.where)
    return Input(reference, resolved.value, winner.supplier, winner.where, winner.template, winner.inputs)


def _stops_a_reader(problem: Problem) -> bool:
    return problem.severity == "error" and problem.code != "unknown-attribute"


def _as_text(value: Value) -> Value:
    text = convert(value, STRING)[0]
    if text is None or text.null or "\0" in str(text.data):
        raise failure("expression", f"an entry of the environment must be text, not {value.noun}", value.where)
    return text
