"""The Target port. A target reads and proposes; handed its own proposal, it writes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.stacks.contents import Contents
from varsmith.core.targets.changes import Change
from varsmith.core.targets.delivery import Assignment
from varsmith.core.tasks.listing import TaskLister
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.problems import Problem, failure
from varsmith.model.manifest.references import parts
from varsmith.model.manifest.sources import SourceSpec, ValueFrom
from varsmith.model.manifest.written import as_written

_B = TypeVar("_B")
_T = TypeVar("_T")
Notes = Mapping[str, Any]  # a target's own JSON data, which the store keeps between applies


class Proposal(NamedTuple, Generic[_B]):
    basis: _B  # the target's own frozen record of what it saw and means to write; the core never looks into it
    notes: Notes  # as they stand after that look
    changes: Sequence[Change] = ()
    problems: Sequence[Problem] = ()
    awaiting: str = ""  # what a person must do before the delivery takes effect
    sole_place: str = ""  # if only one stack may deliver there, what tells the place from all others


class Journal(NamedTuple):
    """A target's way to leave a trace before it does what a crash could interrupt."""

    notes: dict[str, Any]  # a copy of the proposal's, to change. They are kept however `apply` ends
    save: Callable[[], None]  # the notes, now
    back_up: Callable[[dict[str, Item]], None]  # values that are about to be lost
    wrote: Callable[[Change], None]  # call it as soon as a change has been made


class Pending(Exception):
    """Something that a target started has yet to end. The target's notes let the next apply pick it up."""


class TargetTools(NamedTuple):
    """What the core lends to a target."""

    keyring: Keyring
    contents: Contents
    tasks: TaskLister
    clock: Clock
    progress: Progress


class Target(ABC, Generic[_B]):
    """It serves one assignment, and keeps nothing from one call to the next."""

    def __init__(self, id: str, assignment: Assignment, tools: TargetTools) -> None:
        """`id` is the same for the same place, on any machine."""
        self.id, self.tools = id, tools
        self.entry, self.delivery, self.mode = assignment

    def locator(self) -> dict[str, Any]:
        """A manifest's entry that finds this target again. Override it to fill in defaults that could change."""
        spec = self.entry.spec
        dropped = [name for name, item in spec.as_dict().items() if _runs_program(item)]
        return {self.entry.kind: as_written(spec.replaced(**dict.fromkeys(dropped)))}

    @abstractmethod
    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[_B]:
        """What its mode calls for. It writes nothing. With `fresh`, it trusts nothing that was read earlier."""

    @abstractmethod
    def apply(self, proposal: Proposal[_B], journal: Journal) -> None: ...

    def say(self, text: str) -> None:
        self.tools.progress.say(self.delivery.stack.title, text)

    def wait(self, what: str, seconds: float, finished: Callable[[], _T | None]) -> _T:
        clock = self.tools.clock
        deadline, pause = clock.monotonic() + seconds, 0.05
        while (result := finished()) is None:
            if not self.delivery.intent.waits:
                raise Pending(f"waiting for {what}")
            if clock.monotonic() > deadline:
                message = f"{what} has not ended after {seconds:g} s"
                raise failure("timeout", message, hint="Apply again to go on waiting.")
            if not clock.sleep(pause):
                raise failure("interrupted", f"stopped waiting for {what}")
            pause = min(pause * 1.5, 5)
        return result


class TargetOpener(Protocol):
    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]: ...


def token_locator(source: ValueFrom | None) -> dict[str, Any]:
    """Empty for a token that a program gives: a store must not decide what is run."""
    if source is None or _runs_program(source):
        return {}
    return {"tokenFrom": as_written(source)}


def _runs_program(setting: object) -> bool:
    settings: list[object] = list(setting.values()) if isinstance(setting, dict) else [setting]
    return any(isinstance(part, SourceSpec) and part.runs_program for part in parts(settings))
