"""Which stacks' values or modules differ between a git commit and the working tree."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from varsmith.core.stacks.contents import content_of
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import evaluate_all
from varsmith.core.stacks.session import Session
from varsmith.core.sync.comparison import compare_contents
from varsmith.core.targets.changes import ITSELF
from varsmith.core.versions.content import Content, Item
from varsmith.language.places import real_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.manifest.project import Project, Stack, load_project
from varsmith.providers.git.fetching import git


class Affected(NamedTuple):
    stack: Stack
    reason: str  # changed, new, removed, or unknown where a source cannot be read
    names: Sequence[str] = ()
    module: bool = False
    detail: str = ""


def affected_since(ref: str, stacks: Sequence[Stack], paths: Sequence[Path], session: Session) -> list[Affected]:
    """`paths` are those that the project was loaded from."""
    assert session.project
    root = session.project.root
    assert root
    top = real_path(root / git(root, session.environ, "rev-parse", "--show-cdup"))
    with tempfile.TemporaryDirectory(prefix="varsmith-") as scratch:
        tree = real_path(Path(scratch)) / "tree"
        _export(ref, top, tree, tree.with_name("index"), session)
        earlier = [
            tree / real_path(path).relative_to(top) if real_path(path).is_relative_to(top) else path for path in paths
        ]
        earlier = [path for path in earlier if path.exists()]
        try:
            past = Session(session.environ, session.engine, load_project(earlier) if earlier else Project(tree))
        except VarsmithError as cause:
            detail = f"the manifests at {ref} cannot be read: {cause.problems[0].message}"
            return [Affected(stack, "unknown", detail=detail) for stack in stacks]
        past.kube_context, past.offline, past.objects = session.kube_context, session.offline, session.objects
        with past.cleanup:
            past.once("store", lambda: session.store)
            return _compare(stacks, session, past)


def _export(ref: str, top: Path, tree: Path, index: Path, session: Session) -> None:
    """Through an index of its own, which leaves the user's repository as it is."""
    try:
        commit = git(top, session.environ, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except VarsmithError:
        raise failure(
            "git", f'git knows no commit "{ref}"', hint="A shallow clone may have to fetch it first."
        ) from None
    tree.mkdir(exist_ok=True)
    environ = {**session.environ, "GIT_INDEX_FILE": str(index)}
    git(top, environ, "read-tree", commit)
    git(top, environ, "checkout-index", "--all", f"--prefix={tree}/")
    for entry in git(top, session.environ, "ls-tree", "-r", "-z", commit).split("\0"):
        if submodule := re.fullmatch(r"160000 commit (\w+)\t(.*)", entry):
            with suppress(VarsmithError, OSError):  # not checked out, so the stacks that use it cannot be compared
                _export(submodule[1], top / submodule[2], tree / submodule[2], index, session)
    # What git ignores, such as a local file of secrets, has no past, so it counts as unchanged.
    ignored = git(top, session.environ, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for name in filter(None, ignored.split("\0")):
        if not real_path((tree / name).parent).is_relative_to(tree):
            continue  # inside a folder that is already linked
        if not os.access(top / name, os.R_OK):
            continue  # it is passed over in the working tree too
        with suppress(FileExistsError):
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).symlink_to(top / name)


def _compare(stacks: Sequence[Stack], session: Session, past: Session) -> list[Affected]:
    assert past.project
    assert session.project
    request = Request(shell=False, validate=False)
    old = [past.project.stacks[stack.id] for stack in stacks if stack.id in past.project.stacks]
    before = {stack.id: each for stack, each in zip(old, evaluate_all(old, past, request), strict=True)}
    found = []
    for stack, now in zip(stacks, evaluate_all(stacks, session, request), strict=True):
        then = before.get(stack.id)
        if then is None:
            found.append(Affected(stack, "new"))
        elif not (now.complete and then.complete):
            found.append(Affected(stack, "unknown", detail=(then if now.complete else now).problems[0].message))
        elif changes := compare_contents(_everything(then, past), _everything(now, session)):
            names = [change.name for change in changes if change.category != ITSELF]
            found.append(Affected(stack, "changed", names, len(names) < len(changes)))
    return found + [
        Affected(stack, "removed") for id, stack in past.project.stacks.items() if id not in session.project.stacks
    ]


def _everything(evaluation: Evaluation, session: Session) -> Content:
    """Defaults and the module's own tfvars count too, and so does a value that is wrong."""
    values = {
        name: Item(each.value or each.winner.value, each.sensitive)
        for name, each in evaluation.local.items()
        if each.winner
    }
    values |= {offer.name: Item(offer.value) for offer in evaluation.dropped if offer.undeclared == "error"}
    return content_of(evaluation, session)._replace(values=values)
