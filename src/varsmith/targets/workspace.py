"""The `workspace` target, and the run that follows a change."""

from __future__ import annotations

import secrets
from typing import Any

from varsmith.clients.addresses import ApiError, host_of, segment
from varsmith.clients.hcp import Json, Workspace
from varsmith.manifest.targets import Target as TargetEntry
from varsmith.problems import error, failure, warning
from varsmith.sources.workspaces import open_workspace
from varsmith.targets.base import Delivery, Journal, token_locator
from varsmith.targets.changes import ITSELF, Change
from varsmith.targets.hcp_variables import HcpVariables
from varsmith.versions.content import SHORT

_SUCCEEDED = ("applied", "planned_and_finished")
_FAILED = ("policy_soft_failed", "errored", "discarded", "canceled", "force_canceled")


class WorkspaceTarget(HcpVariables):
    """Its notes hold `run` from before the first write until that run has succeeded, so a crash cannot lose it."""

    def __init__(self, entry: TargetEntry, delivery: Delivery) -> None:
        super().__init__(entry, delivery)
        assert entry.workspace
        self.spec = entry.workspace
        self.client, self.workspace = open_workspace(
            self.spec, self.session, delivery.evaluation.module, delivery.stack
        )
        self.holder = self.workspace
        self.id = f"workspace {host_of(self.client.url)}/{self.workspace.organization}/{self.workspace.name}"
        self.runs = False
        self.prefix = f"Varsmith: {delivery.stack.owner} at "

    def locator(self) -> dict[str, Any]:
        place = {"address": self.client.url, "organization": self.workspace.organization, "name": self.workspace.name}
        return {"workspace": place | token_locator(self.spec.token_from)}

    def plan(self) -> list[Change]:
        changes = super().plan()
        if self.workspace.executes_locally:
            message = f"{self.id} executes locally, so its variables have no effect and no run can start there"
            self.problems.append(warning("executes-locally", message, self.spec.at()))
        elif self.spec.run != "none":
            due = None if self.writes() else self._unfinished()
            self.runs = bool(self.writes() or due)
            if due and due.get("failed") and not self.delivery.intent.retry:
                self.problems.append(error("run", f"run {due.get('id')} in {self.id} ended as {due['failed']}"))
            elif self.runs:
                reason = "" if not due else "the last one failed" if due.get("failed") else "left unfinished"
                changes.append(Change("start", f"a run that will {self.spec.run}", ITSELF, reason=reason))
        return changes

    def _unfinished(self) -> Json | None:
        if not self.notes:  # another runner delivered this, and a wave must not take its failed run for done
            latest = self._latest_run(self.prefix)
            status = latest["attributes"]["status"] if latest else "applied"
            if latest and status not in _SUCCEEDED:
                self.notes["run"] = {"id": latest["id"]} | ({"failed": status} if status in _FAILED else {})
        return self.notes.get("run")

    def _latest_run(self, message: str) -> Json | None:
        params = {"filter[operation]": "plan_only,plan_and_apply"}  # plan-only runs are left out otherwise
        try:
            listed = self.client.api("GET", f"/workspaces/{segment(self.workspace.id)}/runs", params=params)["data"]
        except ApiError as cause:
            if cause.status == 404 and message == self.prefix:
                return None
            raise
        return next((run for run in listed if (run["attributes"].get("message") or "").startswith(message)), None)

    def apply(self, journal: Journal) -> None:
        if self.runs and (self.writes() or self.notes["run"].get("failed")):
            self.notes["run"] = {}
            journal.save()
        self.write_variables(journal)
        if self.runs:
            self._follow(self.notes["run"].get("id") or self._start(journal), journal)

    def _start(self, journal: Journal) -> str:
        due = self.notes["run"]
        for attempts_left in (2, 1, 0):
            # The message is unique, so it tells whether a request that got no reply started a run.
            run = self._latest_run(due["message"]) if "message" in due else None
            if run is None:
                due["message"] = f"{self.prefix}{self.delivery.digest[:SHORT]} ({secrets.token_hex(3)})"
                journal.save()
                try:
                    run = self.client.api("POST", "/runs", _run(self.workspace, due["message"], self.spec.run))["data"]
                except ApiError as cause:
                    if cause.uncertain and attempts_left:
                        continue
                    raise
            break
        assert run
        due["id"] = run["id"]
        journal.save()
        return str(run["id"])

    def _follow(self, run_id: str, journal: Journal) -> None:
        link = f"{self.client.url}/app/{self.workspace.organization}/workspaces/{self.workspace.name}/runs/{run_id}"
        seen = []

        def finished() -> str | None:
            attributes = self.client.api("GET", f"/runs/{segment(run_id)}")["data"]["attributes"]
            status = str(attributes["status"])
            if status not in seen:
                seen.append(status)
                needs_person = status == "policy_override" or (attributes.get("actions") or {}).get("is-confirmable")
                self.say(f"run {run_id} is {status}" + (f", and waits for a person at {link}" if needs_person else ""))
            return status if status in (*_SUCCEEDED, *_FAILED) else None

        status = self.wait(f"run {run_id}", self.spec.timeout, finished)
        if status in _FAILED:
            self.notes["run"]["failed"] = status
            raise failure("run", f"run {run_id} in {self.id} ended as {status}", hint=f"See {link}")
        self.notes.pop("run")
        self.notes.setdefault("written", {})


def _run(workspace: Workspace, message: str, goal: str) -> Json:
    # Left out, auto-apply would be inherited from the workspace.
    attributes = {"message": message, "plan-only": goal == "plan", "auto-apply": goal == "apply"}
    relationships = {"workspace": {"data": {"type": "workspaces", "id": workspace.id}}}
    return {"type": "runs", "attributes": attributes, "relationships": relationships}
