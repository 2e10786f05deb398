"""A manifest being written, with notes on whatever does not carry over. No note holds a value."""

from __future__ import annotations

import glob
import os
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from varsmith.language.formats.yaml import write_yaml
from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import from_plain
from varsmith.model.manifest.base import API_VERSION
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.schema import VarStack
from varsmith.model.module.model import Module

Entry = dict[str, Any]
_ORDER = (
    *("suspend", "module", "workspace", "backendConfig", "vars", "varsFrom", "variables", "credentials"),
    *("taskOptions", "policy", "deletionPolicy", "targets"),
)
_SECRET = re.compile(r"(pass(word|wd|phrase)|secret|token|credentials?|(access|api|private|secret)[-_]?key)\Z", re.I)


class Draft:
    def __init__(self, name: str, origin: str, home: Path, module: Module | None, where: Location = NOWHERE) -> None:
        self.name, self.origin, self.where = name, origin, where
        self.home = home  # the folder that the manifest's paths are relative to
        self.module = module  # if its declarations are at hand
        self.namespace: str | None = None
        self.labels: dict[str, str] = {}
        self.spec: Entry = {}
        self.companions: list[Entry] = []  # other documents that the stack needs
        self.notes: list[str] = []
        if module and module.folder:
            self.spec["module"] = {"path": self.relative(module.folder)}

    @property
    def id(self) -> str:
        return f"{self.namespace or 'default'}/{self.name}"

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.home)).as_posix()

    def note(self, text: str) -> None:
        # A name may hold a line break, which would end the comment.
        text = "".join(character if character.isprintable() else " " for character in text)
        if text not in self.notes:
            self.notes.append(text)

    def add(self, field: str, entry: Entry) -> None:
        self.spec.setdefault(field, []).append(entry)

    def lacks(self, variable: str) -> bool:
        return self.module is not None and variable not in self.module.variables

    def marks_secret(self, variable: str | None) -> bool:
        declared = self.module.variables.get(variable or "") if self.module else None
        return bool(declared and declared.secret)

    def note_likely_secrets(self) -> None:
        """Nothing marks these, so they are copied; but a manifest's next stop is git."""
        environments = (*self.spec.get("variables", ()), *self.spec.get("taskOptions", ()))
        entries = [*self.spec.get("vars", ()), *(entry for each in environments for entry in each.get("env", ()))]
        texts = {entry["name"]: from_plain(entry.get("value")).data for entry in entries}
        if names := [name for name, text in texts.items() if text and isinstance(text, str) and _SECRET.search(name)]:
            self.note(
                f"Not marked sensitive, and so written here in the clear: {', '.join(names)}. "
                "If one is a secret, give it a valueFrom and sensitive: true before you commit this."
            )

    def document(self) -> Entry:
        return {
            "apiVersion": API_VERSION,
            "kind": "VarStack",
            "metadata": filled(name=self.name, namespace=self.namespace, labels=self.labels),
            "spec": filled(**{field: self.spec.get(field) for field in _ORDER}),
        }

    def text(self, kinds: Kinds) -> str:
        """Fails rather than write a manifest that would not load."""
        try:
            decode(from_plain(self.document(), self.where), VarStack, kinds)
        except VarsmithError as cause:
            prefix = f"{self.origin} makes no valid stack: "
            raise VarsmithError(*(each._replace(message=prefix + each.message) for each in cause.problems)) from None
        lines = [f"# Imported from {' '.join(self.origin.split())}."]
        for note in self.notes:
            lines += textwrap.wrap(
                note,
                116,
                initial_indent="# - ",
                subsequent_indent="#   ",
                break_long_words=False,
                break_on_hyphens=False,
            )
        return "\n".join([*lines, write_yaml(self.document(), *self.companions)])


def stack_name(text: str) -> str:
    """One that Kubernetes takes too."""
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())[:63].strip("-.") or "stack"


def filled(**fields: object) -> Entry:
    """The fields that say something: those that are not empty, false or None."""
    return {name: value for name, value in fields.items() if value}


def variable_set_by(env_name: str) -> str | None:
    return env_name.removeprefix("TF_VAR_") if env_name.startswith("TF_VAR_") else None


def as_globs(names: Iterable[str]) -> list[str]:
    """For `policy.exclude`: each matches its name alone."""
    return sorted(set(map(glob.escape, names)))
