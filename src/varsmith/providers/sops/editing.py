"""Changing a value in a SOPS file. Only sops encrypts, and it gets each value on its standard input."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from varsmith.language.formats.json import write_json
from varsmith.language.formats.varfile import has_source_format, read_source_file
from varsmith.language.places import Document, Location
from varsmith.language.problems import failure
from varsmith.language.values.value import Step, Value
from varsmith.model.edits.draft import Draft, text_of
from varsmith.model.edits.embedded import as_text
from varsmith.model.edits.holders import Holder, VarFile, dotenv_key
from varsmith.model.edits.line_ends import dressed_like, plain
from varsmith.providers.sops.program import EncryptedFile, Sops, dotenv_name, plain_name, store_of

_CIPHERTEXT = "ENC["


@dataclass(frozen=True)
class SopsFile(Holder):
    is_encrypted: ClassVar[bool] = True
    filename: str
    sops: Sops = field(compare=False)
    at: Location = field(compare=False)  # where a manifest names it

    def has(self, draft: Draft, key: str) -> bool:
        if draft.content(self.path) is None:
            return False
        if inner := self._inner_file(draft):
            return inner.has(self._opened(draft), key)
        return self._values(draft).find(self._path(draft, key)) is not None

    def put(self, draft: Draft, key: str, value: Value) -> Draft:
        if inner := self._inner_file(draft):
            return self._sealed(draft, inner.put(self._opened(draft), key, value))
        path = self._path(draft, key)
        old = self._values(draft).find(path)
        if self._file(draft).store in ("dotenv", "ini", "binary") and not (old and old.parts):
            value = Value(as_text(value, (old and old.text) or ""))
        for changed, part in _differences(path, old, value):
            draft = self._set(draft, changed, part)
        return draft

    def remove(self, draft: Draft, key: str) -> Draft:
        if inner := self._inner_file(draft):
            return self._sealed(draft, inner.remove(self._opened(draft), key))
        return self._set(draft, self._path(draft, key), None)

    def rename(self, draft: Draft, key: str, new: str) -> Draft:
        """A value is encrypted under its name, so it is set anew."""
        if inner := self._inner_file(draft):
            return self._sealed(draft, inner.rename(self._opened(draft), key, new))
        path = self._path(draft, key)
        renamed = [*path[:-1], new.join(path[-1].rsplit(key, 1))]
        value = self._values(draft).find(path)
        draft = self._set(self._set(draft, renamed, value), path, None)
        if not (value and (moved := self._values(draft).find(renamed)) and moved.same(value)):
            message = f'sops would not keep the value of "{key}" as it is'  # as with a number of many digits
            raise failure("edit", message, self.at, "Rename it with `sops edit`.")
        return draft

    def _file(self, draft: Draft) -> EncryptedFile:
        content = draft.content(self.path)
        if content is None:
            raise failure("not-found", f"{self.label} does not exist", self.at, "Make it with `sops edit` first.")
        return EncryptedFile(self.path, content, store_of(self.filename, text_of(content).lstrip("\ufeff")), self.at)

    def _values(self, draft: Draft) -> Value:
        return Value(self.sops.values(self._file(draft)))

    def _path(self, draft: Draft, name: str) -> list[str]:
        store, values = self._file(draft).store, self._values(draft)
        assert isinstance(values.data, dict)
        if store == "dotenv":
            keys = {dotenv_name(key): key for key in values.data}
            key = dotenv_key(name, keys, any(each.startswith("TF_VAR_") for each in keys))
            return [keys.get(key, key)]
        return ["DEFAULT", name] if store == "ini" and name not in values.data else [name]

    def _inner_file(self, draft: Draft) -> VarFile | None:
        """What sops has encrypted as one piece, as it does a .tfvars file."""
        name = plain_name(self.filename)
        return VarFile(self.path, name) if self._file(draft).store == "binary" and has_source_format(name) else None

    def _opened(self, draft: Draft) -> Draft:
        """A draft with the plain text, which is never written and never leaves this class."""
        return draft.rewritten(self.path, lambda _: self.sops.decrypt(self._file(draft)))

    def _sealed(self, draft: Draft, opened: Draft) -> Draft:
        text = opened.text(self.path)
        if re.search("[\udc80-\udcff]", text):
            raise failure("encoding", f"what {self.label} decrypts to is not UTF-8 text", self.at)
        return draft if text == self._opened(draft).text(self.path) else self._set(draft, ["data"], Value(text))

    def _set(self, draft: Draft, path: Sequence[Step], value: Value | None) -> Draft:
        """With no value, it removes the key."""
        file = self._file(draft)
        index = "".join(f"[{json.dumps(step, ensure_ascii=False)}]" for step in path)
        if value is None:
            written = self.sops.edited(file, ["unset"], index)
        else:
            written = self.sops.edited(file, ["set", "--value-stdin"], index, write_json(value, sort=False).encode())
            if not _is_encrypted(written.decode(), file.store, path):
                hint = "Its unencrypted_suffix, encrypted_regex or the like leaves that name out."
                raise failure("sensitive", f"sops would keep {path[-1]} in the clear in {self.label}", self.at, hint)
        return draft.edited(self.path, lambda text: dressed_like(text, plain(written.decode())))


def _differences(path: Sequence[Step], old: Value | None, new: Value) -> Iterator[tuple[list[Step], Value | None]]:
    """Key by key, so that the comments within a map stay."""
    if old and isinstance(old.data, dict) and isinstance(new.data, dict):
        for key, item in new.data.items():
            yield from _differences([*path, key], old.data.get(key), item)
        yield from (([*path, key], None) for key in old.data if key not in new.data)
    elif not (old and old.same(new)):
        yield list(path), new


def _is_encrypted(text: str, store: str, path: Sequence[Step]) -> bool:
    if store in ("dotenv", "ini"):
        found = re.findall(rf"(?m)^{re.escape(str(path[-1]))}[ \t]*=[ \t]*(.*)", text)
        return bool(found) and all(not each or each.startswith(_CIPHERTEXT) for each in found)
    stored = Value(read_source_file(Document(text), ".yaml" if store == "yaml" else ".json")).find(path)
    return stored is not None and _is_ciphertext(stored)


def _is_ciphertext(value: Value) -> bool:
    """sops leaves null and empty text as they are."""
    if isinstance(value.data, dict | list):
        return all(map(_is_ciphertext, value.parts))
    return not value.text or value.text.startswith(_CIPHERTEXT)
