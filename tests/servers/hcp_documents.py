"""Reading and writing the JSON:API documents of HcpServer."""

from tests.servers.http import Refusal

API = "/api/v2"
TEXT = (str, type(None))
VARIABLE_FIELDS = {"key": str, "value": TEXT, "description": TEXT, "category": str, "hcl": bool, "sensitive": bool}
VARSET_FIELDS = {"name": str, "description": TEXT, "global": bool, "priority": bool}
RUN_FIELDS = {"message": str, "variables": list, "target-addrs": list, "replace-addrs": list} | dict.fromkeys(
    ("plan-only", "auto-apply", "is-destroy", "refresh", "refresh-only", "allow-empty-apply", "save-plan"), bool
)


def named(by_name, thing):
    return by_name[thing] if isinstance(thing, str) else thing


def searched(request, things, parameter="q"):
    text = request.query.get(parameter, "").lower()
    return sorted((each for each in things if text in each.name.lower()), key=lambda each: each.name.lower())


def invalid(detail):
    return Refusal(422, detail, title="invalid attribute")


def data_of(request, shape=dict):
    if not isinstance(request.json, dict) or not isinstance(request.json.get("data"), shape):
        raise Refusal(400, "the body must be a JSON:API document")
    return request.json["data"]


def attributes_of(data, kind, fields):
    if not isinstance(data, dict) or data.get("type") != kind:
        raise invalid(f"type must be {kind}")
    attributes = data.get("attributes") or {}
    for name, value in attributes.items():  # the service may drop a misspelt attribute, which would hide the slip
        if not isinstance(value, fields.get(name, ())):
            raise invalid(f"{name} is not a writable attribute, or has the wrong type")
    return attributes


def related_to(data, name):
    return ((data.get("relationships") or {}).get(name) or {}).get("data")


def link_to(kind, id):
    return {"type": kind, "id": id}


def resource(kind, id, attributes, **related):
    relationships = {"relationships": {name: {"data": data} for name, data in related.items()}} if related else {}
    return {"id": id, "type": kind, "attributes": attributes, **relationships}


def withheld(attributes):
    return attributes | {"value": None} if attributes["sensitive"] else attributes


def show_variable(holder, variable):
    attributes = {name: getattr(variable, name) for name in VARIABLE_FIELDS}
    attributes |= {"version-id": variable.version_id, "created-at": variable.created_at}
    return resource("vars", variable.id, withheld(attributes), configurable=link_to(holder.kind, holder.id))


def show_run(run):
    attributes = {"status": run.status, "message": run.message, "variables": run.variables}
    attributes |= {"plan-only": run.plan_only, "auto-apply": run.auto_apply}
    attributes["actions"] = {"is-confirmable": run.confirmable, "is-discardable": run.confirmable}
    return resource("runs", run.id, attributes, workspace=link_to("workspaces", run.workspace.id))


def type_of(value):
    if isinstance(value, dict):
        return ["object", {key: type_of(each) for key, each in value.items()}]
    if isinstance(value, list):
        return ["tuple", [type_of(each) for each in value]]
    return {str: "string", bool: "bool", int: "number", float: "number"}.get(type(value), "dynamic")
