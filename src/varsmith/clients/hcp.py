"""HCP Terraform and Terraform Enterprise. One client serves a whole command, and remembers what it has read."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from varsmith.clients.addresses import ApiError, base_url, host_of, segment
from varsmith.clients.http import ACCESS_HINTS, Api, RateLimiter
from varsmith.memo import Memo

Json = dict[str, Any]
# By host, since a limit is the user's across all their tokens: the general one, and that for listing runs.
_LIMITERS: dict[str, tuple[RateLimiter, RateLimiter]] = {}
_FEW = 5  # past this many workspaces of one organization, listing them takes fewer requests
_PAGE = 100
_CATEGORIES = ("terraform", "env")  # the API knows others, which no run takes as variables


class Workspace(NamedTuple):
    id: str
    organization: str
    name: str
    executes_locally: bool
    project: str | None
    current_run: str | None  # never a plan-only run

    @property
    def variables_path(self) -> str:
        return f"/workspaces/{segment(self.id)}/vars"


class VariableSet(NamedTuple):
    id: str
    name: str
    is_global: bool
    priority: bool
    owning_project: str | None
    workspaces: frozenset[str]
    projects: frozenset[str]

    @property
    def variables_path(self) -> str:
        return f"/varsets/{segment(self.id)}/relationships/vars"


class RemoteVariable(NamedTuple):
    id: str
    category: str
    key: str
    value: str | None  # None if sensitive
    hcl: bool
    description: str
    version: str | None

    @property
    def sensitive(self) -> bool:
        return self.value is None


class Run(NamedTuple):
    id: str
    status: str
    message: str
    needs_person: bool

    @property
    def succeeded(self) -> bool:
        return self.status in ("applied", "planned_and_finished")

    @property
    def failed(self) -> bool:
        return self.status in ("policy_soft_failed", "errored", "discarded", "canceled", "force_canceled")


class HcpClient(Api):
    service = "HCP Terraform"
    hints = ACCESS_HINTS

    def __init__(self, url: str, token: str) -> None:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/vnd.api+json"}
        origin = url.removesuffix(urlsplit(url).path)
        limiter, self._run_lists = _LIMITERS.setdefault(host_of(url), (RateLimiter(30), RateLimiter(None)))
        super().__init__(origin, headers, limiter)
        self._memo = Memo()
        self._asked: Counter[str] = Counter()
        self._variables: dict[str, list[RemoteVariable]] = {}

    def reason(self, body: Any, *, confidential: bool) -> str:
        fields = ("title",) if confidential else ("title", "detail")
        return "; ".join(
            ": ".join(str(each[field]) for field in fields if each.get(field)) if isinstance(each, dict) else str(each)
            for each in body.get("errors") or []
            if isinstance(each, dict) or not confidential
        )

    def api(self, method: str, path: str, data: Json | list[Json] | None = None, **request: Any) -> Any:
        body: Json = {} if data is None else {"content": json.dumps({"data": data})}
        path = self._memo.once("discovery", self._discover) + path
        reply = self.call(method, path, **body, **request)
        if (reply is not None or method == "GET") and not (isinstance(reply, dict) and "data" in reply):
            raise self.stranger(method, path)
        return reply

    def _discover(self) -> str:
        services = self.find("/.well-known/terraform.json")
        announced = services.get("tfe.v2") if isinstance(services, dict) else None
        found = urljoin(self.url + "/", str(announced or "/api/v2"))
        if host_of(base_url(found)) != host_of(self.url):
            raise ApiError(400, f"{self.url} sends API calls to {host_of(found)}", "Name that host as the address.")
        return urlsplit(found).path.rstrip("/")

    def pages(self, path: str, params: Mapping[str, str] | None = None) -> Iterator[Json]:
        number = 1
        while number:
            page = self.api("GET", path, params={**(params or {}), "page[number]": number, "page[size]": _PAGE})
            yield from page["data"]
            following = ((page.get("meta") or {}).get("pagination") or {}).get("next-page") or 0
            number = following if following > number else 0

    def workspace(self, organization: str, name: str) -> Workspace:
        path = f"/organizations/{segment(organization)}/workspaces"

        def look_up() -> Workspace:
            listed = self._listed(organization, path, name)
            return listed or _workspace(organization, self.api("GET", f"{path}/{segment(name)}")["data"])

        return self._memo.once((path, name), look_up)

    def _listed(self, organization: str, path: str, name: str) -> Workspace | None:
        """A name that is not known yet reads one more page, so a few stacks never list a large organization."""
        known, unread = self._memo.once(path, lambda: (dict[str, Workspace](), self.pages(path)))
        with self._memo.lock(path), suppress(ApiError):  # asking by name tells what is wrong, if anything is
            self._asked[organization] += 1
            if self._asked[organization] > _FEW and name not in known:
                known |= {each["attributes"]["name"]: _workspace(organization, each) for each in islice(unread, _PAGE)}
        return known.get(name)

    def tagged_workspaces(self, organization: str, tags: list[str] | dict[str, str]) -> list[Workspace]:
        params = {"search[tags]": ",".join(tags)} if isinstance(tags, list) else {}
        for index, pair in enumerate(tags.items() if isinstance(tags, dict) else ()):
            params |= {
                f"filter[tagged][{index}][{part}]": text for part, text in zip(("key", "value"), pair, strict=True)
            }
        listed = self.pages(f"/organizations/{segment(organization)}/workspaces", params)
        return [_workspace(organization, each) for each in listed]

    def project_id(self, organization: str, name: str) -> str:
        path = f"/organizations/{segment(organization)}/projects"
        known = self._memo.once(path, lambda: {each["attributes"]["name"]: each["id"] for each in self.pages(path)})
        if name not in known:
            raise ApiError(404, f'organization {organization} has no project "{name}"', ACCESS_HINTS[404])
        return str(known[name])

    def sets_of(self, workspace: Workspace) -> list[VariableSet]:
        if self._asked[workspace.organization] > _FEW:
            try:
                return [each for each in self._all_sets(workspace.organization) if applies(each, workspace)]
            except ApiError as cause:
                if cause.status not in (403, 404):  # a team's token may see only its workspaces' sets
                    raise
        path = f"/workspaces/{segment(workspace.id)}/varsets"
        return self._memo.once(path, lambda: list(map(_variable_set, self.pages(path))))

    def _all_sets(self, organization: str) -> list[VariableSet]:
        path = f"/organizations/{segment(organization)}/varsets"
        return self._memo.once(path, lambda: list(map(_variable_set, self.pages(path))))

    def find_set(self, organization: str, name: str) -> VariableSet | None:
        listed = map(_variable_set, self.pages(f"/organizations/{segment(organization)}/varsets", {"q": name}))
        return next((each for each in listed if each.name == name), None)

    def create_set(self, organization: str, attributes: Json) -> VariableSet:
        data = {"type": "varsets", "attributes": attributes}
        return _variable_set(self.api("POST", f"/organizations/{segment(organization)}/varsets", data)["data"])

    def variables(self, holder: Workspace | VariableSet, *, fresh: bool = False) -> list[RemoteVariable]:
        path = holder.variables_path
        with self._memo.lock(path):
            if fresh or path not in self._variables:
                listed = self.api("GET", path)["data"] if isinstance(holder, Workspace) else self.pages(path)
                self._variables[path] = [each for each in map(_variable, listed) if each.category in _CATEGORIES]
            return self._variables[path]

    def write_variable(self, holder: Workspace | VariableSet, id: str | None, attributes: Json) -> RemoteVariable:
        """Create one, or with `id` change the attributes given."""
        self._variables.pop(holder.variables_path, None)
        path = f"{holder.variables_path}/{segment(id)}" if id else holder.variables_path
        data = {"type": "vars", "attributes": attributes} | ({"id": id} if id else {})
        reply = self.api("PATCH" if id else "POST", path, data, confidential=bool(attributes.get("sensitive")))
        return _variable(reply["data"])

    def delete_variable(self, holder: Workspace | VariableSet, id: str) -> None:
        self._variables.pop(holder.variables_path, None)
        self.api("DELETE", f"{holder.variables_path}/{segment(id)}")

    def start_run(self, workspace: Workspace, message: str, *, applies: bool) -> Run:
        # Left out, auto-apply would be inherited from the workspace.
        attributes = {"message": message, "plan-only": not applies, "auto-apply": applies}
        relationships = {"workspace": {"data": {"type": "workspaces", "id": workspace.id}}}
        data = {"type": "runs", "attributes": attributes, "relationships": relationships}
        return _run(self.api("POST", "/runs", data)["data"])

    def run(self, id: str) -> Run:
        return _run(self.api("GET", f"/runs/{segment(id)}")["data"])

    def latest_run(self, workspace: Workspace, message_start: str) -> Run | None:
        """Among the newest hundred. The service answers this only 30 times a minute."""
        params = {"filter[operation]": "plan_only,plan_and_apply", "page[size]": _PAGE}  # or plan-only is left out
        listed = self.api("GET", f"/workspaces/{segment(workspace.id)}/runs", params=params, limiter=self._run_lists)
        return next((run for run in map(_run, listed["data"]) if run.message.startswith(message_start)), None)

    def outputs(self, workspace: Workspace) -> dict[str, tuple[object, bool]]:
        """Each output's value and whether it is sensitive."""
        found = {}
        for output in self.pages(f"/workspaces/{segment(workspace.id)}/current-state-version-outputs"):
            attributes = output["attributes"]
            if attributes.get("sensitive"):  # the list withholds its value
                attributes = self.api("GET", f"/state-version-outputs/{segment(output['id'])}")["data"]["attributes"]
            found[attributes["name"]] = (attributes.get("value"), bool(attributes.get("sensitive")))
        return found


