"""The operator's watches: a thread for each kind in each namespace, so that one's trouble is no other's."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial
from threading import Event, Thread

from varsmith.fronts.operator.controller import Controller
from varsmith.fronts.operator.resources import CLUSTER, key_of
from varsmith.fronts.operator.settings import Settings
from varsmith.fronts.operator.snapshot import ClusterReads
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.objects import SHARED_LABEL
from varsmith.providers.kubernetes.client import CONFIG_MAP, JOB, OWN_SECRET_TYPE, SECRET, Json, Kind
from varsmith.providers.kubernetes.job_runs import JOB_LABEL
from varsmith.providers.kubernetes.project import (
    CLUSTER_VAR_LAYER,
    VAR_LAYER,
    VAR_STACK,
    VAR_STACK_SET,
    read_namespace_labels,
)
from varsmith.providers.kubernetes.watch import Seen, Watch

_log = logging.getLogger("varsmith.operator")
_LABEL_ROUND_SECONDS, _LABEL_PAUSE_SECONDS = 3.0, 0.1


def start_watching(
    reads: ClusterReads, controller: Controller, settings: Settings, stopping: Event, broken: Event
) -> list[Watch]:
    """`broken` is set if a watch fails for good."""
    watched: list[tuple[Kind, Callable[[Seen, Json], None], dict[str, str]]] = [
        (VAR_STACK, controller.on_stack, {}),
        (VAR_LAYER, controller.on_layer, {}),
        (VAR_STACK_SET, controller.sets.on_set, {}),
        (CONFIG_MAP, partial(controller.on_data, CONFIG_MAP.name), {}),
        (SECRET, partial(controller.on_data, SECRET.name), {"fieldSelector": f"type!={OWN_SECRET_TYPE}store"}),
        (JOB, controller.on_job, {"labelSelector": JOB_LABEL}),
    ]
    watches = [
        Watch(reads.client.login, kind, namespace, partial(_tell, tell), selectors)
        for namespace in settings.namespaces or ["*"]
        for kind, tell, selectors in watched
    ]
    if settings.reads_cluster_layers:
        login, shared = reads.client.login, {"labelSelector": f"{SHARED_LABEL}=true"}
        watches.append(Watch(login, CLUSTER_VAR_LAYER, CLUSTER, partial(_tell, controller.on_layer), {}))
        watches += [
            Watch(login, kind, settings.home, partial(_tell, partial(controller.on_shared, kind.name)), shared)
            for kind in (CONFIG_MAP, SECRET)
        ]
        Thread(target=_poll_labels, args=(reads, controller, stopping), daemon=True).start()
    for watch in watches:
        Thread(target=_run, args=(watch, stopping, broken), daemon=True).start()
    return watches


def _poll_labels(reads: ClusterReads, controller: Controller, stopping: Event) -> None:
    """A watch would take the right to list every namespace. Only those whose labels a stack has read are asked for."""
    while not stopping.wait(_LABEL_ROUND_SECONDS):
        for namespace, known in reads.known_labels.copy().items():
            if stopping.wait(_LABEL_PAUSE_SECONDS):
                return
            if controller.queue.is_behind():  # a stack that was woken now would only join the queue
                break
            try:
                is_same = read_namespace_labels(reads.client, namespace) == known
            except VarsmithError:  # its stacks will tell of that, if it has any left
                is_same = False
            if not is_same:
                del reads.known_labels[namespace]
                reads.labels.forget(namespace)
                controller.on_relabelled(namespace)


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
        _log.warning("passed over a change to %s %s: %s", body["kind"], key_of(body), _safely(cause))


def _safely(cause: Exception) -> str:
    """The text of any exception but ours could hold an object's data."""
    return str(cause) if isinstance(cause, VarsmithError) else type(cause).__name__
