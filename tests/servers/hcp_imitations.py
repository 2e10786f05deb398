"""Servers that imitate HCP Terraform's API, with the differences that their source shows."""

from datetime import UTC, datetime

from tests.servers.hcp import HcpServer
from tests.servers.hcp_documents import API, resource
from tests.servers.hcp_objects import Workspace
from tests.servers.http import Refusal, route


class OtfServer(HcpServer):
    def admit(self, request):
        super().admit(request)
        if "/projects" in request.path:
            raise Refusal(404)

    def _store(self, holder, variable, old=None):
        variable.value = variable.value.strip()
        return super()._store(holder, variable, old)

    def _edit_varset(self, varset, data):
        data.get("attributes", {}).pop("priority", None)
        return super()._edit_varset(varset, data)

    def _show_varset(self, varset):
        document = super()._show_varset(varset)
        del document["attributes"]["priority"]
        return document

    def _filtered(self, runs, operations):
        return [run for run in runs if run.plan_only] if "plan_only" in operations.split(",") else runs

    def _current_configuration(self, workspace):
        return None

    def _default_configuration(self, workspace):
        return workspace.configurations[-1] if workspace.configurations else None

    @route("GET", API + "/workspaces/{}/configuration-versions")
    def _list_configurations(self, request, id):
        made = self._find(Workspace, id).configurations

        def show(each):
            times = {"queued-at": datetime.fromtimestamp(made.index(each), UTC).isoformat()}
            attributes = {"status": each.status, "speculative": each.speculative, "status-timestamps": times}
            return resource("configuration-versions", each.id, attributes)

        return self._page(request, made[::2] + made[1::2], show)  # its query names no order


class TerrakubeServer(HcpServer):
    def admit(self, request):
        super().admit(request)
        if "/vars" in request.path:
            raise Refusal(404)
