"""Manifests laid over a namespace's objects, as `kubectl apply` would lay them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.manifest.project import Project, load_project


def overlay(project: Project, paths: Sequence[Path], namespace: str) -> None:
    def require_namespace(label: str, written: str | None, at: Location) -> None:
        if written not in (None, namespace):
            raise failure("usage", f"{label} is in namespace {written}, and not in {namespace}", at)

    files = load_project(paths)
    for stack in files.stacks.values():
        require_namespace(f"stack {stack.name}", stack.namespace, stack.spec.at())
        project.stacks[f"{namespace}/{stack.name}"] = stack._replace(namespace=namespace)
    for (written, name), layer in files.layers.items():
        require_namespace(f"layer {name}", written, layer.at())
        project.layers[namespace, name] = layer
    for (kind, name), by_namespace in files.objects.items():
        for found in by_namespace.values():
            require_namespace(f"{kind} {name}", found.namespace, found.where)
            project.objects[kind, name] = {namespace: found}
