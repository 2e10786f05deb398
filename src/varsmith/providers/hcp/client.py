"""HCP Terraform and Terraform Enterprise. One client serves a whole command, and remembers what it has read."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

from varsmith.core.ports.workers import Turns
from varsmith.language.values.value import Value, from_plain
from varsmith.model.cache import Cache
from varsmith.providers.common.addresses import ApiError, base_url, host_of, segment
from varsmith.providers.common.connection import Reply
from varsmith.providers.common.http import ACCESS_HINTS, Api, decode
from varsmith.providers.common.paging import PageGuard
from varsmith.providers.common.rate import RateLimiter
from varsmith.providers.common.retry import Retrier
from varsmith.providers.hcp import replies
from varsmith.providers.hcp.listing import WorkspaceListing
from varsmith.providers.hcp.objects import RemoteVariable, Run, Tag, VariableSet, Workspace, applies

Json = dict[str, Any]
_A = TypeVar("_A")
_Query = tuple[tuple[str, str], ...]
# By host, since a limit is the user's across all their tokens: the general one, and that for listing runs.
_LIMITERS: dict[str, tuple[RateLimiter, RateLimiter]] = {}
_PAGE = 100
_RUNS_SEARCHED = 1000
_CATEGORIES = ("terraform", "env")  # the API knows others, which no run takes as variables
_NO_VARIABLES = "The token may lack the permission to read variables. Terrakube does not serve them through this API."
_NO_PROJECTS = "The token may lack the permission to see projects. OTF has none: name the workspaces instead."


class HcpClient(Api):
    service = "HCP Terraform"
    hints = ACCESS_HINTS

    def __init__(self, url: str, token: str, retrier: Retrier | None = None) -> None:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/vnd.api+json"}
        origin = url.removesuffix(urlsplit(url).path)
        limiter, self._run_lists = _LIMITERS.setdefault(host_of(url), (RateLimiter(30), RateLimiter(None)))
        super().__init__(origin, headers, limiter, retrier or Retrier())
        self._api_path: Cache[None, str] = Cache()
        self._listings: Cache[str, WorkspaceListing] = Cache()  # by organization
        self._workspaces: Cache[tuple[str, str], Workspace] = Cache()  # by organization and name
        self._tagged: Cache[tuple[str, _Query], list[Workspace]] = Cache()  # by organization and query
        self._project_ids: Cache[str, dict[str, str]] = Cache()  # by organization
        self._organization_sets: Cache[str, list[VariableSet]] = Cache()
        self._workspace_sets: Cache[str, list[VariableSet]] = Cache()  # by the workspace's id
        self._outputs: Cache[str, dict[str, Value]] = Cache()  # by the workspace's id
        self._variables: dict[str, list[RemoteVariable]] = {}  # by path. Unlike a Cache, it keeps no failure
        self._first_variables: Cache[str, list[RemoteVariable]] = Cache()  # by the set's id
        self._turns = Turns()

    def reason(self, content: bytes, *, confidential: bool) -> str:
        reasons = []
        for each in decode(content, replies.Refusal).errors:
            if isinstance(each, replies.Fault):
                reasons.append(": ".join(filter(None, [each.title, None if confidential else each.detail])))
            elif not confidential:
                reasons.append(each)
        return "; ".join(reasons)

    def _api(self, method: str, path: str, data: Json | list[Json] | None = None, **request: Any) -> Reply:
        if data is not None:
            request["content"] = json.dumps({"data": data})
        return self.send(method, self._api_path.get(None, self._discover) + path, **request)

    def _discover(self) -> str:
        services = self.find("/.well-known/terraform.json", replies.Discovery)
        try:
            found = urljoin(self.url + "/", (services and services.api) or "/api/v2")
        except ValueError:
            raise ApiError(502, f"{self.url} announces an address for its API that is no URL") from None
        if host_of(base_url(found)) != host_of(self.url):
            raise ApiError(400, f"{self.url} sends API calls to {host_of(found)}", "Name that host as the address.")
        return urlsplit(found).path.rstrip("/")

    def _one(
        self, attributes: type[_A], method: str, path: str, data: Json | None = None, **request: Any
    ) -> replies.Resource[_A]:
        return self.read(self._api(method, path, data, **request), replies.one(attributes)).data

    def _pages(
        self, attributes: type[_A], path: str, params: Mapping[str, str] | None = None, **request: Any
    ) -> Iterator[replies.Resource[_A]]:
        for page in self._whole_pages(attributes, path, params, **request):
            yield from page.data

    def _whole_pages(
        self, attributes: type[_A], path: str, params: Mapping[str, str] | None = None, **request: Any
    ) -> Iterator[replies.Page[_A]]:
        guard = PageGuard(self.name, path)
        number = 1
        while True:
            query = {**(params or {}), "page[number]": number, "page[size]": _PAGE}
            reply = self._api("GET", path, params=query, **request)
            page = self.read(reply, replies.page(attributes))
            yield page
            if not page.following:
                return
            if page.following <= number:
                raise self.stranger(reply, f"page {number} is followed by page {page.following}")
            guard.before_next_page(each.id for each in page.data)
            number = page.following

    def _without_reply(self, method: str, path: str, data: list[Json] | None = None) -> None:
        reply = self._api(method, path, data)
        if reply.content:  # a login page is no success
            self.read(reply, replies.AnyDocument)

    # Workspaces and projects

    def workspace(self, organization: str, name: str) -> Workspace:
        path = f"/organizations/{segment(organization)}/workspaces"

        def look_up() -> Workspace:
            if listed := self._listing(organization).find(name):
                return listed
            found = self._one(replies.WorkspaceFields, "GET", f"{path}/{segment(name)}")
            return replies.workspace(organization, found)

        return self._workspaces.get((organization, name), look_up)

    def _listing(self, organization: str) -> WorkspaceListing:
        return self._listings.get(organization, lambda: WorkspaceListing(self._list_workspaces(organization), _PAGE))

    def _list_workspaces(self, organization: str, params: Mapping[str, str] | None = None) -> Iterator[Workspace]:
        for each in self._pages(replies.WorkspaceFields, f"/organizations/{segment(organization)}/workspaces", params):
            yield replies.workspace(organization, each)

    def tagged_workspaces(self, organization: str, tags: list[str] | dict[str, str]) -> list[Workspace]:
        params = {}
        if isinstance(tags, list):
            params["search[tags]"] = ",".join(tags)
        else:
            for index, (key, value) in enumerate(tags.items()):
                params |= {f"filter[tagged][{index}][key]": key, f"filter[tagged][{index}][value]": value}
        query = tuple(params.items())
        return self._tagged.get((organization, query), lambda: list(self._list_workspaces(organization, params)))

    def workspaces_with_tags(self, organization: str) -> dict[Workspace, list[Tag]]:
        """All of them. The tags include those that a workspace has from its project."""
        path = f"/organizations/{segment(organization)}/workspaces"

        def listed(params: Mapping[str, str]) -> dict[Workspace, list[Tag]]:
            pages = self._whole_pages(replies.WorkspaceFields, path, params)
            # One that is made meanwhile pushes another onto the next page too.
            by_id = {each[0].id: each for page in pages for each in replies.tagged_workspaces(organization, page)}
            return dict(by_id.values())

        try:
            return listed({"include": "effective_tag_bindings"})
        except ApiError as cause:
            if cause.status != 400:
                raise
            return listed({})  # a server that has only flat tags

    def project_ids(self, organization: str) -> dict[str, str]:
        """By name."""
        path = f"/organizations/{segment(organization)}/projects"

        def listed() -> dict[str, str]:
            with _explaining_404(_NO_PROJECTS):
                return {each.attributes.name: each.id for each in self._pages(replies.Named, path)}

        return self._project_ids.get(organization, listed)

    def project_id(self, organization: str, name: str) -> str:
        known = self.project_ids(organization)
        if name not in known:
            raise ApiError(404, f'organization {organization} has no project "{name}"', ACCESS_HINTS[404])
        return known[name]

    # Variable sets

    def sets_of(self, workspace: Workspace) -> list[VariableSet]:
        if self._listing(workspace.organization).is_worth_reading:
            try:
                return [each for each in self.organization_sets(workspace.organization) if applies(each, workspace)]
            except ApiError as cause:
                if cause.status not in (403, 404):  # a team's token may see only its workspaces' sets
                    raise
        return self.workspace_sets(workspace)

    def organization_sets(self, organization: str) -> list[VariableSet]:
        path = f"/organizations/{segment(organization)}/varsets"
        return self._organization_sets.get(organization, lambda: self._sets(path))

    def workspace_sets(self, workspace: Workspace) -> list[VariableSet]:
        path = f"/workspaces/{segment(workspace.id)}/varsets"
        return self._workspace_sets.get(workspace.id, lambda: self._sets(path))

    def _sets(self, path: str, params: Mapping[str, str] | None = None) -> list[VariableSet]:
        with _explaining_404(_NO_VARIABLES):
            return [replies.variable_set(each) for each in self._pages(replies.SetFields, path, params)]

    def find_set(self, organization: str, name: str) -> VariableSet | None:
        listed = self._sets(f"/organizations/{segment(organization)}/varsets", {"q": name})
        return next((each for each in listed if each.name == name), None)

    def create_set(self, organization: str, attributes: Json) -> VariableSet:
        path, data = f"/organizations/{segment(organization)}/varsets", {"type": "varsets", "attributes": attributes}
        return replies.variable_set(self._one(replies.SetFields, "POST", path, data))

    def update_set(self, id: str, attributes: Mapping[str, bool]) -> VariableSet:
        data = {"type": "varsets", "id": id, "attributes": attributes}
        return replies.variable_set(self._one(replies.SetFields, "PATCH", f"/varsets/{segment(id)}", data))

    def link_set(self, id: str, relationship: str, linked: list[str], *, attach: bool) -> None:
        """`relationship` is "workspaces" or "projects"."""
        data = [{"type": relationship, "id": each} for each in linked]
        path = f"/varsets/{segment(id)}/relationships/{relationship}"
        self._without_reply("POST" if attach else "DELETE", path, data)

    # Variables

    def variables(self, holder: Workspace | VariableSet, *, fresh: bool = False) -> list[RemoteVariable]:
        path = holder.variables_path
        with self._turns.at(path), _explaining_404(_NO_VARIABLES):
            if fresh or path not in self._variables:
                if isinstance(holder, Workspace):
                    listed = self.read(self._api("GET", path), replies.page(replies.VariableFields)).data
                else:
                    listed = list(self._pages(replies.VariableFields, path))
                self._variables[path] = [each for each in map(replies.variable, listed) if each.category in _CATEGORIES]
            return self._variables[path]

    def variables_as_first_read(self, variable_set: VariableSet) -> list[RemoteVariable]:
        """Whatever this command has written there since."""
        return self._first_variables.get(variable_set.id, lambda: self.variables(variable_set))

    def write_variable(self, holder: Workspace | VariableSet, id: str | None, attributes: Json) -> RemoteVariable:
        """Create one, or with `id` change the attributes given."""
        self._variables.pop(holder.variables_path, None)
        path = f"{holder.variables_path}/{segment(id)}" if id else holder.variables_path
        data: Json = {"type": "vars", "attributes": attributes}
        if id:
            data["id"] = id
        method = "PATCH" if id else "POST"
        confidential = bool(attributes.get("sensitive"))
        return replies.variable(self._one(replies.VariableFields, method, path, data, confidential=confidential))

    def delete_variable(self, holder: Workspace | VariableSet, id: str) -> None:
        self._variables.pop(holder.variables_path, None)
        self._without_reply("DELETE", f"{holder.variables_path}/{segment(id)}")

    # Runs and outputs

    def newest_configuration(self, workspace: Workspace) -> str | None:
        """The id of the newest configuration version that was uploaded to be applied."""
        path = f"/workspaces/{segment(workspace.id)}/configuration-versions"
        fit = [each for each in self._pages(replies.ConfigurationFields, path) if each.attributes.is_for_applying]
        # OTF lists them in no order. Without times, `max` keeps the first, as the API lists the newest first.
        return max(fit, key=lambda each: each.attributes.created).id if fit else None

    def start_run(self, workspace: Workspace, message: str, configuration: str | None, *, applies: bool) -> Run:
        # Left out, auto-apply would be inherited from the workspace. plan-only is inherited from the configuration,
        # and must be: set to false, it lets OTF apply a speculative one.
        attributes = {"message": message, "auto-apply": applies}
        if not applies:
            attributes["plan-only"] = True
        relationships = {"workspace": {"data": {"type": "workspaces", "id": workspace.id}}}
        if configuration:
            relationships["configuration-version"] = {"data": {"type": "configuration-versions", "id": configuration}}
        data = {"type": "runs", "attributes": attributes, "relationships": relationships}
        return replies.run(self._one(replies.RunFields, "POST", "/runs", data))

    def run(self, id: str) -> Run:
        return replies.run(self._one(replies.RunFields, "GET", f"/runs/{segment(id)}"))

    def latest_run(self, workspace: Workspace, message_start: str, *, applies: bool = True) -> Run | None:
        """Among the newest thousand of its kind. The service gives only 30 pages of them a minute."""
        # With no filter, HCP Terraform leaves plan-only runs out. With plan_only in one, OTF leaves all others out.
        params = {} if applies else {"filter[operation]": "plan_only"}
        path = f"/workspaces/{segment(workspace.id)}/runs"
        listed = islice(self._pages(replies.RunFields, path, params, limiter=self._run_lists), _RUNS_SEARCHED)
        return next((run for run in map(replies.run, listed) if run.message.startswith(message_start)), None)

    def outputs(self, workspace: Workspace) -> dict[str, Value]:
        """After an apply, the service needs time to extract them."""
        return self._outputs.get(workspace.id, lambda: self._read_outputs(workspace))

    def state(self, workspace: Workspace) -> tuple[dict[str, Value], int]:
        """Its outputs and the number of its resources, as they are now. With no state yet, it has none of either."""
        path = f"/organizations/{segment(workspace.organization)}/workspaces/{segment(workspace.name)}"
        resources = self._one(replies.WorkspaceFields, "GET", path).attributes.resource_count or 0
        try:
            return self._read_outputs(workspace), resources
        except ApiError as cause:
            if cause.status != 404 or resources:  # it has a state, then, which this token may not read
                raise
            return {}, 0

    def _read_outputs(self, workspace: Workspace) -> dict[str, Value]:
        found = {}
        path = f"/workspaces/{segment(workspace.id)}/current-state-version-outputs"
        for listed in self._pages(replies.OutputFields, path, slow_to_prepare=True):
            output = listed.attributes
            if output.sensitive:  # the list withholds its value
                own_path = f"/state-version-outputs/{segment(listed.id)}"
                output = self._one(replies.OutputFields, "GET", own_path, slow_to_prepare=True).attributes
            found[output.name] = from_plain(output.value).as_sensitive(bool(listed.attributes.sensitive))
        return found


@contextmanager
def _explaining_404(hint: str) -> Iterator[None]:
    try:
        yield
    except ApiError as cause:
        if cause.status != 404:
            raise
        raise ApiError(404, cause.problems[0].message, hint) from None
