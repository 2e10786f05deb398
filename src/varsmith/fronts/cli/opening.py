"""From the flags that commands share to a session, and from names to stacks or folders."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.stacks.engine_inputs import flag_offers
from varsmith.core.stacks.evaluation import Request
from varsmith.core.stacks.session import Session
from varsmith.fronts.cli.progress import TerminalProgress
from varsmith.language.problems import failure
from varsmith.model.manifest.discover import ROOT_FILE, find_root
from varsmith.model.module.declarations import CONFIG_NAME
from varsmith.model.module.engine import find_engine

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project, Stack


def manifest_paths(args: Namespace) -> list[Path]:
    root = None if args.files else find_root(Path.cwd())
    return [root] if root else [Path(name) for name in args.files or ()]


def previews(args: Namespace) -> bool:
    """Whether files are to be laid over what a namespace holds."""
    return bool(args.namespace and args.files)


@contextmanager
def bare_session(args: Namespace) -> Iterator[Session]:
    options = vars(args)
    session = Session(dict(os.environ), find_engine(options.get("engine"), os.environ))
    session.kube_context, session.offline = options.get("context"), options.get("offline", False)
    session.store_address = options.get("store") or session.store_address
    session.parallelism = options.get("parallelism") or session.parallelism
    session.progress = progress = TerminalProgress()
    session.cleanup.callback(progress.close)
    with session.cleanup:
        yield session


@contextmanager
def open_session(args: Namespace, named: Sequence[str | None] = (), *, changes: bool = False) -> Iterator[Session]:
    """With the project from the files here, or from a cluster if asked, or if only its store is to be had."""
    if changes and previews(args):
        hint = "`plan` previews them there. To change the cluster, use `kubectl apply`, and the operator delivers."
        raise failure(
            "usage", f"{args.command} does not take -f with -n: the cluster does not hold those files", hint=hint
        )
    with bare_session(args) as session:
        paths = manifest_paths(args)
        if args.namespace or (not paths and session.store_address == "kubernetes"):
            from varsmith.providers.kubernetes.project import VAR_LAYER, VAR_STACK, read_project

            kube = session.cluster()
            spelled = (name.partition("/")[0] for name in named if name and "/" in name)
            session.project = read_project(kube, args.namespace or next(spelled, kube.namespace), VAR_LAYER, VAR_STACK)
            if previews(args):
                from varsmith.model.manifest.overlay import overlay

                overlay(session.project, paths, args.namespace)
            session.confined, session.store_address = True, args.store or "kubernetes"
        elif paths:
            from varsmith.model.manifest.project import load_project

            session.project = load_project(paths)
        yield session


def require_project(session: Session) -> Project:
    if session.project is None:
        hint = "`varsmith init` writes one, and -f names manifests elsewhere."
        raise failure("usage", f"there is no {ROOT_FILE} in this folder or above it", hint=hint)
    return session.project


def is_subject(name: str, session: Session) -> bool:
    return bool(session.project and session.project.find(name)) or _holds_module(Path(name))


def find_subject(name: str | None, session: Session) -> Stack | Path:
    """A stack's name wins over a folder's, so ./prod is always the folder."""
    project = session.project
    if name is not None:
        if project and (project.find(name) or not os.path.isdir(name)):  # noqa: PTH112 - false, where Path would raise
            return project.stack(name)
        if not Path(name).exists():
            raise failure("usage", f'there is no folder "{name}", and no {ROOT_FILE} that could make it a stack')
        return Path(name).absolute()
    here = Path.cwd()
    stacks = list(project.stacks.values()) if project else []
    if _holds_module(here):
        using = project.stacks_using(here) if project else []
        stacks = using or (stacks if project and project.root == here else [])
    if len(stacks) > 1:
        titles = sorted(stack.title for stack in stacks)
        raise failure(
            "usage", "name a stack", hint=f"The stacks are: {', '.join(titles[:20])}{', ...' * (len(titles) > 20)}."
        )
    return stacks[0] if stacks else here


def _holds_module(folder: Path) -> bool:
    return os.path.isdir(folder) and any(CONFIG_NAME.match(path.name) for path in folder.iterdir())  # noqa: PTH112


def request_of(args: Namespace, *, remote: bool) -> Request:
    return Request(tuple(flag_offers(vars(args).get("values", ()))), remote=remote, validate=not args.no_validate)


def owner_named(name: str, session: Session) -> str:
    """The owner of a stack, even of one that has left the manifests and that only the store remembers."""
    if session.project and (stack := session.project.find(name)):
        return stack.owner
    return name if "/" in name or session.store.numbers(name, limit=1) else f"default/{name}"
