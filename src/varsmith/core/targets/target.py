"""What a target is given, and what it must do."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.session import Session
from varsmith.core.targets.changes import Change
from varsmith.core.versions.content import Content, Item
from varsmith.language.problems import Problem, failure
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.sources import ValueFrom
from varsmith.model.manifest.targets import Target as TargetEntry

_T = TypeVar("_T")


class Intent(NamedTuple):
    action: str = "apply"  # or promote, rollback, release, destroy, rekey
    adopt: bool = False
    rewrite_secrets: bool = False
    force: bool = False
    retry: bool = True  # start a run, import or Job again after it failed for this version
    previews: bool = False  # plan a suspended stack too
    waits: bool = True  # otherwise, raise Pending where one of those has yet to end


class Delivery(NamedTuple):
    stack: Stack
    evaluation: Evaluation
    session: Session
    intent: Intent
    content: Content
    digest: str
    changes: list[Change]  # since the active version

    def is_secret(self, name: str) -> bool:
        resolved = self.evaluation.local.get(name)
        return bool(resolved and resolved.sensitive)


class Pending(Exception):
    """Something that a target started has yet to end. The target's notes let the next apply pick it up."""


class Journal(NamedTuple):
    """A target's way to leave a trace before it does what a crash could interrupt."""

    save: Callable[[], None]  # the target's notes
    back_up: Callable[[dict[str, Item]], None]
    wrote: Callable[[Change], None]  # call it as soon as a change has been made


class Target(ABC):
    """Each `plan` method reads and remembers; `apply` does what the last of those returned."""

    id: str  # the same for the same place, on any machine

    def __init__(self, entry: TargetEntry, delivery: Delivery) -> None:
        self.entry, self.delivery, self.session = entry, delivery, delivery.session
        self.notes: dict[str, Any] = {}  # kept in the store between applies
        self.problems: list[Problem] = []
        self.fresh = False  # trust nothing that was read earlier
        self.awaiting = ""  # what a person must do before the delivery takes effect

    @abstractmethod
    def locator(self) -> dict[str, Any]:
        """A manifest's entry for this target, with every default filled in."""

    @abstractmethod
    def plan(self) -> list[Change]: ...

    def plan_release(self, *, delete: bool) -> list[Change]:
        return []

    def plan_rekey(self) -> list[Change]:
        """The claims that are to move to the current key."""
        return []

    @abstractmethod
    def apply(self, journal: Journal) -> None: ...

    def say(self, text: str) -> None:
        self.session.progress.say(self.delivery.stack.title, text)

    def wait(self, what: str, seconds: float, finished: Callable[[], _T | None]) -> _T:
        deadline, pause = time.monotonic() + seconds, 0.05
        while (result := finished()) is None:
            if not self.delivery.intent.waits:
                raise Pending(f"waiting for {what}")
            if time.monotonic() > deadline:
                raise failure(
                    "timeout", f"{what} has not ended after {seconds:g} s", hint="Apply again to go on waiting."
                )
            if self.session.cancelled.wait(pause):
                raise failure("interrupted", f"stopped waiting for {what}")
            pause = min(pause * 1.5, 5)
        return result


def token_locator(source: ValueFrom | None) -> dict[str, Any]:
    if source is None:
        return {}
    path = {"file": str(source.local_path(source.file))} if source.file else {}
    return {"tokenFrom": msgspec.to_builtins(source) | path}
