"""Markdown in which a project's text stays text, so that it can hold no link and no image."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lsprotocol import types


def prose(text: str) -> str:
    """A colon and a dot are escaped only where they would start a link by themselves."""
    return re.sub(r"[\\`*_\[\]<>#|~&@]|:(?=//)|(?<=www)\.", r"\\\g<0>", text.strip())


def block(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def markup(paragraphs: Iterable[str]) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(filter(None, paragraphs)))
