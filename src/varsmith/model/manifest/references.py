"""What a layer or stack refers to, known without reading any of it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from varsmith.language.places import real_path
from varsmith.model.manifest import schema, sources, targets
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.project import parts

_OBJECT_FIELDS: dict[type[Part], dict[str, str]] = {
    sources.ValueFrom: {"config_map_key_ref": "ConfigMap", "secret_key_ref": "Secret"},
    sources.EnvFrom: {"config_map_ref": "ConfigMap", "secret_ref": "Secret"},
    schema.Script: {"config_map_selector": "ConfigMap"},
    schema.Credential: {"secret_name_ref": "Secret"},
    schema.GitModule: {"secret_ref": "Secret"},
    schema.ModuleRef: {"config_map": "ConfigMap"},
}
_VALUE_FILES: dict[type[Part], str] = {
    sources.FileSource: "path",
    sources.SopsSource: "path",
    sources.ValueFrom: "file",
    targets.FileTarget: "path",
}
_LOCAL_FIELDS: dict[type[Part], tuple[str, ...]] = {
    **{part: (field,) for part, field in _VALUE_FILES.items()},
    sources.ValueFrom: ("file", "env"),
    sources.OutputsSource: ("module",),
    schema.ModuleRef: ("path",),
    schema.Script: ("path",),
}


def object_references(spec: schema.Values) -> Iterator[tuple[str, str]]:
    """The kind and name of each ConfigMap and Secret that it reads."""
    for part in parts(spec, Part):
        if isinstance(part, sources.ConfigMapSource | sources.SecretSource):
            yield str(part.__struct_config__.tag), part.name
        for field, kind in _OBJECT_FIELDS.get(type(part), {}).items():
            if reference := getattr(part, field):
                yield kind, reference.name


def value_files(spec: schema.Values) -> Iterator[Path]:
    """The files that it reads values from or writes them to, resolved."""
    for part in parts(spec, Part):
        if (field := _VALUE_FILES.get(type(part))) and (path := getattr(part, field)):
            yield real_path(part.local_path(path))


def local_references(spec: Part) -> Iterator[tuple[Part, str]]:
    """Each part and field that needs this machine's files or environment."""
    for part in parts(spec, Part):
        yield from ((part, field) for field in _LOCAL_FIELDS.get(type(part), ()) if getattr(part, field) is not None)
