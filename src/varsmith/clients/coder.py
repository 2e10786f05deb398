"""Coder's templates API."""

from __future__ import annotations

import csv
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Any

from varsmith.clients.addresses import segment
from varsmith.clients.http import ACCESS_HINTS, Api, RateLimiter
from varsmith.files import read_document
from varsmith.language.problems import failure

Json = dict[str, Any]
REDACTED = "*redacted*"
_HEADER = re.compile(r"([-\w.]+) *= *([ -~]*)", re.ASCII)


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


def extra_headers(url: str, environ: Mapping[str, str]) -> dict[str, str]:
    """For a proxy in front of Coder. They are often secrets, so no message quotes them."""
    items = [item for row in csv.reader(environ.get("CODER_HEADER", "").splitlines()) for item in row]
    if command := environ.get("CODER_HEADER_COMMAND"):
        try:  # through the shell, as Coder's own command line runs it
            done = subprocess.run(
                command, shell=True, env={**environ, "CODER_URL": url}, capture_output=True, timeout=60, check=True
            )
        except (OSError, subprocess.SubprocessError):
            raise failure("token", "CODER_HEADER_COMMAND failed", hint="Run it yourself to see why.") from None
        items += done.stdout.decode(errors="replace").splitlines()
    pairs = [_HEADER.fullmatch(item.strip()) for item in items if item.strip()]
    if not all(pairs):
        raise failure("token", "CODER_HEADER and CODER_HEADER_COMMAND must give each header as key=value")
    return {pair[1]: pair[2] for pair in pairs if pair}


class CoderClient(Api):
    service = "Coder"
    hints = ACCESS_HINTS | {403: "The token's user needs the right to edit this template."}

    def __init__(self, url: str, token: str, headers: Mapping[str, str]) -> None:
        # Coder's limits are by path and set by its administrator, so we go by its 429s.
        super().__init__(f"{url}/api/v2", {**headers, "Coder-Session-Token": token}, RateLimiter(None))
        self._uploads = RateLimiter(None)
        self._upload_turn = Lock()
        self._files: dict[bytes, str] = {}

    def reason(self, body: Any, *, confidential: bool) -> str:
        validations = body.get("validations") or []
        if confidential:
            details = [f"see {each.get('field')}" for each in validations]
        else:
            details = [body.get("detail"), *(f"{each.get('field')}: {each.get('detail')}" for each in validations)]
        return " ".join(map(str, filter(None, [body.get("message"), *details])))

    def organization_id(self, name: str) -> str:
        found = self.call("GET", path := f"/organizations/{segment(name)}")
        if not (isinstance(found, dict) and "id" in found):
            raise self.stranger("GET", path)
        return str(found["id"])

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
        """The file's id. Coder takes 12 uploads a minute, so stacks that share a module share one."""
        digest = hashlib.sha256(archive).digest()
        with self._upload_turn:
            if digest not in self._files:
                headers = {"Content-Type": "application/x-tar"}
                reply = self.call("POST", "/files", content=archive, headers=headers, limiter=self._uploads)
                self._files[digest] = reply["hash"]
            return self._files[digest]
