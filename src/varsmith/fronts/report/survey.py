"""What is known of each stack: its values, its versions, and how its targets stand. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.ownership.actions import Reason
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.last_run import all_events
from varsmith.core.sync.history import Ending
from varsmith.core.sync.planner import Planner
from varsmith.core.sync.plans import TargetPlan
from varsmith.core.targets.delivery import Delivery, Intent, Mode
from varsmith.core.versions.records import Event, State
from varsmith.fronts.report.drift import Delivered, Difference, differences
from varsmith.language.problems import Problem, VarsmithError, error, warning
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

_RECENT_EVENTS = 5
_REQUEST = Request(shell=False, remote=True, shows=True)


class Survey(NamedTuple):
    """Of one stack."""

    stack: Stack
    evaluation: Evaluation
    problems: Sequence[Problem]
    mocked: Evaluation | None = None  # with mocks for the outputs that do not exist yet, if it has any
    version: int | None = None  # the active one
    events: Sequence[Event] = ()
    digests: Sequence[str] = ()  # which the targets' own words may quote
    compared: bool = False  # otherwise, that there are no differences means nothing
    differences: Sequence[Difference] = ()
    targets: Sequence[TargetPlan] = ()

    def with_problems(self, problems: Sequence[Problem]) -> Survey:
        return self._replace(problems=[*self.problems, *problems])


class Surveyor(NamedTuple):
    planner: Planner
    offline: bool

    def survey(self, stacks: Sequence[Stack]) -> list[Survey]:
        evaluations = self.planner.evaluator.evaluate_all(stacks, _REQUEST)
        surveys = [Survey(stack, each, each.problems) for stack, each in zip(stacks, evaluations, strict=True)]
        return self.planner.workers.each("comparing", self._completed, surveys)

    def _completed(self, survey: Survey) -> Survey:
        if any(offer.stand_in for offer in survey.evaluation.offers):
            request = _REQUEST._replace(mocks=True, remote=False, validate=False)
            survey = survey._replace(mocked=self.planner.evaluator.evaluate(survey.stack, request))
        store = self.planner.history.store
        if self.offline and store.is_service:
            return survey
        try:
            state = store.state(survey.stack.owner)
            survey = self._with_history(survey, state)
            return self._with_comparison(survey, state)
        except VarsmithError as cause:
            if cause.code == "usage":
                raise
            return survey.with_problems([_not_compared(problem) for problem in cause.problems])

    def _with_history(self, survey: Survey, state: State) -> Survey:
        store, owner = self.planner.history.store, survey.stack.owner
        active = store.with_digest(owner, state.active)
        if state.failed:
            failures = (each for each in all_events(store, owner) if each.outcome == Ending.FAILED)
            last = next((each for each in failures if each.digest == state.failed and each.action != "run plan"), None)
            survey = survey.with_problems(_errors_of(last))
        return survey._replace(
            version=active.number if active else None,
            events=store.events(owner, _RECENT_EVENTS),
            digests=list(filter(None, [state.active, state.failed, state.planned])),
        )

    def _with_comparison(self, survey: Survey, state: State) -> Survey:
        evaluation, spec = survey.evaluation, survey.stack.spec
        if evaluation.failed or not evaluation.complete or evaluation.unknowns():
            return survey  # a value whose source could not be read would pass for a removed one
        reads_targets = bool(spec.targets) and not self.offline and not spec.suspend
        if survey.version is None and not reads_targets:
            return survey
        delivery = self.planner.delivery(evaluation, state, Intent())
        targets = self.planner.targets.plan_all(delivery, Mode.DELIVER, state) if reads_targets else []
        readable = [target for target in targets if not _is_under_other_key(target)]
        for target in targets:
            survey = survey.with_problems([_other_key(target)] if _is_under_other_key(target) else target.problems)
        return survey._replace(
            digests=[*survey.digests, delivery.digest],
            compared=(reads_targets or not spec.targets) and len(readable) == len(targets),
            differences=differences(delivery, readable, self._delivered(delivery, state, readable), survey.version),
            targets=targets,
        )

    def _delivered(self, delivery: Delivery, state: State, targets: Sequence[TargetPlan]) -> Delivered:
        """Versions are opened only for targets that differ from the manifests."""
        history = self.planner.history
        digests = (state.active, state.failed, state.planned) if any(target.changes for target in targets) else ()
        versions = filter(None, (history.store.with_digest(delivery.stack.owner, digest) for digest in digests))
        return Delivered.of(state, list(versions), history.keyring)


def _errors_of(event: Event | None) -> list[Problem]:
    if event is None:
        return [error("delivery", "the last delivery failed, or has yet to end")]
    heading = f"the {event.action} of v{event.version} failed at {event.time}"
    return [error("delivery", f"{heading}: {each}") for each in event.errors or [event.detail]]


def _not_compared(problem: Problem) -> Problem:
    return warning(problem.code, f"changes and drift are unknown: {problem.message}", problem.location, problem.hint)


def _is_under_other_key(target: TargetPlan) -> bool:
    return any(change.cause is Reason.OTHER_KEY for change in target.changes)


def _other_key(target: TargetPlan) -> Problem:
    """To `apply` that is a conflict. Here it most likely means that the report was made without the team's key."""
    hint = "Set VARSMITH_KEY to the key that `apply` has. If it is that key, `plan` tells of the conflict."
    return _not_compared(error("wrong-key", f"{target.id} was written under another key", hint=hint))
