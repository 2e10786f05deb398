"""From the flags that commands share to the ports, and to the parts that read values."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from enum import Enum, auto
from pathlib import Path

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.workers import DEFAULT_PARALLELISM, Workers
from varsmith.core.stacks.engine_inputs import flag_offers
from varsmith.core.stacks.evaluation import Request
from varsmith.fronts.cli.progress import TerminalProgress
from varsmith.fronts.cli.subjects import require_project
from varsmith.fronts.wiring.machine import Machine, open_machine, read_manifests
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.fronts.wiring.setup import Setup
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.regexes import import_with_lazy_regexes
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.port import Files
from varsmith.model.manifest.discover import find_root
from varsmith.model.module.engine import find_engine
from varsmith.model.module.filenames import holds_module


class Acts(Enum):
    LOOKS = auto()  # as READS, and it leaves nothing behind, not even a new key
    EXPLAINS = auto()  # as READS, of one stack, and it need not find the faults of others
    READS = auto()  # it gets what can be read of a faulty project
    RUNS = auto()  # it needs whole manifests, but they may be a preview
    WRITES = auto()


def manifest_paths(args: Namespace, files: Files) -> list[Path]:
    if vars(args).get("discover"):
        if args.files or args.namespace:
            raise failure("usage", "--discover looks at folders in place of manifests, so it takes neither -f nor -n")
        return []
    root = None if args.files else find_root(files, Path.cwd())
    return [root] if root else [Path(name) for name in args.files or ()]


def previews(args: Namespace) -> bool:
    """Whether files are to be laid over what a namespace holds."""
    return bool(args.namespace and args.files)


@contextmanager
def machine_of(args: Namespace) -> Iterator[Machine]:
    options, environ = vars(args), dict(os.environ)
    with ExitStack() as cleanup:
        progress = cleanup.enter_context(closing(TerminalProgress()))
        workers = Workers(Clock(), progress, options.get("parallelism") or DEFAULT_PARALLELISM)
        engine = find_engine(options.get("engine"), environ)
        context, offline = options.get("context"), options.get("offline", False)
        yield open_machine(environ, engine, workers, cleanup, context=context, offline=offline)


@contextmanager
def open_setup(args: Namespace, named: Sequence[str | None] = (), *, acts: Acts) -> Iterator[Setup]:
    """With the project from the files here, or from a cluster if asked, or if only its store is to be had."""
    if acts is Acts.WRITES and previews(args):
        message = f"{args.command} does not take -f with -n: the cluster does not hold those files"
        hint = "`plan` previews them there. To change the cluster, use `kubectl apply`, and the operator delivers."
        raise failure("usage", message, hint=hint)
    with machine_of(args) as opened:
        machine = opened._replace(keeps_key=acts is not Acts.LOOKS)
        paths = manifest_paths(args, machine.files)
        if paths:
            import_with_lazy_regexes("yaml")  # we read with libyaml; its own patterns take a seventh of a resolve
        store = args.store or machine.environ.get("VARSMITH_STORE") or None
        if args.namespace or (not paths and store == "kubernetes" and not vars(args).get("discover")):
            from varsmith.fronts.wiring.namespace import namespace_setup

            spelled = next((name.partition("/")[0] for name in named if name and "/" in name), None)
            previewed = paths if previews(args) else []
            setup = namespace_setup(machine, args.namespace or spelled, previewed, args.store or "kubernetes")
            if _means_folders(args, named, setup, machine.files):  # they are the caller's own, and no tenant's
                setup = machine.setup(None, None)
        else:
            for_stack = named[0] if acts is Acts.EXPLAINS else None
            setup = machine.setup(read_manifests(machine.files, paths, for_stack) if paths else None, store)
        faults = manifest_faults(setup)
        if acts in (Acts.RUNS, Acts.WRITES) and faults:
            raise VarsmithError(*faults)
        try:
            yield setup
        except VarsmithError as cause:  # a faulty manifest is the likely cause, as of a stack that is not found
            raise VarsmithError(*faults, *cause.problems) from None


@contextmanager
def open_readers(args: Namespace, named: Sequence[str | None] = (), *, acts: Acts) -> Iterator[Readers]:
    with open_setup(args, named, acts=acts) as setup:
        readers = build_reading(setup)
        given = [name for name in named if name]
        if setup.project is None and "discover" in args and not _is_plain_module(args, given, setup.files):
            from varsmith.fronts.cli.discovering import with_stacks_discovered

            readers = with_stacks_discovered(readers, args, given)
        yield readers


def _means_folders(args: Namespace, named: Sequence[str | None], setup: Setup, files: Files) -> bool:
    """Whether a command that also takes folders is about those, and about none of the cluster's stacks."""
    given = [name for name in named if name]
    if not ("subject" in args or args.command == "check") or any(map(require_project(setup).find, given)):
        return False
    if given and all(files.is_folder(Path(name).absolute()) for name in given):
        return True
    names_no_subject = "subject" in args and (not given or args.command == "explain")  # there it may be a variable
    return names_no_subject and holds_module(files, Path.cwd())


def _is_plain_module(args: Namespace, named: Sequence[str], files: Files) -> bool:
    """Whether a command for one stack is given a module's folder, and so need not load discovery."""
    return "subject" in args and not args.discover and holds_module(files, Path(*named).absolute())


def manifest_faults(setup: Setup) -> Sequence[Problem]:
    """A command that only reads tells of these, and fails, after it has done what it can."""
    if setup.project is None:
        return ()
    partly = setup.project.partly_read
    return setup.project.problems if partly is None else partly.problems


def request_of(args: Namespace, setup: Setup, *, remote: bool) -> Request:
    """Call it once, since a var file may be a pipe. Those files are the caller's own, whoever wrote the stack."""
    flags = flag_offers(vars(args).get("values", ()), DiskFiles(), setup.engine.name)
    shows = vars(args).get("show_sensitive") is False  # only a command that prints values has the flag
    return Request(tuple(flags), remote=remote, validate=not args.no_validate, shows=shows)
