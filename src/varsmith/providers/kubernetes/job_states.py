"""Which states a stack's Jobs have applied to, so that a destroy finds them whatever the manifest says by then."""

from __future__ import annotations

import base64
import hashlib

import msgspec
from msgspec import Struct, structs

from varsmith.core.targets.delivery import Delivery
from varsmith.core.tasks.handover import backend_settings
from varsmith.core.tasks.listing import Goal
from varsmith.language.formats.json import write_json
from varsmith.language.problems import failure
from varsmith.providers.kubernetes.client import OWN_SECRET_TYPE, SECRET, Json, KubernetesClient
from varsmith.providers.kubernetes.job_runs import Run
from varsmith.providers.kubernetes.store import OWNER_LABEL

BACKEND_FILE = "backend.hcl"


class StateAddress(Struct, frozen=True):
    workspace: str | None
    backend_config: str  # as HCL
    block: str | None  # a digest of the module's backend block; None where that is not known

    def is_same_place(self, other: StateAddress) -> bool:
        ours = (self.workspace or "default", self.backend_config)
        return ours == (other.workspace or "default", other.backend_config)


class AppliedState(Struct, frozen=True):
    address: StateAddress
    serial: int  # of the last Job that was to apply to it, or to destroy it
    earlier: AppliedState | None = None  # how it stood before that Job; None if that Job was its first


def address_of(delivery: Delivery) -> StateAddress:
    module = delivery.evaluation.module
    backend = module.backend if module else None
    block = [backend.kind, backend.settings] if backend else []
    digest = hashlib.sha256(write_json(block).encode()).hexdigest()
    return StateAddress(delivery.stack.spec.workspace, backend_settings(delivery.stack), digest)


class AppliedStates:
    """They are kept in a Secret and not in the store, since a backend's settings can hold a password."""

    def __init__(self, client: KubernetesClient, namespace: str, base: str) -> None:
        self._client, self._namespace, self._base = client, namespace, base
        self._name = f"{base}-applied"

    def after(self, last: Run | None, last_job: Json | None) -> list[AppliedState]:
        """Those that may hold resources: that of the last apply to succeed, and those of later ones that began."""
        if last is None:
            return []
        stored = self._read()
        if stored is None:
            return self._recovered(last, last_job) if last.goal is Goal.APPLY and last_job else []
        states = []
        for state in stored:
            was_never_started = state.serial > last.serial
            if not (was_never_started or (state.serial == last.serial and last.left_state_alone)):
                states.append(state)
            elif state.earlier:
                states.append(state.earlier)
        if last.succeeded and last.goal is Goal.APPLY:
            return [state for state in states if state.serial == last.serial]
        if last.succeeded and last.goal is Goal.DESTROY:
            return [state for state in states if state.serial != last.serial]
        return states

    def begin(self, run: Run, address: StateAddress, states: list[AppliedState]) -> None:
        """Call before the run's Job is created, with the states as the Job before it left them."""
        states = [structs.replace(state, earlier=None) for state in states]
        if run.goal is not Goal.PLAN:
            earlier = next((state for state in states if state.address.is_same_place(address)), None)
            begun = AppliedState(address, run.serial, earlier)
            states = [begun if state is earlier else state for state in states] if earlier else [*states, begun]
        if not states:
            self.remove()
            return
        body = {
            "metadata": {"name": self._name, "labels": {OWNER_LABEL: self._base}},
            "type": f"{OWN_SECRET_TYPE}states",
            "data": {"states": base64.b64encode(msgspec.json.encode(states)).decode()},
        }
        self._client.apply(SECRET, self._namespace, body, "varsmith")

    def remove(self) -> None:
        self._client.delete(SECRET, self._namespace, self._name)

    def _read(self) -> list[AppliedState] | None:
        secret = self._client.get(SECRET, self._namespace, self._name)
        if secret is None:
            return None
        try:
            return msgspec.json.decode(base64.b64decode(secret["data"]["states"]), type=list[AppliedState])
        except (KeyError, ValueError, msgspec.DecodeError):
            hint = "Delete it, and a destroy will use the stack's present workspace and backendConfig."
            raise failure("job", f"Secret {self._namespace}/{self._name} cannot be read", hint=hint) from None

    def _recovered(self, run: Run, job: Json) -> list[AppliedState]:
        """The first release kept no such Secret. Its last Job's input tells the same, while that Job is kept."""
        pod = job["spec"]["template"]["spec"]
        volume = next(each["secret"] for each in pod["volumes"] if each["name"] == "input")
        given = self._client.get(SECRET, self._namespace, volume["secretName"])
        if given is None or run.left_state_alone:
            return []
        texts = {key: base64.b64decode(data).decode(errors="replace") for key, data in given["data"].items()}
        files = {item["path"]: texts[item["key"]] for item in volume["items"]}
        chosen = next((each for each in pod["containers"][0]["env"] if each["name"] == "TF_WORKSPACE"), None)
        workspace = texts[chosen["valueFrom"]["secretKeyRef"]["key"]] if chosen else None
        return [AppliedState(StateAddress(workspace, files.get(BACKEND_FILE, ""), None), run.serial)]
