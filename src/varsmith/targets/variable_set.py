"""The `variableSet` target."""

from __future__ import annotations

from typing import Any

from varsmith.clients.addresses import ApiError, host_of, segment
from varsmith.clients.hcp import VariableSet
from varsmith.manifest.targets import Target as TargetEntry
from varsmith.problems import warning
from varsmith.sources.workspaces import open_organization
from varsmith.targets.base import Delivery, Journal, token_locator
from varsmith.targets.changes import ITSELF, Change
from varsmith.targets.hcp_variables import HcpVariables


class VariableSetTarget(HcpVariables):
    """It detaches only what its notes say that it attached. A set itself is never deleted: others may use it."""

    def __init__(self, entry: TargetEntry, delivery: Delivery) -> None:
        super().__init__(entry, delivery)
        assert entry.variable_set
        self.spec = entry.variable_set
        self.client, self.organization = open_organization(
            self.spec, self.session, delivery.evaluation.module, delivery.stack
        )
        self.id = f"variableSet {host_of(self.client.url)}/{self.organization}/{self.spec.name}"
        self.flags: dict[str, bool] = {}
        self.links: list[tuple[str, str, str, str]] = []  # "attach" or "detach", relationship, id, name

    def locator(self) -> dict[str, Any]:
        place = {"address": self.client.url, "organization": self.organization, "name": self.spec.name}
        return {"variableSet": place | token_locator(self.spec.token_from)}

    def _find(self) -> VariableSet | None:
        self.holder = found = self.client.find_set(self.organization, self.spec.name)
        return found

    def plan_release(self, *, delete: bool) -> list[Change]:
        self._find()
        return super().plan_release(delete=delete)

    def plan(self) -> list[Change]:
        found = self._find()
        changes = [] if found else [Change("create", f"variable set {self.spec.name}", ITSELF)]
        flags = (
            ("global", self.spec.is_global, found and found.is_global),
            ("priority", self.spec.priority, found and found.priority),
        )
        self.flags = {name: wanted for name, wanted, now in flags if wanted is not None and wanted != bool(now)}
        changes += [Change("update", f"{name}: {str(on).lower()}", ITSELF) for name, on in self.flags.items()]
        workspaces = [self.client.workspace(self.organization, name) for name in self.spec.workspaces]
        for workspace in workspaces:
            if workspace.executes_locally:
                message = f"workspace {workspace.name} executes locally, so {self.id} has no effect there"
                self.problems.append(warning("executes-locally", message, self.spec.at("workspaces")))
        declared = {
            "workspaces": {workspace.id: workspace.name for workspace in workspaces},
            "projects": {self.client.project_id(self.organization, name): name for name in self.spec.projects},
        }
        self.links = []
        for relationship, wanted in declared.items():
            now: frozenset[str] = getattr(found, relationship, frozenset())
            ours = self.notes.get(relationship, {}) if self.rules().prune else {}
            self.links += [("attach", relationship, id, name) for id, name in wanted.items() if id not in now]
            self.links += [
                ("detach", relationship, id, name) for id, name in ours.items() if id in now and id not in wanted
            ]
        changes += [
            Change(action, f"{relationship[:-1]} {name}", ITSELF) for action, relationship, _, name in self.links
        ]
        return changes + super().plan()

    def apply(self, journal: Journal) -> None:
        found = self.holder or self._create()
        self.holder = found
        # Values first, so that no run sees the set half filled.
        self.write_variables(journal)
        path = f"/varsets/{segment(found.id)}"
        if self.flags:
            self.client.api("PATCH", path, {"type": "varsets", "id": found.id, "attributes": self.flags})
        for action, relationship, id, name in self.links:
            self.notes.setdefault(relationship, {})[id] = name
            journal.save()
            method = "POST" if action == "attach" else "DELETE"
            self.client.api(method, f"{path}/relationships/{relationship}", [{"type": relationship, "id": id}])
            if action == "detach":
                del self.notes[relationship][id]

    def _create(self) -> VariableSet:
        attributes = {"name": self.spec.name, "description": "Created by Varsmith", "global": False, "priority": False}
        try:
            return self.client.create_set(self.organization, attributes)
        except ApiError as cause:
            if cause.uncertain and (found := self._find()):
                return found
            raise
