"""Which stacks a ClusterVarLayer is for, and what keeps their authors from getting around it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from varsmith.language.problems import Problem, error, failure
from varsmith.model.manifest.references import parts
from varsmith.model.manifest.schema import ClusterLayerSpec, Selector
from varsmith.model.manifest.selectors import matches

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level

_NAME_LABEL = "kubernetes.io/metadata.name"  # Kubernetes gives it to every namespace
NamespaceLabels = Mapping[str, Mapping[str, str]]


def takes_namespace(selector: Selector | None, namespace: str, known: NamespaceLabels) -> bool:
    """A namespace's labels are never guessed: a guard rail could be missed, or a secret handed to a stranger."""
    if selector is None:
        return True
    asked = {*selector.match_labels, *(each.key for each in selector.match_expressions)}
    if namespace not in known and asked - {_NAME_LABEL}:
        hint = "Add its Namespace manifest to the project, or read the cluster with --namespace."
        raise failure("manifest", f"the labels of namespace {namespace} are not known", selector.at(), hint)
    return matches(selector, {**known.get(namespace, {}), _NAME_LABEL: namespace})


def takes_stack(spec: ClusterLayerSpec, labels: Mapping[str, str]) -> bool:
    """Of a namespace that it takes. With neither selector, it is only for the stacks that name it."""
    return matches(spec.selector, labels) if spec.selector else spec.namespace_selector is not None


def references_in_settings(spec: ClusterLayerSpec) -> Iterator[Problem]:
    """Its module and targets become each stack's own, whose author could turn a shared login to other ends."""
    for part in parts([spec.module, *spec.targets]):
        for kind, name in part.objects():
            message = f"a ClusterVarLayer's module and targets cannot refer to {kind} {name}"
            yield error("manifest", message, part.at(), "Put them in a VarLayer of each namespace.")


def overridden_guards(levels: Sequence[Level]) -> Iterator[Problem]:
    """A cluster layer's locals are final too, if it computes a final value or a setting."""
    guarded: dict[str, Level] = {}
    for level in levels:
        spec = level.spec
        if not level.is_cluster:
            for name in spec.locals.keys() & guarded.keys():
                message = f'local "{name}" is final in {guarded[name].label}, and {level.label} changes it'
                yield error("final", message, spec.locals[name].where)
        elif spec.templates and (spec.templates.settings or any(each.final and each.computed for each in spec.vars)):
            guarded |= dict.fromkeys(spec.locals, level)
