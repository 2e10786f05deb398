"""The outputs that a module declares. They are read only for a stack whose outputs another takes."""

from __future__ import annotations

from varsmith.language.formats.json import read_json
from varsmith.language.hcl.parser import parse_file
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.model.module.filenames import config_files
from varsmith.model.module.loading import module_document
from varsmith.model.module.model import Module


def declared_outputs(module: Module, engine: str) -> dict[str, bool] | None:
    """Whether each is sensitive, by name. None if they cannot all be told."""
    found: dict[str, bool] = {}
    try:
        for _, filename in config_files(module.names, engine):
            for name, sensitive in _in_file(module, filename):
                found[name] = found.get(name, False) if sensitive is None else sensitive != "false"
    except VarsmithError:
        return None
    return found


def _in_file(module: Module, filename: str) -> list[tuple[str, str | None]]:
    """Each name, with the text of its `sensitive` if it has one."""
    document = module_document(module, filename)
    if filename.endswith(".json"):
        groups = (group for top in _objects(read_json(document, repeats=True)) for group in _objects(top.get("output")))
        bodies = [(name, body) for group in groups for name in group if name != "//" for body in _objects(group[name])]
        return [(name, body["sensitive"].text if "sensitive" in body else None) for name, body in bodies]
    blocks = parse_file(document, {"output": "outline"}, "outline").blocks
    arguments = [
        (block.labels[0], block.body.attributes) for block in blocks if block.type == "output" and block.labels
    ]
    return [(name, given["sensitive"].text.strip() if "sensitive" in given else None) for name, given in arguments]


def _objects(value: Value | None) -> list[dict[str, Value]]:
    if value and isinstance(value.data, list):
        return [each for item in value.data for each in _objects(item)]
    return [value.data] if value and isinstance(value.data, dict) else []
