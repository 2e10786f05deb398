"""One stack, brought in line with its manifest."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from varsmith.core.stacks.evaluation import Evaluation, PinnedValues
from varsmith.core.stacks.session import Session
from varsmith.core.sync.applier import apply_stack
from varsmith.core.sync.planner import plan_stacks
from varsmith.core.sync.plans import StackPlan
from varsmith.core.sync.release import plan_release
from varsmith.core.targets.target import Intent, Pending
from varsmith.fronts.operator.events import delivery_events, event_body, status_events
from varsmith.fronts.operator.inputs import Depends, manifest_stamp, read_inputs
from varsmith.fronts.operator.owners import Owners
from varsmith.fronts.operator.reads import Snapshot
from varsmith.fronts.operator.sessions import Sessions
from varsmith.fronts.operator.settling import Settling, Unsettled
from varsmith.fronts.operator.status import RECONCILED, Verdict, failure_verdict, next_status, verdict_of
from varsmith.language.problems import VarsmithError, failure, unexpected
from varsmith.model.manifest.project import Project, Stack
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import EVENT, Json
from varsmith.providers.kubernetes.project import VAR_STACK, as_document
from varsmith.providers.kubernetes.store import APPLIED_NOTE

FINALIZER = "varsmith.dev/cleanup"
ADOPT_ANNOTATION = "varsmith.dev/adopt"
_log = logging.getLogger("varsmith.operator")
_DONE = Verdict(RECONCILED, "")


class Occasion(NamedTuple):
    """What the controller knows of a stack as its turn comes."""

    retry: bool  # a person changed something, so what failed for good may be tried again
    settling: Settling
    namespace_edited: float  # when a stack or layer there last changed
    depends: Depends  # hears what the stack reads, before that is read


class _Work(NamedTuple):
    body: Json
    stack: Stack
    session: Session
    intent: Intent
    settling: Settling


class Reconciler:
    """Watches only say when to look. What is acted on is read from the API server, so it is never half-listed."""

    def __init__(self, sessions: Sessions) -> None:
        self.sessions, self.kube, self.settings = sessions, sessions.kube, sessions.settings
        self.owners = Owners()

    def reconcile(self, namespace: str, name: str, occasion: Occasion) -> Verdict | None:
        """None once the stack is gone. Raises Unsettled while a change to its inputs may be incomplete."""
        snapshot = Snapshot(self.sessions.reads, occasion.settling.read_not_before())
        body = self.kube.get(VAR_STACK, namespace, name)
        if body is None or (_deleting(body) and FINALIZER not in body["metadata"].get("finalizers", [])):
            return None
        try:
            # An ending namespace is asked about first, since our rights there are about to go too.
            is_abandoned = _deleting(body) and self._namespace_is_ending(body)
            verdict = _DONE if is_abandoned else self._act(body, snapshot, occasion)
        except Unsettled as waiting:
            if waiting.reason:
                self._report(body, Verdict("Settling", waiting.reason))
            raise
        except VarsmithError as cause:
            verdict = failure_verdict(cause.problems)
        except Exception as cause:
            verdict = failure_verdict([unexpected(cause)])
        occasion.settling.is_overdue = False
        if _deleting(body) and verdict.reason == RECONCILED:
            self._set_finalizer(body, wanted=False)
            return None
        self._report(body, verdict)
        return verdict

    def _report(self, body: Json, verdict: Verdict) -> None:
        metadata, status = body["metadata"], next_status(body, verdict)
        if status != body.get("status"):
            self.kube.patch(VAR_STACK, metadata["namespace"], metadata["name"], {"status": status}, status=True)
            self._post(body, status_events(body.get("status") or {}, status, verdict))

    def _act(self, body: Json, snapshot: Snapshot, occasion: Occasion) -> Verdict:
        metadata, project = body["metadata"], Project(None)
        project.add(as_document(VAR_STACK, body))
        stack = project.stack(f"{metadata['namespace']}/{metadata['name']}")
        intent = Intent(
            adopt=(metadata.get("annotations") or {}).get(ADOPT_ANNOTATION) == "true",
            retry=occasion.retry or metadata["generation"] != (body.get("status") or {}).get("observedGeneration"),
            waits=False,
        )
        with self.sessions.open(stack, project, snapshot) as session:
            inputs = read_inputs(body, stack, session, snapshot, occasion.depends)
            namesakes = self.owners.note(body)
            if not _deleting(body) and namesakes[0] == stack.name:  # at once, as a deletion may follow at once
                self._set_finalizer(body, wanted=_needs_clean_up(stack))
            occasion.settling.require_settled(inputs, snapshot.read_at, occasion.namespace_edited)
            if _deleting(body) and (len(namesakes) > 1 or not stack.owner.startswith(f"{stack.namespace}/")):
                return _DONE  # what it delivered lives on under the other stack, or it was never allowed to deliver
            if namesakes[0] != stack.name:
                message = f'the older stack {namesakes[0]} has the same owner, "{stack.owner}"'
                raise failure("conflict", message, hint="Delete that stack to finish a rename, or change spec.owner.")
            work = _Work(body, stack, session, intent, occasion.settling)
            return self._clean_up(work) if _deleting(body) else self._deliver(work, snapshot.read_at)

    def _refuse_jobs_at_home(self, stack: Stack) -> None:
        shared_home = stack.namespace == self.settings.home and self.settings.namespaces != [stack.namespace]
        if shared_home and any(target.job for target in stack.spec.targets):
            message = "a Job in the operator's own namespace could read the key that serves every other"
            raise failure("refused", message, hint="Move the stack to another namespace.")

    def _deliver(self, work: _Work, read_at: float) -> Verdict:
        stack = work.stack
        self._refuse_jobs_at_home(stack)
        plan = plan_stacks([stack], work.session, work.intent).stacks[0]
        if plan.delivery:
            has_history = plan.number > 1 or plan.active_digest is not None
            offers = _losable_offers(plan.delivery.evaluation)
            work.settling.require_grace(offers, read_at, writes=plan.pending, has_history=has_history)
        verdict = self._apply(plan, work)
        # Only once, or two stacks would take turns for ever.
        if work.intent.adopt and not (verdict.failed or stack.spec.suspend):
            patch = {"metadata": {"annotations": {ADOPT_ANNOTATION: None}}}
            self.kube.patch(VAR_STACK, work.body["metadata"]["namespace"], stack.name, patch)
        return verdict

    def _clean_up(self, work: _Work) -> Verdict:
        stack, session, intent = work.stack, work.session, work.intent
        spec = stack.spec
        destroying = [target for target in spec.targets if target.job and target.job.destroy_on_delete]
        deletes = spec.deletion_policy == "delete"
        if spec.suspend and (destroying or deletes):
            return Verdict("Suspended", "the deletion waits until the stack is no longer suspended")
        records = session.store.state(stack.owner).targets.values()
        applied = next((record.notes[APPLIED_NOTE] for record in records if APPLIED_NOTE in record.notes), None)
        if destroying and applied:
            self._refuse_jobs_at_home(stack)
            doomed = stack._replace(spec=structs.replace(spec, targets=destroying, deletion_policy="retain"))
            hold = PinnedValues(session.store.named(stack.owner, applied), "old")
            plan = plan_stacks([doomed], session, intent._replace(action="destroy"), hold).stacks[0]
            if (verdict := self._apply(plan, work)).reason != RECONCILED:
                return verdict
        return self._apply(plan_release(stack, session, intent, delete=True), work) if deletes else _DONE

    def _namespace_is_ending(self, body: Json) -> bool:
        """Then no lock or Job can be created, and holding on would block it for ever. Asking so needs no new right."""
        try:
            self.kube.create(
                EVENT, body["metadata"]["namespace"], event_body(body, "Normal", "Probe", ""), dry_run=True
            )
        except ApiError as cause:
            if cause.status == 403 and "is being terminated" in str(cause):
                _log.warning("its namespace is being deleted, so nothing was cleaned up", extra={"stack": _id(body)})
                return True
        return False

    def _apply(self, plan: StackPlan, work: _Work) -> Verdict:
        is_superseded = False

        def confirm() -> None:
            nonlocal is_superseded
            is_superseded = is_superseded or not self._still_stands(work)
            if is_superseded:
                raise Pending("the stack has changed")

        result = apply_stack(plan, work.session, confirm)
        self._post(work.body, delivery_events(plan, result))
        if is_superseded:
            work.settling.is_overdue = True  # or a stack that is edited faster than it is planned would starve
            raise Unsettled(0)
        return verdict_of(plan, result)

    def _still_stands(self, work: _Work) -> bool:
        """Reads the stack again. An overdue delivery passes over an edit, but never a deletion or a suspension."""
        planned = work.body
        current = self.kube.get(VAR_STACK, planned["metadata"]["namespace"], work.stack.name)
        if current is None or current["metadata"]["uid"] != planned["metadata"]["uid"]:
            return False
        if manifest_stamp(current) == manifest_stamp(planned):
            return True
        is_stopped = _deleting(current) or (current.get("spec") or {}).get("suspend")
        return work.settling.is_overdue and not is_stopped

    def _set_finalizer(self, body: Json, *, wanted: bool) -> None:
        metadata = body["metadata"]
        finalizers = metadata.get("finalizers") or []
        if wanted != (FINALIZER in finalizers):
            finalizers = [*finalizers, FINALIZER] if wanted else [each for each in finalizers if each != FINALIZER]
            patch = {"metadata": {"finalizers": finalizers, "resourceVersion": metadata["resourceVersion"]}}
            self.kube.patch(VAR_STACK, metadata["namespace"], metadata["name"], patch)

    def _post(self, body: Json, events: Iterable[tuple[str, str, str]]) -> None:
        for kind, reason, message in events:
            level = logging.WARNING if kind == "Warning" else logging.INFO
            _log.log(level, "%s", message, extra={"stack": _id(body), "reason": reason})
            with suppress(ApiError):  # the status and the log say it too
                self.kube.create(EVENT, body["metadata"]["namespace"], event_body(body, kind, reason, message))


def _needs_clean_up(stack: Stack) -> bool:
    targets = stack.spec.targets
    destroys = any(target.job and target.job.destroy_on_delete for target in targets)
    shares = any(target.workspace or target.variable_set or target.secret for target in targets)
    return destroys or (shares and stack.spec.deletion_policy == "delete")


def _losable_offers(evaluation: Evaluation) -> Counter[object]:
    """Without an optional source, no offer can be lost in silence."""
    if not any(source.optional for holder in evaluation.levels for source in holder.spec.vars_from):
        return Counter()
    return Counter((offer.holder, offer.name) for offer in evaluation.offers if offer.tier == "manifest")


def _id(body: Json) -> str:
    return f"{body['metadata']['namespace']}/{body['metadata']['name']}"


def _deleting(body: Json) -> bool:
    return bool(body["metadata"].get("deletionTimestamp"))
