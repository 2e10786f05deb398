"""`.env` files. Nothing is expanded: a `$` stays a `$`."""

from __future__ import annotations

import io

from dotenv.parser import parse_stream

from varsmith.language.limits import MAX_VALUES, TOO_MANY
from varsmith.language.places import Document
from varsmith.language.problems import failure
from varsmith.language.values.value import Value


def read_dotenv(document: Document) -> dict[str, Value]:
    if document.text.count("\n") > MAX_VALUES:
        raise failure("limit", TOO_MANY, document.at(0, 0))
    document = Document(document.text.replace("\r\n", "\n"), document.path, document.inside)
    values: dict[str, Value] = {}
    end = 0
    for binding in parse_stream(io.StringIO(document.text)):
        original = binding.original.string
        end += len(original)
        where = document.at(end - len(original.lstrip()), end - len(original) + len(original.rstrip()))
        if binding.error or (binding.key and binding.value is None):
            raise failure("syntax", "expected NAME=value", where, "Check that each quote is closed.")
        if binding.key in values:
            raise failure("syntax", "duplicate key", where, f"It is also set at {values[binding.key].where}.")
        if binding.key and binding.value is not None:
            values[binding.key] = Value(binding.value, where)
    return values
