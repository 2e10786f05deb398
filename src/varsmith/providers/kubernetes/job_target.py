"""The `job` target: one Job a version, and one at a time."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from varsmith.core.sources.objects import Objects
from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.delivery import Delivery, Purpose
from varsmith.core.targets.target import Notes, Pending
from varsmith.core.tasks.listing import Goal
from varsmith.core.versions.content import SHORT
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.plugins import Action, Assignment, Change, Journal, Mode, Proposal, Target, TargetTools
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import JOB, SECRET, Json, KubernetesClient
from varsmith.providers.kubernetes.job_claims import CLAIM_ANNOTATION, StateClaims, claim_name
from varsmith.providers.kubernetes.job_input import JobInput, JobInputBuilder
from varsmith.providers.kubernetes.job_manifest import input_secret, job_manifest
from varsmith.providers.kubernetes.job_outputs import state_suffix
from varsmith.providers.kubernetes.job_publishing import PublishedOutputs, publishes
from varsmith.providers.kubernetes.job_runs import (
    GOAL_LABEL,
    JOB_LABEL,
    OUTPUTS_ANNOTATION,
    RUN_ANNOTATION,
    STACK_ANNOTATION,
    TEMPLATE_ANNOTATION,
    JobHistory,
    Run,
    account_of,
    history_of,
    run_of,
)
from varsmith.providers.kubernetes.job_states import AppliedStates, StateAddress, address_of
from varsmith.providers.kubernetes.plan_counts import read_counts
from varsmith.providers.kubernetes.pod_additions import template_digest
from varsmith.providers.kubernetes.schema import JobSpec
from varsmith.providers.kubernetes.store import APPLIED_NOTE, object_name

_LAST_NOTE = "last"
_COUNTS_NOTE = "counts"  # of the last Job, if it only planned
_KEPT_JOBS = 3
_POD_SECONDS = 10  # after which a Job without a pod is worth a word
_EFFECTS = {Goal.APPLY: Action.APPLY, Goal.DESTROY: Action.DESTROY}


class NextJob(NamedTuple):
    address: StateAddress
    given: JobInput
    claim: str | None  # on the state


class JobBasis(NamedTuple):
    history: JobHistory
    next_job: NextJob | None = None


class JobTarget(Target[JobBasis]):
    def __init__(
        self, spec: JobSpec, assignment: Assignment, tools: TargetTools, client: KubernetesClient, objects: Objects
    ) -> None:
        stack = assignment.delivery.stack
        self._namespace, self._base = stack.namespace or client.namespace, object_name(stack.owner)
        super().__init__(f"job {self._namespace}/{self._base}", assignment, tools)
        self._spec, self._client, self._objects = spec, client, objects
        self._goal = _goal_of(spec, assignment.delivery)
        self._states = AppliedStates(client, self._namespace, self._base)
        self._claims = StateClaims(client, self._namespace, stack)
        self._outputs = PublishedOutputs(client, self._namespace, stack.owner)

    def locator(self) -> dict[str, Any]:
        return {"job": {}}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[JobBasis]:
        if self.mode is not Mode.DELIVER:  # a Job holds no claims
            return Proposal(JobBasis(JobHistory()), notes)
        history = history_of(self._client.list(JOB, self._namespace, {JOB_LABEL: self._base}), notes.get(_LAST_NOTE))
        last, is_stuck = history.last, self._is_stuck(history)
        serving = last if last and self._serves(last) and not is_stuck else None
        awaiting = ""
        if self._goal is Goal.PLAN and not (serving and serving.goal is Goal.APPLY):
            awaiting = f"to apply this version, set the job's approve to {self.delivery.digest[:SHORT]}"
            if serving and serving.succeeded:
                counts = self._counts(serving) if history.must_follow else notes.get(_COUNTS_NOTE)
                awaiting = f"the plan has {counts}; {awaiting}" if counts else awaiting
        doomed = self._states.after(history.last, history.last_job) if self._goal is Goal.DESTROY else []
        if serving:
            if history.must_follow:
                follow = Change(Action.FOLLOW, f"Job {self._name(serving)}", ITSELF)
                return Proposal(JobBasis(history), notes, [follow], awaiting=awaiting)
            if serving.succeeded and not doomed and not self._owes_outputs():
                return Proposal(JobBasis(history), notes, awaiting=awaiting)
            if serving.failed and not self.delivery.intent.retry:
                raise self._failure(serving)
        address = self._address_to_destroy(doomed[0].address) if doomed else address_of(self.delivery)
        builder = JobInputBuilder(self._spec, self.delivery, self.tools, self._objects)
        given = builder.build(self._goal, address, self._namespace, state_suffix(self.delivery.stack))
        claim = claim_name(self.delivery)
        # A destroy goes to the state that was applied, which need not be the one that the stack names today.
        if claim and not doomed:
            self._claims.require_free(claim)
        stops = [self._stop_of(last)] if last and is_stuck else []
        is_for_outputs = serving and serving.succeeded and not doomed
        reason = "the last one left no outputs" if is_for_outputs else awaiting
        start = Change(Action.START, f"a Job that will {self._goal}", ITSELF, reason=reason)
        changes = [*stops, start, *self.delivery.changes]
        return Proposal(
            JobBasis(history, NextJob(address, given, None if doomed else claim)), notes, changes, awaiting=awaiting
        )

    def apply(self, proposal: Proposal[JobBasis], journal: Journal) -> None:
        history, next_job = proposal.basis
        run = history.last
        if run and self._is_stuck(history):
            self._client.delete(JOB, self._namespace, self._name(run))
            journal.wrote(self._stop_of(run))
            run = run.vanished()
        elif run and history.must_follow:
            run = self._follow(run, journal, self._pod_remark(run, history.last_job))
        if next_job:
            run = self._follow(self._start(next_job, run, history, journal), journal)
        assert run
        if run.failed:
            raise self._failure(run)
        if run.goal is Goal.DESTROY:
            if self._states.after(run, None):
                raise Pending("another state that was applied has yet to be destroyed")
            journal.notes.pop(APPLIED_NOTE, None)
            self._states.remove()
            self._outputs.remove()
            self._claims.release()

    def _name(self, run: Run) -> str:
        """Two who would start the next Job choose the same name, so only one of them can."""
        return f"{self._base}-{run.serial}"

    def _serves(self, run: Run) -> bool:
        """A version that has been applied needs no plan, even once its approval is taken away."""
        applied = run.goal is Goal.APPLY and self._goal is Goal.PLAN and not run.failed
        return run.digest == self.delivery.digest and (run.goal is self._goal or applied)

    def _owes_outputs(self) -> bool:
        """Only `outputs: true` makes them worth a Job of their own."""
        is_required = self._spec.outputs and publishes(self._spec, self.delivery.evaluation.module)
        return bool(is_required) and self._goal is Goal.APPLY and not self._outputs.exists()

    def _is_stuck(self, history: JobHistory) -> bool:
        """Whether the last Job has no pod, and has a ServiceAccount or podTemplate that has since been replaced."""
        last, job = history.last, history.last_job
        if not (last and job and last.is_running and last.is_without_pod):
            return False
        has_template = job["metadata"]["annotations"].get(TEMPLATE_ANNOTATION, "") == template_digest(
            self._spec.pod_template
        )
        return not has_template or account_of(job) != (self._spec.service_account_name or "default")

    def _stop_of(self, run: Run) -> Change:
        return Change(Action.STOP, f"Job {self._name(run)}", ITSELF, reason="it has no pod, and other settings")

    def _address_to_destroy(self, applied: StateAddress) -> StateAddress:
        if applied.block not in (None, address_of(self.delivery).block):
            message = "the module's backend block has changed since the last apply, so a destroy could miss its state"
            hint = "Give the stack the module that was applied, or set destroyOnDelete to false."
            raise failure("refused", message, self._spec.at(), hint)
        return applied

    def _failure(self, run: Run) -> VarsmithError:
        name, task = self._name(run), run.failed_task
        hint = f"See: kubectl logs -n {self._namespace} job/{name} -c {task}" if task else ""
        return failure("job", f"Job {name} failed: {run.cause}", hint=hint)

    def _start(self, next_job: NextJob, last: Run | None, history: JobHistory, journal: Journal) -> Run:
        """`last` is the history's last run, as it has ended."""
        run = Run(last.serial + 1 if last else 1, self._goal, self.delivery.digest)
        name = self._name(run)
        if next_job.claim:
            self._claims.take(next_job.claim)
        self._states.begin(run, next_job.address, self._states.after(last, history.last_job))
        if run.goal is Goal.APPLY:
            self._outputs.expect()
            journal.notes[APPLIED_NOTE] = run.digest  # even a failed apply can leave something to destroy
            journal.save()
        # Named for its content, so that a rival with other values cannot change what this Job runs.
        secret = f"{name}-{next_job.given.digest(self.tools.keyring)[:10]}"
        job = self._create(run, next_job, secret)
        journal.notes[_LAST_NOTE] = run.as_note()
        journal.notes.pop(_COUNTS_NOTE, None)
        journal.wrote(Change(Action.START, f"Job {name}, which will {run.goal}", ITSELF))
        journal.save()
        owner = JOB.header | {"name": name, "uid": job["metadata"]["uid"]}
        self._client.patch(SECRET, self._namespace, secret, {"metadata": {"ownerReferences": [owner]}})
        self._remove_spent(history, secret)
        self.say(f"started Job {name}")
        return run

    def _create(self, run: Run, next_job: NextJob, secret: str) -> Json:
        given = next_job.given
        name, labels = self._name(run), {JOB_LABEL: self._base, GOAL_LABEL: run.goal.value}
        annotations = {
            STACK_ANNOTATION: self.delivery.stack.name,
            RUN_ANNOTATION: f"{run.serial} {run.goal} {run.digest}",
        }
        if next_job.claim:
            annotations[CLAIM_ANNOTATION] = next_job.claim
        if self._spec.outputs and publishes(self._spec, self.delivery.evaluation.module):
            annotations[OUTPUTS_ANNOTATION] = "required"
        if digest := template_digest(self._spec.pod_template):
            annotations[TEMPLATE_ANNOTATION] = digest
        self._client.apply(SECRET, self._namespace, input_secret(given, {"name": secret, "labels": labels}), "varsmith")
        body = job_manifest(self._spec, given, {"name": name, "labels": labels, "annotations": annotations}, secret)
        try:
            return self._client.create(JOB, self._namespace, body)
        except ApiError as cause:
            if cause.status == 409:
                raise failure("locked", f"another process has just started Job {name}", hint="Try again.") from None
            if not cause.uncertain:
                self._client.delete(SECRET, self._namespace, secret)
            raise

    def _remove_spent(self, history: JobHistory, secret_in_use: str) -> None:
        for secret in self._client.list(SECRET, self._namespace, {JOB_LABEL: self._base}):
            if secret["metadata"]["name"] != secret_in_use:
                self._client.delete(SECRET, self._namespace, secret["metadata"]["name"])
        for old in history.runs[: 1 - _KEPT_JOBS]:  # the new one is among those kept
            self._client.delete(JOB, self._namespace, self._name(old))

    def _follow(self, run: Run, journal: Journal, remark: str = "") -> Run:
        name = self._name(run)

        def finished() -> Run | None:
            job = self._client.get(JOB, self._namespace, name)
            now = run_of(job) if job else run.vanished()
            return None if now.is_running else now

        ended = self.wait(f"Job {name}{remark}", self._spec.timeout, finished) if run.is_running else run
        if ended.succeeded and ended.goal is Goal.APPLY:  # before the note, after which nobody looks at this Job
            self._collect_outputs(name)
        journal.notes[_LAST_NOTE] = ended.as_note()
        if ended.succeeded and ended.goal in _EFFECTS and ended.digest == self.delivery.digest:
            journal.wrote(Change(_EFFECTS[ended.goal], f"in Job {name}", ITSELF))
            if ended.goal is Goal.APPLY:  # only now has the stack left any earlier state
                self._claims.release(but=self._claim_of(name))
        if ended.succeeded and ended.goal is Goal.PLAN and (counts := self._counts(ended)):
            journal.notes[_COUNTS_NOTE] = counts
            self.say(f"the plan has {counts}")
        return ended

    def _collect_outputs(self, job_name: str) -> None:
        job = self._client.get(JOB, self._namespace, job_name)
        metadata: Json = job["metadata"] if job else {"uid": job_name, "annotations": {}}
        self._outputs.collect(metadata["uid"], is_required=OUTPUTS_ANNOTATION in metadata["annotations"])

    def _claim_of(self, job_name: str) -> str | None:
        job = self._client.get(JOB, self._namespace, job_name)
        return job["metadata"]["annotations"].get(CLAIM_ANNOTATION) if job else claim_name(self.delivery)

    def _counts(self, run: Run) -> str:
        return read_counts(self._client, self._namespace, self._name(run))

    def _pod_remark(self, run: Run, job: Json | None) -> str:
        if not (run.is_without_pod and job):
            return ""
        age = datetime.now(UTC) - datetime.fromisoformat(job["metadata"]["creationTimestamp"])
        if age.total_seconds() < _POD_SECONDS:
            return ""
        return f" (it has no pod; does the ServiceAccount {account_of(job)} exist?)"


def _goal_of(spec: JobSpec, delivery: Delivery) -> Goal:
    if delivery.intent.purpose is Purpose.DESTROY:
        return Goal.DESTROY
    if spec.approve and (spec.approve == "auto" or delivery.digest.startswith(spec.approve)):
        return Goal.APPLY
    return Goal.PLAN
