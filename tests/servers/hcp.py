"""A stateful HCP Terraform with one organization. Where the service's behaviour is unconfirmed, it is strict."""

import itertools
import math
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from http import HTTPStatus
from urllib.parse import urlencode

from tests.servers.http import Refusal, Server, now, route

API = "/api/v2"
TEXT = (str, type(None))
VARIABLE_FIELDS = {"key": str, "value": TEXT, "description": TEXT, "category": str, "hcl": bool, "sensitive": bool}
VARSET_FIELDS = {"name": str, "description": TEXT, "global": bool, "priority": bool}
RUN_FIELDS = {"message": str, "variables": list, "target-addrs": list, "replace-addrs": list} | dict.fromkeys(
    ("plan-only", "auto-apply", "is-destroy", "refresh", "refresh-only", "allow-empty-apply", "save-plan"), bool
)


@dataclass
class Variable:
    key: str
    value: str = ""
    category: str = "terraform"
    hcl: bool = False
    sensitive: bool = False
    description: str | None = None
    id: str = ""
    version_id: str = ""
    created_at: str = field(default_factory=now)


@dataclass(eq=False)
class Project:
    id: str
    name: str


@dataclass(eq=False)
class Holder:
    id: str
    name: str
    variables: dict = field(default_factory=dict, repr=False)  # by (key, category)


@dataclass(eq=False, kw_only=True)
class Workspace(Holder):
    kind = "workspaces"
    project: Project
    execution_mode: str = "remote"
    auto_apply: bool = False
    terraform_version: str = "1.11.4"
    tags: tuple = ()
    tag_bindings: dict = field(default_factory=dict)
    run_outcome: str | None = None  # the status at which its runs stop after planning, such as "errored"
    forbidden: bool = False  # the token may not see it, which the API reports as absence
    outputs: list | None = None
    runs: list = field(default_factory=list, repr=False)


@dataclass(eq=False, kw_only=True)
class Varset(Holder):
    kind = "varsets"
    description: str | None = ""
    is_global: bool = False
    priority: bool = False
    parent: Project | None = None  # None: the organization owns it
    workspaces: set = field(default_factory=set)
    projects: set = field(default_factory=set)

    def rank(self, workspace):
        """Its place in a run's precedence, 1 being strongest and 8 the workspace; None if it does not apply."""
        if self.parent and self.parent is not workspace.project:
            return None
        ranks = []
        if self.is_global:
            ranks.append(1 if self.priority else 13)
        if workspace.project in self.projects:
            ranks.append((4 if self.parent else 2) if self.priority else (10 if self.parent else 12))
        if workspace in self.workspaces:
            ranks.append((5 if self.parent else 3) if self.priority else (9 if self.parent else 11))
        return min(ranks, default=None)


@dataclass(eq=False)
class Run:
    id: str
    workspace: Workspace
    message: str
    plan_only: bool
    auto_apply: bool
    variables: list  # the run's own
    values: dict  # what the workspace and its sets held when it was queued
    ahead: list  # the statuses that later polls will see
    status: str = "pending"

    @property
    def confirmable(self):
        return self.status == "planned" and not self.ahead


