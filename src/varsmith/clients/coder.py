"""Coder's templates API."""

from __future__ import annotations

import csv
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from varsmith.clients.addresses import segment
from varsmith.clients.http import Api, RateLimiter
from varsmith.files import read_document

Json = dict[str, Any]
REDACTED = "*redacted*"


def login_file(name: str, environ: Mapping[str, str]) -> str:
    """What `coder login` saved as `url`, `session` or `organization`, or ""."""
    home = Path(environ.get("HOME") or Path.home())
    if os.name == "nt":
        usual = Path(environ.get("APPDATA") or home)
    elif sys.platform == "darwin":
        usual = home / "Library/Application Support"
    else:
        usual = Path(environ.get("XDG_CONFIG_HOME") or home / ".config")
    path = Path(environ.get("CODER_CONFIG_DIR") or usual / "coderv2") / name
    return read_document(path).text.strip() if path.is_file() else ""


def extra_headers(environ: Mapping[str, str]) -> dict[str, str]:
    pairs = (item.partition("=") for row in csv.reader(environ.get("CODER_HEADER", "").splitlines()) for item in row)
    return {name.strip(): value.strip() for name, _, value in pairs}


class CoderClient(Api):
    service = "Coder"
    hints: Mapping[int, str] = {
        401: "The token is wrong or has expired.",
        404: "It may not exist, or the token may lack the permission to see it.",
    }

    def __init__(self, url: str, token: str, headers: Mapping[str, str]) -> None:
        # Coder's limits are by path and set by its administrator, so we go by its 429s.
        super().__init__(f"{url}/api/v2", {**headers, "Coder-Session-Token": token}, RateLimiter(None))

    def reason(self, body: Any, *, confidential: bool) -> str:
        validations = body.get("validations") or []
        if confidential:
            details = [f"see {each.get('field')}" for each in validations]
        else:
            details = [body.get("detail"), *(f"{each.get('field')}: {each.get('detail')}" for each in validations)]
        return " ".join(map(str, filter(None, [body.get("message"), *details])))

    def organization_id(self, name: str) -> str:
        return str(self.call("GET", f"/organizations/{segment(name)}")["id"])

    def template(self, organization_id: str, name: str) -> Json | None:
        found: Json | None = self.find(f"/organizations/{organization_id}/templates/{segment(name)}")
        return found

    def version(self, id: str) -> Json:
        return dict(self.call("GET", f"/templateversions/{id}"))

    def version_named(self, template: Json, name: str) -> Json | None:
        found: Json | None = self.find(f"/templates/{template['id']}/versions/{segment(name)}")
        return found

    def variables(self, version_id: str) -> list[Json]:
        return list(self.call("GET", f"/templateversions/{version_id}/variables") or [])

    def logs(self, version_id: str, after: int) -> list[Json]:
        return list(self.call("GET", f"/templateversions/{version_id}/logs", params={"after": after}) or [])

    def upload(self, archive: bytes) -> str:
        return str(self.call("POST", "/files", content=archive, headers={"Content-Type": "application/x-tar"})["hash"])
