"""The values that are written out in a layer or a stack: `vars`, `values` and `computed`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from varsmith.language.values.value import Step, Value, from_plain
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.embedded import as_text
from varsmith.model.edits.holders import Holder
from varsmith.model.edits.manifests import Manifest


@dataclass(frozen=True)
class Entries(Holder):
    spec: Manifest

    def has(self, draft: Draft, key: str) -> bool:
        return bool(self._paths(draft, key))

    def put(self, draft: Draft, key: str, value: Value, flags: Mapping[str, bool] | None = None) -> Draft:
        """`flags`, such as `merge`, are set or taken off. The entry's others stay."""
        raised = {name: True for name, is_set in (flags or {}).items() if is_set}
        path = next(reversed(self._paths(draft, key)), None)
        if path and path[0] == "vars":
            return self._put_entry(draft, path, value, flags or {})
        if path and path[0] == "values" and not raised:
            return self.spec.put(draft, path, value)
        listed = self.spec.find(draft, ["vars"])
        if raised or (listed and not self.spec.find(draft, ["values"])):
            entry = from_plain({"name": key, "value": value} | raised)
            draft = self.spec.put(draft, ["vars", len(listed.parts) if listed else 0], entry)
        else:
            draft = self.spec.put(draft, ["values", key], value)
        return self._remove(draft, path) if path else draft

    def remove(self, draft: Draft, key: str) -> Draft:
        for path in reversed(self._paths(draft, key)):
            draft = self._remove(draft, path)
        return draft

    def rename(self, draft: Draft, key: str, new: str) -> Draft:
        for path in self._paths(draft, key):
            if path[0] == "vars":
                draft = self.spec.put(draft, [*path, "name"], Value(new))
            else:
                draft = self.spec.rename(draft, path, new)
        return draft

    def _paths(self, draft: Draft, key: str) -> list[list[Step]]:
        spec = self.spec.find(draft) or Value(None)
        paths: list[list[Step]] = [[field, key] for field in ("values", "computed") if spec.find([field, key])]
        for index in _named(spec.find(["vars"]), key):
            paths.append(["vars", index])
        return paths

    def _put_entry(self, draft: Draft, path: list[Step], value: Value, flags: Mapping[str, bool]) -> Draft:
        for field in ("valueFrom", "computed"):
            if self.spec.find(draft, [*path, field]):
                draft = self.spec.remove(draft, [*path, field])
        draft = self.spec.put(draft, [*path, "value"], value)
        for name, is_set in flags.items():
            draft = (
                self.spec.put(draft, [*path, name], Value(True)) if is_set else self.spec.remove(draft, [*path, name])
            )
        return draft

    def _remove(self, draft: Draft, path: list[Step]) -> Draft:
        """A field goes with its last entry."""
        field = self.spec.find(draft, path[:1])
        return self.spec.remove(draft, path[:1] if field and len(field.parts) == 1 else path)


@dataclass(frozen=True)
class EnvironmentEntries(Holder):
    """The `env` entries of a layer's or a stack's `variables`."""

    spec: Manifest

    def has(self, draft: Draft, key: str) -> bool:
        return bool(self._paths(draft, key))

    def put(self, draft: Draft, key: str, value: Value) -> Draft:
        path = self._paths(draft, key)[-1]
        old = self.spec.find(draft, [*path, "value"])
        return self.spec.put(draft, [*path, "value"], Value(as_text(value, (old and old.text) or "")))

    def remove(self, draft: Draft, key: str) -> Draft:
        for path in reversed(self._paths(draft, key)):
            draft = self.spec.remove(draft, path)
        return draft

    def rename(self, draft: Draft, key: str, new: str) -> Draft:
        for path in self._paths(draft, key):
            draft = self.spec.put(draft, [*path, "name"], Value(new))
        return draft

    def _paths(self, draft: Draft, key: str) -> list[list[Step]]:
        groups = self.spec.find(draft, ["variables"]) or Value(None)
        return [
            ["variables", group_index, "env", index]
            for group_index, group in enumerate(groups.parts)
            for index in _named(group.find(["env"]), key)
        ]


def _named(entries: Value | None, name: str) -> Iterator[int]:
    for index, entry in enumerate(entries.parts if entries else ()):
        if (found := entry.find(["name"])) and found.text == name:
            yield index
