"""What the store knows of a stack's last run on this machine."""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.versions.records import Event
from varsmith.core.versions.store import Store
from varsmith.model.manifest.project import Stack
from varsmith.model.module.model import Module

RUNS = ("run apply", "run destroy")
DELIVERIES = ("apply", "promote", "rollback")
_RECENT = 50  # events, which nearly always hold the answer


def all_events(store: Store, owner: str) -> Iterator[Event]:
    """Newest first. The older ones are read only if they are asked for."""
    recent = store.events(owner, _RECENT)
    yield from recent
    if len(recent) == _RECENT:
        yield from store.events(owner)[_RECENT:]


def last_run(store: Store, owner: str) -> Event | None:
    """Its last apply or destroy that was not declined."""
    return next((each for each in all_events(store, owner) if each.action in RUNS and each.outcome != "declined"), None)


def has_run_last(store: Store, owner: str) -> bool:
    """Whether it has been run on a machine since it was last delivered."""
    done = (each for each in all_events(store, owner) if each.outcome in ("succeeded", "failed"))
    return next((each.action in RUNS for each in done if each.action in (*RUNS, *DELIVERIES)), False)


def has_run_module(stack: Stack, module: Module, store: Store, contents: Contents) -> bool:
    """Whether its state is what a whole apply of this very module left."""
    last = last_run(store, stack.owner)
    if last is None or (last.action, last.outcome) != ("run apply", "succeeded") or last.partial:
        return False
    version = store.with_digest(stack.owner, last.digest)
    today = contents.of(Evaluation(stack.title, module=module)).module
    return version is not None and version.module in (today, contents.digest_without_lock(module))
