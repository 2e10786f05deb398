"""How a Job hands over its outputs when its module has a backend that we cannot open.

An image is only sure to have a shell and the engine, so the engine writes the Secret: as the `kubernetes` state of a
module whose one output is what `output -json` printed. Once the Job has succeeded, that becomes a Secret of our own.
"""

from __future__ import annotations

import base64
import gzip

from varsmith.core.sources.state import NO_STATE, Outputs, StackState, read_printed_outputs
from varsmith.language.formats.json import write_json
from varsmith.language.problems import failure
from varsmith.model.manifest.project import Stack
from varsmith.model.module.model import Module
from varsmith.model.module.outputs import declared_outputs
from varsmith.providers.kubernetes.client import OWN_SECRET_TYPE, SECRET, Json, KubernetesClient
from varsmith.providers.kubernetes.cluster import ClusterView
from varsmith.providers.kubernetes.job_outputs import state_in, unpacked
from varsmith.providers.kubernetes.schema import JobSpec
from varsmith.providers.kubernetes.store import OWNER_LABEL, KubernetesStore, applied_digest, object_name

_PRINTED = "printed"  # names the output, and the file that it is read from
_KEY = "outputs"
_TYPE = f"{OWN_SECRET_TYPE}outputs"
_JOB_ANNOTATION = "varsmith.dev/from-job"


def publishes(spec: JobSpec, module: Module | None) -> bool:
    """What a module encrypts is put in a Secret only on request."""
    if module is None or module.backend is None or spec.outputs is False:
        return False
    return bool(spec.outputs or not module.encrypts) and declared_outputs(module, spec.engine) != {}


def published_state(cluster: ClusterView, spec: JobSpec, stack: Stack, module: Module) -> StackState | None:
    """As its last Job to apply left it. None if that one published nothing."""
    if not publishes(spec, module):
        return None
    client = cluster.client(spec.at())
    outputs = PublishedOutputs(client, stack.namespace or client.namespace, stack.owner).read()
    return None if outputs is None else StackState(outputs, has_resources=True)


def state_from_jobs(cluster: ClusterView, spec: JobSpec, stack: Stack, module: Module) -> StackState:
    """For a caller with no engine to open the backend."""
    if state := published_state(cluster, spec, stack, module):
        return state
    recorded = KubernetesStore(cluster).state(stack.owner)
    if not (recorded.active and applied_digest(recorded)):
        return NO_STATE
    if declared_outputs(module, spec.engine) == {}:
        return StackState({}, has_resources=True)
    hint = (
        "Set `outputs: true` in that stack's job target, which starts a Job that applies again and publishes them. "
        "Its ServiceAccount needs the rights of the chart's varsmith-runner."
    )
    raise failure("source", "its module has a backend of its own, and no Job has published them", hint=hint)


def publishing_module(namespace: str, owner: str) -> str:
    backend = {"secret_suffix": _name(owner), "namespace": namespace, "in_cluster_config": True}
    output = {"value": f'${{file("{_PRINTED}")}}', "sensitive": True}
    return write_json({"terraform": {"backend": {"kubernetes": backend}}, "output": {_PRINTED: output}})


def printing_commands(spec: JobSpec, folder: str) -> list[str]:
    """For the module's folder, and the environment of its apply."""
    return [
        f"mkdir -p {folder}",
        f"{spec.engine} output -json -no-color >{folder}/{_PRINTED} || {_give_up(spec, 'read')}",
        f": >{folder}/ready",
    ]


def publishing_commands(spec: JobSpec, folder: str, module_file: str) -> list[str]:
    """For an environment with nothing of the user's, whose settings could send the outputs elsewhere."""
    give_up = _give_up(spec, "written to a Secret")
    return [
        f"[ -f {folder}/ready ] || exit 0",
        f"cd {folder}",
        f"cp {module_file} main.tf.json",
        "export CHECKPOINT_DISABLE=1",
        f"{spec.engine} init -input=false -no-color >/dev/null || {give_up}",
        # An engine that cannot save a state may print it.
        f"{spec.engine} apply -auto-approve -input=false -lock=false >/dev/null 2>&1 || {give_up}",
        "echo 'The outputs are published.'",
    ]


def _give_up(spec: JobSpec, verb: str) -> str:
    """Unless they are asked for, the outputs must not fail a Job that has applied."""
    return f"{{ echo 'The outputs could not be {verb}.'; exit {int(bool(spec.outputs))}; }}"


def _name(owner: str) -> str:
    return f"{object_name(owner)}-outputs"


class PublishedOutputs:
    """Those of one stack's last Job to apply."""

    def __init__(self, client: KubernetesClient, namespace: str, owner: str) -> None:
        self._client, self._namespace, self._owner = client, namespace, owner
        self._name = _name(owner)
        self._handed_over = f"tfstate-default-{self._name}"

    def read(self) -> Outputs | None:
        """None if that Job left none."""
        secret = self._kept()
        content = ((secret or {}).get("data") or {}).get(_KEY)
        if not content:
            return None
        printed = unpacked([content])
        if (outputs := read_printed_outputs(printed) if printed else None) is None:
            hint = "Delete it, and set the job's `outputs: true`, which starts a Job that writes it again."
            raise failure(
                "source", f"Secret {self._namespace}/{self._name} holds no outputs that can be read", hint=hint
            )
        return outputs

    def exists(self) -> bool:
        return self._kept() is not None

    def expect(self) -> None:
        """Before a Job starts, so that nothing that an earlier one left is taken for its own."""
        self._client.delete(SECRET, self._namespace, self._handed_over)

    def collect(self, job_id: str, *, is_required: bool) -> None:
        """After a Job has applied; it can be repeated. If the Job left none, the older ones go, being out of date."""
        kept = self._kept()
        if kept and (kept["metadata"].get("annotations") or {}).get(_JOB_ANNOTATION) == job_id:
            self.expect()
            return
        printed = self._printed()
        if printed or is_required:  # an empty one says that another Job would do no better
            metadata = {
                "name": self._name,
                "labels": {OWNER_LABEL: object_name(self._owner)},
                "annotations": {_JOB_ANNOTATION: job_id},
            }
            data = {_KEY: base64.b64encode(gzip.compress(printed)).decode()} if printed else {}
            self._client.apply(SECRET, self._namespace, {"metadata": metadata, "type": _TYPE, "data": data}, "varsmith")
        elif kept:
            self.remove()
        self.expect()

    def remove(self) -> None:
        self._client.delete(SECRET, self._namespace, self._name)

    def _kept(self) -> Json | None:
        return self._client.get(SECRET, self._namespace, self._name)

    def _printed(self) -> bytes | None:
        secret = self._client.get(SECRET, self._namespace, self._handed_over)
        state = state_in([(secret.get("data") or {}).get("tfstate") or ""]) if secret else None
        value = state.outputs.get(_PRINTED) if state else None
        printed = (value.text or "").encode() if value else b""
        return printed if read_printed_outputs(printed) is not None else None
