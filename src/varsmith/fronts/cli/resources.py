"""From a file of Kubernetes resources to a stack for each that one of the three operators would have run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from varsmith.language.formats.yaml import read_yaml
from varsmith.language.places import Document
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.module.model import Module
from varsmith.providers.common.importing.draft import Draft
from varsmith.providers.common.importing.fields import Fields
from varsmith.providers.common.importing.surroundings import ImportSettings
from varsmith.providers.flux import importer as tofu_controller
from varsmith.providers.galleybytes import importer as galleybytes
from varsmith.providers.hcp import operator_importer as hcp_operator


class _Operator(NamedTuple):
    name: str
    convert: Callable[[Fields, Draft, ImportSettings], None]
    defaults: Mapping[str, object]


_OPERATORS = {
    "Workspace.app.terraform.io": _Operator("HCP Terraform operator", hcp_operator.convert, hcp_operator.DEFAULTS),
    "Terraform.infra.contrib.fluxcd.io": _Operator(
        "tofu-controller", tofu_controller.convert, tofu_controller.DEFAULTS
    ),
    "Terraform.tf.galleybytes.com": _Operator("GalleyBytes", galleybytes.convert, galleybytes.DEFAULTS),
}
_REPOSITORY = "GitRepository.source.toolkit.fluxcd.io"
# By these, a deployment tool would take the stack for one of its own objects, and prune it.
_TOOLS_LABELS = (
    *("kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "argocd.argoproj.io/"),
    *("app.kubernetes.io/managed-by", "app.kubernetes.io/instance"),
)


class Imported(NamedTuple):
    drafts: list[Draft]
    passed_over: list[str]  # the kinds of the other resources


def import_resources(
    document: Document, *, name: str | None, home: Path, module: Module | None, engine: str, address: str | None
) -> Imported:
    resources = [(_kind(each), each) for node in read_yaml(document) for each in _unlisted(Fields(node, ""))]
    ours = [(kind, resource) for kind, resource in resources if kind in _OPERATORS]
    if not ours:
        found = ", ".join(sorted({kind.rstrip(".") for kind, _ in resources})) or "no resource"
        hint = f"It holds {found}, and import reads {', '.join(_OPERATORS)}."
        raise failure("import", "there is nothing to import", document.at(0, 0), hint)
    if name and ours[1:]:
        raise failure("usage", f"--name names one stack, and there are {len(ours)} resources")
    repositories = {_key(each): each.part("spec") for kind, each in resources if kind == _REPOSITORY}
    drafts: dict[str, Draft] = {}
    for kind, resource in ours:
        operator, metadata, spec = _OPERATORS[kind], resource.part("metadata"), resource.part("spec")
        own_name = metadata.required("name")
        origin = f"{resource.text('kind')} {own_name} ({operator.name})"
        draft = Draft(name or own_name, origin, home, module, resource.where)
        draft.namespace, labels = metadata.text("namespace") or None, metadata.part("labels")
        draft.labels = {key: labels.text(key) for key in labels if not key.startswith(_TOOLS_LABELS)}
        if (twin := drafts.setdefault(draft.id, draft)) is not draft:
            hint = f"The other is at {twin.where}. Import them one at a time, with --name."
            raise failure("import", f"two resources would both be the stack {draft.id}", resource.where, hint)
        operator.convert(spec, draft, ImportSettings(engine, address, repositories, own_name))
        if unread := sorted(spec.unread(operator.defaults)):
            draft.note(f"Not carried over: {', '.join(path.removeprefix('spec.') for path in unread)}.")
    others = {kind.partition(".")[0] for kind, _ in resources if kind not in (*_OPERATORS, _REPOSITORY)}
    return Imported(list(drafts.values()), sorted(others))


def _unlisted(resource: Fields) -> Iterator[Fields]:
    if resource.required("kind").endswith("List"):
        for item in resource.parts("items"):
            item.path = ""
            yield from _unlisted(item)
    else:
        yield resource


def _kind(resource: Fields) -> str:
    """With its group, since two of the operators call theirs Terraform."""
    return f"{resource.required('kind')}.{resource.required('apiVersion').rpartition('/')[0]}"


def _key(resource: Fields) -> tuple[str, str]:
    metadata = resource.part("metadata")
    return metadata.text("namespace") or "default", metadata.required("name")
