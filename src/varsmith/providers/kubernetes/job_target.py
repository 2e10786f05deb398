"""The `job` target: one Job a version, and one at a time."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.target import Delivery, Journal, Pending, Target
from varsmith.core.tasks.listing import Goal
from varsmith.core.versions.content import SHORT
from varsmith.language.problems import failure
from varsmith.model.manifest.targets import Target as TargetEntry
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import JOB, SECRET, Json
from varsmith.providers.kubernetes.job_manifest import JobManifest
from varsmith.providers.kubernetes.job_runs import GOAL_LABEL, JOB_LABEL, RUN_ANNOTATION, STACK_ANNOTATION, Run, run_of
from varsmith.providers.kubernetes.job_states import AppliedStates, StateAddress, address_of
from varsmith.providers.kubernetes.store import APPLIED_NOTE, object_name

_KEPT_JOBS = 3
_POD_SECONDS = 10  # after which a Job without a pod is worth a word


class JobTarget(Target):
    """The cluster's Jobs say what has run. The notes remember the last one after it has been cleaned away."""

    def __init__(self, entry: TargetEntry, delivery: Delivery) -> None:
        super().__init__(entry, delivery)
        assert entry.job
        self.spec = entry.job
        self.kube = self.session.cluster(self.spec.at())
        self.namespace = delivery.stack.namespace or self.kube.namespace
        self.base = object_name(delivery.stack.owner)
        self.id = f"job {self.namespace}/{self.base}"
        approve = self.spec.approve or "nothing"
        approved = approve == "auto" or delivery.digest.startswith(approve)
        self.goal: Goal = "destroy" if delivery.intent.action == "destroy" else "apply" if approved else "plan"
        self.states = AppliedStates(self.kube, self.namespace, self.base)
        self.manifest: JobManifest | None = None  # set if a Job is to be started

    def locator(self) -> dict[str, Any]:
        return {"job": {}}

    def _name(self, run: Run) -> str:
        """Two who would start the next Job choose the same name, so only one of them can."""
        return f"{self.base}-{run.serial}"

    def _read_runs(self) -> None:
        jobs = {run_of(job): job for job in self.kube.list(JOB, self.namespace, {JOB_LABEL: self.base})}
        self.runs = sorted(jobs)
        noted = Run(*self.notes["last"]) if "last" in self.notes else None
        if noted and (not self.runs or self.runs[-1].serial < noted.serial):
            self.runs.append(noted.vanished() if noted.outcome == "running" else noted)
        self.last = self.runs[-1] if self.runs else None
        self.last_job = jobs.get(self.last) if self.last else None

    def _serves(self, run: Run) -> bool:
        """A version that has been applied needs no plan, even once its approval is taken away."""
        applied = (run.goal, self.goal) == ("apply", "plan") and run.outcome != "failed"
        return run.digest == self.delivery.digest and (run.goal == self.goal or applied)

    def _is_stuck(self) -> bool:
        """Whether the last Job has no pod, and names a ServiceAccount that the stack has since replaced."""
        if not (self.last and self.last.outcome == "running" and self.last_job and self.last.is_without_pod):
            return False
        return _account_of(self.last_job) != (self.spec.service_account_name or "default")

    def plan(self) -> list[Change]:
        self._read_runs()
        last, self.is_stuck = self.last, self._is_stuck()
        is_served = last is not None and self._serves(last) and not self.is_stuck
        if self.goal == "plan" and not (is_served and last and last.goal == "apply"):
            self.awaiting = f"to apply this version, set the job's approve to {self.delivery.digest[:SHORT]}"
        doomed = self.states.after(last, self.last_job) if self.goal == "destroy" else []
        if last and is_served:
            if last.outcome == "running" or self.notes.get("last") == last.as_started().as_note():
                return [Change("follow", f"Job {self._name(last)}", ITSELF)]
            if last.outcome == "succeeded" and not doomed:
                return []
            if last.outcome == "failed" and not self.delivery.intent.retry:
                raise self._failure(last)
        self.address = self._address_to_destroy(doomed[0].address) if doomed else address_of(self.delivery.evaluation)
        self.manifest = JobManifest(
            self.goal, self.spec, self.delivery, self.namespace, f"{self.base}-state", self.address
        )
        start = Change("start", f"a Job that will {self.goal}", ITSELF, reason=self.awaiting)
        stops = [self._stop_of(last)] if last and self.is_stuck else []
        return [*stops, start, *self.delivery.changes]

    def _stop_of(self, run: Run) -> Change:
        return Change("stop", f"Job {self._name(run)}", ITSELF, reason="it has no pod, and another ServiceAccount")

    def _address_to_destroy(self, applied: StateAddress) -> StateAddress:
        if applied.block not in (None, address_of(self.delivery.evaluation).block):
            message = "the module's backend block has changed since the last apply, so a destroy could miss its state"
            hint = "Give the stack the module that was applied, or set destroyOnDelete to false."
            raise failure("refused", message, self.spec.at(), hint)
        return applied

    def _failure(self, run: Run) -> Exception:
        name, task = self._name(run), run.failed_task
        hint = f"See: kubectl logs -n {self.namespace} job/{name} -c {task}" if task else ""
        return failure("job", f"Job {name} failed: {run.cause}", hint=hint)

    def apply(self, journal: Journal) -> None:
        run = self.last
        if run and self.is_stuck:
            self.kube.delete(JOB, self.namespace, self._name(run))
            journal.wrote(self._stop_of(run))
            run = run.vanished()
        elif run and (run.outcome == "running" or self.notes.get("last") == run.as_started().as_note()):
            run = self._follow(run, journal)
        if self.manifest:
            run = self._follow(self._start(run, self.manifest, journal), journal)
        assert run
        if run.outcome == "failed":
            raise self._failure(run)
        if run.goal == "destroy":
            if self.states.after(run, None):
                raise Pending("another state that was applied has yet to be destroyed")
            self.notes.pop(APPLIED_NOTE, None)
            self.states.remove()

    def _start(self, last: Run | None, manifest: JobManifest, journal: Journal) -> Run:
        run = Run(last.serial + 1 if last else 1, self.goal, self.delivery.digest, "running")
        name = self._name(run)
        annotations = {
            STACK_ANNOTATION: self.delivery.stack.name,
            RUN_ANNOTATION: f"{run.serial} {run.goal} {run.digest}",
        }
        labels = {JOB_LABEL: self.base, GOAL_LABEL: run.goal}
        self.states.begin(run, self.address, self.states.after(last, self.last_job))
        if run.goal == "apply":
            self.notes[APPLIED_NOTE] = run.digest  # even a failed apply can leave something to destroy
            journal.save()
        # Named for its content, so that a rival with other values cannot change what this Job runs.
        secret = f"{name}-{manifest.digest[:10]}"
        self.kube.apply(SECRET, self.namespace, manifest.secret({"name": secret, "labels": labels}), "varsmith")
        try:
            body = manifest.job({"name": name, "labels": labels, "annotations": annotations}, secret)
            job = self.kube.create(JOB, self.namespace, body)
        except ApiError as cause:
            if cause.status == 409:
                raise failure("locked", f"another process has just started Job {name}", hint="Try again.") from None
            if not cause.uncertain:
                self.kube.delete(SECRET, self.namespace, secret)
            raise
        self.notes["last"] = run.as_note()
        journal.wrote(Change("start", f"Job {name}, which will {run.goal}", ITSELF))
        journal.save()
        owner = JOB.header | {"name": name, "uid": job["metadata"]["uid"]}
        self.kube.patch(SECRET, self.namespace, secret, {"metadata": {"ownerReferences": [owner]}})
        for spent in self.kube.list(SECRET, self.namespace, {JOB_LABEL: self.base}):
            if spent["metadata"]["name"] != secret:
                self.kube.delete(SECRET, self.namespace, spent["metadata"]["name"])
        for old in self.runs[: 1 - _KEPT_JOBS]:
            self.kube.delete(JOB, self.namespace, self._name(old))
        self.say(f"started Job {name}")
        return run

    def _follow(self, run: Run, journal: Journal) -> Run:
        name = self._name(run)

        def finished() -> Run | None:
            job = self.kube.get(JOB, self.namespace, name)
            now = run_of(job) if job else run.vanished()
            return None if now.outcome == "running" else now

        if run.outcome == "running":
            run = self.wait(f"Job {name}{self._pod_remark(run)}", self.spec.timeout, finished)
        self.notes["last"] = run.as_note()
        if run.outcome == "succeeded" and run.goal != "plan" and run.digest == self.delivery.digest:
            journal.wrote(Change(run.goal, f"in Job {name}", ITSELF))
        return run

    def _pod_remark(self, run: Run) -> str:
        if not (run.is_without_pod and self.last_job):
            return ""
        age = datetime.now(UTC) - datetime.fromisoformat(self.last_job["metadata"]["creationTimestamp"])
        if age.total_seconds() < _POD_SECONDS:
            return ""
        return f" (it has no pod; does the ServiceAccount {_account_of(self.last_job)} exist?)"


def _account_of(job: Json) -> str:
    return job["spec"]["template"]["spec"].get("serviceAccountName") or "default"
