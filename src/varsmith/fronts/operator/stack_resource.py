"""One VarStack as a reconciliation has read it, and all that the operator writes on it."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from contextlib import suppress

from varsmith.core.ports.clock import Clock
from varsmith.fronts.operator.events import ClusterEvent, EventReason, event_body, status_events
from varsmith.fronts.operator.resources import annotation, is_deleting, key_of
from varsmith.fronts.operator.status import next_status, ready_condition, ready_since
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import EVENT, Json, NamespaceEnding
from varsmith.providers.kubernetes.project import VAR_STACK
from varsmith.providers.kubernetes.recalling import RecallingClient

FINALIZER = "varsmith.dev/cleanup"
ADOPT_ANNOTATION = "varsmith.dev/adopt"
_log = logging.getLogger("varsmith.operator")


class StackResource:
    def __init__(self, client: RecallingClient, clock: Clock, body: Json) -> None:
        self._client, self._clock = client, clock
        self.body, self.key = body, key_of(body)
        self.is_deleting = is_deleting(body)
        self._finalizers: list[str] = body["metadata"].get("finalizers") or []
        self._status: Json = body.get("status") or {}

    @property
    def has_finalizer(self) -> bool:
        return FINALIZER in self._finalizers

    @property
    def asks_to_adopt(self) -> bool:
        return annotation(self.body, ADOPT_ANNOTATION) == "true"

    @property
    def has_new_spec(self) -> bool:
        return bool(self.body["metadata"]["generation"] != self._status.get("observedGeneration"))

    @property
    def is_waiting(self) -> bool:
        return not self.has_new_spec and ready_condition(self._status).get("reason") == ReadyReason.WAITING

    @property
    def ready_since(self) -> float:
        """Once a verdict has been reported."""
        return ready_since(self._status)

    def read_again(self) -> Json | None:
        """None if it is gone, even if another has taken its name."""
        current = self._client.get(VAR_STACK, *self.key)
        if current is None or current["metadata"]["uid"] != self.body["metadata"]["uid"]:
            return None
        self._status = current.get("status") or {}
        return current

    def verify(self) -> None:
        """Raises Outdated if it, or another of its objects, was recalled wrongly."""
        self._client.verify()

    def report(self, verdict: Verdict) -> None:
        status = next_status(self.body | {"status": self._status}, verdict, self._clock.timestamp())
        if status != self._status:
            self._client.patch(VAR_STACK, *self.key, {"status": status}, status=True)
            self.post(status_events(self._status, status, verdict))
            self._status = status

    def post(self, events: Iterable[ClusterEvent]) -> None:
        for event in events:
            level = logging.WARNING if event.is_warning else logging.INFO
            _log.log(level, "%s", event.message, extra={"stack": str(self.key), "reason": event.reason})
            with suppress(ApiError):  # the status and the log say it too
                self._create(event)

    def set_finalizer(self, *, wanted: bool) -> None:
        if wanted != self.has_finalizer:
            self.verify()
            others = [each for each in self._finalizers if each != FINALIZER]
            finalizers = [*others, FINALIZER] if wanted else others
            self._patch_metadata(
                {"finalizers": finalizers, "resourceVersion": self.body["metadata"]["resourceVersion"]}
            )

    def end_adoption(self) -> None:
        self._patch_metadata({"annotations": {ADOPT_ANNOTATION: None}})

    def namespace_is_ending(self) -> bool:
        """It is asked by a dry run of an ClusterEvent, which needs no right that the operator lacks."""
        try:
            self._create(ClusterEvent(EventReason.PROBE, ""), dry_run=True)
        except ApiError as cause:
            return isinstance(cause, NamespaceEnding)
        return False

    def _create(self, event: ClusterEvent, *, dry_run: bool = False) -> None:
        body = event_body(self.body, event, self._clock.timestamp())
        self._client.create(EVENT, self.key.namespace, body, dry_run=dry_run)

    def _patch_metadata(self, metadata: Json) -> None:
        self._client.patch(VAR_STACK, *self.key, {"metadata": metadata})
