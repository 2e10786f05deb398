"""Watches, on kopf. Only `on.event` is used: kopf's other handlers would copy Secrets into annotations."""

from __future__ import annotations

import asyncio
import logging
from dataclasses import replace
from itertools import count, repeat
from pathlib import Path
from threading import Event, Thread
from typing import Any

import kopf

from varsmith.clients.kube import OWN_SECRET_TYPE, Kube
from varsmith.clients.kubeconfig import Access
from varsmith.manifest.base import GROUP, VERSION
from varsmith.operator.controller import Controller
from varsmith.targets.job import JOB_LABEL

_log = logging.getLogger("varsmith.operator")


def start_watching(kube: Kube, controller: Controller, namespaces: list[str], started: Event, broken: Event) -> None:
    """In a thread that is never waited for: once a watch has failed, kopf can hang on its way out."""

    def run() -> None:
        try:
            asyncio.run(_watch(kube, controller, namespaces, started, broken))
        except Exception as cause:
            _log.error("the watches ended with %s", type(cause).__name__)
        finally:
            broken.set()

    logging.getLogger("kopf._core.reactor.running").setLevel(logging.ERROR)  # it warns that signals are left to us
    Thread(target=run, daemon=True).start()


async def _watch(kube: Kube, controller: Controller, namespaces: list[str], started: Event, broken: Event) -> None:
    registry, logins = kopf.OperatorRegistry(), count()

    @kopf.on.cleanup(registry=registry)
    async def end(**_: Any) -> None:
        broken.set()

    @kopf.on.login(registry=registry)
    async def log_in(**_: Any) -> kopf.ConnectionInfo:
        if attempt := next(logins):
            _log.warning("the watches were refused, and log in again")
            await asyncio.sleep(1)
        # kopf gives up on credentials that it has seen refused, but a 401 can pass. The priority makes them new.
        return replace(_connection(kube.access), priority=attempt)

    # These are coroutines only so that kopf calls them directly, and not through a pool of threads.
    @kopf.on.event(GROUP, VERSION, "varstacks", registry=registry)
    async def stack(event: kopf.RawEvent, **_: Any) -> None:
        controller.on_stack(event["type"], event["object"])

    @kopf.on.event(GROUP, VERSION, "varlayers", registry=registry)
    async def layer(event: kopf.RawEvent, **_: Any) -> None:
        controller.on_layer(event["type"], event["object"])

    @kopf.on.event("v1", "configmaps", registry=registry)
    async def config_map(event: kopf.RawEvent, **_: Any) -> None:
        controller.on_data("ConfigMap", event["type"], event["object"])

    @kopf.on.event("v1", "secrets", registry=registry)
    async def secret(event: kopf.RawEvent, **_: Any) -> None:
        controller.on_data("Secret", event["type"], event["object"])

    @kopf.on.event("batch", "v1", "jobs", registry=registry)
    async def job(event: kopf.RawEvent, **_: Any) -> None:
        controller.on_job(event["object"])

    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    # kopf strips its finalizer from whatever it watches, and by default shares the name with every kopf operator.
    settings.persistence.finalizer = f"{GROUP}/never-set"
    settings.scanning.disabled = True  # it would need to list every namespace and CRD
    settings.networking.error_backoffs = repeat(1.0)  # outlast any restart of the API server
    settings.watching.field_selectors["v1", "secrets"] = f"type!={OWN_SECRET_TYPE}store"
    settings.watching.label_selectors["batch", "v1", "jobs"] = JOB_LABEL
    settings.watching.chunk_size = 200
    await kopf.operator(
        registry=registry,
        settings=settings,
        standalone=True,
        clusterwide=not namespaces,
        namespaces=namespaces,
        ready_flag=started,
    )


def _connection(access: Access) -> kopf.ConnectionInfo:
    """The same cluster and user as the writes go to. A pod's token is read anew, since it is rotated."""
    cluster, user = access.config.cluster, access.config.user
    assert user
    return kopf.ConnectionInfo(
        server=cluster.server,
        ca_path=cluster.certificate_auth,
        ca_data=cluster.certificate_auth_data,
        proxy_url=access.proxy,
        insecure=cluster.insecure,
        token=Path(user.token_file).read_text().strip() if user.token_file else user.token,
        certificate_path=user.client_cert,
        certificate_data=user.client_cert_data,
        private_key_path=user.client_key,
        private_key_data=user.client_key_data,
    )
