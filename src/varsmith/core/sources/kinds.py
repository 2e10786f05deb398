"""From a `varsFrom` entry to the file that reads its kind."""

from __future__ import annotations

from importlib import import_module

from varsmith.core.sources.context import Context
from varsmith.core.sources.reading import Reading
from varsmith.model.manifest.sources import Source

_READERS = {
    "ConfigMap": "core.sources.objects",
    "Secret": "core.sources.objects",
    "File": "providers.local.file_source",
    "Sops": "providers.sops.provider",
    "Vault": "providers.vault.provider",
    "Outputs": "core.sources.state",
}


def read_source(source: Source, context: Context, namespace: str | None) -> Reading:
    """A kind's reader is `read` in the file of its name, imported only when a manifest needs it."""
    kind = str(source.__struct_config__.tag)
    reading: Reading = import_module(f"varsmith.{_READERS[kind]}").read(source, context, namespace)
    return reading
