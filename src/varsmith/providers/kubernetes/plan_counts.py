"""How much a Job's plan would change. The plan's container leaves that as its termination message."""

from __future__ import annotations

import re

from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import Kind, KubernetesClient

_POD = Kind("v1", "Pod")
# A script can write any message, and nothing but counts may reach a status.
_COUNTS = re.compile(r"Plan: ((?:[0-9]{1,9} to [a-z]{1,12}(?:, )?){1,8})\.")
_NOTHING = "0 to add, 0 to change, 0 to destroy"


def counting_commands(planning: str, engine: str, plan_file: str) -> list[str]:
    """Shell commands that run `planning`, pass the pod's signal on to it, and then leave the counts."""
    return [
        f"{planning} &",
        "planning=$!",
        "trap 'kill -TERM $planning; wait $planning; exit 143' TERM",
        "wait $planning",
        f"[ -f {plan_file} ] && {engine} show -no-color {plan_file} >{plan_file}.txt || exit 0",
        f"counts='Plan: {_NOTHING}.'",
        f'while IFS= read -r line; do case "$line" in "Plan: "*) counts=$line ;; esac; done <{plan_file}.txt',
        'printf %s "$counts" >/dev/termination-log || true',
    ]


def read_counts(client: KubernetesClient, namespace: str, job_name: str) -> str:
    """Empty if the pod is gone, left none, or may not be listed."""
    try:
        pods = client.list(_POD, namespace, {"batch.kubernetes.io/job-name": job_name})
    except ApiError as cause:
        if cause.status != 403:
            raise
        return ""
    for pod in pods:
        status = pod.get("status") or {}
        for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
            message = container["state"].get("terminated", {}).get("message", "")
            if container["name"] == "plan" and (found := _COUNTS.fullmatch(message)):
                return found[1]
    return ""
