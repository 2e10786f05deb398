"""A source that gives one text, such as a secret or a program's output: its keys if it has any, and the whole."""

from __future__ import annotations

from varsmith.core.sources.reading import Reading
from varsmith.core.sources.value_files import file_reading
from varsmith.language.formats.encoding import decode
from varsmith.language.places import NOWHERE, Document, Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value

_SHAPES = {"json": "a JSON object", "yaml": "a YAML map", "env": "a .env file", "tfvars": "a var file"}


def payload_reading(label: str, payload: str | bytes, form: str = "json") -> Reading:
    text = payload if isinstance(payload, str) else decode(payload, "text", "the value", NOWHERE)
    whole = Value(text, Location(label=label))
    if not text.strip():
        return Reading(label, {}, whole=whole, keyless="it is empty")
    try:
        values = file_reading(Document(text, inside=whole.where), f"payload.{form}", label).values
    except VarsmithError as cause:  # a parser's message may name a piece of the text
        fault = cause.problems[0].message if cause.code == "limit" else f"it is not {_SHAPES[form]}"
        return Reading(label, {}, whole=whole, keyless=fault)
    located = {key: value.relocated(Location(label=f"{label}, key {key}")) for key, value in values.items()}
    return Reading(label, located, text=form != "tfvars", whole=whole)
