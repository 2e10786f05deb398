"""Stacks share most of their texts and cells, so the page's data keeps each once, and names it by its index."""

from __future__ import annotations

from collections.abc import Hashable

from varsmith.language.hcl.write import write_value
from varsmith.language.values.value import MASKED, Value, from_plain


class Pool(dict[Hashable, int]):
    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


def written(value: Value | None, indent: str | None = None) -> str:
    """Without its spelling, so that 1.0 does not stand out from 1. None stands for a value that is not to be shown."""
    if value is None or value.holds_sensitive:
        return MASKED
    if value.unknown:
        return f"({value.reason})"
    return write_value(from_plain(value.masked().plain()), indent)
