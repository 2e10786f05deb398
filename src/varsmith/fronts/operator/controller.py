"""When to reconcile which stack: after a change to anything that it uses, on an interval, and after a failure."""

from __future__ import annotations

import logging
import random
import time
from collections.abc import Hashable, Mapping
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from varsmith.fronts.operator import telemetry
from varsmith.fronts.operator.inputs import Reference, manifest_stamp
from varsmith.fronts.operator.queue import Key, WorkQueue
from varsmith.fronts.operator.reconcile import Occasion, Reconciler
from varsmith.fronts.operator.settling import Settling, Unsettled
from varsmith.fronts.operator.status import Verdict, failure_verdict
from varsmith.language.problems import VarsmithError, unexpected
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.schema import VarLayer
from varsmith.model.manifest.selectors import matches
from varsmith.providers.kubernetes.job_runs import STACK_ANNOTATION
from varsmith.providers.kubernetes.project import VAR_LAYER, selector_only
from varsmith.providers.kubernetes.secret_target import is_as_written
from varsmith.providers.kubernetes.watch import Seen

Body = Mapping[str, Any]
_log = logging.getLogger("varsmith.operator")
_POLLS = {"Progressing": 5.0, "Locked": 2.0}  # by reason: seconds until the next look, with no backing off
_FIRST_BACKOFF, _MAX_BACKOFF = 0.5, 300.0
_WRITTEN = "written Secret"


class _Known(NamedTuple):
    owner: str
    labels: dict[str, str]
    references: set[Reference]


class _Signature(NamedTuple):
    stamp: Hashable
    annotations: dict[str, str] | None


class Controller:
    def __init__(self, reconciler: Reconciler) -> None:
        self.reconciler, self.sessions = reconciler, reconciler.sessions
        self.queue = WorkQueue(self._work, reconciler.settings.workers)
        self._guard = Lock()
        self._stacks: dict[str, dict[str, _Known]] = {}  # by namespace, then name
        self._dependents: dict[tuple[str, Reference], set[str]] = {}
        self._signatures: dict[Key, _Signature] = {}
        self._contents: dict[tuple[str, str, str], int] = {}  # a hash of each ConfigMap's and Secret's data
        self._failures: dict[Key, int] = {}
        self._retries: set[Key] = set()  # a person changed something, so what failed for good may be tried again
        self._settlings: dict[Key, Settling] = {}
        self._edited: dict[str, float] = {}  # by namespace, when a stack or layer last changed

    def on_stack(self, seen: Seen, body: Body) -> None:
        metadata = body["metadata"]
        key = (metadata["namespace"], metadata["name"])
        earlier = self._signatures.get(key)
        if seen is Seen.DELETED:
            self._note_edit(seen, key[0])
            self._signatures.pop(key, None)
            for name in {key[1], *self.reconciler.owners.forget(key)}:
                self._wake((key[0], name), retry=False)
            return
        signature = _Signature(manifest_stamp(body), metadata.get("annotations"))
        if signature == earlier:  # our own status changes no part of it
            return
        if earlier is None or earlier.stamp != signature.stamp:
            self._note_edit(seen, key[0])
        if seen is Seen.FOUND:
            self._settling(key, inherited=True)
        self._signatures[key] = signature
        self.reconciler.owners.note(body)
        self._wake(key, retry=earlier is not None)

    def on_layer(self, seen: Seen, body: Body) -> None:
        namespace, name = body["metadata"]["namespace"], body["metadata"]["name"]
        self._note_edit(seen, namespace)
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

    def _wake(self, key: Key, *, retry: bool, delay: float = 0) -> None:
        if retry:
            self._retries.add(key)
        self.queue.add(key, delay)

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

    def _note_edit(self, seen: Seen, namespace: str) -> None:
        if seen is not Seen.FOUND:
            self._edited[namespace] = time.monotonic()

    def _settling(self, key: Key, *, inherited: bool = False) -> Settling:
        settings = self.reconciler.settings
        return self._settlings.setdefault(key, Settling(settings.settle, settings.grace, inherited=inherited))

    def _work(self, key: Key) -> None:
        began, retry = time.monotonic(), key in self._retries
        self._retries.discard(key)
        edited = self._edited.get(key[0], float("-inf"))
        occasion = Occasion(retry, self._settling(key), edited, partial(self._index, key))
        verdict: Verdict | None
        try:
            verdict = self.reconciler.reconcile(*key, occasion)
        except Unsettled as waiting:
            self._wake(key, retry=retry, delay=waiting.seconds)
            return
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
            self._settlings.pop(key, None)
            self.reconciler.owners.forget(key)
            return
        if verdict.failed:
            self._failures[key] = failures + 1
        never_tried = verdict.reason in ("Locked", "Unavailable")
        delay = next_delay(verdict, failures, self.reconciler.settings.interval)
        self._wake(key, retry=retry and never_tried, delay=delay)


def next_delay(verdict: Verdict, earlier_failures: int, interval: float) -> float:
    """Seconds until the next look, if nothing changes before."""
    backoff = min(_FIRST_BACKOFF * 2.0 ** min(earlier_failures, 20), _MAX_BACKOFF) if verdict.failed else float("inf")
    # Spread out, so that stacks which started together do not resync together for ever.
    return min(_POLLS.get(verdict.reason, backoff), interval * random.uniform(0.9, 1.1))
