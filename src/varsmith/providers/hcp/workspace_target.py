"""The `workspace` target, and the run that follows a change."""

from __future__ import annotations

import secrets
from typing import Any

from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.target import Notes, token_locator
from varsmith.core.versions.content import SHORT
from varsmith.language.problems import Problem, error, failure, warning
from varsmith.language.tuples import NamedTuple
from varsmith.plugins import Action, Assignment, Change, Journal, Mode, Proposal, TargetTools
from varsmith.providers.common.addresses import ApiError, host_of
from varsmith.providers.common.retry import Retrier, Trouble
from varsmith.providers.hcp.client import HcpClient, Json
from varsmith.providers.hcp.objects import SPECULATIVE, Run, Workspace
from varsmith.providers.hcp.schema import WorkspaceSpec
from varsmith.providers.hcp.survey import VariableSurvey
from varsmith.providers.hcp.variables import VariablesTarget


class WorkspaceBasis(NamedTuple):
    survey: VariableSurvey
    needs_run: bool = False


class WorkspaceTarget(VariablesTarget[WorkspaceBasis]):
    """Its notes hold `run` from before the first write until that run has succeeded, so a crash cannot lose it."""

    def __init__(
        self,
        spec: WorkspaceSpec,
        client: HcpClient,
        workspace: Workspace,
        retrier: Retrier,
        assignment: Assignment,
        tools: TargetTools,
    ) -> None:
        id = f"workspace {host_of(client.url)}/{workspace.organization}/{workspace.name}"
        super().__init__(id, client, retrier, assignment, tools)
        self._spec, self._workspace = spec, workspace
        self._applies = spec.run == "apply"
        self._message_prefix = f"Varsmith: {self.delivery.stack.owner} at "

    def locator(self) -> dict[str, Any]:
        place = {"address": self.client.url, "organization": self._workspace.organization, "name": self._workspace.name}
        return {"workspace": place | token_locator(self._spec.token_from) | self.policy_locator()}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[WorkspaceBasis]:
        survey = self.survey(self._workspace, notes, fresh=fresh)
        changes, problems = survey.changes, list(survey.problems)
        if self.mode is not Mode.DELIVER:
            return Proposal(WorkspaceBasis(survey), notes, changes, problems)
        needs_run = False
        if self._workspace.executes_locally:
            message = f"{self.id} executes locally, so its variables have no effect and no run can start there"
            problems.append(warning("executes-locally", message, self._spec.at()))
        elif self._spec.run != "none" and survey.changes_values:
            needs_run = True
            changes.append(self._run_change())
        elif self._spec.run != "none":
            if not notes:
                notes, unseen = self._recovered_notes()
                problems += unseen
            needs_run = "run" in notes
            failed_as = notes.get("run", {}).get("failed")
            if failed_as and not self.delivery.intent.retry:
                problems.append(error("run", f"run {notes['run'].get('id')} in {self.id} ended as {failed_as}"))
            elif needs_run:
                changes.append(self._run_change("the last one failed" if failed_as else "left unfinished"))
        return Proposal(WorkspaceBasis(survey, needs_run), notes, changes, problems)

    def _run_change(self, reason: str = "") -> Change:
        return Change(Action.START, f"a run that will {self._spec.run}", ITSELF, reason=reason)

    def _recovered_notes(self) -> tuple[Notes, list[Problem]]:
        """Another runner delivered these values. Its run may have failed, and a wave must not take that for done."""
        notes: Json = {"written": {}}
        try:
            run = self._last_run()
        except ApiError as cause:
            if cause.status != 404:
                raise
            message = f"the token may not read the runs of {self.id}, so a failed one would go unnoticed"
            return notes, [warning("runs-unseen", message, self._spec.at(), "Let it read runs, or share a store.")]
        if run and not run.succeeded:
            notes["run"] = {"id": run.id}
            if run.failed:
                notes["run"]["failed"] = run.status
        return notes, []

    def _last_run(self) -> Run | None:
        current = self._workspace.current_run
        # Listing runs is slow, and a workspace whose current run has succeeded has none waiting.
        if self._applies and current is not None and self.client.run(current).succeeded:
            return None
        return self.client.latest_run(self._workspace, self._message_prefix, applies=self._applies)

    def apply(self, proposal: Proposal[WorkspaceBasis], journal: Journal) -> None:
        survey, needs_run = proposal.basis
        if needs_run and (survey.changes_values or journal.notes["run"].get("failed")):
            journal.notes["run"] = {}
            journal.save()
        self.write_variables(self._workspace, survey, journal)
        if needs_run:
            self._ensure_started(journal.notes["run"], journal)
            self._follow(journal.notes["run"])
            del journal.notes["run"]

    # `due` below is the journal's note of the run.

    def _ensure_started(self, due: Json, journal: Journal) -> None:
        self._look_for_run(due)
        if "id" not in due:
            self.retrier.repeat(
                lambda: self._start(due, journal), Trouble.UNCERTAIN_WRITE, look_again=lambda: self._look_for_run(due)
            )
            journal.wrote(self._run_change())
        journal.save()

    def _look_for_run(self, due: Json) -> None:
        """The message is unique, so it tells whether a request that got no reply started a run."""
        if "id" in due or "message" not in due:
            return
        if run := self.client.latest_run(self._workspace, due["message"], applies=due.get("applies", self._applies)):
            due["id"] = run.id

    def _start(self, due: Json, journal: Journal) -> None:
        if "id" in due:
            return
        configuration = self._configuration()
        due.setdefault("message", f"{self._message_prefix}{self.delivery.digest[:SHORT]} ({secrets.token_hex(3)})")
        due["applies"] = self._applies
        journal.save()
        try:
            due["id"] = self.client.start_run(self._workspace, due["message"], configuration, applies=self._applies).id
        except ApiError as cause:
            if cause.status != 404:
                raise
            hint = (
                "The service gives no reason. The workspace may have no configuration yet, or may be gone. Or the "
                "token may not queue runs there: that takes a user's or a team's token, with the right to "
                f"{self._spec.run}."
            )
            raise failure("run", f"{self.id} answered 404 when asked to start a run", self._spec.at(), hint) from None

    def _configuration(self) -> str | None:
        """None leaves the choice to the server. With no repository, OTF's choice may be a pull request's."""
        if self._workspace.has_own_configuration:
            return None
        try:
            return self.client.newest_configuration(self._workspace)
        except ApiError as cause:
            if cause.status not in (403, 404):
                raise
            return None  # a speculative one is then only planned, and that counts as a failure

    def _follow(self, due: Json) -> None:
        run_id, workspace = due["id"], self._workspace
        link = f"{self.client.url}/app/{workspace.organization}/workspaces/{workspace.name}/runs/{run_id}"
        seen = set()

        def finished() -> Run | None:
            run = self._read_run(due)
            if run not in seen:
                seen.add(run)
                waiting = f", and waits for a person at {link}" if run.needs_person else ""
                self.say(f"run {run_id} is {run.status}{waiting}")
            return run if run.succeeded or run.failed else None

        run = self.wait(f"run {run_id}", self._spec.timeout, finished)
        if run.failed:
            due["failed"] = run.status
            hint = f"See {link}"
            if run.status == SPECULATIVE:
                hint = f"Nothing was applied: the latest configuration is only for planning. Upload another. {hint}"
            raise failure("run", f"run {run_id} in {self.id} ended as {run.status}", hint=hint)

    def _read_run(self, due: Json) -> Run:
        try:
            return self.client.run(due["id"])
        except ApiError as cause:
            if cause.status != 404:
                raise
            due["failed"] = "not found"  # or we would wait for it for ever
            hint = "The workspace may have been made anew, or the token may not read runs. Applying starts another."
            raise failure("run", f"{self.id} has no run {due['id']}", hint=hint) from None
