"""The `coder` target. A Coder version is named by our digest, so Coder itself says what has been delivered."""

from __future__ import annotations

import io
import tarfile
from datetime import UTC, datetime
from typing import Any

from varsmith.clients.addresses import ApiError, host_of
from varsmith.clients.coder import REDACTED, Json
from varsmith.hcl.write import write_argument
from varsmith.manifest.targets import Target as TargetEntry
from varsmith.module.content import ModuleFile
from varsmith.problems import error, failure, warning
from varsmith.resolution.offers import Offer
from varsmith.sources.services import coder_client, coder_url
from varsmith.stacks.delivery import files_of
from varsmith.targets.base import Delivery, Journal, Target, token_locator
from varsmith.targets.changes import ITSELF, Change
from varsmith.tasks.masking import Masker, secret_texts
from varsmith.values.types import PRIMITIVES
from varsmith.values.value import Value
from varsmith.versions.content import SHORT, Item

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
        self.template = self.client.template(self.organization, self.spec.template)
        self.version = self._existing()
        if self.template and self.version and self.template["active_version_id"] == self.version["id"]:
            return []
        status = self.version["job"]["status"] if self.version else None
        if self.template and status == "succeeded" and not self.spec.activate:
            return []
        if status in _FAILED and not self.delivery.intent.retry:
            raise failure("import", f"the import of version {self.name} into {self.id} failed")
        self.active = self.client.version(self.template["active_version_id"]) if self.template else None
        held = {each["name"]: each for each in self.client.variables(self.active["id"])} if self.active else {}
        self.values = self._values(held)
        changes = [] if self.template else [Change("create", f"template {self.spec.template}", ITSELF)]
        if status != "succeeded":
            self.archive = self._archive()
            changes.append(Change("create", f"version {self.name}", ITSELF))
        if self.active and self.spec.activate:
            changes.append(
                Change("activate", f"version {self.name}", ITSELF, reason=f"{self.active['name']} is active")
            )
        return changes + self._value_changes(held)

    def _existing(self) -> Json | None:
        if self.template and (found := self.client.version_named(self.template, self.name)):
            return found
        # Until the template exists, its first version can be found only by the id that we noted.
        first = None if self.template else self.notes.get("first")
        version: Json | None = self.client.find(f"/templateversions/{first}") if first else None
        return version if version and version["name"] == self.name else None

    def _archive(self) -> bytes:
        module = self.delivery.evaluation.module
        files = files_of(module, self.session) if module else []
        if not any("/" not in file.name and file.name.endswith((".tf", ".tf.json")) for file in files):
            raise failure("manifest", "a coder target needs a module with a .tf or .tf.json file", self.spec.at())
        if len(packed := archive(files)) > _MAX_ARCHIVE_BYTES:
            raise failure(
                "limit", f"the module packs to more than Coder's {_MAX_ARCHIVE_BYTES >> 20} MiB", self.spec.at()
            )
        return packed

    def _values(self, held: dict[str, Json]) -> dict[str, tuple[Item, str]]:
        """Defaults are sent too: Coder would otherwise carry the last value forward."""
        values = {}
        for name, resolved in self.delivery.evaluation.local.items():
            if resolved.value is None:
                continue
            declared = resolved.variable.type
            item = self.delivery.content.values.get(name)
            text = write_argument(resolved.value, declared)
            if item is None:
                item = Item(resolved.value, resolved.sensitive, "module default")
                if text is None and declared is None and resolved.value.data is not None:
                    text = write_argument(resolved.value, resolved.value.type)  # as Coder treats such a default
            if text is None and resolved.value.data is None and name not in self.delivery.content.values:
                if name in held:
                    message = f'Coder cannot set "{name}" to its default of null, and keeps the last value'
                    self.problems.append(
                        warning("coder-null", message, resolved.variable.where, "Give it another default.")
                    )
            elif text is None or text == REDACTED:
                scalar = declared and declared.kind in PRIMITIVES
                why = (
                    "is Coder's own mask"
                    if text
                    else "is null"
                    if scalar
                    else "is not a string, and the variable has no type"
                )
                self.problems.append(
                    error("coder-value", f'Coder cannot take the value of "{name}": it {why}', resolved.value.where)
                )
            else:
                if item.sensitive and not resolved.variable.sensitive:
                    message = f'"{name}" is sensitive, but Coder would show it, since the module does not mark it'
                    self.problems.append(
                        error("coder-value", message, resolved.variable.where, "Add sensitive = true there.")
                    )
                values[name] = (item, text)
        return values

    def _value_changes(self, held: dict[str, Json]) -> list[Change]:
        rotated = {change.name for change in self.delivery.changes if change.category == "terraform"}
        changes = []
        for name, (item, text) in self.values.items():
            if name not in held:
                changes.append(Change("create", name, after=item))
            elif held[name].get("sensitive"):
                changes += [Change("update", name, after=item)] if name in rotated else []
            elif held[name]["value"] != text:
                offer = Offer(name, Value(held[name]["value"]), "", "remote", decoding="engine")
                before = self.delivery.evaluation.local[name].value_from([offer]) or offer.value
                changes += [] if before.same(item.value) else [Change("update", name, before=Item(before), after=item)]
        return changes

    def apply(self, journal: Journal) -> None:
        version = self.version
        if version and version["job"]["status"] in _FAILED:
            # A failed version keeps its name for ever, unless it is given another.
            self.client.call(
                "PATCH", f"/templateversions/{version['id']}", json={"name": f"{self.name}-failed-{version['id'][:8]}"}
            )
            version = None
        if version is None:
            version = self._create()
            if not self.template:
                self.notes["first"] = version["id"]
                journal.save()
        if version["job"]["status"] != "succeeded":
            self._follow(version)
        if self.template is None:
            body = {"name": self.spec.template, "template_version_id": version["id"]}
            self.client.call("POST", f"/organizations/{self.organization}/templates", json=body)
        elif self.spec.activate:
            if version.get("archived"):
                self.client.call("POST", f"/templateversions/{version['id']}/unarchive")
            self.client.call("PATCH", f"/templates/{self.template['id']}/versions", json={"id": version["id"]})
        self.notes.clear()

    def _create(self) -> Json:
        body = {
            "name": self.name,
            "message": f"Varsmith: {self.delivery.stack.owner}",
            "storage_method": "file",
            "file_id": self.client.upload(self.archive),
            "provisioner": "terraform",
            "tags": self.spec.tags
            if self.spec.tags is not None
            else (self.active or {}).get("job", {}).get("tags") or {},
            "user_variable_values": [{"name": name, "value": text} for name, (_, text) in self.values.items()],
        } | ({"template_id": self.template["id"]} if self.template else {})
        try:
            secret = any(item.sensitive for item, _ in self.values.values())
            return dict(
                self.client.call(
                    "POST", f"/organizations/{self.organization}/templateversions", json=body, confidential=secret
                )
            )
        except ApiError as cause:
            if (cause.uncertain or cause.status == 409) and (found := self._existing()):
                return found
            raise

    def _follow(self, version: Json) -> None:
        secrets = [text for item, _ in self.values.values() if item.sensitive for text in secret_texts(item.value)]
        masker, stages = Masker(secrets), set()
        log: list[Json] = []

        def masked(text: str) -> str:
            return (masker.feed(text.encode()) + masker.flush()).decode()

        def finished() -> Json | None:
            current = self.client.version(version["id"])
            job: Json = current["job"]
            log.extend(self.client.logs(version["id"], log[-1]["id"] if log else 0))
            for stage in dict.fromkeys(line.get("stage") for line in log if line.get("stage") not in stages):
                stages.add(stage)
                self.say(f"importing {self.name}: {masked(str(stage))}")
            if job["status"] in ("succeeded", *_FAILED):
                return job
            age = datetime.now(UTC) - datetime.fromisoformat(current["created_at"])
            if (current.get("matched_provisioners") or {}).get("count") == 0 and "unmatched" not in stages:
                stages.add("unmatched")
                self.say(f"no provisioner matches the tags of {self.name}")
            return (
                {"status": "late"}
                if age.total_seconds() > self.spec.timeout and not self.delivery.intent.waits
                else None
            )

        job = self.wait(f"the import of {self.name}", self.spec.timeout, finished)
        if job["status"] != "succeeded":
            lines = [line["output"] for line in log if line.get("output")][-_LOG_LINES:]
            message = (
                f"the import of {self.name} into {self.id} {'failed' if job['status'] != 'late' else 'has not ended'}"
            )
            raise failure(
                "import", masked(f"{message}: {job.get('error') or job['status']}"), hint=masked("\n".join(lines))
            )
