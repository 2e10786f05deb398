"""The `job` target: one Job a version, and one at a time."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from varsmith.clients.addresses import ApiError
from varsmith.clients.kube import JOB, SECRET, Json
from varsmith.language.problems import failure
from varsmith.manifest.targets import Target as TargetEntry
from varsmith.targets.base import Delivery, Journal, Target
from varsmith.targets.changes import ITSELF, Change
from varsmith.targets.job_manifest import JobManifest
from varsmith.tasks.listing import Goal
from varsmith.versions.content import SHORT
from varsmith.versions.kubernetes import APPLIED_NOTE, object_name

JOB_LABEL = "varsmith.dev/job"
GOAL_LABEL = "varsmith.dev/goal"
STACK_ANNOTATION = "varsmith.dev/stack"
_RUN_ANNOTATION = "varsmith.dev/run"  # "SERIAL GOAL DIGEST"
_KEPT_JOBS = 3


class _Run(NamedTuple):
    serial: int
    goal: str
    digest: str
    outcome: str  # running, succeeded or failed
    cause: str = ""  # of a failure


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
        self.manifest: JobManifest | None = None  # set if a Job is to be started

    def locator(self) -> dict[str, Any]:
        return {"job": {}}

    def _name(self, run: _Run) -> str:
        """Two who would start the next Job choose the same name, so only one of them can."""
        return f"{self.base}-{run.serial}"

    def _runs(self) -> list[_Run]:
        runs = sorted(map(_run_of, self.kube.list(JOB, self.namespace, {JOB_LABEL: self.base})))
        noted = _Run(*self.notes["last"]) if "last" in self.notes else None
        if noted and (not runs or runs[-1].serial < noted.serial):
            runs.append(_vanished(noted) if noted.outcome == "running" else noted)
        return runs

    def _serves(self, run: _Run) -> bool:
        """A version that has been applied needs no plan, even once its approval is taken away."""
        applied = (run.goal, self.goal) == ("apply", "plan") and run.outcome != "failed"
        return run.digest == self.delivery.digest and (run.goal == self.goal or applied)

    def plan(self) -> list[Change]:
        self.runs = self._runs()
        self.last = last = self.runs[-1] if self.runs else None
        if self.goal == "plan" and not (last and last.goal == "apply" and self._serves(last)):
            self.awaiting = f"to apply this version, set the job's approve to {self.delivery.digest[:SHORT]}"
        if last and self._serves(last):
            if last.outcome == "running" or self.notes.get("last") == [*last._replace(outcome="running", cause="")]:
                return [Change("follow", f"Job {self._name(last)}", ITSELF)]
            if last.outcome == "succeeded":
                return []
            if not self.delivery.intent.retry:
                raise self._failure(last)
        self.manifest = JobManifest(self.goal, self.spec, self.delivery, self.namespace, f"{self.base}-state")
        return [Change("start", f"a Job that will {self.goal}", ITSELF, reason=self.awaiting), *self.delivery.changes]

    def _failure(self, run: _Run) -> Exception:
        name, task = self._name(run), re.fullmatch(r"task (\S+) .*", run.cause)
        hint = f"See: kubectl logs -n {self.namespace} job/{name} -c {task[1]}" if task else ""
        return failure("job", f"Job {name} failed: {run.cause}", hint=hint)

    def apply(self, journal: Journal) -> None:
        run = self.last
        if run and run.outcome == "running":
            run = self._follow(run)
        if self.manifest:
            run = _Run(run.serial + 1 if run else 1, self.goal, self.delivery.digest, "running")
            self._start(run, self.manifest, journal)
            run = self._follow(run)
        assert run
        self.notes["last"] = [*run]
        if run.outcome == "failed":
            raise self._failure(run)
        if run.goal == "destroy":
            self.notes.pop(APPLIED_NOTE, None)

    def _start(self, run: _Run, manifest: JobManifest, journal: Journal) -> None:
        name = self._name(run)
        annotations = {
            STACK_ANNOTATION: self.delivery.stack.name,
            _RUN_ANNOTATION: f"{run.serial} {run.goal} {run.digest}",
        }
        labels = {JOB_LABEL: self.base, GOAL_LABEL: run.goal}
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
        self.notes["last"] = [*run]
        journal.save()
        owner = JOB.header | {"name": name, "uid": job["metadata"]["uid"]}
        self.kube.patch(SECRET, self.namespace, secret, {"metadata": {"ownerReferences": [owner]}})
        for spent in self.kube.list(SECRET, self.namespace, {JOB_LABEL: self.base}):
            if spent["metadata"]["name"] != secret:
                self.kube.delete(SECRET, self.namespace, spent["metadata"]["name"])
        for old in self.runs[: 1 - _KEPT_JOBS]:
            self.kube.delete(JOB, self.namespace, self._name(old))
        self.say(f"started Job {name}")

    def _follow(self, run: _Run) -> _Run:
        def finished() -> _Run | None:
            job = self.kube.get(JOB, self.namespace, self._name(run))
            now = _run_of(job) if job else _vanished(run)
            return None if now.outcome == "running" else now

        return self.wait(f"Job {self._name(run)}", self.spec.timeout, finished)


def _run_of(job: Json) -> _Run:
    serial, goal, digest = job["metadata"]["annotations"][_RUN_ANNOTATION].split()
    conditions = (job.get("status") or {}).get("conditions") or []
    ended = {each["type"]: each.get("message", "") for each in conditions if each["status"] == "True"}
    if "Failed" not in ended:
        return _Run(int(serial), goal, digest, "succeeded" if "Complete" in ended else "running")
    task = re.match(r"Container (\S+) .* exit code (\d+)", ended["Failed"])  # as the pod failure policy words it
    cause = f"task {task[1]} ended with exit code {task[2]}" if task else ended["Failed"]
    return _Run(int(serial), goal, digest, "failed", cause)


def _vanished(run: _Run) -> _Run:
    return run._replace(outcome="failed", cause="it was deleted before it ended")
