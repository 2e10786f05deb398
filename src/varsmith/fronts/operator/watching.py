"""The operator's watches: a thread for each kind in each namespace, so that one's trouble is no other's."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial
from threading import Event, Thread

from varsmith.fronts.operator.controller import Controller
from varsmith.language.problems import VarsmithError
from varsmith.providers.kubernetes.client import CONFIG_MAP, JOB, OWN_SECRET_TYPE, SECRET, Json, Kind, KubernetesClient
from varsmith.providers.kubernetes.job_runs import JOB_LABEL
from varsmith.providers.kubernetes.project import VAR_LAYER, VAR_STACK
from varsmith.providers.kubernetes.watch import Seen, Watch

_log = logging.getLogger("varsmith.operator")


def start_watching(
    client: KubernetesClient, controller: Controller, namespaces: list[str], stopping: Event, broken: Event
) -> list[Watch]:
    """`broken` is set if a watch fails for good."""
    watched: list[tuple[Kind, Callable[[Seen, Json], None], dict[str, str]]] = [
        (VAR_STACK, controller.on_stack, {}),
        (VAR_LAYER, controller.on_layer, {}),
        (CONFIG_MAP, partial(controller.on_data, CONFIG_MAP.name), {}),
        (SECRET, partial(controller.on_data, SECRET.name), {"fieldSelector": f"type!={OWN_SECRET_TYPE}store"}),
        (JOB, controller.on_job, {"labelSelector": JOB_LABEL}),
    ]
    watches = [
        Watch(client.login, kind, namespace, partial(_tell, tell), selectors)
        for namespace in namespaces or ["*"]
        for kind, tell, selectors in watched
    ]
    for watch in watches:
        Thread(target=_run, args=(watch, stopping, broken), daemon=True).start()
    return watches


def _run(watch: Watch, stopping: Event, broken: Event) -> None:
    try:
        watch.run(stopping)
    except Exception as cause:
        _log.error("a watch has ended: %s", _safely(cause))
        broken.set()


def _tell(tell: Callable[[Seen, Json], None], seen: Seen, body: Json) -> None:
    """One tenant's odd object must not end the watch for all. The next resync looks at whatever uses it."""
    try:
        tell(seen, body)
    except Exception as cause:
        name = f"{body['metadata']['namespace']}/{body['metadata']['name']}"
        _log.warning("passed over a change to %s %s: %s", body["kind"], name, _safely(cause))


def _safely(cause: Exception) -> str:
    """The text of any exception but ours could hold an object's data."""
    return str(cause) if isinstance(cause, VarsmithError) else type(cause).__name__
