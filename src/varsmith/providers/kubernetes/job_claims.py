"""Which stack's Jobs may use a state. Two that shared one would each destroy what the other has made."""

from __future__ import annotations

import hashlib

from varsmith.core.targets.delivery import Delivery
from varsmith.core.tasks.backend_values import filled_settings
from varsmith.core.tasks.states import state_name
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import OWN_SECRET_TYPE, SECRET, KubernetesClient
from varsmith.providers.kubernetes.store import object_name

CLAIM_ANNOTATION = "varsmith.dev/claim"  # on a Job, the claim that it runs under
_HOLDER_LABEL = "varsmith.dev/state-of"
_HOLDER_ANNOTATION = "varsmith.dev/holder"


def claim_name(delivery: Delivery) -> str | None:
    """None for a module with no backend, whose state is named for its stack."""
    module, spec = delivery.evaluation.module, delivery.stack.spec
    if module is None or module.backend is None:
        return None
    settings = filled_settings(module, delivery.evaluation.values()) | spec.backend_config
    source = spec.module
    origin = source.config_map.name if source and source.config_map else str(module.folder)
    name = state_name(module, settings, spec.workspace, origin)
    return f"varsmith-claim-{hashlib.sha256(name.encode()).hexdigest()[:32]}"


class StateClaims(NamedTuple):
    """A claim is an empty Secret that is named for the state, so only one of two rivals can create it."""

    client: KubernetesClient
    namespace: str
    stack: Stack

    def require_free(self, name: str) -> None:
        claim = self.client.get(SECRET, self.namespace, name)
        holder = (claim["metadata"].get("annotations") or {}).get(_HOLDER_ANNOTATION) if claim else self.stack.owner
        if holder != self.stack.owner:
            hint = (
                "Give each its own `workspace` or `backendConfig`. If that stack is gone, hand the state over with: "
                f"kubectl delete secret -n {self.namespace} {name}"
            )
            message = f"stacks {self.stack.id} and {holder} would share one state"
            raise failure("conflict", message, self.stack.spec.at(), hint)

    def take(self, name: str) -> None:
        metadata = {"name": name, "labels": self._labels, "annotations": {_HOLDER_ANNOTATION: self.stack.owner}}
        try:
            self.client.create(SECRET, self.namespace, {"metadata": metadata, "type": f"{OWN_SECRET_TYPE}claim"})
        except ApiError as cause:
            if cause.status != 409:
                raise
            self.require_free(name)

    def release(self, *, but: str | None = None) -> None:
        for claim in self.client.list(SECRET, self.namespace, self._labels):
            if claim["metadata"]["name"] != but:
                self.client.delete(SECRET, self.namespace, claim["metadata"]["name"])

    @property
    def _labels(self) -> dict[str, str]:
        return {_HOLDER_LABEL: object_name(self.stack.owner)}
