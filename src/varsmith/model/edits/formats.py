"""Which syntax a file has."""

from __future__ import annotations

from varsmith.language.formats.varfile import is_dotenv
from varsmith.model.edits.dotenv import Dotenv
from varsmith.model.edits.hcl import Tfvars
from varsmith.model.edits.json import Json
from varsmith.model.edits.syntax import Syntax
from varsmith.model.edits.yaml import Yaml, YamlStream

MANIFEST = YamlStream()


def syntax_of(filename: str) -> Syntax | None:
    """Of a file of values."""
    name = filename.lower()
    if name.endswith(".tfvars"):
        return Tfvars()
    if name.endswith(".json"):
        return Json()
    if name.endswith((".yaml", ".yml")):
        return Yaml()
    return Dotenv() if is_dotenv(name) else None
