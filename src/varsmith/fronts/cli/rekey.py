"""`rekey`."""

from __future__ import annotations

import sys
from argparse import Namespace

from varsmith.core.ports.workers import Turns
from varsmith.core.sync.rekey import Rekeyer
from varsmith.core.sync.release import former_stack
from varsmith.fronts.cli.delivering import OpenedProject, open_delivery
from varsmith.fronts.cli.opening import Acts
from varsmith.fronts.cli.output import columns, confirm, count, paint, report
from varsmith.language.formats.json import write_json
from varsmith.language.problems import Problem, failure, has_errors, problems_data
from varsmith.model.manifest.project import Stack


def run(args: Namespace) -> int:
    with open_delivery(args, args.stacks, acts=Acts.WRITES) as opened:
        current, *previous = opened.deliverers.history.keyring.keys
        if not previous:
            hint = "Set VARSMITH_KEY to the new key, and VARSMITH_PREVIOUS_KEYS to the old one."
            raise failure("key", f"there is no previous key to move from, beside key {current}", hint=hint)
        stacks, notes = _chosen(args, opened)
        question = f"Move {count(len(stacks), 'stack')} from key {', '.join(previous)} to key {current}?"
        # It changes no value, so a pipeline needs no flag.
        if sys.stdin and sys.stdin.isatty() and not args.auto_approve and not confirm(question):
            raise failure("declined", "nothing was changed")
        readers, parts = opened
        rekeyer = Rekeyer(parts.project, readers.evaluator, parts.contents, parts.history, parts.targets, Turns())
        results = readers.setup.workers.each("rekeying", rekeyer.rekey, stacks)
    problems = [problem for result in results for problem in result.problems]
    report([*problems, *notes])
    failed = sum(has_errors(result.problems) for result in results)
    if args.format == "json":
        listed = [{"name": each.stack, "claims": each.claims, "versions": each.versions} for each in results]
        print(write_json({"key": current, "stacks": listed, "problems": problems_data(problems)}, "", sort=False))
    else:
        moved = [each for each in results if each.claims or each.versions]
        for line in columns(
            [[each.stack, count(each.claims, "claim"), count(each.versions, "version")] for each in moved]
        ):
            print(line)
        if failed:
            print(paint(f"Not done in {count(failed, 'stack')}: keep the previous key, and run this again.", "red"))
        else:
            print(paint(f"Done: {count(len(results), 'stack')} under key {current}.", "green"))
    return int(bool(failed))


def _chosen(args: Namespace, opened: OpenedProject) -> tuple[list[Stack], list[Problem]]:
    """A stack that has left the project still has a history, and perhaps claims."""
    project, store = opened.project(), opened.deliverers.history.store
    gone = [name for name in args.stacks if not project.find(name) and store.numbers(opened.owner_named(name), limit=1)]
    present = [name for name in args.stacks if name not in gone]
    stacks = project.select(present, args.selector) if present or not gone else []
    stacks += [former_stack(opened.owner_named(name)) for name in gone]
    if args.stacks or args.selector or args.files or project.root is None:
        return stacks, []
    others = sorted(set(store.owners()) - {stack.owner for stack in stacks})
    if not others or opened.deliverers.releaser.store_is_own:
        return stacks + [former_stack(owner) for owner in others], []
    message = f"the store also holds stacks that are not in this project: {', '.join(others)}"
    return stacks, [Problem("note", "rekey", message, hint="Rekey them in their own project, or name them here.")]
