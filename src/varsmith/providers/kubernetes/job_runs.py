"""What a stack's Job was started for, and how far it has come."""

from __future__ import annotations

import re
from typing import NamedTuple

from varsmith.model.manifest.schema import APPLY_TASKS
from varsmith.providers.kubernetes.client import Json

JOB_LABEL = "varsmith.dev/job"
GOAL_LABEL = "varsmith.dev/goal"
STACK_ANNOTATION = "varsmith.dev/stack"
RUN_ANNOTATION = "varsmith.dev/run"  # "SERIAL GOAL DIGEST"
_TASKS_BEFORE_APPLY = APPLY_TASKS[: APPLY_TASKS.index("apply")]
_POD_COUNTS = ("active", "succeeded", "failed", "terminating", "uncountedTerminatedPods")


class Run(NamedTuple):
    serial: int
    goal: str
    digest: str
    outcome: str  # running, succeeded or failed
    cause: str = ""  # of a failure
    is_without_pod: bool = False  # its Job says that it has never had one

    @property
    def failed_task(self) -> str | None:
        """A stored note has only the cause."""
        task = re.fullmatch(r"task (\S+) .*", self.cause)
        return task[1] if task else None

    @property
    def left_state_alone(self) -> bool:
        stage = (self.failed_task or "").removesuffix("-delete")
        return self.outcome == "failed" and (self.is_without_pod or stage in _TASKS_BEFORE_APPLY)

    def as_note(self) -> list[int | str]:
        return [self.serial, self.goal, self.digest, self.outcome, self.cause]

    def as_started(self) -> Run:
        return Run(self.serial, self.goal, self.digest, "running")

    def vanished(self) -> Run:
        return self._replace(outcome="failed", cause="it was deleted before it ended")


def run_of(job: Json) -> Run:
    serial, goal, digest = job["metadata"]["annotations"][RUN_ANNOTATION].split()
    status = job.get("status") or {}
    conditions = status.get("conditions") or []
    ended = {each["type"]: each.get("message", "") for each in conditions if each["status"] == "True"}
    run = Run(int(serial), goal, digest, "running", is_without_pod=not any(map(status.get, _POD_COUNTS)))
    if "Failed" not in ended:
        return run._replace(outcome="succeeded") if "Complete" in ended else run
    task = re.match(r"Container (\S+) .* exit code (\d+)", ended["Failed"])  # as the pod failure policy words it
    cause = f"task {task[1]} ended with exit code {task[2]}" if task else ended["Failed"]
    return run._replace(outcome="failed", cause=cause)
