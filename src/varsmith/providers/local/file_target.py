"""The `file` target."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from varsmith.core.resolution.offers import Tier
from varsmith.core.targets.changes import ITSELF, compare
from varsmith.core.targets.target import Notes
from varsmith.core.versions.content import Item
from varsmith.language.formats.generated import read_header, write_var_file
from varsmith.language.formats.varfile import read_engine_file
from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import display_name, system_name
from varsmith.language.problems import Problem, VarsmithError, error, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files
from varsmith.model.files.reading import file_failure, read_document
from varsmith.model.files.writing import write_atomically
from varsmith.plugins import Action, Assignment, Change, Journal, Mode, Proposal, Target, TargetTools
from varsmith.providers.local.schema import FileSpec


class NewFile(NamedTuple):
    text: str
    private: bool


class _ExistingFile(NamedTuple):
    text: str
    owner: str | None  # None if it lacks our header
    items: Mapping[str, Item] | None  # None also if someone has broken its syntax


class FileTarget(Target[NewFile | None]):
    """A proposal's basis is the file as it is to be, or None if there is none to write."""

    def __init__(self, assignment: Assignment, tools: TargetTools, files: Files, root: Path) -> None:
        spec = assignment.entry.spec
        assert isinstance(spec, FileSpec)
        self._files, self._at = files, spec.at()
        # An entry from the store has no file to be relative to.
        self._path = files.real(spec.local_path(spec.path) if self._at.document else root / system_name(spec.path))
        self._name = display_name(Path(os.path.relpath(self._path, root)).as_posix())
        super().__init__(f"file {self._name}", assignment, tools)

    def locator(self) -> dict[str, Any]:
        return {"file": {"path": self._name}}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[NewFile | None]:
        if self.mode is Mode.REKEY:  # nothing in the file depends on the key
            return Proposal(None, notes)
        return self._propose_leaving(notes) if self.mode.leaves else self._propose_delivery(notes)

    def apply(self, proposal: Proposal[NewFile | None], journal: Journal) -> None:
        if not proposal.changes:
            return
        if proposal.basis:
            write_atomically(self._path, proposal.basis.text, private=proposal.basis.private)
        else:
            try:
                self._path.unlink()
            except OSError as cause:
                raise file_failure("delete", self._path, cause) from None
        for change in proposal.changes:
            journal.wrote(change)

    def _propose_delivery(self, notes: Notes) -> Proposal[NewFile | None]:
        wanted = self.delivery.content.routed(Tier.MANIFEST, Tier.VARIABLES)
        new = self._render(wanted, self.delivery.stack.owner)
        if len(new.text.encode()) > MAX_FILE_BYTES:
            message = f"{self._name} would be larger than the {MAX_FILE_BYTES >> 20} MiB that Varsmith can read back"
            raise failure("limit", message, self._at, "Split the stack.")
        self._files.sweep_unfinished_write(self._path)
        existing = self._read()
        if existing is None:
            return Proposal(new, notes, [Change(Action.CREATE, "the file", ITSELF), *compare({}, wanted)])
        if conflict := self._conflict(existing.owner):
            return Proposal(None, notes, problems=[conflict])
        is_exposed = new.private and _others_have_access(self._path)
        if existing.text.replace("\r\n", "\n") == new.text and not is_exposed:
            return Proposal(None, notes)
        if changes := compare(existing.items or {}, wanted):
            return Proposal(new, notes, changes)
        reason = "others can read it" if is_exposed else "its header or layout differs"
        is_ours = existing.owner == self.delivery.stack.owner
        return Proposal(new, notes, [Change(Action.UPDATE, "the file", ITSELF, reason=reason, is_edited=is_ours)])

    def _propose_leaving(self, notes: Notes) -> Proposal[NewFile | None]:
        existing = self._read()
        if existing is None or existing.owner != self.delivery.stack.owner:
            return Proposal(None, notes)
        if self.mode is Mode.DELETE:
            return Proposal(None, notes, [Change(Action.DELETE, "the file", ITSELF)])
        if existing.items is None:
            released = NewFile(existing.text.replace("Written by Varsmith", "Released", 1), private=True)
        else:
            released = self._render(existing.items, owner="")
        return Proposal(released, notes, [Change(Action.RELEASE, "the file", ITSELF)])

    def _conflict(self, owner: str | None) -> Problem | None:
        if owner is None:
            message = f"{self._name} exists and lacks Varsmith's header, so it is someone else's"
            return error("conflict", message, self._at, "Move it away, or choose another path.")
        if owner != self.delivery.stack.owner and not self.delivery.intent.adopt:
            hint = f"If that is this stack's old name, set `owner: {owner}`. Otherwise --adopt takes it."
            return error("conflict", f"{self._name} belongs to {owner}", self._at, hint)
        return None

    def _render(self, items: Mapping[str, Item], owner: str) -> NewFile:
        secrets = [name for name, item in items.items() if item.sensitive]
        values = {name: item.value for name, item in items.items()}
        text = write_var_file(values, as_json=self._path.suffix == ".json", owner=owner, sensitive=secrets)
        return NewFile(text, private=bool(secrets))

    def _read(self) -> _ExistingFile | None:
        try:
            self._files.status(self._path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as cause:
            raise file_failure("read", self._path, cause, self._at) from None
        document = read_document(self._files, self._path, self._at)
        header = read_header(document.text)
        if header is None:
            return _ExistingFile(document.text, None, None)
        try:
            values = read_engine_file(document, self._path.name)
        except VarsmithError:
            return _ExistingFile(document.text, header.owner, None)
        items = {
            name: Item(value.as_sensitive(name in header.sensitive or self.delivery.is_secret(name)), self.id)
            for name, value in values.items()
        }
        return _ExistingFile(document.text, header.owner, items)


def _others_have_access(path: Path) -> bool:
    return os.name != "nt" and bool(path.stat().st_mode & 0o077)
