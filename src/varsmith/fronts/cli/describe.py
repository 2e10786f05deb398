"""`schema` and `completion`."""

from __future__ import annotations

import json
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from varsmith.language.problems import VarsmithError


def run_schema(args: Namespace) -> int:
    from varsmith.language.formats.yaml import write_yaml
    from varsmith.model.manifest.export import crds, json_schema

    print(write_yaml(*crds()).rstrip() if args.crds else json.dumps(json_schema(), indent=2))
    return 0


def run_completion(args: Namespace) -> int:
    if args.shell == "stacks":
        return _print_stacks()
    import shtab

    from varsmith.fronts.cli.arguments import whole_parser

    stacks = shtab.cmd("varsmith completion stacks")
    offers = dict.fromkeys(["STACK", "STACK|DIR", "A", "B"], stacks) | {"DIR": shtab.DIRECTORY}
    offers |= dict.fromkeys(["FILE", "PATH", "STORE", "FROM", "TO"], shtab.FILE)
    parser = whole_parser(lambda each: each.metavar in offers and vars(each).update(complete=offers[str(each.metavar)]))
    # Where nothing else fits, as with a folder in place of a stack, bash is to offer paths.
    print(shtab.complete(parser, args.shell).replace("complete -o bashdefault", "complete -o bashdefault -o default"))
    return 0


def _print_stacks() -> int:
    """Silent about a broken manifest, as a message would land in the middle of the line being typed."""
    from varsmith.model.manifest.discover import find_root
    from varsmith.model.manifest.project import load_project

    with suppress(VarsmithError):
        if root := find_root(Path.cwd()):
            print(*sorted(stack.title for stack in load_project([root]).stacks.values()), sep="\n")
    return 0
