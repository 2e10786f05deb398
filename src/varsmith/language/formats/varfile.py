"""Files of variable values, in each format that we read."""

from __future__ import annotations

from varsmith.language.formats.encoding import Form
from varsmith.language.formats.json import read_json
from varsmith.language.hcl.evaluate import Invalid, read_tfvars
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value


def read_engine_file(document: Document, name: str, engine: str = "tofu") -> dict[str, Value]:
    """JSON if its name says so, and HCL otherwise. Where the name says nothing, OpenTofu looks at the text."""
    is_json = name.endswith(".json")
    if engine == "tofu" and not name.endswith((".json", ".tfvars")):
        is_json = document.text.lstrip().startswith("{")
    return _json_entries(document) if is_json else read_tfvars(document)


def engine_form(name: str) -> Form:
    return "text" if name.endswith(".json") else "hcl"


def source_form(name: str) -> Form:
    name = name.lower()
    if name.endswith(".tfvars"):
        return "hcl"
    return "dotenv" if is_dotenv(name) else "text"


def has_source_format(name: str) -> bool:
    name = name.lower()
    return name.endswith((".tfvars", ".json", ".yaml", ".yml")) or is_dotenv(name)


def environment_value(name: str, text: str, where: Location) -> Value:
    """Text from the environment or the command line, which the system does not promise to be UTF-8."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise failure("encoding", f"the value of {name} is not UTF-8 text", where) from None
    return Value(text, where)


def is_dotenv(name: str) -> bool:
    return name.endswith(".env") or name.startswith(".env.")


def read_source_file(document: Document, name: str) -> dict[str, Value]:
    name = name.lower()
    if name.endswith(".tfvars"):
        values = read_tfvars(document)
        if invalid := [value.cause.problems[0] for value in values.values() if isinstance(value, Invalid)]:
            raise VarsmithError(*invalid)
        return values
    if name.endswith(".json"):
        return _json_entries(document) if document.text.strip() else {}
    if name.endswith((".yaml", ".yml")):
        from varsmith.language.formats.yaml import read_yaml

        documents = read_yaml(document)
        if len(documents) > 1:
            raise failure("syntax", "a values file holds one YAML document, and this is a second", documents[1].where)
        return entries(documents[0]) if documents else {}
    if is_dotenv(name):
        from varsmith.language.formats.dotenv import read_dotenv

        return read_dotenv(document)
    hint = "Its name must end in .tfvars, .json, .yaml, .yml or .env."
    raise failure("syntax", f"cannot tell the format of {name}", document.at(0, 0), hint)


def entries(value: Value) -> dict[str, Value]:
    if not isinstance(value.data, dict):
        raise failure("syntax", f"expected a map of names to values, not {value.noun}", value.where)
    return value.data


def _json_entries(document: Document) -> dict[str, Value]:
    return {name: value for name, value in entries(read_json(document)).items() if name != "//"}
