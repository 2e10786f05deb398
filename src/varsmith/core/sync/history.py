"""Writing a stack's history."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum, auto
from typing import Any

from varsmith.core.ports.clock import Clock
from varsmith.core.sync.working_tree import WorkingTree
from varsmith.core.targets.delivery import Delivery
from varsmith.core.versions.content import Content
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import Event, State
from varsmith.core.versions.rotation import version_digest
from varsmith.core.versions.store import Store
from varsmith.language.problems import (
    VarsmithError,
)
from varsmith.language.tuples import NamedTuple


class Ending(StrEnum):
    """An event's outcome. Histories keep these words."""

    SUCCEEDED = auto()
    PLANNED = auto()
    FAILED = auto()
    DECLINED = auto()


# Tells why a delivery came about. It adds the causes to the event, and keeps what it needs in the state's `inputs`.
Witness = Callable[[Delivery, Event, State], None]


def no_witness(delivery: Delivery, event: Event, state: State) -> None:
    """For a command, whose event names its own cause. What another witness has noted is out of date after it."""
    state.inputs = ""


class History(NamedTuple):
    store: Store
    keyring: Keyring
    clock: Clock
    tree: WorkingTree
    actor: str

    def event(self, action: str, ending: Ending = Ending.SUCCEEDED, **fields: Any) -> Event:
        return Event(
            time=self.clock.timestamp(),
            who=self.actor,
            action=str(action),
            outcome=ending.value,
            commit=self.tree.commit,
            dirty=self.tree.is_dirty,
            **fields,
        )

    def digest_of(self, content: Content, owner: str, state: State) -> str:
        return version_digest(content, owner, state, self.store, self.keyring)

    def record_version(self, owner: str, content: Content, digest: str) -> int:
        """The version's number, which is new only if the digest is. The caller holds the stack's lock."""
        if known := self.store.numbers(owner, digest):
            return known[0]
        version = content.as_version(self.store.next_number(owner), self.clock.timestamp(), self.keyring)
        self.store.add(owner, version)
        return version.number

    def close_interrupted_run(self, owner: str) -> None:
        """Logs a run whose process died. The caller holds the stack's lock, which a live run would hold itself."""
        state = self.store.state(owner)
        if event := state.running:
            state.running = None
            self.store.save(owner, state, event)

    def notice_interrupted_run(self, owner: str) -> None:
        """For a command that needs no lock of its own. The run may be alive, or the store read-only."""
        if self.store.state(owner).running:
            with suppress(VarsmithError), self.store.lock(owner):
                self.close_interrupted_run(owner)
