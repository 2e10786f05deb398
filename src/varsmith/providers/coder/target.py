"""The `coder` target. A Coder version is named by our digest, so Coder itself says what has been delivered."""

from __future__ import annotations

import hashlib
import io
import json
import posixpath
import tarfile
from datetime import UTC, datetime
from typing import Any

from varsmith.core.stacks.contents import files_of
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.target import Delivery, Journal, Target, token_locator
from varsmith.core.tasks.masking import Masker, secret_texts
from varsmith.core.versions.content import SHORT
from varsmith.language.problems import failure
from varsmith.model.manifest.targets import Target as TargetEntry
from varsmith.model.module.content import ModuleFile
from varsmith.providers.coder.client import Json
from varsmith.providers.coder.replies import Job, LogLine, Version
from varsmith.providers.coder.values import CoderValues
from varsmith.providers.common.addresses import ApiError, host_of
from varsmith.providers.common.retry import Trouble
from varsmith.providers.hcp.connections import coder_client, coder_url

_MAX_ARCHIVE_BYTES = 4 * 2**20  # the upload would take more, but the job that carries it would fail
_MAX_NAME = 32
_FAILED = ("failed", "canceled")
_LOG_LINES = 40


def archive(files: list[ModuleFile]) -> bytes:
    """The same files always give the same bytes, which Coder stores once."""
    buffer = io.BytesIO()
    folders = {file.name[:end] for file in files for end, character in enumerate(file.name) if character == "/"}
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for name in sorted(folders):
            folder = tarfile.TarInfo(name)
            folder.type, folder.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(folder)
        for file in files:
            member = tarfile.TarInfo(file.name)
            member.size, member.mode = len(file.content), 0o755 if file.executable else 0o644
            tar.addfile(member, io.BytesIO(file.content))
    return buffer.getvalue()


