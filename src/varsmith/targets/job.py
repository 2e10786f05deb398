"""The `job` target: one Job a version, and one at a time."""

from __future__ import annotations

from typing import Any, NamedTuple

from varsmith.clients.kube import JOB, SECRET, Json
from varsmith.manifest.targets import Target as TargetEntry
from varsmith.problems import failure
from varsmith.targets.base import Delivery, Journal, Target
from varsmith.targets.changes import ITSELF, Change
from varsmith.targets.job_manifest import JobManifest
from varsmith.tasks.listing import Goal
from varsmith.versions.content import SHORT
from varsmith.versions.kubernetes import object_name

JOB_LABEL = "varsmith.dev/job"
STACK_ANNOTATION = "varsmith.dev/stack"
_RUN_ANNOTATION = "varsmith.dev/run"  # "SERIAL GOAL DIGEST"
_KEPT_JOBS = 3


class _Run(NamedTuple):
    serial: int
    goal: str
    digest: str
    outcome: str  # running, succeeded or failed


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
        return f"{self.base}-{run.serial}-{run.goal}"

    def _runs(self) -> list[_Run]:
        runs = sorted(map(_run_of, self.kube.list(JOB, self.namespace, {JOB_LABEL: self.base})))
        noted = _Run(*self.notes["last"]) if "last" in self.notes else None
        if noted and (not runs or runs[-1].serial < noted.serial):
            runs.append(noted._replace(outcome="failed") if noted.outcome == "running" else noted)
        return runs

    def _serves(self, run: _Run | None) -> bool:
        same_goal = bool(run and (run.goal == self.goal or (run.goal, self.goal) == ("apply", "plan")))
        return bool(run and same_goal and run.digest == self.delivery.digest)

    def plan(self) -> list[Change]:
        self.runs = self._runs()
        self.last = last = self.runs[-1] if self.runs else None
        if self.goal == "plan" and not (last and last.goal == "apply" and self._serves(last)):
            self.awaiting = f"to apply this version, set the job's approve to {self.delivery.digest[:SHORT]}"
        if last and self._serves(last):
            if last.outcome == "running" or self.notes.get("last") == [*last._replace(outcome="running")]:
                return [Change("follow", f"Job {self._name(last)}", ITSELF)]
            if last.outcome == "succeeded":
                return []
            if not self.delivery.intent.retry:
                raise self._failure(last)
        self.manifest = JobManifest(self.goal, self.spec, self.delivery, self.namespace, f"{self.base}-state")
        return [Change("start", f"a Job that will {self.goal}", ITSELF, reason=self.awaiting), *self.delivery.changes]

    def _failure(self, run: _Run) -> Exception:
        hint = f"See: kubectl logs -n {self.namespace} job/{self._name(run)} --all-containers"
        return failure("job", f"Job {self._name(run)} failed", hint=hint)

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

    def _start(self, run: _Run, manifest: JobManifest, journal: Journal) -> None:
        name = self._name(run)
        annotations = {
            STACK_ANNOTATION: self.delivery.stack.name,
            _RUN_ANNOTATION: f"{run.serial} {run.goal} {run.digest}",
        }
        metadata = {"name": name, "labels": {JOB_LABEL: self.base}, "annotations": annotations}
        if run.goal == "apply":
            self.notes["applied"] = run.digest  # even a failed apply can leave something to destroy
            journal.save()
        self.kube.apply(SECRET, self.namespace, manifest.secret(metadata), "varsmith")
        job = self.kube.create(JOB, self.namespace, manifest.job(metadata))
        self.notes["last"] = [*run]
        journal.save()
        owner = JOB.header | {"name": name, "uid": job["metadata"]["uid"]}
        self.kube.patch(SECRET, self.namespace, name, {"metadata": {"ownerReferences": [owner]}})
        for old in self.runs[: 1 - _KEPT_JOBS]:
            self.kube.delete(JOB, self.namespace, self._name(old))
        self.say(f"started Job {name}")

    def _follow(self, run: _Run) -> _Run:
        def finished() -> _Run | None:
            job = self.kube.get(JOB, self.namespace, self._name(run))
            now = _run_of(job) if job else run._replace(outcome="failed")
            return None if now.outcome == "running" else now

        return self.wait(f"Job {self._name(run)}", self.spec.timeout, finished)


def _run_of(job: Json) -> _Run:
    serial, goal, digest = job["metadata"]["annotations"][_RUN_ANNOTATION].split()
    ended = {each["type"] for each in (job.get("status") or {}).get("conditions") or [] if each["status"] == "True"}
    return _Run(
        int(serial), goal, digest, "succeeded" if "Complete" in ended else "failed" if "Failed" in ended else "running"
    )
