"""When to reconcile which stack: after a change to anything that it uses, on an interval, and after a failure."""

from __future__ import annotations

import logging
import random
import time
from collections.abc import Callable, Hashable
from functools import partial

from varsmith.core.versions.keys import Keyring
from varsmith.fronts.operator import telemetry
from varsmith.fronts.operator.census import Census
from varsmith.fronts.operator.dependents import Dependents, KnownStack
from varsmith.fronts.operator.directory import Directory
from varsmith.fronts.operator.inputs import Reference
from varsmith.fronts.operator.layers import layer_kind, selectors_only
from varsmith.fronts.operator.outcomes import Outcome
from varsmith.fronts.operator.owners import Owners
from varsmith.fronts.operator.queue import WorkQueue
from varsmith.fronts.operator.reconcile import Occasion, Reconciler
from varsmith.fronts.operator.resources import CLUSTER, StackKey, annotation, key_of, manifest_stamp
from varsmith.fronts.operator.rollouts import Rollouts
from varsmith.fronts.operator.sets import Sets
from varsmith.fronts.operator.settings import Settings
from varsmith.fronts.operator.settling import Settling, Unsettled
from varsmith.fronts.operator.snapshot import ClusterReads, ObjectKey
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict, verdict_of_error
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.cluster_layers import takes_stack
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.objects import SHARED_NAMESPACE
from varsmith.model.manifest.schema import ClusterVarLayer, VarLayer
from varsmith.model.manifest.selectors import matches
from varsmith.providers.kubernetes.client import SECRET, Json
from varsmith.providers.kubernetes.job_runs import STACK_ANNOTATION
from varsmith.providers.kubernetes.project import VAR_LAYER, VAR_STACK
from varsmith.providers.kubernetes.secret_claims import is_as_written
from varsmith.providers.kubernetes.watch import Seen

_log = logging.getLogger("varsmith.operator")
_POLLS = {ReadyReason.PROGRESSING: 5.0, ReadyReason.LOCKED: 2.0}  # seconds until the next look, with no backing off
_CENSUS_SECONDS = 1.0
_FIRST_BACKOFF, _MAX_BACKOFF = 0.5, 300.0


class _Signature(NamedTuple):
    stamp: Hashable
    annotations: dict[str, str] | None


