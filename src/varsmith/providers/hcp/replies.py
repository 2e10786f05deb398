"""The shapes that HCP Terraform's replies must have, and the objects that they stand for."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Generic, TypeVar

from msgspec import Struct, field

from varsmith.providers.hcp.objects import SPECULATIVE, RemoteVariable, Run, Tag, VariableSet, Workspace

_A = TypeVar("_A")


class Discovery(Struct):
    api: str | None = field(name="tfe.v2", default=None)


class Fault(Struct):
    title: str | None = None
    detail: str | None = None


class Refusal(Struct):
    errors: list[Fault | str]


class AnyDocument(Struct):
    data: Any


class Link(Struct):
    id: str
    type: str = ""


class ToOne(Struct):
    data: Link | None = None


class ToMany(Struct):
    data: list[Link] | None = None


class Relationships(Struct, rename="kebab"):
    project: ToOne | None = None
    parent: ToOne | None = None
    current_run: ToOne | None = None
    current_configuration_version: ToOne | None = None
    workspaces: ToMany | None = None
    projects: ToMany | None = None
    effective_tag_bindings: ToMany | None = None


class Resource(Struct, Generic[_A]):
    id: str
    attributes: _A
    relationships: Relationships | None = None


class One(Struct, Generic[_A]):
    data: Resource[_A]


class Pagination(Struct, rename="kebab"):
    next_page: int | None = None


class Meta(Struct):
    pagination: Pagination | None = None


class TagFields(Struct):
    key: str
    value: str | None = None


class Page(Struct, Generic[_A]):
    data: list[Resource[_A]]
    meta: Meta | None = None
    included: list[Resource[TagFields]] | None = None  # we ask for no other kind

    @property
    def following(self) -> int | None:
        return self.meta.pagination.next_page if self.meta and self.meta.pagination else None


def one(attributes: type[_A]) -> type[One[_A]]:
    return One[attributes]  # type: ignore[valid-type]


def page(attributes: type[_A]) -> type[Page[_A]]:
    return Page[attributes]  # type: ignore[valid-type]


class Named(Struct):
    name: str


class WorkspaceFields(Struct, rename="kebab"):
    name: str
    execution_mode: str | None = None
    vcs_repo: dict[str, Any] | None = None
    resource_count: int | None = None
    tag_names: list[str] | None = None


class SetFields(Struct):
    name: str
    is_global: bool | None = field(name="global", default=None)
    priority: bool | None = None


class VariableFields(Struct, rename="kebab"):
    key: str
    category: str
    value: str | None = None
    sensitive: bool | None = None
    hcl: bool | None = None
    description: str | None = None
    version_id: str | None = None


class RunActions(Struct, rename="kebab"):
    is_confirmable: bool | None = None


class RunFields(Struct, rename="kebab"):
    status: str
    plan_only: bool | None = None
    auto_apply: bool | None = None
    message: str | None = None
    actions: RunActions | None = None


class ConfigurationTimes(Struct, rename="kebab"):
    queued_at: datetime | None = None


class ConfigurationFields(Struct, rename="kebab"):
    status: str
    speculative: bool
    provisional: bool | None = None  # a saved plan's, which is not the workspace's until someone applies it
    status_timestamps: ConfigurationTimes | None = None

    @property
    def is_for_applying(self) -> bool:
        return self.status == "uploaded" and not self.speculative and not self.provisional

    @property
    def created(self) -> float:
        queued = self.status_timestamps.queued_at if self.status_timestamps else None
        return queued.timestamp() if queued else 0


class OutputFields(Struct):
    name: str
    sensitive: bool | None = None
    value: Any = None


def _id(relationship: ToOne | None) -> str | None:
    return relationship.data.id if relationship and relationship.data else None


def _ids(relationship: ToMany | None) -> frozenset[str]:
    return frozenset(link.id for link in relationship.data or []) if relationship else frozenset()


def workspace(organization: str, resource: Resource[WorkspaceFields]) -> Workspace:
    fields, related = resource.attributes, resource.relationships or Relationships()
    has_repository = bool(fields.vcs_repo and fields.vcs_repo.get("identifier"))
    return Workspace(
        resource.id,
        organization,
        fields.name,
        executes_locally=fields.execution_mode == "local",
        project=_id(related.project),
        current_run=_id(related.current_run),
        has_own_configuration=has_repository or _id(related.current_configuration_version) is not None,
    )


def tagged_workspaces(organization: str, page: Page[WorkspaceFields]) -> Iterator[tuple[Workspace, list[Tag]]]:
    bindings = {each.id: Tag(each.attributes.key, each.attributes.value or "") for each in page.included or ()}
    for resource in page.data:
        bound = _ids((resource.relationships or Relationships()).effective_tag_bindings)
        tags = {*map(Tag, resource.attributes.tag_names or ()), *(bindings[id] for id in bound & bindings.keys())}
        yield workspace(organization, resource), sorted(tags)


def run(resource: Resource[RunFields]) -> Run:
    fields = resource.attributes
    confirmable = bool(fields.actions and fields.actions.is_confirmable)
    needs_person = confirmable or fields.status.endswith(("policy_override", "awaiting_decision"))
    status = fields.status
    if status == "planned_and_finished" and fields.plan_only and fields.auto_apply:
        status = SPECULATIVE
    return Run(resource.id, status, fields.message or "", needs_person)


def variable_set(resource: Resource[SetFields]) -> VariableSet:
    fields, related = resource.attributes, resource.relationships or Relationships()
    parent = related.parent.data if related.parent else None
    return VariableSet(
        resource.id,
        fields.name,
        is_global=bool(fields.is_global),
        priority=bool(fields.priority),
        owning_project=parent.id if parent and parent.type == "projects" else None,
        workspaces=_ids(related.workspaces),
        projects=_ids(related.projects),
        knows_priority=fields.priority is not None,
    )


def variable(resource: Resource[VariableFields]) -> RemoteVariable:
    fields = resource.attributes
    return RemoteVariable(
        resource.id,
        fields.category,
        fields.key,
        value=None if fields.sensitive else fields.value or "",
        hcl=bool(fields.hcl) and fields.category == "terraform",
        description=fields.description or "",
        version=fields.version_id,
    )
