"""What `set` is asked for, and the value that a variable is to have then."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import reduce

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import winners_of
from varsmith.language.hcl.evaluate import read_literal
from varsmith.language.hcl.paths import read_path
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY, PRIMITIVES, Type
from varsmith.language.values.value import Step, Value, format_path, from_plain, merge
from varsmith.model.edits.parts import with_part

_ADDRESS = re.compile(r'([^\s.\[=]+)((?:\["(?:[^"\\]|\\.)*"\]|[^=])*+)(?:=(.*))?', re.DOTALL)


class Address(NamedTuple):
    name: str
    path: tuple[Step, ...] = ()

    def __str__(self) -> str:
        return format_path(self.name, self.path)


class Assignment(NamedTuple):
    address: Address
    given: str | Value  # text is read by the declared type

    def __repr__(self) -> str:
        return f"<Assignment to {self.address}>"


def split_assignment(word: str) -> tuple[Address, str | None]:
    """From PATH or PATH=VALUE. An error quotes none of it, as it may be a piece of a secret."""
    found = _ADDRESS.fullmatch(word)
    path = read_path(found[2]) if found else None
    if found is None or path is None:
        raise failure(
            "usage", "cannot read a variable's name or path", hint='Examples: size, tags.team, zones[0], tags["a.b"]'
        )
    return Address(found[1], tuple(path)), found[3]


def written_value(offers: Sequence[Offer], declared: Type | None) -> Value | None:
    """What the offers that win say, before conversion fills in optional attributes."""
    return reduce(merge, (offer.decoded(declared) for offer in winners_of(offers))) if offers else None


def assigned(old: Value | None, assignments: Sequence[Assignment], declared: Type | None) -> Value:
    value = old
    for address, given in assignments:
        try:
            if isinstance(given, str):
                given = _read(given, _type_at(declared, address.path), value and value.find(address.path))
            value = with_part(value, address.path, given)
        except VarsmithError as cause:
            first = cause.problems[0]
            raise failure("type", f"cannot set {address}: {first.message}", hint=first.hint) from None
    assert value
    return from_plain(value.plain())  # with none of the spellings of the files that it came from


def patched(own: Value | None, wanted: Value, paths: Sequence[Sequence[Step]]) -> Value:
    """The least that must be added to `own`, for a merge to give what is wanted at the paths. Lists go whole."""
    own = own and from_plain(own.plain())
    for path in paths:
        depth = 0
        while depth < len(path) and (holder := wanted.find(path[:depth])) and isinstance(holder.data, dict):
            depth += 1
        if part := wanted.find(path[:depth]):
            own = with_part(own, [str(step) for step in path[:depth]], part)
    return own or wanted


def spelt_like(old: Value | None, new: Value, declared: Type | None) -> Value:
    """Where the type makes no difference between "3" and 3, a value is quoted if the old one was."""
    if old is None or declared is None:
        return new
    if isinstance(new.data, dict):
        return Value({key: spelt_like(old.find([key]), item, declared.part(key)) for key, item in new.data.items()})
    if isinstance(new.data, list):
        return Value([spelt_like(old.find([n]), item, declared.part(n)) for n, item in enumerate(new.data)])
    meant = convert(new, declared)[0]
    if declared.kind not in PRIMITIVES or meant is None or new.text is None or old.unknown or old.text is None:
        return new
    alike = Value(new.text) if isinstance(old.data, str) else _scalar(new.text, old) or new
    for candidate in (Value(old.data), alike):
        if (converted := convert(candidate, declared)[0]) and converted.same(meant) and old.spelling is None:
            return candidate
    return new


def _type_at(declared: Type | None, path: Sequence[Step]) -> Type | None:
    for step in path:
        declared = declared and declared.part(step)
    return declared


def _read(text: str, declared: Type | None, old: Value | None) -> Value:
    """As -var does. Where no type is declared, or any will do, the old value's kind decides."""
    if declared and declared.kind in PRIMITIVES:
        return convert(Value(text), declared)[0] or Value(text) if declared.kind != "string" else Value(text)
    if declared and declared != ANY:
        try:
            return read_literal(text, Location())
        except VarsmithError as cause:
            hint = 'Write it as in a var file, and quote it for the shell: \'zones=["a", "b"]\''
            raise failure("type", f"it is no {declared} ({cause.problems[0].message})", hint=hint) from None
    was_collection = old is not None and isinstance(old.data, dict | list)
    if text.lstrip().startswith(("[", "{", '"')) and (declared or was_collection):
        with suppress(VarsmithError):
            return read_literal(text, Location())
    is_open = declared is not None and (old is None or not isinstance(old.data, str))
    return _scalar(text, None if is_open else old or Value("")) or Value(text)


def _scalar(text: str, like: Value | None) -> Value | None:
    """The number or boolean that prints as this very text, if it is of the same kind as `like`."""
    value = None
    if text in ("true", "false"):
        value = Value(text == "true")
    elif re.fullmatch(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{0,30}[1-9])?", text):
        value = Value(Decimal(text))
    return value if value and value.text == text and (like is None or like.kind == value.kind) else None
