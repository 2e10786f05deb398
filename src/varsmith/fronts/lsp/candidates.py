"""What may be written in place of a token: names of variables, attributes and fields, and allowed values."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol.types import CompletionItemKind as Kind

from varsmith.fronts.lsp.choices import choices
from varsmith.fronts.lsp.fields import fields_at, schemas_at
from varsmith.fronts.lsp.outline import KeyPath, Role, Token
from varsmith.fronts.lsp.page import Mention, Page, declarations, modules_of, type_at
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import BOOL
from varsmith.language.values.value import Value

_TRUTHS = (Value(True), Value(False))


class Candidate(NamedTuple):
    label: str
    kind: Kind
    value: Value | None = None  # None for a key
    detail: str = ""
    description: str = ""
    is_needed: bool = False


def candidates(page: Page, token: Token) -> list[Candidate]:
    """Without the keys that the same map has already."""
    mention = page.mention_of(token)
    if mention:
        found = list(_of_variable(page, token, mention))
    else:
        found = list(_of_manifest(page, token)) if page.is_manifest else []
    taken = page.keys_in(token.path[:-1] if token.role is Role.KEY else token.path)
    return list({each.label: each for each in reversed(found) if each.value or each.label not in taken}.values())[::-1]


def _of_variable(page: Page, token: Token, mention: Mention) -> Iterator[Candidate]:
    if mention.is_name and len(mention.path) == 1:
        yield from _variables(page, token, mention)
    elif mention.is_name:
        yield from attributes(mention, mention.path[1:-1])
    else:
        yield from _values(mention)
        if token.role is Role.ITEM:
            yield from attributes(mention, mention.path[1:])


def _variables(page: Page, token: Token, mention: Mention) -> Iterator[Candidate]:
    """In a `vars` entry, a name is a value."""
    is_entry = token.role is not Role.KEY
    if is_entry and page.spec_path(token)[0] != "vars":
        return
    entries = {text for path, text in page.scalars.items() if path[:-2] == token.path[:-2] and path[-1:] == ("name",)}
    for module in modules_of(mention.evaluations):
        for name, variable in module.variables.items():
            if not (is_entry and name in entries):
                value, wanted = Value(name) if is_entry else None, str(variable.type or "any")
                yield Candidate(name, Kind.Variable, value, wanted, variable.description, variable.default is None)


def attributes(mention: Mention, steps: KeyPath) -> Iterator[Candidate]:
    for variable in declarations(mention.evaluations, mention.name):
        holder = type_at(variable, steps)
        for member in holder.members if holder and holder.kind == "object" else ():
            yield Candidate(member.name, Kind.Property, detail=str(member.type), is_needed=not member.optional)


def _values(mention: Mention) -> Iterator[Candidate]:
    steps = mention.path[1:]
    for module in modules_of(mention.evaluations):
        variable = module.variables.get(mention.name)
        if variable and not variable.secret:
            allowed = choices(module, variable, steps) or (_TRUTHS if type_at(variable, steps) == BOOL else ())
            yield from map(_value, allowed)


def _of_manifest(page: Page, token: Token) -> Iterator[Candidate]:
    if token.role is not Role.VALUE:
        holder = token.path[:-1] if token.role is Role.KEY else token.path
        for name, description in fields_at(holder, page.scalars).items():
            yield Candidate(name, Kind.Field, description=description)
    if token.role is Role.KEY:
        return
    for schema in schemas_at(token.path, page.scalars):
        yield from (_value(Value(word)) for word in schema.get("enum", ()))
        yield from map(_value, _TRUTHS if schema.get("type") == "boolean" else ())
    projects = [analysis.project for analysis in page.analyses if analysis.project]
    match page.spec_path(token):
        case ("layers", int()):
            yield from (_value(Value(name)) for project in projects for _, name in project.layers)
        case ("dependsOn", int()) | ("dependsOn" | "varsFrom", int(), "stack"):
            yield from (_value(Value(stack.name)) for project in projects for stack in project.stacks.values())


def _value(value: Value) -> Candidate:
    return Candidate(value.text or "", Kind.EnumMember, value)