class HcpServer(Server):
    content_type = "application/vnd.api+json"

    def __init__(self, organization="acme", token="test.atlasv1.user", *, rate_limit=None, cookies=True, **options):
        super().__init__(**options)
        self.organization, self.token, self.rate_limit = organization, token, rate_limit
        self.organization_token = "test.atlasv1.organization"  # may do everything but start runs
        self.freeze_sensitive_descriptions = False  # the docs say that they are; unconfirmed
        self.omit_version_ids = False  # as some releases of Terraform Enterprise may
        self.run_list_limit = 30, 60.0  # requests, and seconds
        self.require_patch_id = True  # documented, though pytfe leaves it out
        self.workspaces, self.projects, self.varsets = {}, {}, {}  # by name
        self.runs = []
        self.reply_headers = {"TFP-API-Version": "2.6", "TFP-AppName": "HCP Terraform"}
        self.reply_headers["X-RateLimit-Limit"] = rate_limit or 100_000
        if cookies:
            self.reply_headers["Set-Cookie"] = "_atlas_session_data=anonymous; Path=/; HttpOnly"
        self._objects, self._variables, self._serial = {}, {}, itertools.count(1)
        self.add_project("Default Project")

    # What a person does in the web page. A `holder` is a workspace or a set, as the object or its name.

    def add_project(self, name):
        with self.lock:
            return self._register(Project(self._id("prj"), name), self.projects)

    def add_workspace(self, name, project="Default Project", **settings):
        with self.lock:
            workspace = Workspace(self._id("ws"), name, project=_named(self.projects, project), **settings)
            return self._register(workspace, self.workspaces)

    def add_varset(self, name, *, workspaces=(), projects=(), parent=None, **settings):
        with self.lock:
            varset = Varset(self._id("varset"), name, parent=_named(self.projects, parent), **settings)
            varset.workspaces = {_named(self.workspaces, each) for each in workspaces}
            varset.projects = {_named(self.projects, each) for each in projects}
            return self._register(varset, self.varsets)

    def set_variable(self, holder, key, value=None, *, category="terraform", **attributes):
        """Create or edit a variable; what is not given stays as it was."""
        with self.lock:
            holder = self._holder(holder)
            old = holder.variables.get((key, category))
            attributes |= {} if value is None else {"value": value}
            return self._store(holder, replace(old or Variable(key, category=category), **attributes), old)

    def delete_variable(self, holder, key, category="terraform"):
        with self.lock:
            del self._variables[self._holder(holder).variables.pop((key, category)).id]

    def set_outputs(self, workspace, outputs, *, sensitive=(), types=None):
        """Give a workspace a state. `types` maps names to Terraform's JSON types, such as ["set", "string"]."""
        with self.lock:
            documents = []
            for name, value in outputs.items():
                kind = {list: "array", dict: "object", type(None): "null"}.get(type(value)) or _type_of(value)
                attributes = {"name": name, "sensitive": name in sensitive, "type": kind, "value": value}
                attributes["detailed-type"] = (types or {}).get(name) or _type_of(value)
                document = _resource("state-version-outputs", self._id("wsout"), attributes)
                documents.append(self._objects.setdefault(document["id"], document))
            _named(self.workspaces, workspace).outputs = documents

    def confirm_run(self, run):
        with self.lock:
            if not run.confirmable:
                raise Refusal(409, "transition not allowed")
            run.status, run.ahead = "confirmed", ["applying", "applied"]

    # Reading state, secrets included.

    def variables(self, holder, category="terraform"):
        with self.lock:
            return {each.key: each for each in self._holder(holder).variables.values() if each.category == category}

    def values(self, holder, category="terraform"):
        return {key: variable.value for key, variable in self.variables(holder, category).items()}

    def effective(self, workspace, category="terraform"):
        """The values that a remote run would take from the workspace and its sets."""
        with self.lock:
            winners = self._winners(_named(self.workspaces, workspace))
            return {each.key: each.value for _, each in winners if each.category == category}

    # Transport

    def admit(self, request):
        if not request.path.startswith(API):
            return
        if "_atlas_session_data" in request.headers.get("Cookie", ""):
            raise Refusal(401, "a stored cookie overrode the bearer token")
        tokens = f"Bearer {self.token}", f"Bearer {self.organization_token}"
        if request.headers["Authorization"] not in tokens and request.path != f"{API}/ping":
            raise Refusal(401)
        if self.rate_limit:
            self.throttle("user", self.rate_limit, 1.0)
        if request.body and request.headers["Content-Type"] != self.content_type:
            raise Refusal(415, f"content type must be {self.content_type}")

    def error_body(self, refusal):
        phrase = HTTPStatus(refusal.status).phrase
        error = {"status": str(refusal.status), "title": refusal.extra.get("title", phrase.lower())}
        return {"errors": [error if str(refusal) == phrase else error | {"detail": str(refusal)}]}

    def throttled_headers(self, seconds):
        return {"X-RateLimit-Reset": f"{math.ceil(seconds * 1000) / 1000:.3f}"}

    @route("GET", r"/\.well-known/terraform\.json")
    def _discovery(self, request):
        services = dict.fromkeys(("tfe.v2", "tfe.v2.1", "tfe.v2.2", "state.v2"), f"{API}/")
        return 200, services, {"Content-Type": "application/json"}

    @route("GET", API + "/ping")
    def _ping(self, request):
        return 204, None

    @route("GET", API + "/organizations/{}/entitlement-set")
    def _entitlements(self, request, organization):
        self._enter(organization)
        return 200, {"data": _resource("entitlement-sets", "org-1", {"operations": True, "state-storage": True})}

    # Projects and workspaces

    @route("GET", API + "/organizations/{}/projects")
    def _list_projects(self, request, organization):
        self._enter(organization)
        names = [name for name in request.query.get("filter[names]", "").lower().split(",") if name]
        found = [each for each in _search(request, self.projects.values()) if not names or each.name.lower() in names]
        return self._page(request, found, lambda each: _resource("projects", each.id, {"name": each.name}))

    @route("GET", API + "/organizations/{}/workspaces")
    def _list_workspaces(self, request, organization):
        self._enter(organization)
        query = request.query
        tags = {tag for tag in query.get("search[tags]", "").split(",") if tag}
        bindings = {
            key: query.get(name.removesuffix("[key]") + "[value]")
            for name, key in query.items()
            if name.startswith("filter[tagged][") and name.endswith("[key]")
        }
        found = [
            each
            for each in _search(request, self.workspaces.values(), "search[name]")
            if not each.forbidden
            and fnmatchcase(each.name, query.get("search[wildcard-name]", "*"))
            and query.get("filter[project][id]", each.project.id) == each.project.id
            and tags.issubset(each.tags)
            and all(k in each.tag_bindings and v in (None, "", each.tag_bindings[k]) for k, v in bindings.items())
        ]
        return self._page(request, found, self._show_workspace)

    @route("GET", API + "/organizations/{}/workspaces/{}")
    def _workspace_by_name(self, request, organization, name):
        self._enter(organization)
        return self._workspace_by_id(request, getattr(self.workspaces.get(name), "id", None))

    @route("GET", API + "/workspaces/{}")
    @route("POST", API + "/workspaces/{}/actions/(?:un)?lock")  # the engines lock before they read state
    def _workspace_by_id(self, request, id):
        return 200, {"data": self._show_workspace(self._find(Workspace, id))}

    @route("GET", API + "/workspaces/{}/(?:effective-)?tag-bindings")
    def _tag_bindings(self, request, id):
        pairs = self._find(Workspace, id).tag_bindings.items()
        return 200, {"data": [_resource("tag-bindings", f"tb-{k}", {"key": k, "value": v}) for k, v in pairs]}

    @route("GET", API + "/workspaces/{}/current-state-version-outputs")
    def _list_outputs(self, request, id):
        outputs = self._find(Workspace, id).outputs
        if outputs is None:
            raise Refusal(404)
        return 200, {"data": [each | {"attributes": _withhold(each["attributes"])} for each in outputs]}

    @route("GET", API + "/state-version-outputs/{}")
    def _read_output(self, request, id):
        return 200, {"data": self._find(dict, id)}

    def _show_workspace(self, workspace):
        attributes = {
            "name": workspace.name,
            "execution-mode": workspace.execution_mode,
            "operations": workspace.execution_mode != "local",
            "auto-apply": workspace.auto_apply,
            "terraform-version": workspace.terraform_version,
            "tag-names": list(workspace.tags),
            "permissions": dict.fromkeys(("can-queue-run", "can-read-variable", "can-update-variable"), True),
        }
        organization, project = _link("organizations", self.organization), _link("projects", workspace.project.id)
        current = [{"current-run": _link("runs", run.id)} for run in workspace.runs if not run.plan_only][-1:]
        related = dict(*current, organization=organization, project=project)
        return _resource("workspaces", workspace.id, attributes, **related)

    # Variables, of workspaces and of sets

    @route("GET", API + "/workspaces/{}/vars")
    def _list_variables(self, request, id):
        workspace = self._find(Workspace, id)
        return 200, {"data": [_show_variable(workspace, each) for each in workspace.variables.values()]}

    @route("GET", API + "/workspaces/{}/all-vars")
    def _list_winners(self, request, id):
        documents = [_show_variable(*pair) for pair in self._winners(self._find(Workspace, id))]
        for document in documents:
            del document["attributes"]["version-id"]
        return 200, {"data": documents}

    @route("GET", API + "/varsets/{}/relationships/vars")
    def _list_set_variables(self, request, id):
        varset = self._find(Varset, id)
        return self._page(request, list(varset.variables.values()), lambda each: _show_variable(varset, each))

    @route("POST", API + "/workspaces/{}/vars")
    @route("POST", API + "/varsets/{}/relationships/vars")
    def _create_variable(self, request, id):
        holder = self._addressed(request, id)
        variable = self._checked(holder, _attributes(_data(request), "vars", VARIABLE_FIELDS))
        return 201, {"data": _show_variable(holder, self._store(holder, variable))}

    @route("GET", API + "/workspaces/{}/vars/{}")
    @route("GET", API + "/varsets/{}/relationships/vars/{}")
    def _read_variable(self, request, id, variable_id):
        return 200, {"data": _show_variable(*self._find_variable(request, id, variable_id))}

    @route("PATCH", API + "/workspaces/{}/vars/{}")
    @route("PATCH", API + "/varsets/{}/relationships/vars/{}")
    def _update_variable(self, request, id, variable_id):
        holder, old = self._find_variable(request, id, variable_id)
        if _data(request).get("id", None if self.require_patch_id else variable_id) != variable_id:
            raise _invalid("data.id must be the id of the variable")
        variable = self._checked(holder, _attributes(_data(request), "vars", VARIABLE_FIELDS), old)
        return 200, {"data": _show_variable(holder, self._store(holder, variable, old))}

    @route("PATCH", API + "/workspaces/{}/relationships/vars")
    def _update_variables(self, request, id):
        for data in _data(request, list):  # nothing promises that a batch is atomic
            attributes = _attributes(data, "vars", VARIABLE_FIELDS)
            holder, old = self._find_variable(request, id, data.get("id"))
            self._store(holder, self._checked(holder, attributes, old), old)
        return 204, None

    @route("DELETE", API + "/workspaces/{}/vars/{}")
    @route("DELETE", API + "/varsets/{}/relationships/vars/{}")
    def _delete_variable(self, request, id, variable_id):
        holder, variable = self._find_variable(request, id, variable_id)
        self.delete_variable(holder, variable.key, variable.category)
        return 204, None

    def _checked(self, holder, attributes, old=None):
        """The variable that these attributes would leave, if the rules allow it."""
        new = replace(old or Variable("", category=""), **attributes)
        new.value = new.value or ""  # so a client that echoes a withheld value back wipes the secret
        if not new.key:
            raise _invalid("Key can't be blank")
        if new.category not in ("terraform", "env"):
            raise _invalid("Category is not included in the list")
        for name, size, limit in (
            ("Key", len(new.key), 128),
            ("Description", len(new.description or ""), 512),
            ("Value", len(new.value.encode()), 262_144),
        ):
            if size > limit:
                raise _invalid(f"{name} is too long (maximum is {limit})")
        if old and old.sensitive:
            for name in ["key", "category", "hcl", "sensitive"] + ["description"] * self.freeze_sensitive_descriptions:
                if getattr(new, name) != getattr(old, name):
                    raise _invalid(f"{name.capitalize()} cannot be changed on a sensitive variable")
        if holder.variables.get((new.key, new.category), old) is not old:
            raise _invalid("Key has already been taken")
        if isinstance(holder, Varset) and holder.is_global:
            self._refuse_global_collisions(holder, [(new.key, new.category)])
        return new

    def _refuse_global_collisions(self, varset, identities):
        for other in self.varsets.values():
            if other.is_global and other.id != varset.id and any(each in other.variables for each in identities):
                raise _invalid(f"Key conflicts with a variable of the global set {other.name}")

    def _store(self, holder, variable, old=None):
        if old and (old.key, old.category) != (variable.key, variable.category):
            del holder.variables[old.key, old.category]
        variable.id, variable.version_id = variable.id or self._id("var"), f"{next(self._serial):040x}"
        if self.omit_version_ids:
            variable.version_id = None
        holder.variables[variable.key, variable.category] = variable
        self._variables[variable.id] = holder, variable
        return variable

    def _winners(self, workspace):
        ranked = [(rank, each.name, each) for each in self.varsets.values() if (rank := each.rank(workspace))]
        winners = {}
        for *_, holder in sorted([*ranked, (8, "", workspace)], key=lambda entry: entry[:2]):
            for identity, variable in holder.variables.items():
                winners.setdefault(identity, (holder, variable))
        return winners.values()

    # Variable sets

    @route("GET", API + "/organizations/{}/varsets")
    def _list_varsets(self, request, organization):
        self._enter(organization)
        return self._page(request, _search(request, self.varsets.values()), self._show_varset)

    @route("GET", API + "/workspaces/{}/varsets")
    def _list_workspace_varsets(self, request, id):
        workspace = self._find(Workspace, id)
        found = [each for each in self.varsets.values() if each.rank(workspace)]
        return self._page(request, _search(request, found), self._show_varset)

    @route("GET", API + "/projects/{}/varsets")
    def _list_project_varsets(self, request, id):
        project = self._find(Project, id)
        found = [each for each in self.varsets.values() if each.is_global or project in each.projects]
        return self._page(request, _search(request, found), self._show_varset)

    @route("GET", API + "/varsets/{}")
    def _read_varset(self, request, id):
        return 200, {"data": self._show_varset(self._find(Varset, id))}

    @route("POST", API + "/organizations/{}/varsets")
    def _create_varset(self, request, organization):
        self._enter(organization)
        varset, parent = Varset(self._id("varset"), ""), _related(_data(request), "parent")
        if parent and parent != _link("organizations", organization):
            (varset.parent,) = self._linked([parent], "projects")
        return 201, {"data": self._show_varset(self._edit_varset(varset, _data(request)))}

    @route("PATCH", API + "/varsets/{}")
    def _update_varset(self, request, id):
        return 200, {"data": self._show_varset(self._edit_varset(self._find(Varset, id), _data(request)))}

    @route("DELETE", API + "/varsets/{}")
    def _delete_varset(self, request, id):
        varset = self._find(Varset, id)
        del self.varsets[varset.name], self._objects[id]
        return 204, None

    @route("POST", API + "/varsets/{}/relationships/(workspaces|projects)")
    @route("DELETE", API + "/varsets/{}/relationships/(workspaces|projects)")
    def _attach(self, request, id, kind):
        varset = self._find(Varset, id)
        linked, attached = self._linked(_data(request, list), kind, varset.parent), getattr(varset, kind)
        setattr(varset, kind, attached | linked if request.method == "POST" else attached - linked)
        return 204, None

    def _edit_varset(self, varset, data):
        # A draft takes the changes first, so that a refused request leaves the set as it was.
        attributes = _attributes(data, "varsets", VARSET_FIELDS)
        changes = {"is_global" if name == "global" else name: value for name, value in attributes.items()}
        for kind in ("workspaces", "projects"):
            if (links := _related(data, kind)) is not None:
                changes[kind] = self._linked(links, kind, varset.parent)
        draft = replace(varset, variables=dict(varset.variables), **changes)
        if not draft.name:
            raise _invalid("Name can't be blank")
        if self.varsets.get(draft.name, varset) is not varset:
            raise _invalid("Name has already been taken")
        if draft.is_global and draft.parent:
            raise _invalid("A set that a project owns cannot be global")
        if draft.is_global and not varset.is_global:
            self._refuse_global_collisions(draft, draft.variables)
        added = []
        for each in _related(data, "vars") or []:
            added.append(variable := self._checked(draft, _attributes(each, "vars", VARIABLE_FIELDS)))
            draft.variables[variable.key, variable.category] = variable
        self.varsets.pop(varset.name, None)
        vars(varset).update(changes)
        for variable in added:
            self._store(varset, variable)
        return self._register(varset, self.varsets)

    def _linked(self, links, kind, parent=None):
        if not isinstance(links, list) or any(not isinstance(e, dict) or e.get("type") != kind for e in links):
            raise _invalid(f"expected a list of {kind}")
        found = {self._find(Workspace if kind == "workspaces" else Project, link.get("id")) for link in links}
        if parent and any(getattr(each, "project", each) is not parent for each in found):
            raise _invalid("A set that a project owns applies only inside that project")
        return found

    def _show_varset(self, varset):
        attributes = {"name": varset.name, "description": varset.description}
        attributes |= {"global": varset.is_global, "priority": varset.priority, "var-count": len(varset.variables)}
        attributes |= {"workspace-count": len(varset.workspaces), "project-count": len(varset.projects)}
        organization = _link("organizations", self.organization)
        return _resource(
            "varsets",
            varset.id,
            attributes,
            organization=organization,
            parent=_link("projects", varset.parent.id) if varset.parent else organization,
            vars=[_link("vars", each.id) for each in varset.variables.values()],
            workspaces=[_link("workspaces", id) for id in sorted(each.id for each in varset.workspaces)],
            projects=[_link("projects", id) for id in sorted(each.id for each in varset.projects)],
        )

    # Runs

    @route("POST", API + "/runs")
    def _create_run(self, request):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            raise Refusal(404)
        attributes = _attributes(_data(request), "runs", RUN_FIELDS)
        (workspace,) = self._linked([_related(_data(request), "workspace")], "workspaces")
        if workspace.execution_mode == "local":
            raise _invalid("Remote runs are not allowed in a workspace that executes locally")
        plan_only, auto_apply = attributes.get("plan-only", False), attributes.get("auto-apply", workspace.auto_apply)
        if workspace.run_outcome or plan_only:
            ahead = ["planning", workspace.run_outcome or "planned_and_finished"]
        else:  # a run that applies by itself passes through `planned` too, without being confirmable
            ahead = ["planning", "planned", *(["applying", "applied"] if auto_apply else [])]
        message, variables = attributes.get("message", "Queued manually via the API"), attributes.get("variables", [])
        run = Run(
            self._id("run"), workspace, message, plan_only, auto_apply, variables, self.effective(workspace), ahead
        )
        self._objects[run.id] = run
        self.runs.append(run)
        workspace.runs.append(run)
        return 201, {"data": _show_run(run)}

    @route("GET", API + "/runs/{}")
    def _poll_run(self, request, id):
        run = self._find(Run, id)
        if run.ahead:
            run.status = run.ahead.pop(0)
        return 200, {"data": _show_run(run)}

    @route("GET", API + "/workspaces/{}/runs")
    def _list_runs(self, request, id):
        self.throttle("run lists", *self.run_list_limit)
        operations = request.query.get("filter[operation]", "plan_and_apply").split(",")
        runs = self._find(Workspace, id).runs[::-1]
        runs = [run for run in runs if ("plan_only" if run.plan_only else "plan_and_apply") in operations]
        return *self._page(request, runs, _show_run), {"X-RateLimit-Limit": self.run_list_limit[0]}

    @route("POST", API + "/runs/{}/actions/apply")
    def _apply_run(self, request, id):
        self.confirm_run(self._find(Run, id))
        return 202, None

    # Lookups and paging

    def _id(self, prefix):
        return f"{prefix}-{next(self._serial):016d}"

    def _register(self, thing, by_name):
        assert thing.name not in by_name, f"{thing.name} exists already"
        by_name[thing.name] = self._objects[thing.id] = thing
        return thing

    def _enter(self, organization):
        if organization != self.organization:
            raise Refusal(404)

    def _find(self, kind, id):
        thing = self._objects.get(id)
        if not isinstance(thing, kind) or getattr(thing, "forbidden", False):
            raise Refusal(404)
        return thing

    def _holder(self, holder):
        return (self.workspaces.get(holder) or self.varsets[holder]) if isinstance(holder, str) else holder

    def _addressed(self, request, id):
        return self._find(Varset if request.path.startswith(f"{API}/varsets/") else Workspace, id)

    def _find_variable(self, request, id, variable_id):
        holder, variable = self._variables.get(variable_id, (None, None))
        if holder is not self._addressed(request, id):
            raise Refusal(404)
        return holder, variable

    def _page(self, request, items, show):
        number, size = request.query.get("page[number]", "1"), request.query.get("page[size]", "20")
        if not (number.isdecimal() and size.isdecimal() and int(number) and int(size)):
            raise Refusal(400, "page parameters must be positive integers")
        number, size = int(number), min(int(size), 100)
        last = max(1, math.ceil(len(items) / size))
        pages = {"self": number, "first": 1, "last": last}
        pages |= {"prev": number - 1 or None, "next": number + 1 if number < last else None}
        base = f"{self.url}{request.path}?"
        links = {
            name: page and base + urlencode(request.query | {"page[number]": page, "page[size]": size})
            for name, page in pages.items()
        }
        meta = {"current-page": number, "page-size": size, "prev-page": pages["prev"], "next-page": pages["next"]}
        meta |= {"total-pages": last, "total-count": len(items)}
        data = [show(each) for each in items[(number - 1) * size : number * size]]
        return 200, {"data": data, "links": links, "meta": {"pagination": meta}}


