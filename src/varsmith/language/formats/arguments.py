"""The engines' command lines: splitting TF_CLI_ARGS into words, and finding the words that set variables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from varsmith.language.regexes import lazy_regex

_PIECE = r"""'[^']*+'|"(?:[^"\\]++|\\.)*+"|`[^`]*+`|\$\([^)]*+\)|\\.|[^ \t\r\n'"`\\();&|<>]"""
_WORD = lazy_regex(rf"[ \t\r\n]*+((?:{_PIECE})*+)", re.DOTALL)
_FLAG = lazy_regex(r"--?(var|var-file)(?:=(.*))?", re.DOTALL)


def split_arguments(text: str) -> list[str] | None:
    """None where the engines refuse the text. They expand nothing, and stop at a shell's operator."""
    words, position = [], 0
    while (found := _WORD.match(text, position)) and found[1]:
        words.append("".join(map(_unquoted, re.findall(_PIECE, found[1], re.DOTALL))))
        position = found.end()
    rest = text[position:].lstrip(" \t\r\n")
    return words if not rest or rest[0] in ";&|<>" else None


def _unquoted(piece: str) -> str:
    if piece.startswith("'"):
        return piece[1:-1]
    return re.sub(r"\\(.)", r"\1", piece[1:-1] if piece.startswith('"') else piece, flags=re.DOTALL)


def value_flags(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs such as ("-var", "size=3") and ("-var-file", "ci.tfvars"), in order."""
    remaining = iter(words)
    for word in remaining:
        if found := _FLAG.fullmatch(word):
            argument = next(remaining, None) if found[2] is None else found[2]
            if argument is not None:
                yield f"-{found[1]}", argument
