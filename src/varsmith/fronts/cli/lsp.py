"""`lsp`."""

from __future__ import annotations

import os
from argparse import Namespace
from importlib.util import find_spec

from varsmith.language.problems import missing_extra
from varsmith.model.module.engine import find_engine


def run(args: Namespace) -> int:
    if not find_spec("pygls"):
        raise missing_extra("lsp", "the language server")
    from varsmith.fronts.lsp.analysis import Settings
    from varsmith.fronts.lsp.server import serve

    return serve(Settings(find_engine(args.engine, os.environ).name, os.environ.get("VARSMITH_CACHE")))
