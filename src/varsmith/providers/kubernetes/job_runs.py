"""What a stack's Jobs were started for, and how far they have come."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import StrEnum, auto
from typing import Any

from varsmith.core.tasks.listing import Goal
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.schema import APPLY_TASKS
from varsmith.providers.kubernetes.client import Json

JOB_LABEL = "varsmith.dev/job"
GOAL_LABEL = "varsmith.dev/goal"
STACK_ANNOTATION = "varsmith.dev/stack"
RUN_ANNOTATION = "varsmith.dev/run"  # "SERIAL GOAL DIGEST"
TEMPLATE_ANNOTATION = "varsmith.dev/pod-template"  # its digest
OUTPUTS_ANNOTATION = "varsmith.dev/outputs"  # it is there if the Job must publish them
_TASKS_BEFORE_APPLY = APPLY_TASKS[: APPLY_TASKS.index("apply")]
_POD_COUNTS = ("active", "succeeded", "failed", "terminating", "uncountedTerminatedPods")


class RunState(StrEnum):
    """Stored notes keep these words."""

    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()


class Run(NamedTuple):
    serial: int
    goal: Goal
    digest: str
    state: RunState = RunState.RUNNING
    cause: str = ""  # of a failure
    failed_task: str = ""
    is_without_pod: bool = False  # its Job says that it has never had one

    @property
    def is_running(self) -> bool:
        return self.state is RunState.RUNNING

    @property
    def succeeded(self) -> bool:
        return self.state is RunState.SUCCEEDED

    @property
    def failed(self) -> bool:
        return self.state is RunState.FAILED

    @property
    def left_state_alone(self) -> bool:
        stage = self.failed_task.removesuffix("-delete")
        return self.failed and (self.is_without_pod or stage in _TASKS_BEFORE_APPLY)

    def as_note(self) -> list[int | str]:
        return [self.serial, self.goal.value, self.digest, self.state.value, self.cause]

    def as_started(self) -> Run:
        return Run(self.serial, self.goal, self.digest)

    def vanished(self) -> Run:
        return self._replace(state=RunState.FAILED, cause="it was deleted before it ended")


class JobHistory(NamedTuple):
    """The cluster's Jobs say what has run. A note remembers the last one after it has been cleaned away."""

    runs: Sequence[Run] = ()  # oldest first
    last_job: Json | None = None  # None if only the note tells of the last run
    noted: Run | None = None

    @property
    def last(self) -> Run | None:
        return self.runs[-1] if self.runs else None

    @property
    def must_follow(self) -> bool:
        """Whether the last run is going on, or has ended without our having seen that."""
        return self.last is not None and (self.last.is_running or self.noted == self.last.as_started())


def history_of(jobs: list[Json], note: Sequence[Any] | None) -> JobHistory:
    by_run = {run_of(job): job for job in jobs}
    runs = sorted(by_run)
    noted = _noted_run(note) if note else None
    if noted and (not runs or runs[-1].serial < noted.serial):
        runs.append(noted.vanished() if noted.is_running else noted)
    return JobHistory(runs, by_run.get(runs[-1]) if runs else None, noted)


def run_of(job: Json) -> Run:
    serial, goal, digest = job["metadata"]["annotations"][RUN_ANNOTATION].split()
    status = job.get("status") or {}
    conditions = status.get("conditions") or []
    ended = {each["type"]: each.get("message", "") for each in conditions if each["status"] == "True"}
    run = Run(int(serial), Goal(goal), digest, is_without_pod=not any(map(status.get, _POD_COUNTS)))
    if "Failed" not in ended:
        return run._replace(state=RunState.SUCCEEDED) if "Complete" in ended else run
    # A Job's status names the container that failed nowhere but in the pod failure policy's message.
    if found := re.match(r"Container (\S+) .* exit code (\d+)", ended["Failed"]):
        task, code = found.groups()
        return run._replace(state=RunState.FAILED, cause=f"task {task} ended with exit code {code}", failed_task=task)
    return run._replace(state=RunState.FAILED, cause=ended["Failed"])


def account_of(job: Json) -> str:
    return job["spec"]["template"]["spec"].get("serviceAccountName") or "default"


def _noted_run(note: Sequence[Any]) -> Run:
    """In the stored form, the task that failed is a part of the cause."""
    serial, goal, digest, state, cause = note
    task = re.fullmatch(r"task (\S+) .*", cause)
    return Run(serial, Goal(goal), digest, RunState(state), cause, task[1] if task else "")
