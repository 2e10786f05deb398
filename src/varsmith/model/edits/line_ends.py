"""Edits are made on text with plain line ends and no byte-order mark. This takes both off, and puts them back."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

_MARK = "\ufeff"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def plain(text: str) -> str:
    return text.removeprefix(_MARK).replace("\r\n", "\n")


def dressed_like(original: str, edited: str) -> str:
    """A line that was there ends as it did, and a new one as the line before it."""
    mark = _MARK if original.startswith(_MARK) else ""
    returns = original.count("\r\n")
    if not returns:
        return mark + edited
    if returns == original.count("\n"):
        return mark + edited.replace("\n", "\r\n")
    had_return = [line.endswith("\r\n") for line in _LINE.findall(original)]
    old, new = _LINE.findall(plain(original)), _LINE.findall(edited)
    lines = []
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for offset, line in enumerate(new[new_start:new_end]):
            model = max(0, min(old_start + offset, old_end - 1))
            lines.append(line.replace("\n", "\r\n") if had_return[model] else line)
    return mark + "".join(lines)
