"""From a `varsFrom` entry to the file that reads its kind."""

from __future__ import annotations

from importlib import import_module

from varsmith.manifest.sources import Source
from varsmith.sources.context import Context
from varsmith.sources.reading import Reading

_READERS = {"ConfigMap": "objects", "Secret": "objects"}


def read_source(source: Source, context: Context, namespace: str | None) -> Reading:
    """A kind's reader is `read` in the file of its name, imported only when a manifest needs it."""
    kind = str(source.__struct_config__.tag)
    reading: Reading = import_module(f"varsmith.sources.{_READERS.get(kind, kind.lower())}").read(
        source, context, namespace
    )
    return reading
