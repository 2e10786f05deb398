"""Type constraints, and the common type of several values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from varsmith.language.values.value import Value

PRIMITIVES = frozenset({"string", "number", "bool"})
SEQUENCES = frozenset({"list", "set", "tuple"})
MAPPINGS = frozenset({"map", "object"})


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


def unify(types: Iterable[Type]) -> Type | None:
    """The type that the engines choose to hold all of `types`, or None. An untyped null counts as `any`."""
    distinct = list(dict.fromkeys(types))
    if len(distinct) <= 1:
        return distinct[0] if distinct else ANY
    kinds = {each.kind for each in distinct}
    if kinds <= PRIMITIVES | {"any"}:
        if "string" in kinds:
            return STRING
        known = kinds - {"any"}
        return Type(known.pop()) if len(known) == 1 else ANY if "any" in kinds else None
    if "any" in kinds:
        # An untyped null joins a collection only where lists meet tuples, or maps meet objects.
        if kinds - {"any"} in ({"list", "tuple"}, {"map", "object"}):
            return unify(each for each in distinct if each.kind != "any")
        return None if {"object", "tuple"} <= kinds else ANY
    if kinds in ({"object"}, {"tuple"}) and len({tuple(m.name for m in each.members) for each in distinct}) == 1:
        members = []
        for column in zip(*(each.members for each in distinct), strict=True):
            if (common := unify(member.type for member in column)) is None:
                return None
            members.append(Member(column[0].name, common))
        return Type(distinct[0].kind, None, tuple(members))
    if not (kinds <= MAPPINGS or kinds <= SEQUENCES):
        return None
    element = unify(part for each in distinct for part in each.parts)
    kind = "map" if kinds <= MAPPINGS else "set" if "set" in kinds and "list" not in kinds else "list"
    return element and Type(kind, element)
