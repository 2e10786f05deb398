"""`operator`."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import ExitStack
from importlib.util import find_spec

from varsmith.core.ports.clock import Clock
from varsmith.fronts.cli.arguments import parse_duration
from varsmith.fronts.operator.settings import Settings
from varsmith.language.problems import missing_extra
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.kubernetes.cluster import Cluster


def run(args: Namespace) -> int:
    if not find_spec("prometheus_client"):
        raise missing_extra("operator", "the operator")
    from varsmith.fronts.operator.process import run_operator
    from varsmith.fronts.operator.telemetry import LoggedProgress

    with ExitStack() as cleanup:
        cluster = Cluster(DiskFiles(), os.environ, args.context, Clock(), LoggedProgress(), cleanup, offline=False)
        client = cluster.client()
        return run_operator(client.direct(), _settings(args, client.namespace), os.environ)


def _settings(args: Namespace, login_namespace: str) -> Settings:
    namespaces = args.namespaces or []
    named_home = args.operator_namespace or os.environ.get("VARSMITH_OPERATOR_NAMESPACE")
    return Settings(
        namespaces=namespaces,
        home=named_home or (namespaces[0] if len(namespaces) == 1 else login_namespace),
        interval=max(0.1, parse_duration(args.interval)),
        settle=parse_duration(args.settle),
        grace=parse_duration(args.grace),
        allowed_addresses=args.allow_address or [],
        listen=args.listen,
        workers=max(1, args.workers),
        verbose=args.verbose,
        reads_cluster_layers=args.cluster_layers,
    )
