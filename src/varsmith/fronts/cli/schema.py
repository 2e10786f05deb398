"""`schema`."""

from __future__ import annotations

import json
from argparse import Namespace

from varsmith.language.formats.yaml import write_yaml
from varsmith.model.manifest.export import crds, json_schema
from varsmith.providers.catalog import KINDS


def run(args: Namespace) -> int:
    print(write_yaml(*crds(KINDS)).rstrip() if args.crds else json.dumps(json_schema(KINDS), indent=2))
    return 0
