"""The `workspace` target, and the run that follows a change."""

from __future__ import annotations

import secrets
from typing import Any

from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.target import Delivery, Journal, token_locator
from varsmith.core.versions.content import SHORT
from varsmith.language.problems import error, failure, warning
from varsmith.model.manifest.targets import Target as TargetEntry
from varsmith.providers.common.addresses import ApiError, host_of
from varsmith.providers.common.retry import Trouble
from varsmith.providers.hcp.client import Json, Run
from varsmith.providers.hcp.objects import SPECULATIVE
from varsmith.providers.hcp.variables import HcpVariables
from varsmith.providers.hcp.workspaces import open_workspace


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
        self.applies = self.spec.run == "apply"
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
            if self.applies and current is not None and self.client.run(current).succeeded:
                return None
            return self.client.latest_run(self.workspace, self.prefix, applies=self.applies)
        except ApiError as cause:
            if cause.status != 404:
                raise
            message = f"the token may not read the runs of {self.id}, so a failed one would go unnoticed"
            self.problems.append(warning("runs-unseen", message, self.spec.at(), "Let it read runs, or share a store."))
            return None

    def apply(self, journal: Journal) -> None:
        if self.runs and (self.changes_values() or self.notes["run"].get("failed")):
            self.notes["run"] = {}
            journal.save()
        self.write_variables(journal)
        if self.runs:
            self._look_for_run()
            if "id" not in self.notes["run"]:
                self.session.retrier.repeat(
                    lambda: self._start(journal), Trouble.UNCERTAIN_WRITE, look_again=self._look_for_run
                )
                journal.wrote(Change("start", f"a run that will {self.spec.run}", ITSELF))
            journal.save()
            self._follow(self.notes["run"]["id"])

    def _look_for_run(self) -> None:
        """The message is unique, so it tells whether a request that got no reply started a run."""
        due = self.notes["run"]
        if "id" in due or "message" not in due:
            return
        if run := self.client.latest_run(self.workspace, due["message"], applies=due.get("applies", self.applies)):
            due["id"] = run.id

    def _start(self, journal: Journal) -> None:
        due = self.notes["run"]
        if "id" in due:
            return
        configuration = self._configuration()
        due.setdefault("message", f"{self.prefix}{self.delivery.digest[:SHORT]} ({secrets.token_hex(3)})")
        due["applies"] = self.applies
        journal.save()
        try:
            due["id"] = self.client.start_run(self.workspace, due["message"], configuration, applies=self.applies).id
        except ApiError as cause:
            if cause.status != 404:
                raise
            hint = (
                "The service gives no reason. The workspace may have no configuration yet, or may be gone. Or the "
                "token may not queue runs there: that takes a user's or a team's token, with the right to "
                f"{self.spec.run}."
            )
            raise failure("run", f"{self.id} answered 404 when asked to start a run", self.spec.at(), hint) from None

    def _configuration(self) -> str | None:
        """None leaves the choice to the server. With no repository, OTF's choice may be a pull request's."""
        if self.workspace.has_own_configuration:
            return None
        try:
            return self.client.newest_configuration(self.workspace)
        except ApiError as cause:
            if cause.status not in (403, 404):
                raise
            return None  # a speculative one is then only planned, and that counts as a failure

    def _follow(self, run_id: str) -> None:
        link = f"{self.client.url}/app/{self.workspace.organization}/workspaces/{self.workspace.name}/runs/{run_id}"
        seen = set()

        def finished() -> Run | None:
            run = self._read_run(run_id)
            if run not in seen:
                seen.add(run)
                waiting = f", and waits for a person at {link}" if run.needs_person else ""
                self.say(f"run {run_id} is {run.status}{waiting}")
            return run if run.succeeded or run.failed else None

        run = self.wait(f"run {run_id}", self.spec.timeout, finished)
        if run.failed:
            self.notes["run"]["failed"] = run.status
            hint = f"See {link}"
            if run.status == SPECULATIVE:
                hint = f"Nothing was applied: the latest configuration is only for planning. Upload another. {hint}"
            raise failure("run", f"run {run_id} in {self.id} ended as {run.status}", hint=hint)
        del self.notes["run"]

    def _read_run(self, run_id: str) -> Run:
        try:
            return self.client.run(run_id)
        except ApiError as cause:
            if cause.status != 404:
                raise
            self.notes["run"]["failed"] = "not found"  # or we would wait for it for ever
            hint = "The workspace may have been made anew, or the token may not read runs. Applying starts another."
            raise failure("run", f"{self.id} has no run {run_id}", hint=hint) from None
