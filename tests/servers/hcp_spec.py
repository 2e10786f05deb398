"""Holds requests to HcpServer, and its replies, against HashiCorp's OpenAPI description of HCP Terraform."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

SPEC = Path(__file__).resolve().parents[3] / "shared" / "upstream" / "hcp-terraform.openapi.json"
MEDIA_TYPE = "application/vnd.api+json"

# Query parameters that the API's documentation gives and the description lacks.
ALLOWED_QUERY = {
    # The engines' own `cloud` backend selects workspaces with these.
    "/organizations/{organization_name}/workspaces": r"search\[tags\]|filter\[tagged\]\[\d+\]\[(key|value)\]",
    "/organizations/{organization_name}/projects": "q",
    # The description gives this reply paging links, and no way to ask for a page.
    "/varsets/{varset_id}/relationships/vars": r"page\[(number|size)\]",
}
QUERY_FORMS = {"integer": r"\d+", "boolean": "true|false"}


def violations(requests):
    """Each way in which a logged request or its reply departs from the description, on the paths that it covers."""
    found = []
    for request in list(requests):
        for pattern, template, operations in _paths():
            if request.status and pattern.fullmatch(request.path):
                problems = _check(request, template, operations.get(request.method.lower()))
                found += [f"{request.method} {request.path}: {problem}" for problem in problems]
    return found


def _check(request, template, operation):
    if operation is None:
        yield "the method is not described"
        return
    parameters = {each["name"]: each for each in operation.get("parameters", []) if each["in"] == "query"}
    for name, value in request.query.items():
        if name in parameters:
            if not re.fullmatch(QUERY_FORMS.get(parameters[name]["schema"]["type"], "(?s:.*)"), value):
                yield f"query parameter {name} has the wrong type"
        elif not re.fullmatch(ALLOWED_QUERY.get(template, ""), name):
            yield f"query parameter {name} is not described"
    for name, parameter in parameters.items():
        if parameter.get("required") and name not in request.query:
            yield f"query parameter {name} is missing"

    if "requestBody" in operation:
        if request.headers["Content-Type"] != MEDIA_TYPE:
            yield f"the request's content type is not {MEDIA_TYPE}"
        yield from _validate("request", request.json, operation["requestBody"])
    elif request.body:
        yield "the request has a body, and none is described"

    responses = operation["responses"]
    response = responses.get(str(request.status), responses.get("default") if request.status >= 400 else None)
    if response is None:
        yield f"status {request.status} is not described"
    elif "content" in response:
        yield from _validate("reply", request.reply, response)


def _validate(side, document, described):
    for error in Draft4Validator(described["content"][MEDIA_TYPE]["schema"]).iter_errors(document):
        yield f"{side} at {error.json_path}: {error.message}"


@cache
def _paths():
    description = json.loads(SPEC.read_text())

    def plain(node):
        """Inline references, and turn OpenAPI's `nullable` into JSON Schema."""
        if isinstance(node, list):
            return [plain(each) for each in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            *_, section, name = node["$ref"].split("/")
            return plain(description["components"][section][name])
        node = {key: plain(value) for key, value in node.items()}
        return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node

    return [
        (re.compile("/api/v2" + re.sub(r"\{\w+\}", "[^/]+", template)), template, plain(operations))
        for template, operations in description["paths"].items()
    ]
