"""The `variableSet` target."""

from __future__ import annotations

from typing import Any

from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.target import Delivery, Journal, token_locator
from varsmith.language.problems import failure, warning
from varsmith.model.manifest.targets import Target as TargetEntry
from varsmith.providers.common.addresses import host_of
from varsmith.providers.common.retry import Trouble
from varsmith.providers.hcp.client import VariableSet
from varsmith.providers.hcp.variables import HcpVariables
from varsmith.providers.hcp.workspaces import open_organization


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
        self.links: dict[tuple[str, str], dict[str, str]] = {}  # by action and relationship, ids to names

    def locator(self) -> dict[str, Any]:
        place = {"address": self.client.url, "organization": self.organization, "name": self.spec.name}
        return {"variableSet": place | token_locator(self.spec.token_from) | self.policy_locator()}

    def _find(self) -> VariableSet | None:
        self.holder = found = self.client.find_set(self.organization, self.spec.name)
        return found

    def plan_release(self, *, delete: bool) -> list[Change]:
        self._find()
        return super().plan_release(delete=delete)

    def plan_rekey(self) -> list[Change]:
        self._find()
        return super().plan_rekey()

    def plan(self) -> list[Change]:
        return self._plan_set() + super().plan()

    def _plan_set(self) -> list[Change]:
        found = self._find()
        self._require_priority()
        changes = [] if found else [Change("create", f"variable set {self.spec.name}", ITSELF)]
        flags = (
            ("global", self.spec.is_global, found and found.is_global),
            ("priority", self.spec.priority, found and found.priority),
        )
        self.flags = {name: wanted for name, wanted, now in flags if wanted is not None and wanted != bool(now)}
        changes += self._flag_changes()
        for relationship, wanted in self._declared().items():
            now: frozenset[str] = getattr(found, relationship, frozenset())
            # What is no longer attached is not ours, should someone attach it again.
            self.notes[relationship] = ours = {
                id: name for id, name in self.notes.get(relationship, {}).items() if id in now
            }
            unwanted = {id: name for id, name in ours.items() if id not in wanted}
            self.links["attach", relationship] = {id: name for id, name in wanted.items() if id not in now}
            self.links["detach", relationship] = unwanted if self.rules().prune else {}
        return changes + [
            Change(action, f"{relationship[:-1]} {name}", ITSELF)
            for (action, relationship), names in self.links.items()
            for name in names.values()
        ]

    def _require_priority(self) -> None:
        """A server that has no priority sets would drop the flag in silence, and the values would then lose."""
        if self.spec.priority and isinstance(self.holder, VariableSet) and not self.holder.knows_priority:
            message = f"{host_of(self.client.url)} has no priority sets, so {self.id} cannot be one"
            raise failure("unsupported", message, self.spec.at("priority"), "OTF lacks them. Remove priority.")

    def _flag_changes(self) -> list[Change]:
        return [Change("update", f"{name}: {str(on).lower()}", ITSELF) for name, on in self.flags.items()]

    def _declared(self) -> dict[str, dict[str, str]]:
        workspaces = [self.client.workspace(self.organization, name) for name in self.spec.workspaces]
        for workspace in workspaces:
            if workspace.executes_locally:
                message = f"workspace {workspace.name} executes locally, so {self.id} has no effect there"
                self.problems.append(warning("executes-locally", message, self.spec.at("workspaces")))
        return {
            "workspaces": {workspace.id: workspace.name for workspace in workspaces},
            "projects": {self.client.project_id(self.organization, name): name for name in self.spec.projects},
        }

    def apply(self, journal: Journal) -> None:
        if self.holder is None:
            self.session.retrier.repeat(self._create, Trouble.UNCERTAIN_WRITE, look_again=self._find)
            journal.wrote(Change("create", f"variable set {self.spec.name}", ITSELF))
            self._require_priority()
        # Values first, so that no run sees the set half filled.
        self.write_variables(journal)
        if self.deletes is None and not self.rekeys:
            self.session.retrier.repeat(
                lambda: self._connect(journal), Trouble.UNCERTAIN_WRITE, look_again=self._plan_set
            )

    def _create(self) -> None:
        attributes = {"name": self.spec.name, "description": "Created by Varsmith", "global": False, "priority": False}
        self.holder = self.holder or self.client.create_set(self.organization, attributes)

    def _connect(self, journal: Journal) -> None:
        if self.holder is None:
            raise failure("stale-plan", f"{self.id} was deleted during the apply", hint="Apply again.")
        if self.flags:
            self.client.update_set(self.holder.id, self.flags)
            for change in self._flag_changes():
                journal.wrote(change)
        for (action, relationship), names in self.links.items():
            if names:
                self.notes[relationship] |= names
                journal.save()
                self.client.link_set(self.holder.id, relationship, list(names), attach=action == "attach")
                for name in names.values():
                    journal.wrote(Change(action, f"{relationship[:-1]} {name}", ITSELF))
                for id in names if action == "detach" else ():
                    del self.notes[relationship][id]
