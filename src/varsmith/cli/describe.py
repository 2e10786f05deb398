"""`schema` and `completion`."""

from __future__ import annotations

import json
from argparse import Namespace


def run_schema(args: Namespace) -> int:
    from varsmith.formats.yaml import write_yaml
    from varsmith.manifest.export import crds, json_schema

    print(write_yaml(*crds()).rstrip() if args.crds else json.dumps(json_schema(), indent=2))
    return 0


def run_completion(args: Namespace) -> int:
    import shtab

    from varsmith.cli.arguments import whole_parser

    print(shtab.complete(whole_parser(), args.shell))
    return 0
