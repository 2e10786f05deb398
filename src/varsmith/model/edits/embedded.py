"""Values where only text can be kept, as in a ConfigMap or a .env file. A map or list is JSON or HCL in that text."""

from __future__ import annotations

from contextlib import suppress

from varsmith.language.formats.json import write_json
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.model.edits.editor import Editor
from varsmith.model.edits.hcl import Tfvars
from varsmith.model.edits.json import Json


def as_text(value: Value, old: str) -> str:
    """Where the old text spells a map or list, only what differs in it is rewritten."""
    if value.text is not None:
        return value.text
    if old.lstrip().startswith(("[", "{")):
        for syntax, before, after in ((Json(), '{"v": ', "}"), (Tfvars(), "v = ", "")):
            with suppress(VarsmithError):
                edited = Editor(syntax).put(before + old + after, ["v"], value)
                return edited.removeprefix(before).removesuffix(after)
    return write_json(value, sort=False)
