"""A stack's state in the store while its targets are written, kept so that a crash loses no trace."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy

from msgspec import structs

from varsmith.core.sync.history import History
from varsmith.core.sync.target_planner import OpenedTarget
from varsmith.core.targets.changes import Change
from varsmith.core.targets.target import Journal
from varsmith.core.versions.content import Item, seal
from varsmith.core.versions.records import Event, State, TargetRecord

_MOST_WRITES_LOGGED = 100


class Ledger:
    """Its maker holds the stack's lock."""

    def __init__(self, history: History, owner: str, state: State) -> None:
        self._history, self._owner = history, owner
        self.state = state
        self._saved = deepcopy(state)

    def save(self, *events: Event) -> None:
        if events or self.state != self._saved:
            self._history.store.save(self._owner, self.state, *events)
            self._saved = deepcopy(self.state)

    def note(self, target_id: str, record: TargetRecord | None) -> None:
        """None forgets the target."""
        if record is None:
            self.state.targets.pop(target_id, None)
        else:
            self.state.targets[target_id] = record

    def write(self, opened: OpenedTarget, tell: Callable[[Change], None]) -> None:
        """Has the target carry out its proposal. `tell` hears of each write that it makes."""
        target, proposal, plan = opened
        notes = deepcopy(dict(proposal.notes))

        def keep_notes() -> None:
            assert plan.record
            self.note(target.id, structs.replace(plan.record, notes=deepcopy(notes)))

        def save_notes() -> None:
            keep_notes()
            self.save()

        def back_up(items: dict[str, Item]) -> None:
            sealed = {name: seal(name, item, self._history.keyring) for name, item in items.items()}
            self.save(self._history.event("backup", detail=target.id, replaced=sealed))

        def wrote(change: Change) -> None:
            tell(change)
            if len(self.state.writes) < _MOST_WRITES_LOGGED:
                self.state.writes.append(f"{target.id}: {change.action} {change.name}")

        try:
            if plan.pending:
                target.apply(proposal, Journal(notes, save_notes, back_up, wrote))
        finally:
            keep_notes()
        if plan.leaving:
            self.note(target.id, None)
