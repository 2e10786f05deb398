"""`completion`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import shtab

from varsmith.fronts.cli.arguments import whole_parser
from varsmith.fronts.wiring.machine import machine_files, read_manifests
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.discover import find_root


def run(args: Namespace) -> int:
    if args.shell == "stacks":
        return _print_stacks()
    stacks = shtab.cmd("varsmith completion stacks")
    offers = dict.fromkeys(["STACK", "STACK|DIR", "A", "B"], stacks) | {"DIR": shtab.DIRECTORY}
    offers |= dict.fromkeys(["FILE", "PATH", "STORE", "FROM", "TO"], shtab.FILE)
    parser = whole_parser(lambda each: each.metavar in offers and vars(each).update(complete=offers[str(each.metavar)]))
    # Where nothing else fits, as with a folder in place of a stack, bash is to offer paths.
    print(shtab.complete(parser, args.shell).replace("complete -o bashdefault", "complete -o bashdefault -o default"))
    return 0


def _print_stacks() -> int:
    """Silent about a broken manifest, as a message would land in the middle of the line being typed."""
    files = machine_files()
    with suppress(VarsmithError):
        if root := find_root(files, Path.cwd()):
            for title in sorted(stack.title for stack in read_manifests(files, [root]).stacks.values()):
                print(title)
    return 0
