"""A stateful HCP Terraform with one organization. Where the service's behaviour is unconfirmed, it is strict."""

import itertools
import math
from dataclasses import replace
from fnmatch import fnmatchcase
from http import HTTPStatus
from urllib.parse import urlencode

from tests.servers.hcp_documents import (
    API,
    VARIABLE_FIELDS,
    attributes_of,
    data_of,
    invalid,
    link_to,
    named,
    resource,
    searched,
    show_variable,
    type_of,
    withheld,
)
from tests.servers.hcp_objects import Configuration, Project, Variable, Varset, Workspace
from tests.servers.hcp_routes import RunRoutes, VarsetRoutes
from tests.servers.http import Refusal, Server, route


class HcpServer(VarsetRoutes, RunRoutes, Server):
    content_type = "application/vnd.api+json"

    def __init__(self, organization="acme", token="test.atlasv1.user", *, rate_limit=None, cookies=True, **options):
        super().__init__(**options)
        self.organization, self.token, self.rate_limit = organization, token, rate_limit
        self.organization_token = "test.atlasv1.organization"  # may do everything but start runs
        self.freeze_sensitive_descriptions = False  # the docs say that they are; unconfirmed
        self.omit_version_ids = False  # as some releases of Terraform Enterprise may
        self.has_tag_bindings = True  # older releases of Terraform Enterprise have only flat tags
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

    def add_project(self, name, **settings):
        with self.lock:
            return self._register(Project(self._id("prj"), name, **settings), self.projects)

    def add_workspace(self, name, project="Default Project", **settings):
        with self.lock:
            workspace = Workspace(self._id("ws"), name, project=named(self.projects, project), **settings)
            self.upload(workspace)
            return self._register(workspace, self.workspaces)

    def upload(self, workspace, **settings):
        """Give a workspace a new configuration version."""
        with self.lock:
            configuration = Configuration(self._id("cv"), **settings)
            named(self.workspaces, workspace).configurations.append(configuration)
            return self._objects.setdefault(configuration.id, configuration)

    def add_varset(self, name, *, workspaces=(), projects=(), parent=None, **settings):
        with self.lock:
            varset = Varset(self._id("varset"), name, parent=named(self.projects, parent), **settings)
            varset.workspaces = {named(self.workspaces, each) for each in workspaces}
            varset.projects = {named(self.projects, each) for each in projects}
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
                kind = {list: "array", dict: "object", type(None): "null"}.get(type(value)) or type_of(value)
                attributes = {"name": name, "sensitive": name in sensitive, "type": kind, "value": value}
                attributes["detailed-type"] = (types or {}).get(name) or type_of(value)
                document = resource("state-version-outputs", self._id("wsout"), attributes)
                documents.append(self._objects.setdefault(document["id"], document))
            named(self.workspaces, workspace).outputs = documents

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
            winners = self._winners(named(self.workspaces, workspace))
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
        return 200, {"data": resource("entitlement-sets", "org-1", {"operations": True, "state-storage": True})}

    # Projects and workspaces

    @route("GET", API + "/organizations/{}/projects")
    def _list_projects(self, request, organization):
        self._enter(organization)
        names = [name for name in request.query.get("filter[names]", "").lower().split(",") if name]
        found = [each for each in searched(request, self.projects.values()) if not names or each.name.lower() in names]
        return self._page(request, found, lambda each: resource("projects", each.id, {"name": each.name}))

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
            for each in searched(request, self.workspaces.values(), "search[name]")
            if not each.forbidden
            and fnmatchcase(each.name, query.get("search[wildcard-name]", "*"))
            and query.get("filter[project][id]", each.project.id) == each.project.id
            and tags.issubset(each.tags)
            and all(k in each.tag_bindings and v in (None, "", each.tag_bindings[k]) for k, v in bindings.items())
        ]
        status, page = self._page(request, found, self._show_workspace)
        if "include" in query:
            if query["include"] != "effective_tag_bindings" or not self.has_tag_bindings:
                raise Refusal(400, title="Invalid include parameter")
            page["included"] = [binding for each in page["data"] for binding in self._include_bindings(each)]
        return status, page

    def _include_bindings(self, document):
        pairs = self._objects[document["id"]].effective_tag_bindings.items()
        kind = "effective-tag-bindings"
        bindings = [resource(kind, self._id("etb"), {"key": key, "value": value}) for key, value in pairs]
        document["relationships"][kind] = {"data": [link_to(kind, each["id"]) for each in bindings]}
        return bindings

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
        return 200, {"data": [resource("tag-bindings", f"tb-{k}", {"key": k, "value": v}) for k, v in pairs]}

    @route("GET", API + "/workspaces/{}/current-state-version-outputs")
    def _list_outputs(self, request, id):
        workspace = self._find(Workspace, id)
        if workspace.extracting:
            workspace.extracting -= 1
            raise Refusal(503, "state version outputs are being processed")
        outputs = workspace.outputs
        if outputs is None:
            raise Refusal(404)
        return 200, {"data": [each | {"attributes": withheld(each["attributes"])} for each in outputs]}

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
        organization, project = link_to("organizations", self.organization), link_to("projects", workspace.project.id)
        current = [{"current-run": link_to("runs", run.id)} for run in workspace.runs if not run.plan_only][-1:]
        related = dict(*current, organization=organization, project=project)
        if configuration := self._current_configuration(workspace):
            related["current-configuration-version"] = link_to("configuration-versions", configuration.id)
        return resource("workspaces", workspace.id, attributes, **related)

    # Variables, of workspaces and of sets

    @route("GET", API + "/workspaces/{}/vars")
    def _list_variables(self, request, id):
        workspace = self._find(Workspace, id)
        return 200, {"data": [show_variable(workspace, each) for each in workspace.variables.values()]}

    @route("GET", API + "/workspaces/{}/all-vars")
    def _list_winners(self, request, id):
        documents = [show_variable(*pair) for pair in self._winners(self._find(Workspace, id))]
        for document in documents:
            del document["attributes"]["version-id"]
        return 200, {"data": documents}

    @route("GET", API + "/varsets/{}/relationships/vars")
    def _list_set_variables(self, request, id):
        varset = self._find(Varset, id)
        return self._page(request, list(varset.variables.values()), lambda each: show_variable(varset, each))

    @route("POST", API + "/workspaces/{}/vars")
    @route("POST", API + "/varsets/{}/relationships/vars")
    def _create_variable(self, request, id):
        holder = self._addressed(request, id)
        variable = self._checked(holder, attributes_of(data_of(request), "vars", VARIABLE_FIELDS))
        return 201, {"data": show_variable(holder, self._store(holder, variable))}

    @route("GET", API + "/workspaces/{}/vars/{}")
    @route("GET", API + "/varsets/{}/relationships/vars/{}")
    def _read_variable(self, request, id, variable_id):
        return 200, {"data": show_variable(*self._find_variable(request, id, variable_id))}

    @route("PATCH", API + "/workspaces/{}/vars/{}")
    @route("PATCH", API + "/varsets/{}/relationships/vars/{}")
    def _update_variable(self, request, id, variable_id):
        holder, old = self._find_variable(request, id, variable_id)
        if data_of(request).get("id", None if self.require_patch_id else variable_id) != variable_id:
            raise invalid("data.id must be the id of the variable")
        variable = self._checked(holder, attributes_of(data_of(request), "vars", VARIABLE_FIELDS), old)
        return 200, {"data": show_variable(holder, self._store(holder, variable, old))}

    @route("PATCH", API + "/workspaces/{}/relationships/vars")
    def _update_variables(self, request, id):
        for data in data_of(request, list):  # nothing promises that a batch is atomic
            attributes = attributes_of(data, "vars", VARIABLE_FIELDS)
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
            raise invalid("Key can't be blank")
        if new.category not in ("terraform", "env"):
            raise invalid("Category is not included in the list")
        # One that a test has put there stands for a server that allows it, as OTF does.
        if new.category == "env" and "\n" in new.value and not (old and old.value == new.value):
            raise invalid("Value cannot contain newlines in environment variables")
        for name, size, limit in (
            ("Key", len(new.key), 128),
            ("Description", len(new.description or ""), 512),
            ("Value", len(new.value.encode()), 262_144),
        ):
            if size > limit:
                raise invalid(f"{name} is too long (maximum is {limit})")
        if old and old.sensitive:
            for name in ["key", "category", "hcl", "sensitive"] + ["description"] * self.freeze_sensitive_descriptions:
                if getattr(new, name) != getattr(old, name):
                    raise invalid(f"{name.capitalize()} cannot be changed on a sensitive variable")
        if holder.variables.get((new.key, new.category), old) is not old:
            raise invalid("Key has already been taken")
        if isinstance(holder, Varset) and holder.is_global:
            self._refuse_global_collisions(holder, [(new.key, new.category)])
        return new

    def _refuse_global_collisions(self, varset, identities):
        for other in self.varsets.values():
            if other.is_global and other.id != varset.id and any(each in other.variables for each in identities):
                raise invalid(f"Key conflicts with a variable of the global set {other.name}")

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
