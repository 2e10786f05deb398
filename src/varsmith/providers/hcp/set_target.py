"""The `variableSet` target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.target import Notes, token_locator
from varsmith.language.problems import Problem, failure, warning
from varsmith.language.tuples import NamedTuple
from varsmith.plugins import Action, Assignment, Change, Journal, Mode, Proposal, TargetTools
from varsmith.providers.common.addresses import host_of
from varsmith.providers.common.retry import Retrier, Trouble
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.objects import VariableSet
from varsmith.providers.hcp.schema import VariableSetSpec
from varsmith.providers.hcp.survey import VariableSurvey
from varsmith.providers.hcp.variables import VariablesTarget

_Names = Mapping[str, str]  # of workspaces or projects, by id


class Link(NamedTuple):
    """One request that attaches or detaches the set."""

    action: Action
    relationship: str  # "workspaces" or "projects"
    names: _Names

    @property
    def changes(self) -> list[Change]:
        noun = self.relationship.removesuffix("s")
        return [Change(self.action, f"{noun} {name}", ITSELF) for name in self.names.values()]


class Scope(NamedTuple):
    """What must change about where the set applies."""

    flags: Mapping[str, bool] = {}
    links: Sequence[Link] = ()
    attached: Mapping[str, _Names] = {}  # by relationship: what we attached, and is still so

    @property
    def flag_changes(self) -> list[Change]:
        return [Change(Action.UPDATE, f"{name}: {str(on).lower()}", ITSELF) for name, on in self.flags.items()]


class SetBasis(NamedTuple):
    found: VariableSet | None
    survey: VariableSurvey
    scope: Scope = Scope()


class VariableSetTarget(VariablesTarget[SetBasis]):
    """It detaches only what its notes say that it attached. A set itself is never deleted: others may use it."""

    def __init__(
        self,
        spec: VariableSetSpec,
        client: HcpClient,
        organization: str,
        retrier: Retrier,
        assignment: Assignment,
        tools: TargetTools,
    ) -> None:
        id = f"variableSet {host_of(client.url)}/{organization}/{spec.name}"
        super().__init__(id, client, retrier, assignment, tools)
        self._spec, self._organization = spec, organization
        self._creation = Change(Action.CREATE, f"variable set {spec.name}", ITSELF)

    def locator(self) -> dict[str, Any]:
        place = {"address": self.client.url, "organization": self._organization, "name": self._spec.name}
        return {"variableSet": place | token_locator(self._spec.token_from) | self.policy_locator()}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[SetBasis]:
        found = self._find()
        if self.mode is not Mode.DELIVER:
            survey = self.survey(found, notes, fresh=fresh)
            return Proposal(SetBasis(found, survey), notes, survey.changes, survey.problems)
        scope = self._scope(found, notes)
        survey = self.survey(found, notes, fresh=fresh)
        changes = [] if found else [self._creation]
        changes += scope.flag_changes
        for link in scope.links:
            changes += link.changes
        changes += survey.changes
        problems = [*self._without_effect(), *survey.problems]
        return Proposal(SetBasis(found, survey, scope), {**notes, **scope.attached}, changes, problems)

    def _find(self) -> VariableSet | None:
        return self.client.find_set(self._organization, self._spec.name)

    def _scope(self, found: VariableSet | None, notes: Notes) -> Scope:
        self._require_priority(found)
        links, attached = [], {}
        for relationship, wanted in self._declared().items():
            now: frozenset[str] = getattr(found, relationship) if found else frozenset()
            # What is no longer attached is not ours, should someone attach it again.
            ours = {id: name for id, name in notes.get(relationship, {}).items() if id in now}
            attached[relationship] = ours
            if missing := {id: name for id, name in wanted.items() if id not in now}:
                links.append(Link(Action.ATTACH, relationship, missing))
            unwanted = {id: name for id, name in ours.items() if id not in wanted}
            if unwanted and self.rules.prune:
                links.append(Link(Action.DETACH, relationship, unwanted))
        return Scope(self._flags_to_change(found), links, attached)

    def _flags_to_change(self, found: VariableSet | None) -> dict[str, bool]:
        wanted = {"global": self._spec.is_global, "priority": self._spec.priority}
        now = {"global": bool(found and found.is_global), "priority": bool(found and found.priority)}
        return {name: on for name, on in wanted.items() if on is not None and on != now[name]}

    def _require_priority(self, found: VariableSet | None) -> None:
        """A server that has no priority sets would drop the flag in silence, and the values would then lose."""
        if self._spec.priority and found and not found.knows_priority:
            message = f"{host_of(self.client.url)} has no priority sets, so {self.id} cannot be one"
            raise failure("unsupported", message, self._spec.at("priority"), "OTF lacks them. Remove priority.")

    def _declared(self) -> dict[str, _Names]:
        client, organization = self.client, self._organization
        workspaces = [client.workspace(organization, name) for name in self._spec.workspaces]
        return {
            "workspaces": {workspace.id: workspace.name for workspace in workspaces},
            "projects": {client.project_id(organization, name): name for name in self._spec.projects},
        }

    def _without_effect(self) -> list[Problem]:
        problems = []
        for name in self._spec.workspaces:
            workspace = self.client.workspace(self._organization, name)
            if workspace.executes_locally:
                message = f"workspace {workspace.name} executes locally, so {self.id} has no effect there"
                problems.append(warning("executes-locally", message, self._spec.at("workspaces")))
        return problems

    def apply(self, proposal: Proposal[SetBasis], journal: Journal) -> None:
        found, survey, scope = proposal.basis
        if found is None:
            found = self._create()
            journal.wrote(self._creation)
            self._require_priority(found)
        # Values first, so that no run sees the set half filled.
        self.write_variables(found, survey, journal)
        if self.mode is Mode.DELIVER:
            self._change_scope(found, scope, journal)

    def _create(self) -> VariableSet:
        attributes = {"name": self._spec.name, "description": "Created by Varsmith", "global": False, "priority": False}
        found: VariableSet | None = None

        def attempt() -> VariableSet:
            return found or self.client.create_set(self._organization, attributes)

        def look_again() -> None:
            nonlocal found
            found = self._find()

        return self.retrier.repeat(attempt, Trouble.UNCERTAIN_WRITE, look_again=look_again)

    def _change_scope(self, variable_set: VariableSet, scope: Scope, journal: Journal) -> None:
        def look_again() -> None:
            nonlocal variable_set, scope
            found = self._find()
            scope = self._scope(found, journal.notes)
            journal.notes.update(scope.attached)
            if found is None:
                raise failure("stale-plan", f"{self.id} was deleted during the apply", hint="Apply again.")
            variable_set = found

        self.retrier.repeat(
            lambda: self._write_scope(variable_set, scope, journal), Trouble.UNCERTAIN_WRITE, look_again=look_again
        )

    def _write_scope(self, variable_set: VariableSet, scope: Scope, journal: Journal) -> None:
        if scope.flags:
            self.client.update_set(variable_set.id, scope.flags)
            for change in scope.flag_changes:
                journal.wrote(change)
        for link in scope.links:
            ours = journal.notes[link.relationship]
            ours.update(link.names)
            journal.save()
            attach = link.action is Action.ATTACH
            self.client.link_set(variable_set.id, link.relationship, list(link.names), attach=attach)
            for change in link.changes:
                journal.wrote(change)
            if not attach:
                for id in link.names:
                    del ours[id]
