"""The parts of HcpServer that serve variable sets and runs."""

from dataclasses import replace

from tests.servers.hcp_documents import (
    API,
    RUN_FIELDS,
    VARIABLE_FIELDS,
    VARSET_FIELDS,
    attributes_of,
    data_of,
    invalid,
    link_to,
    related_to,
    resource,
    searched,
    show_run,
)
from tests.servers.hcp_objects import Configuration, Project, Run, Varset, Workspace
from tests.servers.http import Refusal, route


class VarsetRoutes:
    @route("GET", API + "/organizations/{}/varsets")
    def _list_varsets(self, request, organization):
        self._enter(organization)
        return self._page(request, searched(request, self.varsets.values()), self._show_varset)

    @route("GET", API + "/workspaces/{}/varsets")
    def _list_workspace_varsets(self, request, id):
        workspace = self._find(Workspace, id)
        found = [each for each in self.varsets.values() if each.rank(workspace)]
        return self._page(request, searched(request, found), self._show_varset)

    @route("GET", API + "/projects/{}/varsets")
    def _list_project_varsets(self, request, id):
        project = self._find(Project, id)
        found = [each for each in self.varsets.values() if each.is_global or project in each.projects]
        return self._page(request, searched(request, found), self._show_varset)

    @route("GET", API + "/varsets/{}")
    def _read_varset(self, request, id):
        return 200, {"data": self._show_varset(self._find(Varset, id))}

    @route("POST", API + "/organizations/{}/varsets")
    def _create_varset(self, request, organization):
        self._enter(organization)
        varset, parent = Varset(self._id("varset"), ""), related_to(data_of(request), "parent")
        if parent and parent != link_to("organizations", organization):
            (varset.parent,) = self._linked([parent], "projects")
        return 201, {"data": self._show_varset(self._edit_varset(varset, data_of(request)))}

    @route("PATCH", API + "/varsets/{}")
    def _update_varset(self, request, id):
        return 200, {"data": self._show_varset(self._edit_varset(self._find(Varset, id), data_of(request)))}

    @route("DELETE", API + "/varsets/{}")
    def _delete_varset(self, request, id):
        varset = self._find(Varset, id)
        del self.varsets[varset.name], self._objects[id]
        return 204, None

    @route("POST", API + "/varsets/{}/relationships/(workspaces|projects)")
    @route("DELETE", API + "/varsets/{}/relationships/(workspaces|projects)")
    def _attach(self, request, id, kind):
        varset = self._find(Varset, id)
        linked, attached = self._linked(data_of(request, list), kind, varset.parent), getattr(varset, kind)
        setattr(varset, kind, attached | linked if request.method == "POST" else attached - linked)
        return 204, None

    def _edit_varset(self, varset, data):
        # A draft takes the changes first, so that a refused request leaves the set as it was.
        attributes = attributes_of(data, "varsets", VARSET_FIELDS)
        changes = {"is_global" if name == "global" else name: value for name, value in attributes.items()}
        for kind in ("workspaces", "projects"):
            if (links := related_to(data, kind)) is not None:
                changes[kind] = self._linked(links, kind, varset.parent)
        draft = replace(varset, variables=dict(varset.variables), **changes)
        if not draft.name:
            raise invalid("Name can't be blank")
        if self.varsets.get(draft.name, varset) is not varset:
            raise invalid("Name has already been taken")
        if draft.is_global and draft.parent:
            raise invalid("A set that a project owns cannot be global")
        if draft.is_global and not varset.is_global:
            self._refuse_global_collisions(draft, draft.variables)
        added = []
        for each in related_to(data, "vars") or []:
            added.append(variable := self._checked(draft, attributes_of(each, "vars", VARIABLE_FIELDS)))
            draft.variables[variable.key, variable.category] = variable
        self.varsets.pop(varset.name, None)
        vars(varset).update(changes)
        for variable in added:
            self._store(varset, variable)
        return self._register(varset, self.varsets)

    def _linked(self, links, kind, parent=None):
        if not isinstance(links, list) or any(not isinstance(e, dict) or e.get("type") != kind for e in links):
            raise invalid(f"expected a list of {kind}")
        found = {self._find(Workspace if kind == "workspaces" else Project, link.get("id")) for link in links}
        if parent and any(getattr(each, "project", each) is not parent for each in found):
            raise invalid("A set that a project owns applies only inside that project")
        return found

    def _show_varset(self, varset):
        attributes = {"name": varset.name, "description": varset.description}
        attributes |= {"global": varset.is_global, "priority": varset.priority, "var-count": len(varset.variables)}
        attributes |= {"workspace-count": len(varset.workspaces), "project-count": len(varset.projects)}
        organization = link_to("organizations", self.organization)
        return resource(
            "varsets",
            varset.id,
            attributes,
            organization=organization,
            parent=link_to("projects", varset.parent.id) if varset.parent else organization,
            vars=[link_to("vars", each.id) for each in varset.variables.values()],
            workspaces=[link_to("workspaces", id) for id in sorted(each.id for each in varset.workspaces)],
            projects=[link_to("projects", id) for id in sorted(each.id for each in varset.projects)],
        )


