"""`copy-store`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from varsmith.core.versions.store import copy_store
from varsmith.fronts.cli.opening import machine_of
from varsmith.fronts.cli.output import count
from varsmith.fronts.wiring.storage import open_store
from varsmith.language.problems import failure


def run(args: Namespace) -> int:
    with (
        machine_of(args) as machine,
        closing(open_store(args.source, Path.cwd(), machine.cluster)) as source,
        closing(open_store(args.destination, Path.cwd(), machine.cluster)) as destination,
    ):
        if not source.owners():
            raise failure("store", f"{source.label} is empty, or does not exist")
        if source.label == destination.label:
            raise failure("usage", "the two stores are the same")
        copied = copy_store(source, destination)
    print(f"Copied {count(sum(copied.values()), 'version')} of {count(len(copied), 'stack')} into {destination.label}.")
    return 0
