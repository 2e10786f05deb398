"""`varsKeys`: which part of a source goes to which variable."""

from __future__ import annotations

import re
from collections.abc import Container

from varsmith.core.sources.reading import Reading
from varsmith.language.formats.json import read_json
from varsmith.language.hcl.evaluate import read_literal
from varsmith.language.hcl.paths import read_path
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, did_you_mean, failure
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Step, Value, format_path

_ENTRY = lazy_regex(r'((?:\["(?:[^"\\]|\\.)*"\]|[^:])*+):?(.*)', re.DOTALL)


class Choice(NamedTuple):
    key: str
    path: list[Step]  # into the key's value
    variable: str


def read_choice(entry: str, keys: Container[str]) -> Choice:
    """From "KEY[PATH][:VARIABLE]". The longest key that the source has wins, so a key may itself hold dots."""
    found = _ENTRY.fullmatch(entry)
    assert found
    selector, variable = found.groups()
    return read_selector(selector, keys, variable)


def read_selector(selector: str, keys: Container[str], variable: str = "") -> Choice:
    ends = [len(selector), *reversed([mark.start() for mark in re.finditer(r"[.\[]", selector)])]
    for end in ends:
        path = read_path(selector[end:])
        if path is not None and selector[:end] in keys:
            last_name = next((step for step in reversed(path) if isinstance(step, str)), selector[:end])
            return Choice(selector[:end], path, variable or last_name)
    return Choice(selector, [], variable or selector)


def pick_part(reading: Reading, choice: Choice, at: Location, *, sensitive: bool) -> Value:
    value = reading.pick(choice.key, at).as_sensitive(sensitive)
    for depth, step in enumerate(choice.path):
        parent = format_path(choice.key, choice.path[:depth])
        if reading.text and isinstance(value.data, str):
            value = (structure_of(value.data, value.where) or value).as_sensitive(value.sensitive)
        if value.data is not None and not isinstance(value.data, dict | list):
            raise failure("source", f"{parent} in {reading.label} is {value.noun}, and has no parts", at)
        part = value.find([step])
        if part is None:
            known = value.data if isinstance(value.data, dict) and not value.sensitive else ()
            message = f"{reading.label} has no {format_path(parent, [step])}"
            raise failure("not-found", message, at, did_you_mean(str(step), known))
        value = part
    return value


def structure_of(text: str, where: Location) -> Value | None:
    """The map or list that the text spells, as JSON or else as HCL."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return read_json(Document(text, inside=where))
    except VarsmithError:
        return read_literal(text, where)
