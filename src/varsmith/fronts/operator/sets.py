"""A VarStackSet's stacks, kept as its matrix and template say."""

from __future__ import annotations

import hashlib
import json
import logging
import re
from collections.abc import Hashable

from varsmith.core.ports.clock import Clock
from varsmith.fronts.operator.queue import WorkQueue
from varsmith.fronts.operator.resources import StackKey, annotation, is_deleting, key_of, manifest_stamp
from varsmith.fronts.operator.status import next_status
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict, verdict_of_error
from varsmith.fronts.wiring.tenant_access import TENANT_FILES
from varsmith.language.problems import failure
from varsmith.model.manifest.kinds import Kinds
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import Json, KubernetesClient
from varsmith.providers.kubernetes.field_managers import Write, writes_in
from varsmith.providers.kubernetes.project import VAR_STACK, VAR_STACK_SET, as_document
from varsmith.providers.kubernetes.watch import Seen

MAX_STACKS = 1000
SET_MANAGER = "varsmith-set"
_DIGEST_ANNOTATION = "varsmith.dev/template"  # shows that a field has left the template
_NAME = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_RETRY_SECONDS = 10.0
_log = logging.getLogger("varsmith.operator")


class Sets:
    def __init__(self, client: KubernetesClient, kinds: Kinds, interval: float) -> None:
        self._client, self._kinds, self._interval = client, kinds, interval
        self._stamps: dict[StackKey, Hashable] = {}
        self._set_of: dict[StackKey, StackKey] = {}  # by stack
        self._writes: dict[StackKey, list[Write]] = {}
        self.queue = WorkQueue(self._work, 1)

    def on_set(self, seen: Seen, body: Json) -> None:
        key = key_of(body)
        earlier = self._stamps.pop(key, None)
        if seen is Seen.DELETED:  # Kubernetes deletes a deleted set's stacks
            self._writes.pop(key, None)
        else:
            self._writes[key] = writes_in(body["metadata"].get("managedFields"))
            self._stamps[key] = manifest_stamp(body)
            if self._stamps[key] != earlier:
                self.queue.add(key)

    def writes_to(self, key: StackKey) -> list[Write]:
        return self._writes.get(key, [])

    def on_stack(self, seen: Seen, body: Json) -> None:
        """For a change to more than its status."""
        key = key_of(body)
        if earlier := self._set_of.pop(key, None):
            self.queue.add(earlier)
        if seen is not Seen.DELETED and (owner := owning_set(body)):
            self._set_of[key] = StackKey(key.namespace, owner["name"])

    def _work(self, key: StackKey) -> None:
        try:
            verdict = self._reconcile(key)
        except Exception as cause:  # the set could not be read, or its status not be written
            verdict = verdict_of_error(cause)
            _log.warning("set %s: %s", key, verdict.message)
        if verdict and key in self._stamps:
            self.queue.add(key, min(_RETRY_SECONDS, self._interval) if verdict.failed else self._interval)

    def _reconcile(self, key: StackKey) -> Verdict | None:
        body = self._client.get(VAR_STACK_SET, *key)
        if body is None or is_deleting(body):
            return None
        counted = {}
        try:
            wanted = self._stacks_of(body)
            self._bring_about(body, wanted)
            verdict, counted = Verdict(ReadyReason.RECONCILED, "its stacks exist"), {"stacks": len(wanted)}
        except Exception as cause:
            verdict = verdict_of_error(cause)
        status = next_status(body, verdict, Clock().timestamp()) | counted
        if status != body.get("status"):
            self._client.patch(VAR_STACK_SET, *key, {"status": status}, status=True)
        return verdict

    def _stacks_of(self, body: Json) -> dict[str, Json]:
        from varsmith.model.manifest.stack_sets import stacks_of_set  # it loads the interpreter

        stacks = stacks_of_set(as_document(VAR_STACK_SET, body), self._kinds, TENANT_FILES)
        if len(stacks) > MAX_STACKS:
            raise failure("manifest", f"in a cluster, a set makes at most {MAX_STACKS:,} stacks", hint="Split it.")
        owner = VAR_STACK_SET.header | {field: body["metadata"][field] for field in ("name", "uid")}
        spec = body["spec"].get("template") or {}
        wanted: dict[str, Json] = {}
        for stack in stacks:
            if stack.name in wanted:
                raise failure("manifest", f'the set makes "{stack.name}" twice', hint="Put every label in `name`.")
            if not _NAME.fullmatch(stack.name):
                hint = "Kubernetes takes small letters, digits, dots and hyphens. Change `name`."
                raise failure("manifest", f'"{stack.name}" cannot name a stack', hint=hint)
            digest = hashlib.sha256(json.dumps([stack.labels, spec], sort_keys=True).encode()).hexdigest()[:12]
            metadata = {
                "name": stack.name,
                "labels": stack.labels,
                "annotations": {_DIGEST_ANNOTATION: digest},
                "ownerReferences": [owner | {"controller": True}],
            }
            wanted[stack.name] = {"metadata": metadata, "spec": spec}
        return wanted

    def _bring_about(self, body: Json, wanted: dict[str, Json]) -> None:
        """Nothing is deleted until all that is wanted exists."""
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        found = {each["metadata"]["name"]: each for each in self._client.list(VAR_STACK, namespace)}
        ours = {name for name, each in found.items() if (owning_set(each) or {}).get("uid") == uid}
        if taken := sorted(wanted.keys() & found.keys() - ours):
            hint = "Delete that stack, or leave it out with `exclude`."
            raise failure("conflict", f"stack {taken[0]} exists, and is not this set's", hint=hint)
        try:
            for name, stack in wanted.items():
                if name not in found or not _is_as_wanted(found[name], stack):
                    self._client.apply(VAR_STACK, namespace, stack, SET_MANAGER)
            for name in sorted(ours - wanted.keys()):
                if not is_deleting(found[name]):
                    self._client.delete(VAR_STACK, namespace, name)
        except ApiError as cause:
            if cause.status != 403:
                raise
            hint = "The operator may create and delete stacks once its chart has rights.sets=true."
            raise failure("refused", cause.problems[0].message, hint=hint) from None


def owning_set(stack: Json) -> Json | None:
    owners = stack["metadata"].get("ownerReferences") or []
    return next((each for each in owners if VAR_STACK_SET.header.items() <= each.items()), None)


def _is_as_wanted(found: Json, wanted: Json) -> bool:
    """What the template does not mention, such as `suspend`, is anyone's to set."""
    return bool(
        annotation(found, _DIGEST_ANNOTATION) == annotation(wanted, _DIGEST_ANNOTATION)
        and wanted["metadata"]["labels"].items() <= (found["metadata"].get("labels") or {}).items()
        and wanted["spec"].items() <= (found.get("spec") or {}).items()
    )
