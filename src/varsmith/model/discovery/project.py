"""Discovered stacks as a project, so that every command reads them as it would a manifest's."""

from __future__ import annotations

from varsmith.language.places import Document, Location
from varsmith.language.values.value import Value, from_plain
from varsmith.model.discovered import DiscoveredStack, Discovery
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.project import BackendReader, Project, Stack
from varsmith.model.manifest.schema import StackSpec


def as_project(found: Discovery, kinds: Kinds, read_backend: BackendReader | None = None) -> Project:
    stacks = [
        Stack(each.name, None, dict(each.labels), decode(_spec(each), StackSpec, kinds), discovered=each)
        for each in found.stacks
    ]
    project = Project(found.root, stacks={stack.id: stack for stack in stacks}, discovery=found)
    return project.with_settings_rendered(read_backend)


def _spec(stack: DiscoveredStack) -> Value:
    """No manifest holds it, so it is placed at the file that makes it a stack."""
    where = Location(Document("", stack.files[-1])) if stack.files else Location(label=f"stack {stack.name}")
    sources = [{"kind": "File", "path": str(path)} for path in stack.files]
    backend_files = list(map(str, stack.backend_files))
    return from_plain(
        {"module": {"path": str(stack.module)}, "varsFrom": sources, "backendFiles": backend_files}, where
    )
