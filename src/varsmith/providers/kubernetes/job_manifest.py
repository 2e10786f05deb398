"""The objects of one run: a Job, and the Secret that holds its input.

No value, script or path of the user's enters the Job itself, where Kubernetes would expand $(NAME) in it.
"""

from __future__ import annotations

import base64

from varsmith.providers.kubernetes.client import OWN_SECRET_TYPE, Json
from varsmith.providers.kubernetes.job_input import INPUT_FOLDER, WORK_FOLDER, JobInput, Step
from varsmith.providers.kubernetes.pod_additions import as_json
from varsmith.providers.kubernetes.schema import JobSpec

_NOBODY = 65534  # ssh needs a user that the image's /etc/passwd knows
_KEPT_SECONDS = 7 * 24 * 3600
_GRACE_SECONDS = 300  # for the engine to save its state and release its lock
# An autoscaler that moved the pod would cut an apply short.
_STAY = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
_PLACEMENT = ("nodeSelector", "tolerations", "affinity", "priorityClassName", "imagePullSecrets")
_CONTAINER_SECURITY = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
_POD_SECURITY = {
    "runAsNonRoot": True,
    "runAsUser": _NOBODY,
    "runAsGroup": _NOBODY,
    "fsGroup": _NOBODY,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def input_secret(given: JobInput, metadata: Json) -> Json:
    data = {key: base64.b64encode(content).decode() for key, content in given.data.items()}
    return {"metadata": metadata, "type": f"{OWN_SECRET_TYPE}job", "immutable": True, "data": data}


def job_manifest(spec: JobSpec, given: JobInput, metadata: Json, secret: str) -> Json:
    added = as_json(spec.pod_template)
    pod_metadata = {
        "labels": added.get("labels", {}) | metadata["labels"],
        "annotations": _STAY | added.get("annotations", {}),
    }
    return {
        "metadata": metadata,
        "spec": {
            "backoffLimit": 0,
            # With this rule the Job's status names the container that failed, so nobody has to read its pod.
            "podFailurePolicy": {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}]},
            "activeDeadlineSeconds": spec.timeout,
            "ttlSecondsAfterFinished": _KEPT_SECONDS,
            "template": {"metadata": pod_metadata, "spec": _pod(spec, given, secret, added)},
        },
    }


def _pod(spec: JobSpec, given: JobInput, secret: str, added: Json) -> Json:
    containers = [_container(spec, step, secret, added) for step in given.steps]
    items = [{"key": key, "path": path} for key, path in given.paths.items()]
    pod = {
        **{field: added[field] for field in _PLACEMENT if field in added},
        "restartPolicy": "Never",
        "enableServiceLinks": False,  # a Service named "vault" would otherwise set VAULT_PORT in every task
        "terminationGracePeriodSeconds": _GRACE_SECONDS,
        "securityContext": _POD_SECURITY,
        "initContainers": containers[:-1],
        "containers": containers[-1:],
        "volumes": [
            {"name": "input", "secret": {"secretName": secret, "items": items, "defaultMode": 0o550}},
            {"name": "work", "emptyDir": {}},
            {"name": "tmp", "emptyDir": {}},
            *added.get("volumes", ()),
        ],
    }
    if spec.service_account_name:
        pod["serviceAccountName"] = spec.service_account_name
    return pod


def _container(spec: JobSpec, step: Step, secret: str, added: Json) -> Json:
    fixed = {"HOME": WORK_FOLDER, "VARSMITH_ENGINE": spec.engine}
    env: list[Json] = [{"name": name, "value": text} for name, text in fixed.items() if name not in step.env_keys]
    env += [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
        for name, key in step.env_keys.items()
    ]
    return {
        "name": step.name,
        "image": spec.image,
        "command": ["/bin/sh", step.launcher],
        "env": env,
        "resources": added.get("resources", {}),
        "securityContext": _CONTAINER_SECURITY,
        "volumeMounts": [
            {"name": "input", "mountPath": INPUT_FOLDER, "readOnly": True},
            {"name": "work", "mountPath": WORK_FOLDER},
            {"name": "tmp", "mountPath": "/tmp"},
            *added.get("volumeMounts", ()),
        ],
    }
