"""`completion`."""

from __future__ import annotations

from argparse import Action, Namespace
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import shtab

from varsmith.fronts.cli.arguments import whole_parser
from varsmith.fronts.wiring.machine import machine_files, read_manifests
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.discover import find_root

_LIST_STACKS = "varsmith completion stacks"


def run(args: Namespace) -> int:
    if args.shell == "stacks":
        return _print_stacks()
    stacks = shtab.cmd(_LIST_STACKS)
    offers = dict.fromkeys(["STACK", "STACK|DIR", "A", "B"], stacks) | {"DIR": shtab.DIRECTORY}
    offers |= dict.fromkeys(["FILE", "PATH", "STORE", "FROM", "TO"], shtab.FILE)
    actions: list[Action] = []
    parser = whole_parser(actions.append)
    for action in actions:
        if action.metavar in offers:
            vars(action).update(complete=offers[str(action.metavar)])
    for action, following in pairwise(actions):
        if following.dest == "goal":  # after any number of stacks, the next word may be either
            goals = [f"echo {goal}" for goal in following.choices or ()]
            vars(action).update(complete=shtab.cmd("; ".join([_LIST_STACKS, *goals])))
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
