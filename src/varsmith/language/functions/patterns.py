"""Regular expressions, in Go's syntax and in linear time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import re2

from varsmith.language.functions.signature import CALL, TEXT, Call, CallError, function, list_of
from varsmith.language.problems import failure
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import STRING, Member, Type
from varsmith.language.values.value import Value

_MEMORY = 32 * 2**20  # a common rule such as [\p{L}\p{N}]{1,256} needs more than RE2 allows by default
_MOST_THREADS = 2_000  # of a pattern's instructions, how many we suppose can be live at one byte
_ESCAPES = lazy_regex(r"\\Q.*?(?:\\E|\Z)|(\\[pP]\{\^?)([\w -]{1,40})\}|\\.", re.DOTALL)
_GROUP_NAMES = lazy_regex(r"\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*+\]|\(\?P?<(\w+)>", re.DOTALL)
_CATEGORIES = """
    L letter  Lu uppercaseletter  Ll lowercaseletter  Lt titlecaseletter  Lm modifierletter  Lo otherletter
    M mark  M combiningmark  Mn nonspacingmark  Mc spacingmark  Me enclosingmark
    N number  Nd decimalnumber  Nd digit  Nl letternumber  No othernumber
    P punctuation  P punct  Pc connectorpunctuation  Pd dashpunctuation  Ps openpunctuation  Pe closepunctuation
    Pi initialpunctuation  Pf finalpunctuation  Po otherpunctuation
    S symbol  Sm mathsymbol  Sc currencysymbol  Sk modifiersymbol  So othersymbol
    Z separator  Zs spaceseparator  Zl lineseparator  Zp paragraphseparator
    C other  Cc control  Cc cntrl  Cf format  Cs surrogate  Co privateuse
"""
_SHORT_NAMES = {name: short for short, name in re.findall(r"(\w+) (\w+)", _CATEGORIES)}
_REFERENCE = lazy_regex(r"\$(?:\$|\{(\w+)\}|(\w+))")
_GROUP_NUMBER = lazy_regex(r"0|[1-9][0-9]{0,7}")


class Pattern(NamedTuple):
    compiled: Any
    size: int
    groups: int
    names: dict[str, int]
    mixed: bool  # whether it has both named and unnamed groups


def _for_re2(escape: re.Match[str]) -> str:
    """Go takes a Unicode class by its long name and in any case, and lacks RE2's escape for any one byte."""
    if escape[2] is None:
        return r"\c" if escape[0] == r"\C" else escape[0]
    name = _SHORT_NAMES.get(re.sub("[ _-]", "", escape[2]).lower()) or escape[2].title()
    return f"{escape[1]}{name}}}"


@lru_cache(maxsize=128)
def _compile(source: str) -> Pattern | None:
    """None if it is not a pattern. MemoryError if it is too large."""
    options = re2.Options()
    options.log_errors = False  # the log would quote the pattern
    options.max_mem = _MEMORY
    try:
        compiled = re2.compile(_ESCAPES.sub(_for_re2, source).encode(), options)
    except re2.error as cause:
        if b"too large" in cause.args[0][:20]:  # the bindings pass on only the text of RE2's error
            raise MemoryError from None
        return None
    names = {name.decode() if isinstance(name, bytes) else name: at for name, at in compiled.groupindex.items()}
    mixed = 0 < len(names) < compiled.groups
    if mixed:  # RE2 tells only of the first group with each name
        written = [name for name in _GROUP_NAMES.findall(source) if name]
        if len(written) == compiled.groups:
            names, mixed = {name: number for number, name in enumerate(written, 1)}, False
    if not all(map(str.isascii, names)):
        return None
    return Pattern(compiled, compiled.programsize, compiled.groups, names, mixed)


