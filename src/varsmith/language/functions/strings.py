"""Functions of strings."""

from __future__ import annotations

from collections.abc import Callable

from varsmith.language.functions.signature import (
    CALL,
    LIST_OF_STRINGS,
    STRINGS,
    TEXT,
    WHOLE,
    Call,
    CallError,
    function,
    list_of_strings,
    texts,
)
from varsmith.language.functions.unicode import graphemes
from varsmith.language.values.types import BOOL, STRING
from varsmith.language.values.value import Value

_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _one_for_one(character: str, *changes: Callable[[str], str]) -> str:
    """The engines change case a character at a time, and never turn one into two, as ß into SS."""
    return next((changed for change in changes if len(changed := change(character)) == 1), character)


def _translated(call: Call, text: str, change: Callable[[str], str]) -> str:
    characters = set(text)
    call.spend(len(text) // 8 + len(characters))
    return text.translate({ord(character): change(character) for character in characters})


@function(CALL, TEXT, returns=STRING)
def lower(call: Call, text: str) -> str:
    return text.lower() if text.isascii() else _translated(call, text, lambda character: character.lower()[0])


@function(CALL, TEXT, returns=STRING)
def upper(call: Call, text: str) -> str:
    if text.isascii():
        return text.upper()
    return _translated(call, text, lambda character: _one_for_one(character, str.upper, str.title))


@function(CALL, TEXT, returns=STRING)
def title(call: Call, text: str) -> str:
    call.spend(len(text))
    characters, starts_word = [], True
    for character in text:
        characters.append(_one_for_one(character, str.title) if starts_word else character)
        in_word = character.isalnum() or character == "_"
        starts_word = not in_word if character.isascii() else character in _SPACES
    return "".join(characters)


@function(TEXT, returns=STRING)
def chomp(text: str) -> str:
    return text.rstrip("\r\n")


@function(TEXT, TEXT, returns=BOOL)
def startswith(text: str, prefix: str) -> bool:
    return text.startswith(prefix)


@function(TEXT, TEXT, returns=BOOL)
def endswith(text: str, suffix: str) -> bool:
    return text.endswith(suffix)


@function(TEXT, TEXT, returns=BOOL)
def strcontains(text: str, part: str) -> bool:
    return part in text


@function(CALL, WHOLE, TEXT, returns=STRING)
def indent(call: Call, spaces: int, text: str) -> str:
    if spaces < 0:
        raise CallError("must not be negative", 0)
    call.reserve(characters=spaces * max(1, text.count("\n")))
    return text.replace("\n", "\n".ljust(1 + spaces))


@function(CALL, TEXT, STRINGS, rest=STRINGS, returns=STRING)
def join(call: Call, separator: str, *lists: Value) -> str:
    parts = [text for index, items in enumerate(lists, 1) for text in texts(items, index)]
    call.reserve(characters=len(separator) * len(parts))
    return separator.join(parts)


@function(CALL, TEXT, TEXT, returns=LIST_OF_STRINGS)
def split(call: Call, separator: str, text: str) -> Value:
    call.reserve(values=text.count(separator))
    return list_of_strings(text.split(separator) if separator else text)


@function(CALL, TEXT, returns=STRING)
def strrev(call: Call, text: str) -> str:
    characters = graphemes(call, text)[::-1]
    return characters if isinstance(characters, str) else "".join(characters)


@function(CALL, TEXT, WHOLE, WHOLE, returns=STRING)
def substr(call: Call, text: str, offset: int, length: int) -> str:
    characters = graphemes(call, text)[offset:]
    # With an offset from the end, the engines take a length of zero for "all the rest".
    if length > 0 or (length == 0 and offset >= 0):
        characters = characters[:length]
    return characters if isinstance(characters, str) else "".join(characters)


@function(CALL, TEXT, TEXT, returns=STRING)
def trim(call: Call, text: str, characters: str) -> str:
    call.spend(len(text) * len(characters) // 1000)
    return text.strip(characters)


@function(TEXT, TEXT, returns=STRING)
def trimprefix(text: str, prefix: str) -> str:
    return text.removeprefix(prefix)


@function(TEXT, TEXT, returns=STRING)
def trimsuffix(text: str, suffix: str) -> str:
    return text.removesuffix(suffix)


@function(TEXT, returns=STRING)
def trimspace(text: str) -> str:
    return text.strip(_SPACES)
