"""New layers: the one that holds a generated stack's exceptions, and those that `tidy` moves values into."""

from __future__ import annotations

import re
from collections import Counter
from itertools import count
from pathlib import Path

from varsmith.language.formats.yaml import write_yaml
from varsmith.language.values.value import from_plain
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.entries import Entries
from varsmith.model.edits.manifests import Manifest
from varsmith.model.edits.yaml_text import inline
from varsmith.model.manifest.base import API_VERSION
from varsmith.model.manifest.project import STACK_PRIORITY, Project, Stack
from varsmith.model.manifest.schema import Requirement, Selector
from varsmith.model.manifest.written import as_written

_SUFFIX = ".varsmith.yaml"
_OWN_PRIORITY = STACK_PRIORITY + 1  # so that it beats the set's template


def with_new_layer(
    draft: Draft, project: Project, name: str, selector: Selector, priority: int, namespace: str | None = None
) -> tuple[Draft, Entries]:
    """In a file of its own, beside the other layers that have one."""
    stem = re.sub(r"[^A-Za-z0-9_.]+", "-", name).strip("-_.")[:200] or "layer"
    taken = {each for _, each in project.layers}
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    folder, files = _layer_folder(project), draft.files()
    name = next(each for each in names if each not in taken and files.kind(folder / (each + _SUFFIX)) is None)
    path = folder / (name + _SUFFIX)
    draft = draft.edited(path, lambda _: _empty_layer(name, namespace, selector, priority))
    return draft, Entries(path, Manifest(path, 0, (0, "spec")))


def with_own_layer(draft: Draft, project: Project, stack: Stack) -> tuple[Draft, Entries]:
    """Stacks that have all its labels and more are kept out by those."""
    alike = [each for each in project.stacks.values() if stack.labels.items() <= each.labels.items()]
    extra = sorted({key for each in alike for key in each.labels} - stack.labels.keys())
    absent = [Requirement(key=key, operator="DoesNotExist") for key in extra]
    selector = Selector(match_labels=dict(stack.labels), match_expressions=absent)
    return with_new_layer(draft, project, stack.name, selector, _OWN_PRIORITY, stack.namespace)


def without_emptied_layers(draft: Draft, project: Project) -> Draft:
    """A file goes again that holds nothing but what `with_own_layer` wrote."""
    for (namespace, name), layer in project.layers.items():
        document, selector = layer.at().document, layer.spec.selector
        if document and document.path in draft.changed and selector:
            assert document.path
            if draft.text(document.path) == _empty_layer(name, namespace, selector, _OWN_PRIORITY):
                draft = draft.rewritten(document.path, lambda _: None)
    return draft


def _empty_layer(name: str, namespace: str | None, selector: Selector, priority: int) -> str:
    metadata = from_plain({"name": name} | ({"namespace": namespace} if namespace else {}))
    lines = [
        f"metadata: {inline(metadata, in_flow=False)}",
        "spec:",
        f"  selector: {inline(from_plain(as_written(selector)), in_flow=False)}",
        *([f"  priority: {priority}"] if priority else []),
    ]
    return write_yaml({"apiVersion": API_VERSION, "kind": "VarLayer"}) + "\n".join(lines) + "\n"


def _layer_folder(project: Project) -> Path:
    assert project.root
    documents = (layer.at().document for layer in project.layers.values())
    folders = Counter(each.path.parent for each in documents if each and each.path and each.path.name.endswith(_SUFFIX))
    return folders.most_common(1)[0][0] if folders else project.root / "layers"
