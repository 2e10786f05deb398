"""Durations, in Go's notation: 90s, 1.5h, 1h30m."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.language.regexes import lazy_regex

SECOND = 10**9
GO_UNITS = {"ns": 1, "us": 10**3, "\xb5s": 10**3, "\u03bcs": 10**3, "ms": 10**6}
GO_UNITS |= {"s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_OWN_UNITS = GO_UNITS | {"d": 24 * GO_UNITS["h"], "w": 7 * 24 * GO_UNITS["h"]}
_PART = lazy_regex(r"(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?([^0-9.]++)")


def read_nanoseconds(text: str, units: Mapping[str, int]) -> int | None:
    """None if it is no duration, or one that 64 bits cannot hold."""
    rest = text[1:] if text.startswith(("-", "+")) else text
    if rest in ("", "0"):
        return 0 if rest else None
    total = position = 0
    while position < len(rest):
        found = _PART.match(rest, position)
        if not found or found[3] not in units:
            return None
        unit, fraction = units[found[3]], (found[2] or "0")[:18]
        total += int(found[1].lstrip("0")[:20] or "0") * unit + int(int(fraction) * (unit / 10 ** len(fraction)))
        position = found.end()
    total = -total if text.startswith("-") else total
    return total if -(2**63) <= total < 2**63 else None


def read_seconds(text: str) -> float | None:
    """As flags and manifests write it: with days and weeks too, with no sign, and in seconds if it has no unit."""
    if text.startswith(("-", "+")):
        return None
    nanoseconds = read_nanoseconds(f"{text}s" if text.replace(".", "").isdecimal() else text, _OWN_UNITS)
    return None if nanoseconds is None else nanoseconds / SECOND


def whole_seconds(text: str) -> int:
    """Of a field whose pattern admits nothing but durations."""
    seconds = read_seconds(text)
    assert seconds is not None
    return round(seconds)
