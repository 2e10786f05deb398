"""The operator's life: the key, the election, the watches, and a clean end."""

from __future__ import annotations

import gc
import logging
import os
import signal
import time
from collections.abc import Mapping
from threading import Event

from varsmith.fronts.operator import telemetry
from varsmith.fronts.operator.checkouts import Checkouts
from varsmith.fronts.operator.controller import Controller
from varsmith.fronts.operator.owners import Owners
from varsmith.fronts.operator.reconcile import Reconciler
from varsmith.fronts.operator.settings import Settings
from varsmith.fronts.operator.snapshot import ClusterReads
from varsmith.fronts.operator.tenancy import Tenancy
from varsmith.fronts.operator.watching import start_watching
from varsmith.fronts.wiring.allowed_plugins import allowed_plugins
from varsmith.language.problems import failure
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import CONFIG_MAP, JOB, SECRET, KubernetesClient
from varsmith.providers.kubernetes.keys import operator_keyring
from varsmith.providers.kubernetes.lease import Lease
from varsmith.providers.kubernetes.project import CLUSTER_VAR_LAYER, VAR_LAYER, VAR_STACK

LEADER_LEASE = "varsmith-operator"
_log = logging.getLogger("varsmith.operator")
_RETRY_SECONDS = 1.0
_GRACE_SECONDS = 20.0
_READS_LAST_SECONDS = 10.0
_CHECKOUT_INTERVALS = 12


def run_operator(client: KubernetesClient, settings: Settings, environ: Mapping[str, str]) -> int:
    telemetry.configure_logs(verbose=settings.verbose)
    gc.freeze()
    gc.set_threshold(10_000, 10, 10)  # a command can put collection off until it ends, and this never does
    _check_access(client, settings)
    keyring = operator_keyring(client, settings.home, environ)
    _log.info("starting with key %s, for %s", keyring.fingerprint, ", ".join(settings.namespaces) or "all namespaces")
    kinds = allowed_plugins(environ).kinds
    reads, owners = ClusterReads(client, min(_READS_LAST_SECONDS, settings.interval), kinds, settings), Owners()
    checkouts = Checkouts(settings.interval * _CHECKOUT_INTERVALS)
    reconciler = Reconciler(reads, owners, Tenancy(settings, keyring, environ, checkouts), settings)
    controller = Controller(reconciler, settings, reads, owners, keyring)
    stopping, leading, watching, broken = Event(), Event(), Event(), Event()
    telemetry.QUEUED.set_function(controller.queue.depth)
    telemetry.LEADER.set_function(leading.is_set)
    if settings.listen:
        # A standby is ready too, or a rolling update would wait for it for ever.
        telemetry.serve(
            settings.listen,
            alive=lambda: not watching.is_set() or controller.queue.dispatcher.is_alive(),
            ready=lambda: watching.is_set() or not leading.is_set(),
        )
    lease = Lease(client, settings.home, LEADER_LEASE, on_loss=_give_way)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    if not _win_election(lease, stopping):
        return 0
    leading.set()
    try:
        for watch in start_watching(reads, controller, settings, stopping, broken):
            while not (watch.tried.wait(_RETRY_SECONDS) or stopping.is_set() or broken.is_set()):
                pass
        for queue in controller.queues:
            queue.dispatcher.start()  # only now, as namesakes must be known before either is at work
        watching.set()
        while not (stopping.wait(_RETRY_SECONDS) or broken.is_set()):
            pass
    finally:
        _log.info("stopping")
        deadline = time.monotonic() + _GRACE_SECONDS
        for queue in reversed(controller.queues):
            queue.stop(max(0, deadline - time.monotonic()))
        lease.release()
        checkouts.close()
        _log.info("stopped")
    return int(broken.is_set())  # a leader that sees nothing makes way for another, and Kubernetes starts it again


def _check_access(client: KubernetesClient, settings: Settings) -> None:
    """Fails if no namespace can be served. One that has been deleted must not keep the operator from the rest."""
    user = client.login.config.user
    if user and user.exec:
        raise failure("cluster", "the operator needs a token or a client certificate, and cannot use an exec plugin")
    namespaces, refusals = settings.namespaces or ["*"], []
    for namespace in namespaces:
        try:
            for kind in (VAR_STACK, VAR_LAYER, CONFIG_MAP, SECRET, JOB):
                client.list(kind, namespace, {"varsmith.dev/probe": "access"})
        except ApiError as cause:
            if cause.status != 403:
                raise
            refusals.append(cause)
    if len(refusals) == len(namespaces):
        raise refusals[0]
    if settings.reads_cluster_layers:
        client.list(CLUSTER_VAR_LAYER, "*", {"varsmith.dev/probe": "access"})


def _win_election(lease: Lease, stopping: Event) -> bool:
    standing_by = False
    while not stopping.is_set():
        try:
            if lease.acquire():
                _log.info("leading")
                return True
            if not standing_by:
                _log.info("standing by")
            standing_by = True
        except ApiError as cause:
            _log.warning("%s", cause)
        stopping.wait(_RETRY_SECONDS)
    return False


def _give_way() -> None:
    """Another replica leads now. Ending at once is safe, as any apply can be taken up after a kill."""
    _log.error("another replica has taken the lead")
    os._exit(1)
