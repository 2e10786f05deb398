"""Which workspace a target or a backend block means."""

from __future__ import annotations

from typing import NamedTuple

from varsmith.core.sources.context import Context
from varsmith.core.sources.modules import selected_workspace
from varsmith.language.problems import failure
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.targets import VariableSetTarget, WorkspaceTarget
from varsmith.model.module.model import Backend, Module, with_workspaces_flattened
from varsmith.providers.hcp.client import HcpClient, Workspace
from varsmith.providers.hcp.connections import hcp_client


class Organization(NamedTuple):
    client: HcpClient
    name: str


def remote_backend(module: Module | None) -> Backend | None:
    return module.backend if module and module.backend and module.backend.remote else None


def _backend(module: Module | None, stack: Stack | None) -> Backend | None:
    backend = remote_backend(module)
    if not (backend and stack):
        return backend
    return backend._replace(settings=with_workspaces_flattened(backend.settings | stack.spec.backend_config))


def open_organization(
    spec: WorkspaceTarget | VariableSetTarget, context: Context, module: Module | None, stack: Stack | None
) -> Organization:
    backend = _backend(module, stack)
    at = spec.at() if spec.at().document or not backend else backend.where
    name = spec.organization or (backend and backend.text("organization"))
    reads_environment = not context.confined and not (backend and backend.kind == "remote")
    if not name and reads_environment:
        name = context.environ.get("TF_CLOUD_ORGANIZATION")
    if not name:
        hint = "Set organization, or TF_CLOUD_ORGANIZATION." if reads_environment else "Set organization."
        raise failure("workspace", "no organization is named", at, hint)
    namespace = stack.namespace if stack else None
    return Organization(hcp_client(context, namespace, spec.address, spec.token_from, backend, at), name)


def open_workspace(
    spec: WorkspaceTarget, context: Context, module: Module | None, stack: Stack | None
) -> tuple[HcpClient, Workspace]:
    client, organization = open_organization(spec, context, module, stack)
    if spec.name:
        return client, client.workspace(organization, spec.name)
    backend = _backend(module, stack)
    if backend is None:
        raise failure("workspace", "no workspace is named", spec.at(), "Set name, or give the module a cloud block.")
    selected = selected_workspace(context, module, stack)
    if name := backend.text("workspaces.name"):
        asked = (stack and stack.spec.workspace) or (not context.confined and context.environ.get("TF_WORKSPACE"))
        if backend.kind == "cloud" and asked and asked != name:
            message = f'workspace "{asked}" is selected, but the block names "{name}"'
            raise failure("workspace", message, backend.where, "Remove the stack's workspace, or unset TF_WORKSPACE.")
        return client, client.workspace(organization, name)
    hint = "Set the stack's workspace, or TF_WORKSPACE."
    if not selected or selected == "default":
        raise failure("workspace", "the block fits several workspaces, and none is selected", backend.where, hint)
    if "workspaces.tags" not in backend.settings:
        return client, client.workspace(organization, (backend.text("workspaces.prefix") or "") + selected)
    data = backend.settings["workspaces.tags"].data
    tags: list[str] | dict[str, str] = [item.text or "" for item in data] if isinstance(data, list) else []
    if isinstance(data, dict):
        tags = {key: item.text or "" for key, item in data.items()}
    tagged = context.once((client, organization, str(tags)), lambda: client.tagged_workspaces(organization, tags))
    for workspace in tagged:
        if workspace.name == selected:
            return client, workspace
    raise failure("workspace", f'no workspace "{selected}" has the block\'s tags', backend.where, hint)