def _named(by_name, thing):
    return by_name[thing] if isinstance(thing, str) else thing


def _search(request, things, parameter="q"):
    text = request.query.get(parameter, "").lower()
    return sorted((each for each in things if text in each.name.lower()), key=lambda each: each.name.lower())


def _invalid(detail):
    return Refusal(422, detail, title="invalid attribute")


def _data(request, shape=dict):
    if not isinstance(request.json, dict) or not isinstance(request.json.get("data"), shape):
        raise Refusal(400, "the body must be a JSON:API document")
    return request.json["data"]


def _attributes(data, kind, fields):
    if not isinstance(data, dict) or data.get("type") != kind:
        raise _invalid(f"type must be {kind}")
    attributes = data.get("attributes") or {}
    for name, value in attributes.items():  # the service may drop a misspelt attribute, which would hide the slip
        if not isinstance(value, fields.get(name, ())):
            raise _invalid(f"{name} is not a writable attribute, or has the wrong type")
    return attributes


def _related(data, name):
    return ((data.get("relationships") or {}).get(name) or {}).get("data")


def _link(kind, id):
    return {"type": kind, "id": id}


def _resource(kind, id, attributes, **related):
    relationships = {"relationships": {name: {"data": data} for name, data in related.items()}} if related else {}
    return {"id": id, "type": kind, "attributes": attributes, **relationships}


def _withhold(attributes):
    return attributes | {"value": None} if attributes["sensitive"] else attributes


def _show_variable(holder, variable):
    attributes = {name: getattr(variable, name) for name in VARIABLE_FIELDS}
    attributes |= {"version-id": variable.version_id, "created-at": variable.created_at}
    return _resource("vars", variable.id, _withhold(attributes), configurable=_link(holder.kind, holder.id))


def _show_run(run):
    attributes = {"status": run.status, "message": run.message, "variables": run.variables}
    attributes |= {"plan-only": run.plan_only, "auto-apply": run.auto_apply}
    attributes["actions"] = {"is-confirmable": run.confirmable, "is-discardable": run.confirmable}
    return _resource("runs", run.id, attributes, workspace=_link("workspaces", run.workspace.id))


def _type_of(value):
    if isinstance(value, dict):
        return ["object", {key: _type_of(each) for key, each in value.items()}]
    if isinstance(value, list):
        return ["tuple", [_type_of(each) for each in value]]
    return {str: "string", bool: "bool", int: "number", float: "number"}.get(type(value), "dynamic")
