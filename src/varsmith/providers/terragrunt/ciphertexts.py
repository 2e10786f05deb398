"""Finding the file and key of a value that sops encrypted, with no key to decrypt it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from varsmith.language.formats.yaml import read_yaml
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.providers.terragrunt.marks import FromSops, Lost, mark_text
from varsmith.providers.terragrunt.rewriting import CIPHERTEXT, OTHER_CIPHERTEXT

_VALUE = re.compile(rf"(?:{re.escape(CIPHERTEXT)}|{re.escape(OTHER_CIPHERTEXT)})([^\]]*\])")
_WHOLE_FILE = Lost("the whole text of a SOPS file")


class Ciphertexts:
    def __init__(self, files: Sequence[Path], read: Callable[[Path], Document]) -> None:
        self.files = files
        self.read = read

    def marked(self, text: str) -> str:
        """With a mark for each ciphertext of either pass."""
        return _VALUE.sub(lambda found: mark_text(self.places.get(CIPHERTEXT + found[1], _WHOLE_FILE)), text)

    @cached_property
    def places(self) -> dict[str, FromSops]:
        places: dict[str, FromSops] = {}
        for path in self.files:
            for key, value in self._entries(path).items():
                if key != "sops":
                    places |= {text: FromSops(str(path), steps) for text, steps in _leaves(value, [key])}
        return places

    def _entries(self, path: Path) -> dict[str, Value]:
        if not {".yaml", ".yml", ".json"}.intersection(path.suffixes) or not path.is_file():
            return {}
        try:
            document = self.read(path)
            documents = read_yaml(document) if CIPHERTEXT in document.text else []
        except VarsmithError:
            return {}  # if a unit needs it, its values are reported as not carried over
        return documents[0].data if documents and isinstance(documents[0].data, dict) else {}


def _leaves(value: Value, path: list[str | int]) -> Iterator[tuple[str, list[str | int]]]:
    if isinstance(value.data, dict):
        for key, item in value.data.items():
            yield from _leaves(item, [*path, key])
    elif isinstance(value.data, list):
        for index, item in enumerate(value.data):
            yield from _leaves(item, [*path, index])
    elif isinstance(value.data, str) and value.data.startswith(CIPHERTEXT):
        yield value.data, path