class Controller:
    def __init__(
        self, reconciler: Reconciler, settings: Settings, reads: ClusterReads, owners: Owners, keyring: Keyring
    ) -> None:
        self._reconciler, self._settings = reconciler, settings
        self._reads, self._owners, self._keyring = reads, owners, keyring
        self.queue = WorkQueue(self._work, settings.workers)
        self._dependents = Dependents()
        self._outcomes: dict[StackKey, Outcome] = {}
        self._census = Census(reads.client, self._dependents, self._outcomes, _CENSUS_SECONDS)
        self._directory, self._rollouts = Directory(reads.kinds), Rollouts(self._outcomes, self.queue.add)
        self.sets = Sets(reads.client, reads.kinds, settings.interval)
        self.queues = [self.queue, self._census.queue, self.sets.queue]
        self._signatures: dict[StackKey, _Signature] = {}
        self._layer_signatures: dict[StackKey, _Signature] = {}
        self._contents: dict[ObjectKey, int] = {}  # a hash of each ConfigMap's and Secret's data
        self._failures: dict[StackKey, int] = {}
        self._retries: set[StackKey] = set()  # a person changed something, so what failed for good may be tried again
        self._settlings: dict[StackKey, Settling] = {}
        self._edited: dict[str, float] = {}  # by namespace, when a stack or layer last changed

    def on_stack(self, seen: Seen, body: Json) -> None:
        key = key_of(body)
        self._reads.memory.hear(VAR_STACK, body)
        earlier = self._signatures.get(key)
        if seen is Seen.DELETED:
            self._note_edit(seen, key.namespace)
            self._signatures.pop(key, None)
            self.sets.on_stack(seen, body)
            self._directory.forget(key)
            for each in {key, *self._owners.forget(key)}:
                self._wake(each, retry=False)
            return
        signature = _Signature(manifest_stamp(body), body["metadata"].get("annotations"))
        if signature == earlier:  # our own status changes no part of it
            return
        if earlier is None or earlier.stamp != signature.stamp:
            self._note_edit(seen, key.namespace)
        if seen is Seen.FOUND:
            self._settling(key, inherited=True)
            self._census.expect(key)
        self._signatures[key] = signature
        self._owners.note(body)
        self.sets.on_stack(seen, body)
        self._directory.note(body)
        self._wake(key, retry=earlier is not None)

    def on_layer(self, seen: Seen, body: Json) -> None:
        """Of a namespace, or of the cluster."""
        key = key_of(body)
        earlier = self._layer_signatures.pop(key, None)
        if seen is Seen.DELETED:
            self._census.forget_layer(key)
        else:
            self._census.note_layer(body)
            self._layer_signatures[key] = _Signature(manifest_stamp(body), body["metadata"].get("annotations"))
            if self._layer_signatures[key] == earlier:  # our own status changes no part of it
                return
        self._note_edit(seen, key.namespace)
        self._reads.layers.forget(key.namespace)
        # A stack that is being reconciled may have read the old layer, and not yet be listed as its dependent.
        for running in self.queue.running():
            if key.namespace in (CLUSTER, running.namespace):
                self._wake(running, retry=False)
        reference, selects = Reference(layer_kind(key.namespace).name, key.name), self._selection_of(key, body)
        for stack in self._dependents.in_namespace(key.namespace):
            if reference in stack.reads or selects(stack):
                self._wake(stack.key, retry=seen is not Seen.FOUND)

    def _selection_of(self, key: StackKey, layer: Json) -> Callable[[KnownStack], bool]:
        """Whether a stack may take the layer from now on."""
        document = selectors_only(layer_kind(key.namespace), layer)
        if key.namespace != CLUSTER:
            selector = decode(document, VarLayer, self._reads.kinds).spec.selector
            return lambda stack: selector is not None and matches(selector, stack.labels)
        spec = decode(document, ClusterVarLayer, self._reads.kinds).spec

        def selects(stack: KnownStack) -> bool:
            labels = self._reads.known_labels.get(stack.key.namespace)
            if spec.namespace_selector and labels and not matches(spec.namespace_selector, labels):
                return False
            return takes_stack(spec, stack.labels) or Reference(VAR_LAYER.name, key.name) in stack.reads

        return selects

    def on_relabelled(self, namespace: str) -> None:
        for stack in self._dependents.in_namespace(namespace):
            self._wake(stack.key, retry=False)

    def on_shared(self, kind: str, seen: Seen, body: Json) -> None:
        """For an object of the operator's namespace that has, or had, the label."""
        key = ObjectKey(kind, body["metadata"]["name"], SHARED_NAMESPACE)
        if self._has_changed(key, seen, body):
            for reader in self._dependents.readers(CLUSTER, Reference(kind, key.name, is_shared=True)):
                self._wake(reader.key, retry=seen is not Seen.FOUND)

    def _has_changed(self, key: ObjectKey, seen: Seen, body: Json) -> bool:
        """Tools that sync Secrets touch their metadata often, and that must not start a failed Job again."""
        earlier = self._contents.pop(key, None)
        if seen is not Seen.DELETED:
            self._contents[key] = _hash_of_data(body)
            if earlier == self._contents[key]:
                return False
        self._reads.objects.forget(key)
        return True

    def on_data(self, kind: str, seen: Seen, body: Json) -> None:
        namespace, name = key_of(body)
        if self._has_changed(ObjectKey(kind, name, namespace), seen, body):
            for reader in self._dependents.readers(namespace, Reference(kind, name)):
                self._wake(reader.key, retry=seen is not Seen.FOUND)
        if kind == SECRET.name:
            self._reads.memory.hear(SECRET, body)
            for writer in self._dependents.writers(namespace, name):
                in_order = writer.key not in self._failures and is_as_written(body, writer.owner, self._keyring)
                if seen is Seen.DELETED or not in_order:
                    self._wake(writer.key, retry=False)

    def on_job(self, _: Seen, body: Json) -> None:
        if name := annotation(body, STACK_ANNOTATION):
            self._wake(StackKey(body["metadata"]["namespace"], name), retry=False)

    def _wake(self, key: StackKey, *, retry: bool, delay: float = 0) -> None:
        if retry:
            self._retries.add(key)
        self.queue.add(key, delay)

    def _note_edit(self, seen: Seen, namespace: str) -> None:
        if seen is not Seen.FOUND:
            self._edited[namespace] = time.monotonic()

    def _settling(self, key: StackKey, *, inherited: bool = False) -> Settling:
        settings = self._settings
        return self._settlings.setdefault(key, Settling(settings.settle, settings.grace, inherited=inherited))

    def _work(self, key: StackKey) -> None:
        began, retry = time.monotonic(), key in self._retries
        self._retries.discard(key)
        edited = max(self._edited.get(scope, float("-inf")) for scope in (key.namespace, CLUSTER))
        layers = self._dependents.layers_of(key)
        last = self._outcomes.get(key)
        occasion = Occasion(
            retry,
            self._settling(key),
            edited,
            partial(self._dependents.note, key),
            self._directory,
            self._rollouts,
            self.sets,
            was_ready=bool(last and last.is_ready),
        )
        try:
            outcome = self._reconciler.reconcile(key, occasion)
        except Unsettled as waiting:
            self._census.recount(key, layers ^ self._dependents.layers_of(key))
            self._wake(key, retry=retry, delay=waiting.seconds)
            return
        except Exception as cause:
            outcome = self._unreported_failure(key, cause)
        verdict = outcome.verdict if outcome else None
        self._rollouts.note_outcome(key, outcome)
        self._census.note_stack(key, layers | self._dependents.layers_of(key))
        telemetry.record(key, verdict, time.monotonic() - began)
        failures = self._failures.pop(key, 0)
        if verdict is None:
            self._reconciler.forget(key)
            self._dependents.forget(key)
            self._settlings.pop(key, None)
            self._owners.forget(key)
            return
        if verdict.failed:
            self._failures[key] = failures + 1
        never_tried = verdict.reason in (ReadyReason.LOCKED, ReadyReason.UNAVAILABLE, ReadyReason.WAITING)
        self._wake(key, retry=retry and never_tried, delay=next_delay(verdict, failures, self._settings.interval))

    def _unreported_failure(self, key: StackKey, cause: Exception) -> Outcome | None:
        """The stack could not be read, or its status not be written."""
        if key not in self._signatures:  # it was deleted with its namespace, and so was our right to ask for it
            return None
        verdict = verdict_of_error(cause)
        _log.warning("%s", verdict.message, extra={"stack": str(key)})
        return Outcome(verdict, read_at=time.monotonic())


def next_delay(verdict: Verdict, earlier_failures: int, interval: float) -> float:
    """Seconds until the next look, if nothing changes before."""
    backoff = min(_FIRST_BACKOFF * 2.0 ** min(earlier_failures, 20), _MAX_BACKOFF) if verdict.failed else float("inf")
    # Spread out, so that stacks which started together do not resync together for ever.
    return min(_POLLS.get(verdict.reason, backoff), verdict.again_in, interval * random.uniform(0.9, 1.1))


def _hash_of_data(body: Json) -> int:
    return hash(frozenset(entry for field in ("data", "binaryData") for entry in (body.get(field) or {}).items()))
