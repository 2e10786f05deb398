"""Waiting for Coder to import a version, and telling how that goes."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from varsmith.core.targets.target import Target
from varsmith.core.tasks.masking import Masker, secret_texts
from varsmith.language.problems import failure
from varsmith.language.values.value import Value
from varsmith.providers.coder.client import CoderClient
from varsmith.providers.coder.lookup import FAILED
from varsmith.providers.coder.replies import Job, LogLine, Version

_LINES_SHOWN = 40


class ImportFollower:
    def __init__(
        self, target: Target[Any], client: CoderClient, version: Version, secrets: Iterable[Value], timeout: int
    ) -> None:
        self._target, self._client, self._timeout = target, client, timeout
        self._id, self._name = version["id"], version["name"]
        self._masker = Masker(text for value in secrets for text in secret_texts(value))
        self._log: list[LogLine] = []
        self._said: set[str] = set()

    def wait_for_success(self) -> None:
        job = self._target.wait(f"the import of {self._name}", self._timeout, self._finished)
        if job["status"] == "succeeded":
            return
        lines = self._masked("\n".join(line["output"] for line in self._log if line.get("output"))).splitlines()
        outcome = "failed" if job["status"] in FAILED else "has not ended"
        message = f"the import of {self._name} into {self._target.id} {outcome}: {job.get('error') or job['status']}"
        raise failure("import", self._masked(message), hint="\n".join(lines[-_LINES_SHOWN:]))

    def _finished(self) -> Job | None:
        version = self._client.version(self._id)
        job = version["job"]
        last_line = self._log[-1]["id"] if self._log else 0
        for line in self._client.logs(self._id, last_line):
            self._log.append(line)
            if stage := line.get("stage"):
                self._say_once(f"importing {self._name}: {stage}")
        provisioners = version.get("matched_provisioners")
        if job["status"] == "pending" and provisioners and provisioners.get("available") == 0:
            self._say_once(f"no provisioner that matches the tags of {self._name} is online")
        # A caller that does not wait comes back later, so its deadline runs from the version's creation.
        age = datetime.now(UTC) - version["created_at"]
        is_late = not self._target.delivery.intent.waits and age.total_seconds() > self._timeout
        return job if is_late or job["status"] in ("succeeded", *FAILED) else None

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._target.say(self._masked(text))

    def _masked(self, text: str) -> str:
        return (self._masker.feed(text.encode()) + self._masker.flush()).decode()
