"""What is known of each stack: its values, its version, and how its targets stand. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.sync.planner import Planner
from varsmith.core.sync.plans import TargetPlan
from varsmith.core.targets.changes import Change
from varsmith.core.targets.delivery import Intent, Mode
from varsmith.core.versions.records import Event, State
from varsmith.language.problems import Problem, VarsmithError, warning
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

_RECENT_EVENTS = 5


class Survey(NamedTuple):
    """Of one stack."""

    stack: Stack
    evaluation: Evaluation
    problems: Sequence[Problem]
    version: int | None = None  # the active one
    events: Sequence[Event] = ()
    delivery_failed: bool = False
    delivered: frozenset[str] = frozenset()  # the ids of the targets that an apply has reached
    compared: bool = False  # otherwise, that there are no changes means nothing
    changes: Sequence[Change] = ()  # since the active version
    targets: Sequence[TargetPlan] = ()


class Surveyor(NamedTuple):
    planner: Planner
    offline: bool

    def survey(self, stacks: Sequence[Stack]) -> list[Survey]:
        evaluations = self.planner.evaluator.evaluate_all(stacks, Request(shell=False, remote=True, shows=True))
        surveys = [Survey(stack, each, each.problems) for stack, each in zip(stacks, evaluations, strict=True)]
        if self.offline and self.planner.history.store.is_service:
            return surveys
        return self.planner.workers.each("comparing", self._completed, surveys)

    def _completed(self, survey: Survey) -> Survey:
        try:
            state = self.planner.history.store.state(survey.stack.owner)
            survey = self._with_history(survey, state)
            return self._with_comparison(survey, state)
        except VarsmithError as cause:
            if cause.code == "usage":
                raise
            warnings = [
                warning(each.code, f"changes and drift are unknown: {each.message}", each.location, each.hint)
                for each in cause.problems
            ]
            return survey._replace(problems=[*survey.problems, *warnings])

    def _with_history(self, survey: Survey, state: State) -> Survey:
        store, owner = self.planner.history.store, survey.stack.owner
        active = store.with_digest(owner, state.active)
        return survey._replace(
            version=active.number if active else None,
            events=store.events(owner, _RECENT_EVENTS),
            delivery_failed=state.failed is not None,
            delivered=frozenset(state.targets),
        )

    def _with_comparison(self, survey: Survey, state: State) -> Survey:
        evaluation, spec = survey.evaluation, survey.stack.spec
        if evaluation.failed or not evaluation.complete or evaluation.unknowns():
            return survey  # a value whose source could not be read would pass for a removed one
        has_version = survey.version is not None
        reads_targets = bool(spec.targets) and not self.offline and not spec.suspend
        if not (has_version or reads_targets):
            return survey
        delivery = self.planner.delivery(evaluation, state, Intent())
        targets = self.planner.targets.plan_all(delivery, Mode.DELIVER, state) if reads_targets else []
        return survey._replace(
            problems=[*survey.problems, *(problem for target in targets for problem in target.problems)],
            compared=reads_targets or not spec.targets,
            changes=delivery.changes if has_version else (),
            targets=targets,
        )
