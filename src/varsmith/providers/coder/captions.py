"""A version's name and message, which also say whose it is and what it holds."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Container

from varsmith.core.versions.content import SHORT
from varsmith.language.tuples import NamedTuple
from varsmith.providers.coder.replies import Version
from varsmith.providers.coder.schema import MAX_VERSION_NAME, CoderSpec

_PREFIX = "varsmith-"
_SIGNATURE = re.compile(r"^Varsmith: (\S+)(?: at ([-0-9a-f]+))?\r?$", re.MULTILINE)


class Caption(NamedTuple):
    name: str
    text: str  # the message, less our signature
    owner: str | None  # None if no stack has signed it
    mark: str | None  # stands for its content

    @property
    def message(self) -> str:
        """The signature is its last line, and leaves out a mark that the name gives."""
        signature = f"Varsmith: {self.owner}"
        if self.mark and self.name != default_name(self.mark):
            signature += f" at {self.mark}"
        return f"{self.text}\n\n{signature}" if self.text else signature


def caption_of(version: Version) -> Caption:
    name, message = version["name"], version.get("message") or ""
    mark = name.removeprefix(_PREFIX) if name.startswith(_PREFIX) else None
    signatures = list(_SIGNATURE.finditer(message))
    if not signatures:
        return Caption(name, message.strip(), None, mark)
    last = signatures[-1]
    text = message[: last.start()] + message[last.end() :]
    return Caption(name, text.strip(), last[1], last[2] or mark)


def mark_of(digest: str, spec: CoderSpec) -> str:
    """A version's provisioner tags cannot change, so other tags make another version."""
    if spec.tags is None:
        return digest[:SHORT]
    return f"{digest[:SHORT]}-{hashlib.sha256(json.dumps(spec.tags, sort_keys=True).encode()).hexdigest()[:6]}"


def default_name(mark: str) -> str:
    return _PREFIX + mark


def free_name(wanted: str | None, mark: str, taken: Container[str]) -> str:
    """Coder lets no two versions of a template share a name, not even with an archived one."""
    if wanted is None:
        return default_name(mark)
    return with_suffix(wanted, mark) if wanted in taken else wanted


def with_suffix(name: str, suffix: str) -> str:
    return f"{name[: MAX_VERSION_NAME - len(suffix) - 1].rstrip('-_.')}-{suffix}"
