"""When to reconcile which stack: after a change to anything that it uses, on an interval, and after a failure."""

from __future__ import annotations

import logging
import random
import time
from collections.abc import Mapping
from threading import Lock
from typing import Any, NamedTuple

from varsmith.clients.watch import Seen
from varsmith.language.problems import VarsmithError, unexpected
from varsmith.manifest.decode import decode
from varsmith.manifest.project import Stack
from varsmith.manifest.schema import VarLayer
from varsmith.manifest.selectors import matches
from varsmith.memo import Memo
from varsmith.operator import telemetry
from varsmith.operator.queue import Key, WorkQueue
from varsmith.operator.reconcile import Reconciler, Reference
from varsmith.operator.status import Verdict, failure_verdict
from varsmith.sources.cluster_project import VAR_LAYER, selector_only
from varsmith.targets.job import STACK_ANNOTATION
from varsmith.targets.secret import is_as_written

Body = Mapping[str, Any]
_log = logging.getLogger("varsmith.operator")
_READS_LAST = 10.0  # seconds; this bounds the harm of an event that a broken watch has missed
_POLLS = {"Progressing": 5.0, "Locked": 2.0}  # by reason: seconds until the next look, with no backing off
_FIRST_BACKOFF, _MAX_BACKOFF = 0.5, 300.0
_WRITTEN = "written Secret"


class _Known(NamedTuple):
    owner: str
    labels: dict[str, str]
    references: set[Reference]


class Controller:
    def __init__(self, reconciler: Reconciler) -> None:
        self.reconciler, self.sessions = reconciler, reconciler.sessions
        self.queue = WorkQueue(self._work, reconciler.settings.workers)
        self._guard = Lock()
        self._stacks: dict[str, dict[str, _Known]] = {}  # by namespace, then name
        self._dependents: dict[tuple[str, Reference], set[str]] = {}
        self._signatures: dict[Key, object] = {}
        self._contents: dict[tuple[str, str, str], int] = {}  # a hash of each ConfigMap's and Secret's data
        self._failures: dict[Key, int] = {}
        self._retries: set[Key] = set()  # a person changed something, so what failed for good may be tried again
        self._reads_since = time.monotonic()

    def on_stack(self, seen: Seen, body: Body) -> None:
        metadata = body["metadata"]
        key = (metadata["namespace"], metadata["name"])
        signature = [
            metadata.get(field) for field in ("uid", "generation", "labels", "annotations", "deletionTimestamp")
        ]
        if seen is Seen.DELETED:
            self._signatures.pop(key, None)
            for name in {key[1], *self.reconciler.owners.forget(key)}:
                self._wake((key[0], name), retry=False)
        elif self._signatures.get(key) != signature:  # our own status changes none of these
            self.reconciler.owners.note(body)
            self._wake(key, retry=key in self._signatures)
            self._signatures[key] = signature

    def on_layer(self, seen: Seen, body: Body) -> None:
        namespace, name = body["metadata"]["namespace"], body["metadata"]["name"]
        self.sessions.reads.forget((VAR_LAYER.name, namespace))
        # One that is at work may have read the old layer, and not yet have said so.
        for key in self.queue.running():
            if key[0] == namespace:
                self._wake(key, retry=False)
        selector = decode(selector_only(dict(body)), VarLayer).spec.selector
        with self._guard:
            stacks = dict(self._stacks.get(namespace, {}))
        for stack, known in stacks.items():
            if (VAR_LAYER.name, name) in known.references or (selector and matches(selector, known.labels)):
                self._wake((namespace, stack), retry=seen is not Seen.FOUND)

    def on_data(self, object_kind: str, seen: Seen, body: Body) -> None:
        namespace, name = body["metadata"]["namespace"], body["metadata"]["name"]
        key = (object_kind, namespace, name)
        earlier = self._contents.pop(key, None)
        if seen is not Seen.DELETED:
            entries = (entry for field in ("data", "binaryData") for entry in (body.get(field) or {}).items())
            self._contents[key] = hash(frozenset(entries))
        # Tools that sync Secrets touch their metadata often, and that must not start a failed Job again.
        changed = seen is Seen.DELETED or earlier != self._contents[key]
        if changed:
            self.sessions.reads.forget(key)
        with self._guard:
            readers = list(self._dependents.get((namespace, (object_kind, name)), ())) if changed else []
            writers = self._dependents.get((namespace, (_WRITTEN, name)), ()) if object_kind == "Secret" else ()
            owners = {stack: self._stacks[namespace][stack].owner for stack in writers}
        for stack in readers:
            self._wake((namespace, stack), retry=seen is not Seen.FOUND)
        for stack, owner in owners.items():
            settled = (namespace, stack) not in self._failures and is_as_written(body, owner, self.sessions.keyring)
            if seen is Seen.DELETED or not settled:
                self._wake((namespace, stack), retry=False)

    def on_job(self, _: Seen, body: Body) -> None:
        if stack := (body["metadata"].get("annotations") or {}).get(STACK_ANNOTATION):
            self._wake((body["metadata"]["namespace"], stack), retry=False)

    def _wake(self, key: Key, *, retry: bool) -> None:
        if retry:
            self._retries.add(key)
        self.queue.add(key)

    def _index(self, key: Key, stack: Stack | None, references: set[Reference]) -> None:
        namespace, name = key
        with self._guard:
            if earlier := self._stacks.setdefault(namespace, {}).pop(name, None):
                for reference in earlier.references:
                    self._dependents[namespace, reference].discard(name)
                    if not self._dependents[namespace, reference]:
                        del self._dependents[namespace, reference]
            if stack:
                references = references | {(_WRITTEN, each.secret.name) for each in stack.spec.targets if each.secret}
                self._stacks[namespace][name] = _Known(stack.owner, stack.labels, references)
                for reference in references:
                    self._dependents.setdefault((namespace, reference), set()).add(name)

    def _work(self, key: Key) -> None:
        began, retry = time.monotonic(), key in self._retries
        self._retries.discard(key)
        interval = self.reconciler.settings.interval
        if began - self._reads_since > min(_READS_LAST, interval):
            self.sessions.reads, self._reads_since = Memo(), began
        verdict: Verdict | None
        try:
            verdict = self.reconciler.reconcile(
                *key, retry=retry, depends=lambda stack, found: self._index(key, stack, found)
            )
        except Exception as cause:  # the status could not be written either
            verdict = failure_verdict(cause.problems if isinstance(cause, VarsmithError) else [unexpected(cause)])
            if key in self._signatures:
                _log.warning("%s", verdict.message, extra={"stack": "/".join(key)})
            else:  # it was deleted with its namespace, and so was our right to ask for it
                verdict = None
        telemetry.record(key, verdict, time.monotonic() - began)
        failures = self._failures.pop(key, 0)
        if verdict is None:
            self._index(key, None, set())
            self.reconciler.owners.forget(key)
            return
        if verdict.failed:
            self._failures[key] = failures + 1
        if retry and verdict.reason in ("Locked", "Unavailable"):  # it never got as far as trying
            self._retries.add(key)
        self.queue.add(key, next_delay(verdict, failures, interval))


def next_delay(verdict: Verdict, earlier_failures: int, interval: float) -> float:
    """Seconds until the next look, if nothing changes before."""
    backoff = min(_FIRST_BACKOFF * 2.0 ** min(earlier_failures, 20), _MAX_BACKOFF) if verdict.failed else float("inf")
    # Spread out, so that stacks which started together do not resync together for ever.
    return min(_POLLS.get(verdict.reason, backoff), interval * random.uniform(0.9, 1.1))
