"""The `workspace` target, and the run that follows a change."""

from __future__ import annotations

import secrets
from typing import Any

from varsmith.clients.addresses import ApiError, host_of
from varsmith.clients.hcp import Json, Run
from varsmith.language.problems import error, failure, warning
from varsmith.manifest.targets import Target as TargetEntry
from varsmith.sources.workspaces import open_workspace
from varsmith.targets.base import Delivery, Journal, token_locator
from varsmith.targets.changes import ITSELF, Change
from varsmith.targets.hcp_variables import HcpVariables
from varsmith.targets.retrying import persevere
from varsmith.versions.content import SHORT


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
        return {"workspace": place | token_locator(self.spec.token_from) | self.policy_locator()}

    def plan(self) -> list[Change]:
        changes = super().plan()
        if self.workspace.executes_locally:
            message = f"{self.id} executes locally, so its variables have no effect and no run can start there"
            self.problems.append(warning("executes-locally", message, self.spec.at()))
        elif self.spec.run != "none":
            due = None if self.changes_values() else self._unfinished()
            self.runs = self.changes_values() or due is not None
            if due and due.get("failed") and not self.delivery.intent.retry:
                self.problems.append(error("run", f"run {due.get('id')} in {self.id} ended as {due['failed']}"))
            elif self.runs:
                reason = "" if due is None else "the last one failed" if due.get("failed") else "left unfinished"
                changes.append(Change("start", f"a run that will {self.spec.run}", ITSELF, reason=reason))
        return changes

    def _unfinished(self) -> Json | None:
        if not self.notes:  # another runner delivered this, and a wave must not take its failed run for done
            if (run := self._last_run()) and not run.succeeded:
                self.notes["run"] = {"id": run.id} | ({"failed": run.status} if run.failed else {})
            self.notes["written"] = {}
        return self.notes.get("run")

    def _last_run(self) -> Run | None:
        current = self.workspace.current_run
        try:
            # Listing runs is slow, and a workspace whose current run has succeeded has none waiting.
            if self.spec.run == "apply" and (current is None or self.client.run(current).succeeded):
                return None
            return self.client.latest_run(self.workspace, self.prefix)
        except ApiError as cause:
            if cause.status == 404:  # a token that only plans may not see runs
                return None
            raise

    def apply(self, journal: Journal) -> None:
        if self.runs and (self.changes_values() or self.notes["run"].get("failed")):
            self.notes["run"] = {}
            journal.save()
        self.write_variables(journal)
        if self.runs:
            self._look_for_run()
            if "id" not in self.notes["run"]:
                persevere(lambda: self._start(journal), self._look_for_run, self.session.cancelled)
                journal.wrote(Change("start", f"a run that will {self.spec.run}", ITSELF))
            journal.save()
            self._follow(self.notes["run"]["id"])

    def _look_for_run(self) -> None:
        """The message is unique, so it tells whether a request that got no reply started a run."""
        due = self.notes["run"]
        if "id" not in due and "message" in due and (run := self.client.latest_run(self.workspace, due["message"])):
            due["id"] = run.id

    def _start(self, journal: Journal) -> None:
        due = self.notes["run"]
        if "id" in due:
            return
        due.setdefault("message", f"{self.prefix}{self.delivery.digest[:SHORT]} ({secrets.token_hex(3)})")
        journal.save()
        try:
            due["id"] = self.client.start_run(self.workspace, due["message"], applies=self.spec.run == "apply").id
        except ApiError as cause:
            if cause.status == 404:
                hint = "That takes a user's or a team's token with the permission to queue runs."
                raise failure("run", f"the token may not start a run in {self.id}", self.spec.at(), hint) from None
            raise

    def _follow(self, run_id: str) -> None:
        link = f"{self.client.url}/app/{self.workspace.organization}/workspaces/{self.workspace.name}/runs/{run_id}"
        seen = set()

        def finished() -> Run | None:
            run = self.client.run(run_id)
            if run not in seen:
                seen.add(run)
                self.say(f"run {run_id} is {run.status}" + f", and waits for a person at {link}" * run.needs_person)
            return run if run.succeeded or run.failed else None

        run = self.wait(f"run {run_id}", self.spec.timeout, finished)
        if run.failed:
            self.notes["run"]["failed"] = run.status
            raise failure("run", f"run {run_id} in {self.id} ended as {run.status}", hint=f"See {link}")
        del self.notes["run"]
