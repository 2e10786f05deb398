"""Trying a manifest before it is written."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.fronts.wiring.machine import Machine, read_manifests
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.language.problems import VarsmithError
from varsmith.model.files.overlay import OverlayFiles, Replacement
from varsmith.model.manifest.discover import find_root


def readers_with(text: str, path: Path, machine: Machine) -> Readers:
    """Of the project as it would be with this manifest at `path`, the rest of a project around it included."""
    files = OverlayFiles(machine.files, {path: Replacement(text.encode)})
    root = find_root(files, path.parent)
    project = read_manifests(files, [root, path] if root else [path])
    if project.problems:
        raise VarsmithError(*project.problems)
    return build_reading(machine._replace(files=files).setup(project, None))


def evaluations_of(readers: Readers, names: list[str]) -> Mapping[str, Evaluation]:
    project = readers.setup.project
    assert project
    evaluations = readers.evaluator.evaluate_all(list(map(project.stack, names)), Request(shell=False, validate=False))
    return dict(zip(names, evaluations, strict=True))
