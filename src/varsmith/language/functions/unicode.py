"""Text as the engines see it."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from functools import cache

from varsmith.language.functions.signature import Call

# A cluster as in Unicode 15.0, which the engines follow. Later versions, and so `\X`, also join Indic conjuncts.
_CLUSTER = r"""
    \r\n | [\p{GCB=Control}\r\n]
    | \p{GCB=Prepend}*
      (?: \p{GCB=L}* (?: \p{GCB=V}+ | \p{GCB=LV} \p{GCB=V}* | \p{GCB=LVT} ) \p{GCB=T}* | \p{GCB=L}+ | \p{GCB=T}+
        | \p{GCB=Regional_Indicator}{2}
        | \p{Extended_Pictographic} (?: \p{GCB=Extend}* \u200d \p{Extended_Pictographic} )*
        | [^\p{GCB=Control}\r\n] )
      [\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]*
"""
_BAD_BYTES = dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")


@cache
def _clusters() -> Callable[[str], list[str]]:
    import regex  # slow to load, and ASCII does without it

    return regex.compile(_CLUSTER, regex.VERBOSE).findall


def graphemes(call: Call, text: str) -> Sequence[str]:
    """What a reader would call its characters."""
    if text.isascii() and "\r\n" not in text:
        call.spend(len(text) // 1000)
        return text
    call.spend(len(text) // 2)
    return _clusters()(text)


def text_of(raw: bytes) -> str:
    """Where the engines keep bytes that are not UTF-8 in a string, they write each one out as U+FFFD."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return codecs.decode(raw, "utf-8", "surrogateescape").translate(_BAD_BYTES)
