"""Manifests laid over a namespace's objects, as `kubectl apply` would lay them."""

from __future__ import annotations

from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.manifest.project import Project


def laid_over(written: Project, held: Project, namespace: str) -> Project:
    def require_namespace(label: str, named: str | None, at: Location) -> None:
        if named not in (None, namespace):
            raise failure("usage", f"{label} is in namespace {named}, and not in {namespace}", at)

    stacks, layers, objects = dict(held.stacks), dict(held.layers), dict(held.objects)
    for stack in written.stacks.values():
        require_namespace(f"stack {stack.name}", stack.namespace, stack.spec.at())
        stacks[f"{namespace}/{stack.name}"] = stack._replace(namespace=namespace)
    for (named, name), layer in written.layers.items():
        require_namespace(f"layer {name}", named, layer.at())
        layers[namespace, name] = layer
    for (kind, name), by_namespace in written.objects.items():
        for found in by_namespace.values():
            if not found.is_shared:
                require_namespace(f"{kind} {name}", found.namespace, found.where)
            objects[kind, name] = {**objects.get((kind, name), {}), found.namespace or namespace: found}
    problems, doubts = (*held.problems, *written.problems), (*held.doubts, *written.doubts)
    return held._replace(
        stacks=stacks,
        layers=layers,
        objects=objects,
        problems=problems,
        doubts=doubts,
        cluster_layers={**held.cluster_layers, **written.cluster_layers},
        namespaces={**held.namespaces, **written.namespaces},
    ).with_settings_rendered()
