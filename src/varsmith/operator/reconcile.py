"""One stack, brought in line with its manifest."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

from msgspec import structs

from varsmith.clients.addresses import ApiError
from varsmith.clients.kube import EVENT, Json
from varsmith.language.problems import VarsmithError, failure, unexpected
from varsmith.manifest.project import Project, Stack
from varsmith.manifest.references import object_references
from varsmith.operator.owners import Owners
from varsmith.operator.sessions import Sessions
from varsmith.operator.status import (
    RECONCILED,
    Verdict,
    delivery_events,
    event_body,
    failure_verdict,
    next_status,
    status_events,
    verdict_of,
)
from varsmith.sources.cluster_project import VAR_LAYER, VAR_STACK, as_document, read_layers
from varsmith.stacks.model import Hold
from varsmith.stacks.session import Session
from varsmith.sync.applying import apply_stack
from varsmith.sync.model import StackPlan
from varsmith.sync.planning import plan_stacks
from varsmith.sync.releasing import plan_release
from varsmith.targets.base import Intent
from varsmith.versions.kubernetes import APPLIED_NOTE

FINALIZER = "varsmith.dev/cleanup"
ADOPT_ANNOTATION = "varsmith.dev/adopt"
_log = logging.getLogger("varsmith.operator")
_DONE = Verdict(RECONCILED, "")

Reference = tuple[str, str]  # a kind and a name, in the stack's namespace
Depends = Callable[[Stack, set[Reference]], None]


class Reconciler:
    """Watches only say when to look. What is acted on is read from the API server, so it is never half-listed."""

    def __init__(self, sessions: Sessions) -> None:
        self.sessions, self.kube, self.settings = sessions, sessions.kube, sessions.settings
        self.owners = Owners()

    def reconcile(self, namespace: str, name: str, *, retry: bool, depends: Depends) -> Verdict | None:
        """None once the stack is gone. `depends` hears what it reads, before that is read."""
        body = self.kube.get(VAR_STACK, namespace, name)
        if body is None or (_deleting(body) and FINALIZER not in body["metadata"].get("finalizers", [])):
            return None
        try:
            verdict = self._act(body, retry, depends)
        except VarsmithError as cause:
            verdict = failure_verdict(cause.problems)
        except Exception as cause:
            verdict = failure_verdict([unexpected(cause)])
        if _deleting(body) and (verdict.reason == RECONCILED or self._namespace_is_ending(body)):
            self._set_finalizer(body, wanted=False)
            return None
        status = next_status(body, verdict)
        if status != body.get("status"):
            self.kube.patch(VAR_STACK, namespace, name, {"status": status}, status=True)
            self._post(body, status_events(body.get("status") or {}, status, verdict))
        return verdict

    def _act(self, body: Json, retry: bool, depends: Depends) -> Verdict:
        metadata, project = body["metadata"], Project(None)
        project.add(as_document(VAR_STACK, body))
        stack = project.stack(f"{metadata['namespace']}/{metadata['name']}")
        self._load_layers(stack, project, depends)
        namesakes = self.owners.note(body)
        if _deleting(body) and (len(namesakes) > 1 or not stack.owner.startswith(f"{stack.namespace}/")):
            return _DONE  # what it delivered lives on under the other stack, or it was never allowed to deliver
        if namesakes[0] != stack.name:
            message = f'the older stack {namesakes[0]} has the same owner, "{stack.owner}"'
            raise failure("conflict", message, hint="Delete that stack to finish a rename, or change spec.owner.")
        intent = Intent(
            adopt=(metadata.get("annotations") or {}).get(ADOPT_ANNOTATION) == "true",
            retry=retry or metadata["generation"] != (body.get("status") or {}).get("observedGeneration"),
            waits=False,
        )
        with self.sessions.open(stack, project) as session:
            return (self._clean_up if _deleting(body) else self._deliver)(stack, body, session, intent)

    def _load_layers(self, stack: Stack, project: Project, depends: Depends) -> None:
        namespace, names, references = stack.namespace or "", list(stack.spec.layers), set[Reference]()
        try:
            shared, faults = self.sessions.reads.once(
                (VAR_LAYER.name, namespace), lambda: read_layers(self.kube, namespace)
            )
            project.layers = shared.layers
            with suppress(VarsmithError):  # evaluation will tell of a missing layer
                holders = project.holders(stack)
                names += (holder.label.removeprefix("layer ") for holder in holders if holder.is_layer)
                references = {reference for holder in holders for reference in object_references(holder.spec)}
        finally:
            depends(stack, references | {(VAR_LAYER.name, name) for name in names})
        if problems := [problem for name in sorted(faults.keys() & names) for problem in faults[name].problems]:
            raise VarsmithError(*problems)

    def _refuse_jobs_at_home(self, stack: Stack) -> None:
        shared_home = stack.namespace == self.settings.home and self.settings.namespaces != [stack.namespace]
        if shared_home and any(target.job for target in stack.spec.targets):
            message = "a Job in the operator's own namespace could read the key that serves every other"
            raise failure("refused", message, hint="Move the stack to another namespace.")

    def _deliver(self, stack: Stack, body: Json, session: Session, intent: Intent) -> Verdict:
        self._refuse_jobs_at_home(stack)
        targets = stack.spec.targets
        destroys = any(target.job and target.job.destroy_on_delete for target in targets)
        shares = any(target.workspace or target.variable_set or target.secret for target in targets)
        self._set_finalizer(body, wanted=destroys or (shares and stack.spec.deletion_policy == "delete"))
        verdict = self._apply(plan_stacks([stack], session, intent).stacks[0], body, session)
        if intent.adopt and not (verdict.failed or stack.spec.suspend):  # once, or two stacks would take turns for ever
            patch = {"metadata": {"annotations": {ADOPT_ANNOTATION: None}}}
            self.kube.patch(VAR_STACK, body["metadata"]["namespace"], stack.name, patch)
        return verdict

    def _clean_up(self, stack: Stack, body: Json, session: Session, intent: Intent) -> Verdict:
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
            hold = Hold(session.store.named(stack.owner, applied), "old")
            plan = plan_stacks([doomed], session, intent._replace(action="destroy"), hold).stacks[0]
            if (verdict := self._apply(plan, body, session)).reason != RECONCILED:
                return verdict
        return self._apply(plan_release(stack, session, intent, delete=True), body, session) if deletes else _DONE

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

    def _apply(self, plan: StackPlan, body: Json, session: Session) -> Verdict:
        result = apply_stack(plan, session)
        self._post(body, delivery_events(plan, result))
        return verdict_of(plan, result)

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


def _id(body: Json) -> str:
    return f"{body['metadata']['namespace']}/{body['metadata']['name']}"


def _deleting(body: Json) -> bool:
    return bool(body["metadata"].get("deletionTimestamp"))
