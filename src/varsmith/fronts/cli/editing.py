"""`set`, `unset`, `copy`, `rename` and `tidy`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from getpass import getpass
from pathlib import Path

from varsmith.core.editing.assignments import Address, Assignment, split_assignment
from varsmith.core.editing.copying import plan_copy
from varsmith.core.editing.owners import Owner, layer_owner, stack_owner
from varsmith.core.editing.proposal import Proposal, note
from varsmith.core.editing.renaming import rename_variable
from varsmith.core.editing.setting import set_values
from varsmith.core.editing.tidying import tidy
from varsmith.core.editing.trial import Trial
from varsmith.core.editing.unsetting import unset_values
from varsmith.fronts.cli.opening import Acts, manifest_paths, open_readers
from varsmith.fronts.cli.output import confirm, report
from varsmith.fronts.cli.proposals import show, summary
from varsmith.fronts.cli.subjects import require_project
from varsmith.fronts.wiring.editing import build_trial
from varsmith.language.formats.varfile import environment_value
from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import NOWHERE
from varsmith.language.problems import failure, warning
from varsmith.model.files.writing import write_together
from varsmith.model.manifest.project import Stack


def run_set(args: Namespace) -> int:
    stack, words = _stack_and_words(args, "PATH=VALUE")
    given = list(map(split_assignment, words))
    if any(text is None for _, text in given):
        raise failure(
            "usage", "set takes PATH=VALUE, and one argument has no equals sign", hint="Quote a value with spaces."
        )
    if [text for _, text in given].count("-") > 1:
        raise failure("usage", "only one value can come from standard input")
    assignments = [Assignment(address, _text(address, text or "")) for address, text in given]
    with _open_trial(args, [stack]) as trial:
        proposal = set_values(trial, _owner(trial, stack, args), assignments)
    secrets = {change.name for change in proposal.changes if change.is_sensitive}
    exposed = [
        warning("sensitive", f"{address} was on the command line, which a shell keeps", hint=f"Next time: {address}=-")
        for address, text in given
        if address.name in secrets and text != "-"
    ]
    return _finish(proposal._replace(notes=[*proposal.notes, *exposed]), writes=not args.dry_run)


def run_unset(args: Namespace) -> int:
    stack, words = _stack_and_words(args, "PATH")
    addresses = _addresses(words)
    with _open_trial(args, [stack]) as trial:
        proposal = unset_values(trial, _owner(trial, stack, args), addresses)
    return _finish(proposal, writes=not args.dry_run)


def run_copy(args: Namespace) -> int:
    with _open_trial(args, [args.source, args.destination]) as trial:
        source, target = _stack(trial, args.source), _stack(trial, args.destination)
        copy = plan_copy(trial, source, target, _addresses(args.variables))
        report(note("edit", f"{address} is not copied: {obstacle.value}") for address, obstacle in copy.left_out)
        proposal = set_values(trial, stack_owner(target), copy.assignments)
    asks = not (args.variables or args.auto_approve)
    question = f"Copy these values from {source.title} to {target.title}?" if asks else ""
    return _finish(proposal, writes=not args.dry_run, question=question)


def run_rename(args: Namespace) -> int:
    with _open_trial(args, []) as trial:
        proposal = rename_variable(trial, args.old, args.new)
    return _finish(proposal, writes=not args.dry_run)


def run_tidy(args: Namespace) -> int:
    with _open_trial(args, []) as trial:
        proposal = tidy(trial)
    return _finish(proposal, writes=args.write and not args.dry_run, hint="" if args.write else " --write does it.")


@contextmanager
def _open_trial(args: Namespace, named: Sequence[str | None]) -> Iterator[Trial]:
    args.namespace, args.store = None, None
    with open_readers(args, named, acts=Acts.WRITES) as readers:
        setup = readers.setup
        if require_project(setup).root is None:
            raise failure("usage", f"{args.command} edits files, and a cluster's stacks have none")
        paths = manifest_paths(args, setup.files)
        if any(setup.files.is_special(path.absolute()) for path in paths):
            raise failure("usage", f"{args.command} edits files, so -f cannot be a pipe")
        yield build_trial(readers, paths)


def _stack_and_words(args: Namespace, form: str) -> tuple[str | None, list[str]]:
    stack, words = (None, args.edits) if args.layer else (args.edits[0], args.edits[1:])
    if not words or (stack and "=" in stack):
        raise failure("usage", f"{args.command} takes a stack or --layer NAME, and then {form}")
    return stack, words


def _owner(trial: Trial, stack: str | None, args: Namespace) -> Owner:
    if stack is None:
        return layer_owner(trial, args.layer)._replace(edits_shared=args.shared)
    return stack_owner(_stack(trial, stack), edits_shared=args.shared)


def _stack(trial: Trial, name: str) -> Stack:
    """A module's folder stands for its stack, if it has only one."""
    project, files = trial.project, trial.draft.base
    using = [] if project.find(name) else project.stacks_using(files.real(Path(name).absolute()), files)
    return using[0] if len(using) == 1 else project.stack(name)


def _addresses(words: Sequence[str]) -> list[Address]:
    given = list(map(split_assignment, words))
    if any(text is not None for _, text in given):
        raise failure("usage", "this command takes names or paths, with no value")
    return [address for address, _ in given]


def _text(address: Address, given: str) -> str:
    """`-` is standard input. A single line loses the line break that `echo` adds, and a longer text keeps all."""
    if given == "-" and sys.stdin.isatty():
        given = getpass(f"{address}: ")
    elif given == "-":
        content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        if not content or len(content) > MAX_FILE_BYTES:
            raise failure("usage", f"standard input is {'too long' if content else 'empty'}, so {address} was not set")
        given = content.decode(errors="surrogateescape")
        if given.count("\n") == 1 and given.endswith("\n"):
            given = given[:-1].removesuffix("\r")
    return environment_value(str(address), given, NOWHERE).text or ""


def _finish(proposal: Proposal, *, writes: bool, question: str = "", hint: str = "") -> int:
    show(proposal)
    if writes and proposal.rewrites:
        if question and not confirm(question):
            raise failure("declined", "nothing was changed")
        write_together(proposal.rewrites, proposal.root)
    print(summary(proposal, is_written=writes) + (hint if proposal.rewrites else ""))
    return 0