class CoderTarget(Target):
    def __init__(self, entry: TargetEntry, delivery: Delivery) -> None:
        super().__init__(entry, delivery)
        assert entry.coder
        self.spec = entry.coder
        self.url = coder_url(self.session, self.spec)
        self.id = "/".join(filter(None, [f"coder {host_of(self.url)}", self.spec.organization, self.spec.template]))
        self.name = f"varsmith-{delivery.digest[:SHORT]}"
        if self.spec.tags is not None:  # a version's tags cannot change, so other tags make another version
            self.name += "-" + hashlib.sha256(json.dumps(self.spec.tags, sort_keys=True).encode()).hexdigest()[:6]

    def locator(self) -> dict[str, Any]:
        place = {"address": self.url, "organization": self.spec.organization, "template": self.spec.template}
        return {"coder": place | token_locator(self.spec.token_from)}

    def plan(self) -> list[Change]:
        if len(self.spec.template) > _MAX_NAME or self.spec.template in ("new", "create"):
            raise failure(
                "manifest",
                f'a template has at most {_MAX_NAME} characters, and is not "new" or "create"',
                self.spec.at("template"),
            )
        self.client, self.organization = coder_client(self.session, self.delivery.stack.namespace, self.spec)
        self._look()
        if self._is_active():
            return []
        status = self.version["job"]["status"] if self.version else None
        if self.template and status == "succeeded" and not self.spec.activate:
            return []
        if status in _FAILED and not self.delivery.intent.retry:
            raise failure("import", f"the import of version {self.name} into {self.id} failed")
        self.active = self.client.version(self.template["active_version_id"]) if self.template else None
        self.values = CoderValues(self.delivery, self.client.variables(self.active["id"]) if self.active else [])
        self.problems += self.values.problems
        changes = [] if self.template else [Change("create", f"template {self.spec.template}", ITSELF)]
        if status != "succeeded":
            self.archive = self._archive()
            changes.append(Change("create", f"version {self.name}", ITSELF))
        elif self.version and self.active:
            self.problems += self.values.turned_back(self.client.variables(self.version["id"]), self.name)
        if self.active and self.spec.activate:
            reason = f"{self.active['name']} is active"
            changes.append(Change("activate", f"version {self.name}", ITSELF, reason=reason))
        return changes + self.values.changes()

    def _look(self) -> None:
        self.template = self.client.template(self.organization, self.spec.template)
        self.version: Version | None = self.client.version_named(self.template, self.name) if self.template else None
        # Until the template exists, its first version can be found only by the id that we noted.
        if not self.template and (first := self.notes.get("first")):
            found = self.client.version_if_any(first)
            self.version = found if found and found["name"] == self.name else None

    def _is_active(self) -> bool:
        return bool(self.template and self.version and self.template["active_version_id"] == self.version["id"])

    def _archive(self) -> bytes:
        module = self.delivery.evaluation.module
        files = files_of(module, self.session) if module else []
        if not any("/" not in file.name and file.name.endswith((".tf", ".tf.json")) for file in files):
            raise failure("manifest", "a coder target needs a module with a .tf or .tf.json file", self.spec.at())
        for source in module.children if module else ():
            if posixpath.normpath(source).split("/")[0] == "..":
                message = f"the module calls {source}, which lies outside the folder that Coder gets"
                raise failure("manifest", message, self.spec.at(), "Move it inside, or link to it from there.")
        if len(packed := archive(files)) > _MAX_ARCHIVE_BYTES:
            raise failure(
                "limit", f"the module packs to more than Coder's {_MAX_ARCHIVE_BYTES >> 20} MiB", self.spec.at()
            )
        return packed

    def apply(self, journal: Journal) -> None:
        if not self.version or self.version["job"]["status"] in _FAILED:
            self.session.retrier.repeat(lambda: self._create(journal), Trouble.UNCERTAIN_WRITE, look_again=self._look)
            journal.wrote(Change("create", f"version {self.name}", ITSELF))
        assert self.version
        if self.version["job"]["status"] != "succeeded":
            self._follow(self.version)
        if self.template is None:
            made = [Change("create", f"template {self.spec.template}", ITSELF)]
        else:
            made = [Change("activate", f"version {self.name}", ITSELF)] if self.spec.activate else []
        self.session.retrier.repeat(self._activate, Trouble.UNCERTAIN_WRITE, look_again=self._look)
        for change in [*made, *self.values.changes()] if made else ():
            journal.wrote(change)
        self.notes.clear()

    def _create(self, journal: Journal) -> None:
        if self.version and self.version["job"]["status"] in _FAILED:
            # A failed version keeps its name for ever, unless it is given another.
            id = self.version["id"]
            self.client.rename_version(id, f"{self.name}-failed-{id[:8]}")
        elif self.version:
            return
        inherited = self.active["job"].get("tags") if self.active else None
        body: Json = {
            "name": self.name,
            "message": f"Varsmith: {self.delivery.stack.owner}",
            "storage_method": "file",
            "file_id": self.client.upload(self.archive),
            "provisioner": "terraform",
            "tags": (inherited or {}) if self.spec.tags is None else self.spec.tags,
            "user_variable_values": [{"name": name, "value": text} for name, (_, text) in self.values.sent.items()],
        } | ({"template_id": self.template["id"]} if self.template else {})
        try:
            self.version = self.client.create_version(self.organization, body, confidential=bool(self.values.secrets))
        except ApiError as cause:
            if cause.status == 409:  # another runner has made the same version
                self._look()
            if cause.status != 409 or not self.version:
                raise
        if self.version and not self.template:
            self.notes["first"] = self.version["id"]
            journal.save()

    def _activate(self) -> None:
        if self.version is None:
            raise failure("stale-plan", f"{self.id} was changed by someone else during the apply", hint="Apply again.")
        if self.template is None:
            self.client.create_template(self.organization, self.spec.template, self.version["id"])
        elif self.spec.activate and not self._is_active():
            self.client.activate(self.template, self.version)

    def _follow(self, version: Version) -> None:
        masker = Masker(text for value in self.values.secrets for text in secret_texts(value))
        log: list[LogLine] = []
        said: set[str] = set()

        def masked(text: str) -> str:
            return (masker.feed(text.encode()) + masker.flush()).decode()

        def finished() -> Job | None:
            current = self.client.version(version["id"])
            job = current["job"]
            log.extend(self.client.logs(version["id"], log[-1]["id"] if log else 0))
            news = [f"importing {self.name}: {line['stage']}" for line in log if line.get("stage")]
            if job["status"] == "pending" and (current.get("matched_provisioners") or {}).get("available") == 0:
                news.append(f"no provisioner that matches the tags of {self.name} is online")
            for text in dict.fromkeys(news):
                if text not in said:
                    said.add(text)
                    self.say(masked(text))
            # Whoever does not wait comes back later, so the deadline runs from the version's creation.
            age = datetime.now(UTC) - current["created_at"]
            late = not self.delivery.intent.waits and age.total_seconds() > self.spec.timeout
            return job if late or job["status"] in ("succeeded", *_FAILED) else None

        job = self.wait(f"the import of {self.name}", self.spec.timeout, finished)
        if job["status"] != "succeeded":
            lines = masked("\n".join(line["output"] for line in log if line.get("output"))).splitlines()
            outcome = "failed" if job["status"] in _FAILED else "has not ended"
            message = f"the import of {self.name} into {self.id} {outcome}: {job.get('error') or job['status']}"
            raise failure("import", masked(message), hint="\n".join(lines[-_LOG_LINES:]))
