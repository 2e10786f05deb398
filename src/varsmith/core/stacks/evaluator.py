"""From stacks or module folders to their values and problems."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.ports.workers import Workers
from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.argument_checks import ArgumentCheck
from varsmith.core.stacks.awaited import awaiting_notes
from varsmith.core.stacks.engine_arguments import bearing_on_arguments
from varsmith.core.stacks.engine_inputs import PREFIX, module_file_offers, shell_offers
from varsmith.core.stacks.evaluation import Evaluation, Request, Secrets
from varsmith.core.stacks.missing import missing_locally, remote_places, with_remote_values
from varsmith.core.stacks.outranked import outranked_environment, outranked_files
from varsmith.core.stacks.withholding import may_quote_a_value, with_masked
from varsmith.language.places import display_path
from varsmith.language.problems import Problem, VarsmithError, failure, warning
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.module.model import Module

if TYPE_CHECKING:
    from varsmith.core.stacks.binding import Binder
    from varsmith.core.stacks.foreign_marks import ForeignMarks
    from varsmith.core.stacks.gatherer import Gathered, Gatherer
    from varsmith.core.stacks.pins import Pins
    from varsmith.core.stacks.remote import RemoteValues
    from varsmith.core.stacks.shared_attributes import SharedAttributes
    from varsmith.core.stacks.shared_results import SharedResults
    from varsmith.core.stacks.validation import Validator
    from varsmith.model.manifest.project import Stack


class Manifests(NamedTuple):
    """What only stacks need. A plain folder is evaluated without loading any of it."""

    gatherer: Gatherer
    pins: Callable[[], Pins]  # opens the store
    is_offline: bool
    marks: Callable[[], ForeignMarks]
    shared_attributes: Callable[[], SharedAttributes]


class StackEvaluator:
    def __init__(
        self,
        files: Files,
        shell: Mapping[str, str],
        engine: str,
        modules: Modules,
        manifests: Manifests | None,
        remote: RemoteValues,
        workers: Workers,
    ) -> None:
        self._files, self._shell, self._engine = files, shell, engine
        self._modules, self._manifests, self._remote = modules, manifests, remote
        self._workers = workers
        self._validators: Cache[None, Validator] = Cache()
        self._shell_offers, self._shell_arguments = shell_offers(shell), bearing_on_arguments(shell)
        self._resolvers: Cache[tuple[Module | None, frozenset[str]], Resolver] = Cache()
        self._file_offers: Cache[tuple[Module, bool], tuple[list[Offer], list[Problem]]] = Cache()

    def evaluate(self, subject: Stack | Path, request: Request) -> Evaluation:
        return self.evaluate_all([subject], request)[0]

    def evaluate_all(self, subjects: Sequence[Stack | Path], request: Request) -> list[Evaluation]:
        """Never raises for one subject's faults: they are in its `problems`."""
        shared: SharedResults = {}
        evaluations = self._workers.each_computed(
            "reading", lambda each: self._evaluate(each, request, shared), subjects
        )
        if request.validate:
            evaluations = list(map(self._with_rules_checked, evaluations))
        evaluations = list(map(_with_problems_attributed, evaluations))
        if request.withheld:
            return evaluations
        return [
            self._with_masked(subject, each, request) if request.shows or may_quote_a_value(each.problems) else each
            for subject, each in zip(subjects, evaluations, strict=True)
        ]

    def binder(
        self, evaluation: Evaluation, spare: Sequence[Offer] = (), shared: SharedResults | None = None
    ) -> Binder:
        """What computes templates in the evaluation's scope. Only a project that has some loads it."""
        from varsmith.core.stacks.binding import Binder, manifest_readers

        readers = manifest_readers(self._files, self._shell.get("HOME"))
        return Binder(evaluation, self._resolver(evaluation), self._engine, readers, spare, shared)

    def _resolver(self, evaluation: Evaluation) -> Resolver:
        module, secrets = evaluation.module, frozenset(evaluation.withheld)
        return self._resolvers.get((module, secrets), lambda: Resolver(module, secrets))

    def _with_masked(self, subject: Stack | Path, evaluation: Evaluation, request: Request) -> Evaluation:
        reasons = self._manifests.marks().of(evaluation) if self._manifests and evaluation.stack else {}
        if not reasons:
            return evaluation
        return with_masked(evaluation, self.evaluate(subject, request._replace(withheld=reasons)))

    def _with_rules_checked(self, evaluation: Evaluation) -> Evaluation:
        module = evaluation.module
        if not (module and evaluation.variables and any(map(attrgetter("rules"), module.variables.values()))):
            return evaluation
        return evaluation.with_problems(self._validators.get(None, self._validator).problems(evaluation, module))

    def _validator(self) -> Validator:
        from varsmith.core.stacks.validation import Validator

        return Validator(self._files, self._shell, self._engine)

    def _evaluate(self, subject: Stack | Path, request: Request, shared: SharedResults) -> Evaluation:
        if isinstance(subject, Path):
            evaluation = Evaluation(display_path(subject), folder=subject)
        else:
            evaluation = Evaluation(subject.title, subject, withheld=request.withheld)
        try:
            evaluation, gathered = self._gather(evaluation, request)
            evaluation = unpinned = self._with_offers(evaluation, gathered, request)
            evaluation = self._with_pin(evaluation, request)
        except VarsmithError as cause:
            return evaluation.with_problems(cause.problems)._replace(complete=False)
        if gathered:
            evaluation = evaluation.with_problems(_environment_ties(evaluation, gathered))
        evaluation = self._resolve(evaluation, unpinned.offers, request, shared)
        if self._manifests and any(problem.code == "unknown-attribute" for problem in evaluation.problems):
            evaluation = self._manifests.shared_attributes().excused(evaluation)
        return evaluation.with_problems(awaiting_notes(evaluation)) if gathered and gathered.awaits else evaluation

    def _gather(self, evaluation: Evaluation, request: Request) -> tuple[Evaluation, Gathered | None]:
        stack = evaluation.stack
        if stack is None:
            return evaluation, None
        assert self._manifests
        levels = self._manifests.gatherer.levels(stack)
        # A version's own secrets make it whole, so it can be brought back while a source is down.
        needs_no_source = request.pinned and request.pinned.secrets is Secrets.OLD
        gathered = self._manifests.gatherer.gather([] if needs_no_source else levels, stack.namespace)
        return evaluation._replace(
            levels=levels, environment=gathered.environment, problems=gathered.problems
        ), gathered

    def _with_offers(self, evaluation: Evaluation, gathered: Gathered | None, request: Request) -> Evaluation:
        """With its module, and all offers in the order of precedence."""
        stack = evaluation.stack
        module = self._modules.of_stack(stack) if stack else self._modules.in_folder(evaluation.folder or Path())
        from_files, faults = self._of_module_files(module, is_plain=stack is None) if module else ([], [])
        offers = [
            *(self._shell_offers if request.shell else ()),
            *(gathered.from_environment if gathered else ()),
            *from_files,
            *(gathered.values if gathered else ()),
            *request.flags,
        ]
        if request.mocks and gathered and gathered.awaits:
            offers = [offer.stand_in or offer for offer in offers]
        problems = (*evaluation.problems, *faults)
        complete = all(problem.severity == "note" for problem in problems)
        return evaluation._replace(module=module, offers=offers, problems=problems, complete=complete)

    def _of_module_files(self, module: Module, *, is_plain: bool) -> tuple[list[Offer], list[Problem]]:
        return self._file_offers.get((module, is_plain), lambda: module_file_offers(module, own_output=is_plain))

    def _with_pin(self, evaluation: Evaluation, request: Request) -> Evaluation:
        stack = evaluation.stack
        if not (stack and self._manifests and (request.pinned or stack.spec.pin)):
            return evaluation
        try:
            pins = self._manifests.pins()
            if self._manifests.is_offline and pins.store.is_service and not request.pinned:
                raise failure("offline", f"{pins.store.label} is not asked, because of --offline")
            return pins.swap_in(request.pinned or pins.of_stack(stack), evaluation)
        except VarsmithError as cause:
            if request.pinned or not self._manifests.is_offline:
                raise
            message = f"the pinned version is not checked, but today's values are: {cause.problems[0].message}"
            unread = warning("offline", message, stack.spec.at("pin"))
            return evaluation.with_problems([unread])._replace(complete=False)

    def _resolve(
        self, evaluation: Evaluation, todays_offers: Sequence[Offer], request: Request, shared: SharedResults
    ) -> Evaluation:
        resolver = self._resolver(evaluation)
        arguments = ArgumentCheck(evaluation, request, self._shell_arguments, self._files, self._engine)
        if ranked := arguments.ranked_offers():
            evaluation = evaluation._replace(offers=[*evaluation.offers, *ranked])
        if any(level.spec.templates for level in evaluation.levels):
            if evaluation.pinned:
                todays_offers = self.binder(evaluation._replace(offers=todays_offers)).bound().offers
            evaluation = self.binder(evaluation, todays_offers if evaluation.pinned else (), shared).bound()
        variables, dropped, resolving = resolver.resolve(evaluation.offers, evaluation.read_by_templates)
        evaluation = evaluation._replace(local=variables, variables=variables, dropped=dropped)

        problems, left_to_arguments = arguments.judge(variables)
        problems += [*resolving, *outranked_environment(evaluation), *outranked_files(evaluation)]
        if evaluation.pinned and self._manifests:
            problems += self._manifests.pins().warnings(evaluation, todays_offers)
        if request.remote and remote_places(evaluation):
            return with_remote_values(evaluation.with_problems(problems), resolver, self._remote, left_to_arguments)
        problems += missing_locally(evaluation, {} if request.shell else self._shell, left_to_arguments)
        return evaluation.with_problems(problems)


def _environment_ties(evaluation: Evaluation, gathered: Gathered) -> list[Problem]:
    """A TF_VAR_ entry that sets a variable is left out: it is judged with that variable's other offers."""

    def sets_variable(name: str) -> bool:
        module = evaluation.module
        return name.startswith(PREFIX) and (module is None or name.removeprefix(PREFIX) in module.variables)

    return [
        problem
        for winner, problem in gathered.ties
        if evaluation.environment.get(winner.name) is winner and not sets_variable(winner.name)
    ]


def _with_problems_attributed(evaluation: Evaluation) -> Evaluation:
    if not evaluation.problems:
        return evaluation
    title = evaluation.title if evaluation.stack else ""
    problems = [each._replace(stack=title) for each in dict.fromkeys(evaluation.problems)]
    if origin := evaluation.stack and evaluation.stack.origin:
        problems = [origin.told_in(each) if origin.explains(each) else each for each in problems]
    return evaluation._replace(problems=tuple(problems))
