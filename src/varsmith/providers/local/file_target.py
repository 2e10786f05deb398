"""The `file` target."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from varsmith.core.stacks.file_targets import shared_file
from varsmith.core.targets.changes import ITSELF, Change, compare
from varsmith.core.targets.target import Delivery, Journal, Target
from varsmith.core.versions.content import Item
from varsmith.language.formats.generated import read_header, write_var_file
from varsmith.language.formats.varfile import read_engine_file
from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import display_name, real_path, system_name
from varsmith.language.problems import VarsmithError, error, failure
from varsmith.model.files.writing import file_failure, read_document, sweep_unfinished_write, write_atomically
from varsmith.model.manifest.targets import Target as TargetEntry


class FileTarget(Target):
    def __init__(self, entry: TargetEntry, delivery: Delivery) -> None:
        super().__init__(entry, delivery)
        assert entry.file
        self.spec = entry.file
        root = (self.session.project and self.session.project.root) or Path.cwd()
        # An entry from the store has no file to be relative to.
        self.path = real_path(
            self.spec.local_path(self.spec.path) if self.spec.at().document else root / system_name(self.spec.path)
        )
        self.relative = display_name(Path(os.path.relpath(self.path, root)).as_posix())
        self.id = f"file {self.relative}"
        self.text: str | None = None  # what to write; None deletes
        self.private = False
        self.changes: list[Change] = []

    def locator(self) -> dict[str, Any]:
        return {"file": {"path": self.relative}}

    def _render(self, items: dict[str, Item], owner: str) -> str:
        secrets = [name for name, item in items.items() if item.sensitive]
        self.private = bool(secrets)
        values = {name: item.value for name, item in items.items()}
        return write_var_file(values, as_json=self.path.suffix == ".json", owner=owner, sensitive=secrets)

    def _read(self) -> tuple[str, str | None, dict[str, Item] | None]:
        """The text, its owner, and its values unless someone has broken its syntax."""
        document = read_document(self.path, self.spec.at())
        header = read_header(document.text)
        if header is None:
            return document.text, None, None
        try:
            values = read_engine_file(document, self.path.name)
        except VarsmithError:
            return document.text, header.owner, None
        items = {n: Item(v, n in header.sensitive or self.delivery.is_secret(n), self.id) for n, v in values.items()}
        return document.text, header.owner, items

    def plan(self) -> list[Change]:
        self.changes = self._compare()
        return self.changes

    def _compare(self) -> list[Change]:
        wanted, owner = self.delivery.content.routed("manifest", "variables"), self.delivery.stack.owner
        self.text = self._render(wanted, owner)
        if len(self.text.encode()) > MAX_FILE_BYTES:
            message = f"{self.relative} would be larger than the {MAX_FILE_BYTES >> 20} MiB that Varsmith can read back"
            raise failure("limit", message, self.spec.at(), "Split the stack.")
        if conflict := shared_file(self.path, self.spec.at(), self.session):
            raise VarsmithError(conflict)
        sweep_unfinished_write(self.path)
        if not self.path.exists():
            return [Change("create", "the file", ITSELF), *compare({}, wanted)]
        text, found_owner, items = self._read()
        if found_owner is None:
            message = f"{self.relative} exists and lacks Varsmith's header, so it is someone else's"
            self.problems.append(error("conflict", message, self.spec.at(), "Move it away, or choose another path."))
            return []
        if found_owner != owner and not self.delivery.intent.adopt:
            hint = f"If that is this stack's old name, set `owner: {found_owner}`. Otherwise --adopt takes it."
            self.problems.append(error("conflict", f"{self.relative} belongs to {found_owner}", self.spec.at(), hint))
            return []
        exposed = self.private and os.name != "nt" and self.path.stat().st_mode & 0o077
        if text.replace("\r\n", "\n") == self.text and not exposed:
            return []
        reason = "others can read it" if exposed else "its header or layout differs"
        return compare(items or {}, wanted) or [Change("update", "the file", ITSELF, reason=reason)]

    def plan_release(self, *, delete: bool) -> list[Change]:
        text, owner, items = self._read() if self.path.exists() else ("", None, None)
        if owner != self.delivery.stack.owner:
            return []
        if not delete:
            self.text = (
                self._render(items, "") if items is not None else text.replace("Written by Varsmith", "Released", 1)
            )
            self.private = self.private or items is None
        self.changes = [Change("delete" if delete else "release", "the file", ITSELF)]
        return self.changes

    def apply(self, journal: Journal) -> None:
        if self.text is not None:
            write_atomically(self.path, self.text, private=self.private)
        else:
            try:
                self.path.unlink()
            except OSError as cause:
                raise file_failure("delete", self.path, cause) from None
        for change in self.changes:
            journal.wrote(change)
