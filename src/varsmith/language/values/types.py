"""Type constraints, which of them convert to which, and the common type of several values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from varsmith.language.values.value import Value

PRIMITIVES = frozenset({"string", "number", "bool"})
SEQUENCES = frozenset({"list", "set", "tuple"})
MAPPINGS = frozenset({"map", "object"})
_PREFERENCE = {"string": 0, "number": 1, "bool": 1, "list": 2, "tuple": 3, "set": 4, "map": 5, "object": 6, "any": 7}
_MOST_CANDIDATES = 32  # each is tried on all the others


class Member(NamedTuple):
    """An object's attribute, or (with no name) a tuple's position."""

    name: str
    type: Type
    optional: bool = False
    default: Value | None = None


class Type(NamedTuple):
    kind: str
    element: Type | None = None
    members: tuple[Member, ...] = ()

    @property
    def parts(self) -> list[Type]:
        return [self.element] if self.element else [member.type for member in self.members]

    @property
    def has_any(self) -> bool:
        return self.kind == "any" or any(part.has_any for part in self.parts)

    def part(self, step: str | int) -> Type | None:
        """The type of what a key or index gives, or None if it can give nothing."""
        if self.kind == "any":
            return self
        if self.kind == "object":
            return next((member.type for member in self.members if member.name == str(step)), None)
        if self.kind == "map":
            return self.element
        if not str(step).isdecimal():
            return None
        return self.members[int(step)].type if int(step) < len(self.members) else self.element

    def concrete(self) -> Type:
        """The type that a converted value has: the same, with no attribute optional."""
        if self.element:
            return Type(self.kind, self.element.concrete())
        if self.members:
            return Type(self.kind, None, tuple(Member(each.name, each.type.concrete()) for each in self.members))
        return self

    def filled_from(self, source: Type) -> Type:
        """The type that a null or unknown `source` has once converted: each `any` takes the source's type."""
        if self.kind == "any":
            return source
        if source.kind == "any" or not self.has_any:
            return self.concrete()
        if self.element:
            return Type(self.kind, self.element.filled_from(unify(source.parts) or ANY))
        members = (
            Member(each.name, each.type.filled_from(source.part(each.name or index) or ANY))
            for index, each in enumerate(self.members)
        )
        return Type(self.kind, None, tuple(members))

    def __str__(self) -> str:
        if self.element:
            return f"{self.kind}({self.element})"
        if self.kind == "tuple":
            return f"tuple([{', '.join(map(str, self.parts))}])"
        if self.kind == "object":
            attributes = (
                f"{each.name} = " + (f"optional({each.type})" if each.optional else str(each.type))
                for each in self.members
            )
            return f"object({{{', '.join(attributes)}}})"
        return self.kind


ANY = Type("any")
STRING = Type("string")
NUMBER = Type("number")
BOOL = Type("bool")


def convertible(source: Type, wanted: Type) -> bool:
    """Whether the engines would try to convert a `source` to `wanted`. Some values may still fail, as "a" to number."""
    kinds = (source.kind, wanted.kind)
    if "any" in kinds or source == wanted:
        return True
    if source.kind in PRIMITIVES:
        return wanted.kind in PRIMITIVES and "string" in kinds
    if not (SEQUENCES.issuperset(kinds) or MAPPINGS.issuperset(kinds)):
        return False
    if wanted.element:
        element = element_for(source, wanted)
        return element is not None and all(convertible(part, element) for part in set(source.parts))
    if wanted.kind == "tuple":
        same_shape = source.kind == "tuple" and len(source.members) == len(wanted.members)
        return same_shape and all(map(convertible, source.parts, wanted.parts))
    if source.element:
        return all(each.optional or convertible(source.element, each.type) for each in wanted.members)
    given = {each.name: each.type for each in source.members}
    return all(convertible(given[m.name], m.type) if m.name in given else m.optional for m in wanted.members)


def element_for(source: Type, wanted: Type) -> Type | None:
    """What each part of a `source` must become in the collection `wanted`, or None if they have nothing in common."""
    if wanted.element != ANY or not source.members:
        return wanted.element
    common = unify(source.parts)
    if common == ANY and source.kind == "tuple" and set(source.parts) != {ANY}:
        return None
    return common


def unify(types: Iterable[Type]) -> Type | None:
    """The type that the engines choose to hold all of `types`, or None. An untyped null counts as `any`."""
    distinct = list(dict.fromkeys(types))
    if len(distinct) <= 1:
        return distinct[0] if distinct else None
    kinds = {each.kind for each in distinct} - {"any"}
    if len(kinds) == 1 and not kinds & PRIMITIVES:
        return ANY if ANY in distinct else _unify_alike(distinct)
    for collection, structure in (("list", "tuple"), ("map", "object")):
        if kinds == {collection, structure}:
            gathered = _as_collection(collection, [each for each in distinct if each.kind == structure])
            common = gathered and unify(gathered if each.kind == structure else each for each in distinct)
            if common and common.kind == collection:
                return common
    if {"object", "tuple"} <= kinds:
        return None
    candidates = sorted(distinct, key=_preference)[:_MOST_CANDIDATES]
    return next((wanted for wanted in candidates if all(convertible(each, wanted) for each in distinct)), None)


def _unify_alike(types: list[Type]) -> Type | None:
    kind = types[0].kind
    if types[0].element:
        return _as_collection(kind, types)
    if len({tuple(member.name for member in each.members) for each in types}) == 1:
        members = []
        for column in zip(*(each.members for each in types), strict=True):
            if (part := unify(member.type for member in column)) is None:
                return None
            members.append(Member(column[0].name, part))
        common = Type(kind, None, tuple(members))
        if all(convertible(each, common) for each in types):
            return common
    return _as_collection("list" if kind == "tuple" else "map", types)


def _as_collection(kind: str, types: list[Type]) -> Type | None:
    element = unify(part for each in types for part in each.parts)
    common = Type(kind, element)
    return common if element and all(convertible(each, common) for each in types) else None


def _preference(candidate: Type) -> tuple[int, list[object]]:
    return _PREFERENCE[candidate.kind], [_preference(part) for part in candidate.parts]
