"""Coder's templates API."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from threading import Lock
from typing import Any

from varsmith.providers.coder.replies import (
    Acknowledgement,
    LogLine,
    Organization,
    Refusal,
    Template,
    Upload,
    Variable,
    Version,
)
from varsmith.providers.common.addresses import segment
from varsmith.providers.common.http import ACCESS_HINTS, Api, decode
from varsmith.providers.common.rate import RateLimiter
from varsmith.providers.common.retry import Retrier

Json = dict[str, Any]
REDACTED = "*redacted*"


class CoderClient(Api):
    service = "Coder"
    hints = ACCESS_HINTS | {403: "The token's user needs the right to edit this template."}

    def __init__(self, url: str, token: str, headers: Mapping[str, str], retrier: Retrier) -> None:
        # Coder's limits are by path and set by its administrator, so we go by its 429s.
        super().__init__(f"{url}/api/v2", {**headers, "Coder-Session-Token": token}, RateLimiter(None), retrier)
        self._uploads = RateLimiter(None)
        self._upload_turn = Lock()
        self._files: dict[bytes, str] = {}

    def reason(self, content: bytes, *, confidential: bool) -> str:
        refusal = decode(content, Refusal)
        validations = refusal.validations or []
        if confidential:
            details = [f"see {each.field}" for each in validations]
        else:
            details = [refusal.detail, *(f"{each.field}: {each.detail}" for each in validations)]
        return " ".join(filter(None, [refusal.message, *details]))

    def organization_id(self, name: str) -> str:
        return self.call("GET", f"/organizations/{segment(name)}", Organization)["id"]

    def template(self, organization_id: str, name: str) -> Template | None:
        return self.find(f"/organizations/{organization_id}/templates/{segment(name)}", Template)

    def create_template(self, organization_id: str, name: str, version_id: str) -> None:
        body = {"name": name, "template_version_id": version_id}
        self.call("POST", f"/organizations/{organization_id}/templates", Template, json=body)

    def version(self, id: str) -> Version:
        return self.call("GET", f"/templateversions/{id}", Version)

    def version_if_any(self, id: str) -> Version | None:
        return self.find(f"/templateversions/{segment(id)}", Version)

    def versions(self, template: Template) -> list[Version]:
        """Oldest first. With no limit, Coder gives them all."""
        return self._list(f"/templates/{template['id']}/versions", Version, params={"include_archived": "true"})

    def create_version(self, organization_id: str, body: Json, *, confidential: bool) -> Version:
        path = f"/organizations/{organization_id}/templateversions"
        return self.call("POST", path, Version, json=body, confidential=confidential)

    def edit_version(self, id: str, name: str, message: str) -> None:
        self.call("PATCH", f"/templateversions/{id}", Version, json={"name": name, "message": message})

    def activate(self, template: Template, version: Version) -> None:
        if version.get("archived"):
            self.send("POST", f"/templateversions/{version['id']}/unarchive")
        self.call("PATCH", f"/templates/{template['id']}/versions", Acknowledgement, json={"id": version["id"]})

    def variables(self, version_id: str) -> list[Variable]:
        return self._list(f"/templateversions/{version_id}/variables", Variable)

    def logs(self, version_id: str, after: int) -> list[LogLine]:
        lines: list[LogLine] = self._list(f"/templateversions/{version_id}/logs", LogLine, params={"after": after})
        return [line for line in lines if line["id"] > after]

    def _list(self, path: str, item: Any, **request: Any) -> list[Any]:
        shape: Any = list[item] | None  # Go writes an empty list as null
        return self.call("GET", path, shape, **request) or []

    def upload(self, archive: bytes) -> str:
        """The file's id. Coder takes 12 uploads a minute, so stacks that share a module share one."""
        digest = hashlib.sha256(archive).digest()
        with self._upload_turn:
            if digest not in self._files:
                headers = {"Content-Type": "application/x-tar"}
                reply = self.call("POST", "/files", Upload, content=archive, headers=headers, limiter=self._uploads)
                self._files[digest] = reply["hash"]
            return self._files[digest]
