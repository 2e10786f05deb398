"""HCP Terraform and Terraform Enterprise. One client serves a whole command, and remembers what it has read."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from varsmith.clients.addresses import ApiError, host_of, segment
from varsmith.clients.http import Api, RateLimiter
from varsmith.memo import Memo

Json = dict[str, Any]
_LIMITERS: dict[str, RateLimiter] = {}  # by host: the limit is the user's, across all their tokens
_FEW = 5  # past this many workspaces of one organization, listing them all takes fewer requests
_NOT_FOUND = "It may not exist, or the token may lack the permission to see it."


class Workspace(NamedTuple):
    id: str
    organization: str
    name: str
    executes_locally: bool
    project: str | None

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


class HcpClient(Api):
    service = "HCP Terraform"
    hints: Mapping[int, str] = {401: "The token is wrong or has expired.", 404: _NOT_FOUND}

    def __init__(self, url: str, token: str) -> None:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/vnd.api+json"}
        origin = url.removesuffix(urlsplit(url).path)
        super().__init__(origin, headers, _LIMITERS.setdefault(host_of(url), RateLimiter(30)))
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
        return self.call(method, self._memo.once("discovery", self._discover) + path, **body, **request)

    def _discover(self) -> str:
        services = self.find("/.well-known/terraform.json") or {}
        found = urljoin(self.url + "/", str(services.get("tfe.v2") or "/api/v2"))
        if host_of(found) != host_of(self.url):
            raise ApiError(400, f"{self.url} sends API calls to {host_of(found)}", "Name that host as the address.")
        return urlsplit(found).path.rstrip("/")

    def pages(self, path: str, params: Mapping[str, str] | None = None) -> Iterator[Json]:
        number = 1
        while number:
            page = self.api("GET", path, params={**(params or {}), "page[number]": number, "page[size]": 100})
            yield from page["data"]
            following = ((page.get("meta") or {}).get("pagination") or {}).get("next-page") or 0
            number = following if following > number else 0

    def workspace(self, organization: str, name: str) -> Workspace:
        path = f"/organizations/{segment(organization)}/workspaces"

        def directory() -> dict[str, Workspace]:
            found = (_workspace(organization, each) for each in self.pages(path))
            return {workspace.name.lower(): workspace for workspace in found}

        def look_up() -> Workspace:
            self._asked[organization] += 1
            listed = self._memo.once(path, directory).get(name.lower()) if self._asked[organization] > _FEW else None
            return listed or _workspace(organization, self.api("GET", f"{path}/{segment(name)}")["data"])

        return self._memo.once((path, name), look_up)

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
            raise ApiError(404, f'organization {organization} has no project "{name}"', _NOT_FOUND)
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
                self._variables[path] = list(map(_variable, listed))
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
    project = (_related(resource, "project") or {}).get("id")
    local = attributes.get("execution-mode") == "local"
    return Workspace(resource["id"], organization, attributes["name"], local, project)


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
