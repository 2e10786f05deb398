"""Whether the project's files are what its commit says."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.language.places import real_path
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.project import Project
from varsmith.model.manifest.references import value_files
from varsmith.model.module.declarations import CONFIG_NAME, load_order
from varsmith.providers.git.fetching import git


def has_uncommitted_inputs(project: Project, environ: Mapping[str, str]) -> bool:
    """Any edit of a tracked file counts, and a new file only if it is read. What targets write is no input."""
    assert project.root
    try:
        top = real_path(project.root / git(project.root, environ, "rev-parse", "--show-cdup"))
        edited = git(top, environ, "--no-optional-locks", "diff", "--name-only", "-z", "HEAD", "--")
        untracked = git(top, environ, "ls-files", "--others", "--exclude-standard", "-z")
    except VarsmithError:
        return True
    specs = [*(stack.spec for stack in project.stacks.values()), *(layer.spec for layer in project.layers.values())]
    named = {*project.files, *(path for spec in specs for path in value_files(spec))}
    files = (target.file for stack in project.stacks.values() for target in stack.spec.targets)
    written = {real_path(file.local_path(file.path)) for file in files if file}
    changed = {real_path(top / name) for name in edited.split("\0") if name}
    for path in (real_path(top / name) for name in untracked.split("\0") if name):
        if path in named or (
            ".terraform" not in path.parts and (CONFIG_NAME.match(path.name) or load_order(path.name))
        ):
            changed.add(path)
    return bool(changed - written)
