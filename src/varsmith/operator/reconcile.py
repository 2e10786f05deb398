"""One stack, brought in line with its manifest."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from msgspec import structs

from varsmith.clients.addresses import ApiError
from varsmith.clients.kube import EVENT, Json, Kube
from varsmith.manifest.project import Project, Stack
from varsmith.manifest.references import object_references
from varsmith.memo import Memo
from varsmith.module.engine import Engine
from varsmith.operator.settings import Settings
from varsmith.operator.status import (
    Verdict,
    delivery_events,
    event_body,
    failure_verdict,
    next_status,
    status_events,
    verdict_of,
)
from varsmith.problems import VarsmithError, failure, unexpected
from varsmith.sources.cluster_project import VAR_LAYER, VAR_STACK, as_document, read_project
from varsmith.stacks.model import Hold
from varsmith.stacks.session import Session
from varsmith.sync.applying import apply_stack
from varsmith.sync.model import StackPlan
from varsmith.sync.planning import plan_stacks
from varsmith.sync.releasing import plan_release
from varsmith.targets.base import Intent
from varsmith.versions.keys import Keyring

FINALIZER = "varsmith.dev/cleanup"
ADOPT_ANNOTATION = "varsmith.dev/adopt"
_log = logging.getLogger("varsmith.operator")
# All that git may see of the operator's environment.
_LENT = (
    "PATH",
    "HOME",
    "TMPDIR",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "HTTPS_PROXY",
    "NO_PROXY",
    "VARSMITH_CACHE",
)

Reference = tuple[str, str]  # a kind and a name, in the stack's namespace


class Reconciler:
    """Watches only say when to look. What is acted on is read from the API server, so it is never half-listed."""

    def __init__(self, kube: Kube, settings: Settings, keyring: Keyring, environ: Mapping[str, str]) -> None:
        self.kube, self.settings, self.keyring = kube, settings, keyring
        self.environ = {name: text for name, text in environ.items() if name.upper() in _LENT} | {
            "VARSMITH_ACTOR": "operator"
        }
        self.reads = Memo()  # shared by the stacks that one change sets off

    def reconcile(
        self, namespace: str, name: str, *, retry: bool, depends: Callable[[Stack, set[Reference]], None]
    ) -> Verdict | None:
        """None once the stack is gone. `depends` hears what it reads, before that is read."""
        body = self.kube.get(VAR_STACK, namespace, name)
        if body is None or (_deleting(body) and FINALIZER not in body["metadata"].get("finalizers", [])):
            return None
        body = VAR_STACK.header | body
        project = Project(None)
        session = self._session(project, body)
        try:
            with session.cleanup:
                project.add(as_document(VAR_STACK, body))
                stack = project.stack(f"{namespace}/{name}")
                self._load_layers(stack, project, depends)
                adopt = (body["metadata"].get("annotations") or {}).get(ADOPT_ANNOTATION) == "true"
                verdict = self._act(stack, body, session, Intent(adopt=adopt, retry=retry, waits=False))
        except VarsmithError as cause:
            verdict = failure_verdict(cause.problems)
        except Exception as cause:
            verdict = failure_verdict([unexpected(cause)])
        if _deleting(body) and (verdict.reason == "Reconciled" or "is being terminated" in verdict.message):
            # In a namespace that is going away nothing can be created, and holding on would block it for ever.
            self._set_finalizer(body, wanted=False)
            return None
        status = next_status(body, verdict)
        if status != body.get("status"):
            self.kube.patch(VAR_STACK, namespace, name, {"status": status}, status=True)
            self._post(body, status_events(body.get("status") or {}, status, verdict))
        return verdict

    def _session(self, project: Project, body: Json) -> Session:
        jobs = (target.get("job") for target in (body.get("spec") or {}).get("targets") or [])
        engine = next((job["engine"] for job in jobs if job and "engine" in job), "tofu")
        session = Session(self.environ, Engine(engine, None), project)
        session.kube, session.objects, session.store_address = self.kube, self.reads, "kubernetes"
        session.confined, session.allowed_addresses = True, self.settings.allowed_addresses
        session.once("keyring", lambda: self.keyring)
        return session

    def _load_layers(self, stack: Stack, project: Project, depends: Callable[[Stack, set[Reference]], None]) -> None:
        namespace = stack.namespace or ""
        references = {(VAR_LAYER.name, name) for name in stack.spec.layers}
        try:
            project.layers = self.reads.once(
                (VAR_LAYER.name, namespace), lambda: read_project(self.kube, namespace, VAR_LAYER)
            ).layers
            with suppress(VarsmithError):  # evaluation will tell of a missing layer
                for holder in project.holders(stack):
                    references |= set(object_references(holder.spec))
                    references |= {(VAR_LAYER.name, holder.label.removeprefix("layer "))} if holder.is_layer else set()
        finally:
            depends(stack, references)

    def _act(self, stack: Stack, body: Json, session: Session, intent: Intent) -> Verdict:
        spec = stack.spec
        jobs = [target for target in spec.targets if target.job]
        if jobs and stack.namespace == self.settings.home and self.settings.namespaces != [stack.namespace]:
            raise failure("refused", "a Job in the operator's own namespace could read the key of every other")
        destroying = [target for target in jobs if target.job and target.job.destroy_on_delete]
        deletes = spec.deletion_policy == "delete"
        if not _deleting(body):
            shared = any(target.workspace or target.variable_set or target.secret for target in spec.targets)
            self._set_finalizer(body, wanted=bool(destroying) or (deletes and shared))
            verdict = self._apply(plan_stacks([stack], session, intent).stacks[0], body, session)
            if intent.adopt and not verdict.failed:  # once only, or two stacks would take turns for ever
                self.kube.patch(
                    VAR_STACK,
                    stack.namespace or "",
                    stack.name,
                    {"metadata": {"annotations": {ADOPT_ANNOTATION: None}}},
                )
            return verdict
        if not stack.owner.startswith(f"{stack.namespace}/"):
            return Verdict("Reconciled", "")  # it was refused, so nothing is its to delete
        records = session.store.state(stack.owner).targets.values()
        applied = next((record.notes["applied"] for record in records if "applied" in record.notes), None)
        if destroying and applied:
            version = session.store.named(stack.owner, applied)
            doomed = stack._replace(
                spec=structs.replace(spec, targets=destroying, suspend=False, deletion_policy="retain")
            )
            plan = plan_stacks([doomed], session, intent._replace(action="destroy"), Hold(version, "old")).stacks[0]
            if (verdict := self._apply(plan, body, session)).reason != "Reconciled":
                return verdict
        return (
            self._apply(plan_release(stack, session, intent, delete=True), body, session)
            if deletes
            else Verdict("Reconciled", "")
        )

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
        metadata = body["metadata"]
        for kind, reason, message in events:
            level = logging.WARNING if kind == "Warning" else logging.INFO
            _log.log(
                level, "%s", message, extra={"stack": f"{metadata['namespace']}/{metadata['name']}", "reason": reason}
            )
            with suppress(ApiError):  # the status and the log say it too
                self.kube.create(EVENT, metadata["namespace"], event_body(body, kind, reason, message))


def _deleting(body: Json) -> bool:
    return bool(body["metadata"].get("deletionTimestamp"))