def compile_pattern(call: Call, source: str, argument: int) -> Pattern:
    budget = call.evaluation.budget
    budget.spend_once(("parsed", source), 20 + len(source) + 200 * source.lower().count(r"\p"), call.where)
    try:
        pattern = _compile(source)
    except MemoryError:
        raise failure("limit", "the regular expression is too large", call.where) from None
    if pattern is None:
        call.spend(20 + len(source))
        raise CallError("is not a regular expression in RE2's syntax", argument)
    budget.spend_once(("compiled", source), pattern.size // 3, call.where)
    return pattern


def _continues(byte: int) -> bool:
    """Whether it is a later byte of a character."""
    return byte & 0xC0 == 0x80


def matches(call: Call, pattern: Pattern, text: bytes) -> Iterator[Any]:
    """Unlike Python, Go passes over an empty match that touches the match before it."""
    groups = pattern.groups
    work = min(pattern.size, _MOST_THREADS) * (1 + groups // 16)
    call.spend(len(text) * work // 200)
    position, previous_end = 0, -1
    while position <= len(text):
        # A search may read on to the end, only to settle for a match near its start.
        call.spend(5 + groups + (len(text) - position) * (100 + work) // 40_000)
        if (found := pattern.compiled.search(text, position)) is None:
            return
        start, end = found.span()
        if start < len(text) and _continues(text[start]):  # RE2 finds \B between a character's bytes too
            position = start + 1
            continue
        if not start == end == previous_end:
            yield found
        previous_end = end
        if end > position:
            position = end
            continue
        position += 1
        while position < len(text) and _continues(text[position]):
            position += 1


def _result_type(pattern: Pattern) -> Type:
    groups = pattern.groups
    if not groups:
        return STRING
    if not pattern.names:
        return Type("tuple", None, (Member("", STRING),) * groups)
    if pattern.mixed:
        raise CallError("must not mix named and unnamed groups", 0)
    return Type("object", None, tuple(Member(name, STRING) for name in sorted(pattern.names)))


def _result(call: Call, pattern: Pattern, found: Any) -> Value:
    def group(number: int) -> Value:
        raw = found[number]
        call.reserve(characters=len(raw or b""))
        return Value(None if raw is None else raw.decode(), type=STRING)

    if pattern.names:
        return Value({name: group(number) for name, number in pattern.names.items()})
    groups = pattern.groups
    return Value([group(number) for number in range(1, groups + 1)]) if groups else group(0)


@function(CALL, TEXT, TEXT)
def regex(call: Call, source: str, text: str) -> Value | str:
    pattern = compile_pattern(call, source, 0)
    if pattern.groups:
        _result_type(pattern)
    for found in matches(call, pattern, text.encode()):
        return _result(call, pattern, found) if pattern.groups else str(found[0], "utf-8")
    raise CallError("does not match the pattern", 1)


@function(CALL, TEXT, TEXT)
def regexall(call: Call, source: str, text: str) -> Value:
    pattern = compile_pattern(call, source, 0)
    element = _result_type(pattern)
    return list_of([_result(call, pattern, found) for found in matches(call, pattern, text.encode())], element)


@function(CALL, TEXT, TEXT, TEXT, returns=STRING)
def replace(call: Call, text: str, old: str, new: str) -> str:
    if not (len(old) > 1 and old.startswith("/") and old.endswith("/")):
        count = text.count(old)
        call.reserve(characters=count * len(new))
        call.spend(count // 32)
        return text.replace(old, new)
    pattern = compile_pattern(call, old[1:-1], 1)
    call.spend(2 * new.count("$"))
    recipe = list(_recipe(pattern, new))
    raw, pieces, copied = text.encode(), [], 0
    for found in matches(call, pattern, raw):
        pieces.append(raw[copied : found.start()])
        for part in recipe:
            pieces.append(part if isinstance(part, bytes) else found[part] or b"")
            call.reserve(values=1, characters=len(pieces[-1]))
        copied = found.end()
    return b"".join([*pieces, raw[copied:]]).decode()


def _recipe(pattern: Pattern, replacement: str) -> Iterator[bytes | int]:
    """Text and group numbers. `$1x` is the group named 1x, and a group that is not there gives nothing."""
    copied = 0
    for reference in _REFERENCE.finditer(replacement):
        yield replacement[copied : reference.start()].encode()
        copied = reference.end()
        name = reference[1] or reference[2]
        if name is None:
            yield b"$"
        elif _GROUP_NUMBER.fullmatch(name):
            if int(name) <= pattern.groups:
                yield int(name)
        elif name in pattern.names:
            yield pattern.names[name]
    yield replacement[copied:].encode()