def applies(variable_set: VariableSet, workspace: Workspace) -> bool:
    if variable_set.owning_project not in (None, workspace.project):
        return False
    return (
        variable_set.is_global or workspace.id in variable_set.workspaces or workspace.project in variable_set.projects
    )


def _related(resource: Json, name: str) -> Any:
    return ((resource.get("relationships") or {}).get(name) or {}).get("data")


def _workspace(organization: str, resource: Json) -> Workspace:
    attributes = resource["attributes"]
    project, run = ((_related(resource, name) or {}).get("id") for name in ("project", "current-run"))
    local = attributes.get("execution-mode") == "local"
    return Workspace(resource["id"], organization, attributes["name"], local, project, run)


def _run(resource: Json) -> Run:
    attributes = resource["attributes"]
    status = attributes["status"]
    confirmable = bool((attributes.get("actions") or {}).get("is-confirmable"))
    needs_person = confirmable or status.endswith(("policy_override", "awaiting_decision"))
    return Run(resource["id"], status, attributes.get("message") or "", needs_person)


def _variable_set(resource: Json) -> VariableSet:
    attributes, parent = resource["attributes"], _related(resource, "parent") or {}
    workspaces, projects = (
        frozenset(each["id"] for each in _related(resource, name) or []) for name in ("workspaces", "projects")
    )
    owner = parent.get("id") if parent.get("type") == "projects" else None
    flags = bool(attributes.get("global")), bool(attributes.get("priority"))
    return VariableSet(resource["id"], attributes["name"], *flags, owner, workspaces, projects)


def _variable(resource: Json) -> RemoteVariable:
    attributes = resource["attributes"]
    return RemoteVariable(
        resource["id"],
        attributes["category"],
        attributes["key"],
        None if attributes.get("sensitive") else attributes.get("value") or "",
        bool(attributes.get("hcl")) and attributes["category"] == "terraform",
        attributes.get("description") or "",
        attributes.get("version-id"),
    )
