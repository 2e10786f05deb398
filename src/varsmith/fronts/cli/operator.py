"""`operator`."""

from __future__ import annotations

from argparse import Namespace
from importlib.util import find_spec

from varsmith.fronts.cli.arguments import parse_duration
from varsmith.fronts.cli.opening import bare_session
from varsmith.language.problems import missing_extra


def run(args: Namespace) -> int:
    if not find_spec("prometheus_client"):
        raise missing_extra("operator", "the operator")
    from varsmith.fronts.operator.process import run_operator
    from varsmith.fronts.operator.settings import Settings

    with bare_session(args) as session:
        kube, namespaces = session.cluster(), args.namespaces or []
        named = args.operator_namespace or session.environ.get("VARSMITH_OPERATOR_NAMESPACE")
        settings = Settings(
            namespaces=namespaces,
            home=named or (namespaces[0] if len(namespaces) == 1 else kube.namespace),
            interval=max(0.1, parse_duration(args.interval)),
            settle=parse_duration(args.settle),
            grace=parse_duration(args.grace),
            allowed_addresses=args.allow_address or [],
            listen=args.listen,
            workers=max(1, args.workers),
            verbose=args.verbose,
        )
        return run_operator(kube, settings, session.environ)
