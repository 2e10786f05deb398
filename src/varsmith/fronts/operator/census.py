"""Each layer's status: how many stacks take it, and how many of those are Ready on it."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Iterable, Mapping

from varsmith.fronts.operator.dependents import Dependents
from varsmith.fronts.operator.inputs import Reference
from varsmith.fronts.operator.layers import layer_kind
from varsmith.fronts.operator.outcomes import Outcome
from varsmith.fronts.operator.queue import WorkQueue
from varsmith.fronts.operator.resources import CLUSTER, StackKey, key_of, manifest_stamp
from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import Json, KubernetesClient
from varsmith.providers.kubernetes.project import CLUSTER_VAR_LAYER

_log = logging.getLogger("varsmith.operator")
_RETRY_SECONDS = 30.0


class _Layer(NamedTuple):
    stamp: Hashable
    generation: int
    status: Json | None


class Census:
    """A count is written at most once in `period`, however many stacks change meanwhile."""

    def __init__(
        self, client: KubernetesClient, dependents: Dependents, outcomes: Mapping[StackKey, Outcome], period: float
    ) -> None:
        self._client, self._dependents, self._outcomes, self._period = client, dependents, outcomes, period
        self._layers: dict[StackKey, _Layer] = {}
        self._unheard: set[StackKey] = set()
        self.queue = WorkQueue(self._count, 1)

    def note_layer(self, body: Json) -> None:
        key = key_of(body)
        self._layers[key] = _Layer(manifest_stamp(body), body["metadata"]["generation"], body.get("status"))
        self.queue.add(key, self._period)

    def forget_layer(self, key: StackKey) -> None:
        self._layers.pop(key, None)

    def expect(self, stack: StackKey) -> None:
        """A new leader counts only once it has heard from the stacks, or every count would drop and climb again."""
        self._unheard.add(stack)

    def note_stack(self, stack: StackKey, layers: Iterable[Reference]) -> None:
        """With the layers that it takes, and those that it took before."""
        self._unheard.discard(stack)
        self.recount(stack, layers)

    def recount(self, stack: StackKey, layers: Iterable[Reference]) -> None:
        for layer in layers:
            namespace = CLUSTER if layer.kind == CLUSTER_VAR_LAYER.name else stack.namespace
            self.queue.add(StackKey(namespace, layer.name), self._period)

    def _count(self, key: StackKey) -> None:
        layer = self._layers.get(key)
        if layer is None:
            return
        if any(key.namespace in (CLUSTER, each.namespace) for each in self._unheard.copy()):
            self.queue.add(key, self._period)
            return
        kind = layer_kind(key.namespace)
        reference = Reference(kind.name, key.name)
        outcomes = [self._outcomes.get(each.key) for each in self._dependents.readers(key.namespace, reference)]
        ready = [each for each in outcomes if each and each.is_ready and each.layers.get(reference) == layer.stamp]
        status = {"observedGeneration": layer.generation, "stacks": len(outcomes), "ready": len(ready)}
        if status == layer.status:
            return
        try:
            self._client.patch(kind, key.namespace, key.name, {"status": status}, status=True)
        except ApiError as cause:
            if cause.status != 404:
                _log.warning("%s", cause)
                self.queue.add(key, _RETRY_SECONDS)
