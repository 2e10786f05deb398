"""Which organization and workspace a target or a backend block means."""

from __future__ import annotations

from varsmith.core.ports.access import Access
from varsmith.core.sources.workspaces import selected_workspace
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.files.port import Files
from varsmith.model.manifest.project import Stack
from varsmith.model.module.model import Backend, Module, with_workspaces_flattened
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.connections import Connections
from varsmith.providers.hcp.objects import Workspace
from varsmith.providers.hcp.schema import VariableSetSpec, WorkspaceSpec

_SELECT_ONE = "Set the stack's workspace, or TF_WORKSPACE."


class Workspaces(NamedTuple):
    connections: Connections
    files: Files
    access: Access

    def open_organization(
        self, spec: WorkspaceSpec | VariableSetSpec, module: Module | None, stack: Stack | None
    ) -> tuple[HcpClient, str]:
        """The client, and the organization's name."""
        backend = _backend(module, stack)
        at = backend.where if backend and not spec.at().document else spec.at()
        name = spec.organization
        if not name and backend:
            name = backend.text("organization")
        hint = "Set organization."
        if not name and not (backend and backend.kind == "remote"):  # which ignores the TF_CLOUD_ variables
            name = self.access.environ.get("TF_CLOUD_ORGANIZATION")
            hint = self.access.remedy(anywhere="Set organization, or TF_CLOUD_ORGANIZATION.", in_manifest=hint)
        if not name:
            raise failure("workspace", "no organization is named", at, hint)
        namespace = stack.namespace if stack else None
        return self.connections.client(spec.address, spec.token_from, namespace, backend, at), name

    def open(self, spec: WorkspaceSpec, module: Module | None, stack: Stack | None) -> tuple[HcpClient, Workspace]:
        client, organization = self.open_organization(spec, module, stack)
        if spec.name:
            return client, client.workspace(organization, spec.name)
        backend = _backend(module, stack)
        if backend is None:
            hint = "Set name, or give the module a cloud block."
            raise failure("workspace", "no workspace is named", spec.at(), hint)
        if name := backend.text("workspaces.name"):
            self._refuse_other_selection(name, backend, stack)
            return client, client.workspace(organization, name)
        selected = selected_workspace(self.files, self.access.environ, module, stack)
        return client, _among_several(client, organization, backend, selected)

    def _refuse_other_selection(self, name: str, backend: Backend, stack: Stack | None) -> None:
        selected = stack.spec.workspace if stack else None
        selected = selected or self.access.environ.get("TF_WORKSPACE")
        if backend.kind == "cloud" and selected and selected != name:
            message = f'workspace "{selected}" is selected, but the block names "{name}"'
            raise failure("workspace", message, backend.where, "Remove the stack's workspace, or unset TF_WORKSPACE.")


def _backend(module: Module | None, stack: Stack | None) -> Backend | None:
    """The module's `cloud` or `remote` block, with the stack's `backendConfig`."""
    backend = module.remote_backend if module else None
    if not (backend and stack):
        return backend
    return backend._replace(settings=with_workspaces_flattened(backend.settings | stack.spec.backend_config))


def _among_several(client: HcpClient, organization: str, backend: Backend, selected: str | None) -> Workspace:
    """For a block that has tags or a prefix."""
    if not selected or selected == "default":
        message = "the block fits several workspaces, and none is selected"
        raise failure("workspace", message, backend.where, _SELECT_ONE)
    if "workspaces.tags" not in backend.settings:
        prefix = backend.text("workspaces.prefix") or ""
        return client.workspace(organization, prefix + selected)
    for workspace in client.tagged_workspaces(organization, _tags(backend.settings["workspaces.tags"])):
        if workspace.name == selected:
            return workspace
    raise failure("workspace", f'no workspace "{selected}" has the block\'s tags', backend.where, _SELECT_ONE)


def _tags(setting: Value) -> list[str] | dict[str, str]:
    if isinstance(setting.data, dict):
        return {key: item.text or "" for key, item in setting.data.items()}
    return [item.text or "" for item in setting.parts]
