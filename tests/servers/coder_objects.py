"""What CoderServer holds, and its checks of requests."""

import json
import re
import uuid
from dataclasses import dataclass, field

from tests.servers.http import Refusal, now

API = "/api/v2"
NO_ID = str(uuid.UUID(int=0))
REDACTED = "*redacted*"
ACTIVE = ("pending", "running", "canceling")
VERSION_NAME = r"(?=.{1,64}$)[A-Za-z0-9]+([_.-][A-Za-z0-9]+)*"
TEMPLATE_NAME = r"(?!(new|create)$)(?=.{1,32}$)[A-Za-z0-9]+(-[A-Za-z0-9]+)*"
MIB = 1 << 20


def new_id():
    return str(uuid.uuid4())


@dataclass(eq=False)
class Version:
    name: str
    message: str
    template: "Template | None" = field(repr=False)
    file_id: str
    tags: dict
    submitted: list  # `user_variable_values`, as sent
    declared: list = field(repr=False)
    variables: list = field(default_factory=list, repr=False)  # stored when a provisioner takes the job
    status: str = "pending"
    archived: bool = False
    in_use: bool = False  # a workspace was last built from it
    job: dict = field(default_factory=lambda: {"id": new_id()})  # the fields that appear once they are set
    logs: list = field(default_factory=list, repr=False)
    id: str = field(default_factory=new_id)
    created_at: str = field(default_factory=now)

    @property
    def values(self):
        return {variable["name"]: variable["value"] for variable in self.variables}


@dataclass(eq=False)
class Template:
    name: str
    active: Version
    versions: list  # oldest first, archived ones included
    settings: dict  # the body that created it
    id: str = field(default_factory=new_id)


def look_up(things, key):
    if not isinstance(key, str) or key not in things:
        raise Refusal(404, "Resource not found or you do not have access to this resource")
    return things[key]


def body_of(request):
    if not isinstance(request.json, dict):
        raise Refusal(400, "Request body must be valid JSON.")
    return request.json


def validate(**fields):
    if failed := [{"field": name, "detail": "is missing or not valid"} for name, good in fields.items() if not good]:
        raise Refusal(400, "Validation failed.", validations=failed)


def naming(body):
    name = not body.get("name") or re.fullmatch(VERSION_NAME, str(body["name"]))
    return {"name": name, "message": len(body.get("message") or "") <= MIB}


def all_text(mapping):
    return isinstance(mapping, dict) and all(isinstance(value, str) for value in mapping.values())


def query_number(request, name):
    text = request.query.get(name) or "0"
    validate(**{name: text.isdecimal()})
    return int(text)


def refuse_taken(template, name):
    if template and any(each.name == name for each in template.versions):
        raise Refusal(409, f'A template version with name "{name}" already exists for this template.')


def unreadable_in_form(variables):
    """The workspace form reads the text of any variable that is not of a primitive type as JSON."""
    names = []
    for variable in variables:
        if variable["value"] and variable["type"] not in ("", "string", "number", "bool"):
            try:
                json.loads(variable["value"])
            except ValueError:
                names.append(variable["name"])
    return names


def is_unused(version):
    return version is not version.template.active and not version.in_use and version.status not in ACTIVE


def complete(version, status, **fields):
    version.status = status
    version.job |= fields | {"completed_at": now()}
