"""A backend's settings: files of them, and which of them say where the state is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from varsmith.language.formats.json import read_json
from varsmith.language.formats.varfile import entries
from varsmith.language.hcl.evaluate import Evaluator
from varsmith.language.hcl.parser import parse_file
from varsmith.language.hcl.syntax import Body
from varsmith.language.places import NOWHERE, Location
from varsmith.language.values.value import Value
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document, refuse_special
from varsmith.model.module.model import Backend, with_workspaces_flattened

# Without these a backend finds no state, or a default one that is likely another's. None of them is a credential.
PLACES = {
    "azurerm": ("storage_account_name", "container_name", "key"),
    "cloud": ("organization", "workspaces.name"),
    "consul": ("path",),
    "cos": ("bucket", "prefix"),
    "gcs": ("bucket", "prefix"),
    "kubernetes": ("secret_suffix",),
    "local": ("path",),
    "oci": ("bucket", "key"),
    "oss": ("bucket", "key"),
    "pg": ("schema_name",),
    "remote": ("organization", "workspaces.name"),
    "s3": ("bucket", "key"),
}


def describe_state(backend: Backend | None, config: dict[str, Value], workspace: str | None) -> str:
    """Such as `s3 states/prod/app.tfstate`. A `?` stands for a setting that is given elsewhere."""
    kind = backend.kind if backend else "local"
    settings = with_workspaces_flattened({**(backend.settings if backend else {}), **config})
    if kind == "local":
        settings = {"path": Value("terraform.tfstate")} | settings
    parts = [settings[name].masked().text or "?" if name in settings else "?" for name in PLACES.get(kind, ())]
    place = f"{kind} {'/'.join(parts)}".rstrip()
    return f"{place}, workspace {workspace}" if workspace else place


def places_state(kind: str, configs: Iterable[Mapping[str, Value]]) -> bool:
    """Whether any of these `backendConfig`s says where the state is. For an unfamiliar backend, any setting does."""
    given = with_workspaces_flattened({name: value for config in configs for name, value in config.items()})
    return not given.keys().isdisjoint(PLACES.get(kind, given))


def read_backend_file(files: Files, path: Path, at: Location = NOWHERE) -> dict[str, Value]:
    """As `init -backend-config` reads it."""
    refuse_special(files, path, at)
    if path.name.endswith(".json"):
        return entries(read_json(read_document(files, path, at)))
    return block_settings(parse_file(read_document(files, path, at, "hcl"), {"workspaces": "parse"}))


def block_settings(body: Body) -> dict[str, Value]:
    """A block within it, such as `workspaces`, becomes a map."""
    evaluator = Evaluator()
    settings = {block.type: Value(block_settings(block.body), block.where) for block in body.blocks}
    for name, attribute in body.attributes.items():
        assert attribute.expression is not None
        settings[name] = evaluator.evaluate(attribute.expression, {}).keyed(attribute.where)
    return settings
