"""One stack, brought in line with its manifest."""

from __future__ import annotations

import logging
import time
from contextlib import suppress
from functools import partial

from varsmith.core.order.graph import Graph
from varsmith.core.ports.clock import Clock
from varsmith.core.targets.delivery import Intent
from varsmith.fronts.operator.causes import ClusterWitness
from varsmith.fronts.operator.directory import Directory
from varsmith.fronts.operator.inputs import Manifests, OnReferences, ReadStack, read_stack
from varsmith.fronts.operator.outcomes import Outcome
from varsmith.fronts.operator.owners import Owners
from varsmith.fronts.operator.resources import StackKey
from varsmith.fronts.operator.rollouts import Needs, Rollouts, needs_of
from varsmith.fronts.operator.sets import Sets
from varsmith.fronts.operator.settings import Settings
from varsmith.fronts.operator.settling import ReadTooEarly, Settling, Unsettled
from varsmith.fronts.operator.snapshot import ClusterReads, ClusterSnapshot
from varsmith.fronts.operator.stack_objects import StackObjects
from varsmith.fronts.operator.stack_resource import StackResource
from varsmith.fronts.operator.tenancy import Tenancy
from varsmith.fronts.operator.verdicts import NOTHING_TO_DO, REMEDIES, ReadyReason, Verdict, verdict_of_error
from varsmith.fronts.operator.work import Work, needs_clean_up
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Order
from varsmith.providers.kubernetes.client import Outdated
from varsmith.providers.kubernetes.project import CLUSTER_VAR_LAYER, VAR_STACK

_log = logging.getLogger("varsmith.operator")


class Occasion(NamedTuple):
    """What the controller knows of a stack as its turn comes."""

    retry: bool  # a person changed something, so what failed for good may be tried again
    settling: Settling
    namespace_edited: float  # when a stack or layer there last changed
    on_references: OnReferences  # hears what the stack reads, before that is read
    directory: Directory
    rollouts: Rollouts
    sets: Sets
    was_ready: bool


class Reconciler:
    """Watches only say when to look. What is acted on comes from the API server, so it is never half-listed.

    A stack that was Ready is first tried on its own objects as we left them. That guess is checked on the way: the
    history by taking the lock, the stack by the read before each write, a Secret by its conditional write, and what
    is left by a read before the status is written.
    """

    def __init__(self, reads: ClusterReads, owners: Owners, tenancy: Tenancy, settings: Settings) -> None:
        self._reads, self._owners, self._tenancy, self._settings = reads, owners, tenancy, settings
        self._clock, self._manifests = Clock(), Manifests(reads.kinds)

    def forget(self, key: StackKey) -> None:
        self._manifests.forget(key)

    def reconcile(self, key: StackKey, occasion: Occasion) -> Outcome | None:
        """None once the stack is gone. Raises Unsettled while a change to its inputs may be incomplete."""
        with suppress(ReadTooEarly):
            return self._guess_or_read(key, occasion)
        return self._guess_or_read(key, occasion)  # at once, so that the stacks behind it get the fresh reads

    def _guess_or_read(self, key: StackKey, occasion: Occasion) -> Outcome | None:
        if occasion.was_ready:
            with suppress(Outdated):
                return self._attempt(key, occasion, guesses=True)
        return self._attempt(key, occasion, guesses=False)

    def _attempt(self, key: StackKey, occasion: Occasion, *, guesses: bool) -> Outcome | None:
        not_before = max(occasion.settling.read_not_before(), occasion.rollouts.read_not_before(key))
        snapshot = ClusterSnapshot(self._reads, not_before, guesses=guesses)
        body = snapshot.client().recall(VAR_STACK, *key)
        if body is None:
            return None
        resource = StackResource(snapshot.client(), self._clock, body)
        if resource.is_deleting and not resource.has_finalizer:
            return None
        if resource.is_deleting and guesses:  # a clean-up happens once, and rests on reads alone
            raise Outdated
        read = None
        try:
            if self._is_in_ending_namespace(resource):
                verdict = NOTHING_TO_DO
            else:
                read = read_stack(resource.body, self._manifests, snapshot, occasion.on_references)
                verdict = self._act(resource, read, snapshot, occasion)
        except Unsettled as waiting:
            if waiting.reason:
                resource.verify()
                resource.report(Verdict(ReadyReason.SETTLING, waiting.reason))
            raise
        except Outdated:
            raise
        except Exception as cause:
            verdict = verdict_of_error(cause)
        resource.verify()
        occasion.settling.end_attempt()
        if resource.is_deleting and verdict.reason is ReadyReason.RECONCILED:
            resource.set_finalizer(wanted=False)
            return None
        layers = read.inputs.taken if read else {}
        if read:
            verdict = verdict._replace(
                cluster_layers=sorted(each.name for each in layers if each.kind == CLUSTER_VAR_LAYER.name)
            )
        resource.report(verdict)
        return Outcome(verdict, layers, snapshot.read_at, time.monotonic(), resource.ready_since)

    def _is_in_ending_namespace(self, resource: StackResource) -> bool:
        """That takes no lock or Job, so holding on would block it for ever. Our rights there are about to go too."""
        if not (resource.is_deleting and resource.namespace_is_ending()):
            return False
        _log.warning("its namespace is being deleted, so nothing was cleaned up", extra={"stack": str(resource.key)})
        return True

    def _act(self, resource: StackResource, read: ReadStack, snapshot: ClusterSnapshot, occasion: Occasion) -> Verdict:
        stack, project, inputs = read
        oldest, *younger = self._owners.note(resource.body)
        if not resource.is_deleting and oldest == resource.key:  # before settling, as a deletion may follow at once
            resource.set_finalizer(wanted=needs_clean_up(stack))
        occasion.settling.require_settled(inputs, snapshot.read_at, occasion.namespace_edited)
        if resource.is_deleting and (younger or not stack.owner.startswith(f"{stack.namespace}/")):
            return NOTHING_TO_DO  # what it delivered lives on under its namesake, or it was never allowed to deliver
        if oldest != resource.key:
            message = f'the older stack {oldest.name} has the same owner, "{stack.owner}"'
            raise failure("conflict", message, hint="Delete that stack to finish a rename, or change spec.owner.")
        intent = Intent(
            adopt=resource.asks_to_adopt, retry=occasion.retry or resource.has_new_spec, waits=False, remedies=REMEDIES
        )
        may_run_jobs = self._settings.allows_jobs_in(resource.key.namespace)
        project = occasion.directory.with_upstream(project, stack, snapshot)
        if resource.is_deleting:  # what it depends on may have gone first
            project = project._replace(order=Order.NONE)
        needs = needs_of(Graph(project), stack) if len(project.stacks) > 1 else Needs()
        occasion.rollouts.note_needs(resource.key, needs)
        gate = (
            partial(occasion.rollouts.hold, resource.key, needs, is_told=resource.is_waiting) if needs.soaks else None
        )
        with self._tenancy.open(stack, project, snapshot) as deliverers:
            objects = StackObjects(resource.body, project, snapshot, occasion.sets.writes_to, self._settings.home)
            applier = deliverers.applier._replace(witness=ClusterWitness(objects, deliverers.history).testify)
            work = Work(resource, stack, deliverers._replace(applier=applier), intent, occasion.settling, may_run_jobs)
            return work.clean_up() if resource.is_deleting else work.deliver(snapshot.read_at, gate)