class RunRoutes:
    @route("POST", API + "/runs")
    def _create_run(self, request):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            raise Refusal(404)
        attributes = attributes_of(data_of(request), "runs", RUN_FIELDS)
        (workspace,) = self._linked([related_to(data_of(request), "workspace")], "workspaces")
        if workspace.execution_mode == "local":
            raise invalid("Remote runs are not allowed in a workspace that executes locally")
        chosen = related_to(data_of(request), "configuration-version")
        configuration = self._find(Configuration, chosen["id"]) if chosen else self._default_configuration(workspace)
        if configuration is None:
            raise Refusal(404)
        plan_only = attributes.get("plan-only", configuration.speculative)
        auto_apply = attributes.get("auto-apply", workspace.auto_apply)
        if workspace.run_outcome or plan_only:
            ahead = ["planning", workspace.run_outcome or "planned_and_finished"]
        else:  # a run that applies by itself passes through `planned` too, without being confirmable
            ahead = ["planning", "planned", *(["applying", "applied"] if auto_apply else [])]
        message, variables = attributes.get("message", "Queued manually via the API"), attributes.get("variables", [])
        run = Run(
            self._id("run"),
            workspace,
            message,
            plan_only,
            auto_apply,
            variables,
            self.effective(workspace),
            ahead,
            configuration,
        )
        self._objects[run.id] = run
        self.runs.append(run)
        workspace.runs.append(run)
        return 201, {"data": show_run(run)}

    @route("GET", API + "/runs/{}")
    def _poll_run(self, request, id):
        run = self._find(Run, id)
        if run.ahead:
            run.status = run.ahead.pop(0)
        return 200, {"data": show_run(run)}

    @route("GET", API + "/workspaces/{}/runs")
    def _list_runs(self, request, id):
        self.throttle("run lists", *self.run_list_limit)
        runs = self._filtered(self._find(Workspace, id).runs[::-1], request.query.get("filter[operation]", ""))
        return *self._page(request, runs, show_run), {"X-RateLimit-Limit": self.run_list_limit[0]}

    def _filtered(self, runs, operations):
        wanted = (operations or "plan_and_apply").split(",")
        return [run for run in runs if ("plan_only" if run.plan_only else "plan_and_apply") in wanted]

    def _current_configuration(self, workspace):
        return next((each for each in workspace.configurations[::-1] if not each.speculative), None)

    def _default_configuration(self, workspace):
        return self._current_configuration(workspace)

    @route("POST", API + "/runs/{}/actions/apply")
    def _apply_run(self, request, id):
        self.confirm_run(self._find(Run, id))
        return 202, None
