"""A stateful Coder deployment with one organization and one user: files, template versions and their import jobs."""

import hashlib
import io
import itertools
import json
import math
import re
import tarfile
import uuid
import zipfile
from dataclasses import dataclass, field
from http.cookies import SimpleCookie

from tests.servers.http import Refusal, Server, now, route

API = "/api/v2"
NO_ID = str(uuid.UUID(int=0))
REDACTED = "*redacted*"
ACTIVE = ("pending", "running", "canceling")
VERSION_NAME = r"(?=.{1,64}$)[A-Za-z0-9]+([_.-][A-Za-z0-9]+)*"
TEMPLATE_NAME = r"(?!(new|create)$)(?=.{1,32}$)[A-Za-z0-9]+(-[A-Za-z0-9]+)*"
MIB = 1 << 20


def _new_id():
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
    job: dict = field(default_factory=lambda: {"id": _new_id()})  # the fields that appear once they are set
    logs: list = field(default_factory=list, repr=False)
    id: str = field(default_factory=_new_id)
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
    id: str = field(default_factory=_new_id)


class CoderServer(Server):
    def __init__(self, organization="acme", token="0123456789-abcdefghijklmnopqrstuv", *, window=60.0, **options):
        super().__init__(**options)
        self.organization, self.organization_id, self.user_id, self.token = organization, _new_id(), _new_id(), token
        self.window, self.rate_limit, self.file_rate_limit = window, 512, 12
        self.provisioners = [{}]  # the tags of each; an untagged job needs an untagged provisioner
        self.templates = {}  # by name
        self.versions, self.files = {}, {}  # by id
        self._digests, self._failures, self._serial = {}, [], itertools.count(1)

    # What a person does. A template is given by name, and a version as the object.

    def push(self, template, files=None, values=None, *, name=None, tags=None, activate=True):
        """Import `files` (name to text; by default the active version's), creating the template if it is new."""
        with self.lock:
            known = self.templates.get(template)
            file_id = known.active.file_id if files is None else self._keep(_pack(files))
            submitted = [{"name": key, "value": value} for key, value in (values or {}).items()]
            version = self.finish(self._add_version(known, file_id, name, "", tags or {}, submitted))
            if not known:
                self._add_template({"name": template}, version)
            elif activate:
                self.promote(version)
            return version

    def promote(self, version):
        with self.lock:
            if version.status != "succeeded":
                raise Refusal(403, "Only versions that have been built successfully can be promoted.")
            if version.archived:
                raise Refusal(400, "The provided template version is archived.")
            version.template.active = version

    def archive(self, version, archived=True):
        with self.lock:
            if version.archived == archived or not version.template:
                raise Refusal(400, "The template version is in that state already, or belongs to no template.")
            if archived and not _unused(version):
                raise Refusal(500, "Unable to archive the version: it is active, in use or still building.")
            version.archived = archived

    def finish(self, version):
        """Let the version's job go as far as it can, as it would while nobody polls."""
        with self.lock:
            self._advance(version)
            self._advance(version)
            return version

    def fail_next_import(self, log_line, error="template import provision for start: terraform plan: exit status 1"):
        self._failures.append((log_line, error))

    # Reading state, secrets included.

    def active(self, template):
        return self.templates[template].active

    def values(self, template):
        return self.active(template).values

    def members(self, template):
        return sorted(self.contents(template))

    def contents(self, template):
        """The regular files of the active version's archive, name to bytes."""
        return _unpack(self.files[self.active(template).file_id])

    # Transport

    def admit(self, request):
        cookie = SimpleCookie(request.headers.get("Cookie", "")).get("coder_session_token")
        token = cookie.value if cookie else request.query.get("coder_session_token")
        if (token or request.headers["Coder-Session-Token"]) != self.token:
            raise Refusal(401, "You are signed out or your session has expired. Please sign in again to continue.")
        limit = self.file_rate_limit if request.path.startswith(f"{API}/files") else self.rate_limit
        self.throttle(request.path, limit, self.window)

    def error_body(self, refusal):
        return {"message": str(refusal), **refusal.extra}

    def throttled_headers(self, seconds):
        return {"Retry-After": math.ceil(seconds)}

    @route("GET", API + "/organizations/{}")
    def _read_organization(self, request, organization):
        self._enter(organization)
        return 200, {"id": self.organization_id, "name": self.organization, "is_default": True}

    # Files

    @route("POST", API + "/files")
    def _upload(self, request):
        kind, archive = request.headers["Content-Type"], request.body
        if kind not in ("application/x-tar", "application/zip"):
            raise Refusal(400, f"Unsupported content type header {kind!r}.")
        if len(archive) > 100 * MIB:
            raise Refusal(400, "Failed to read file from request.", detail="request body too large")
        if kind == "application/zip":
            try:
                with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
                    archive = _pack({name: zipped.read(name) for name in zipped.namelist() if name[-1] != "/"})
            except zipfile.BadZipFile:
                raise Refusal(400, "Incomplete .zip archive file.") from None
        known = len(self.files)
        file_id = self._keep(archive)
        return 201 if len(self.files) > known else 200, {"hash": file_id}

    @route("GET", API + "/files/{}")
    def _download(self, request, id):
        return 200, _find(self.files, id), {"Content-Type": "application/x-tar"}

    def _keep(self, archive):
        file_id = self._digests.setdefault(hashlib.sha256(archive).digest(), _new_id())
        self.files[file_id] = archive
        return file_id

    # Versions

    @route("POST", API + "/organizations/{}/templateversions")
    def _create_version(self, request, organization):
        self._enter(organization)
        body = _body(request)
        tags, submitted = body.get("tags") or {}, body.get("user_variable_values") or []
        _validate(
            **_naming(body),
            storage_method=body.get("storage_method") == "file",
            provisioner=body.get("provisioner") in ("terraform", "echo"),
            file_id=body.get("file_id") and not body.get("example_id"),
            tags=_texts(tags),
            user_variable_values=all(_texts(each) and set(each) == {"name", "value"} for each in submitted),
        )
        template = None if body.get("template_id") in (None, NO_ID) else self._template(body["template_id"])
        _find(self.files, body["file_id"])
        name, message = body.get("name"), body.get("message") or ""
        return 201, self._show_version(self._add_version(template, body["file_id"], name, message, tags, submitted))

    @route("GET", API + "/templateversions/{}")
    def _poll_version(self, request, id):
        version = _find(self.versions, id)
        self._advance(version)
        return 200, self._show_version(version)

    @route("GET", API + "/templates/{}/versions/{}")
    def _version_by_name(self, request, id, name):
        return self._poll_version(request, _find({v.name: v.id for v in self._template(id).versions}, name))

    @route("GET", API + "/templates/{}/versions")
    def _list_versions(self, request, id):
        versions = self._template(id).versions
        if after := request.query.get("after_id"):
            ids = [each.id for each in versions]
            _validate(after_id=after in ids)
            versions = versions[ids.index(after) + 1 :]
        versions = [each for each in versions if not each.archived or request.query.get("include_archived") == "true"]
        versions = versions[_number(request, "offset") :][: _number(request, "limit") or None]
        return 200, [self._show_version(each) for each in versions]

    @route("GET", API + "/templateversions/{}/logs")
    def _read_logs(self, request, id):
        _validate(follow="follow" not in request.query)  # that is a WebSocket
        after = _number(request, "after")
        return 200, [entry for entry in _find(self.versions, id).logs if entry["id"] > after]

    @route("GET", API + "/templateversions/{}/variables")
    def _read_variables(self, request, id):
        version = _find(self.versions, id)
        if version.status in ACTIVE:
            raise Refusal(403, "Job hasn't completed!")
        hidden = {"value": REDACTED, "default_value": REDACTED}
        return 200, [each | hidden if each["sensitive"] else each for each in version.variables]

    @route("PATCH", API + "/templateversions/{}")
    def _rename(self, request, id):
        version, body = _find(self.versions, id), _body(request)
        _validate(**_naming(body))
        if body.get("name") and body["name"] != version.name:
            _refuse_taken(version.template, body["name"])
            version.name = body["name"]
        if body.get("message") is not None:
            version.message = body["message"]
        return 200, self._show_version(version)

    @route("PATCH", API + "/templateversions/{}/cancel")
    def _cancel(self, request, id):
        version = _find(self.versions, id)
        if version.status not in ("pending", "running"):
            raise Refusal(400, "Job has already completed, or been marked as canceled!")
        version.job["canceled_at"] = now()
        if version.status == "pending":  # no provisioner has to be told
            _complete(version, "canceled")
        else:
            version.status = "canceling"
        return 200, {"message": "Job has been marked as canceled..."}

    @route("POST", API + "/templateversions/{}/(archive|unarchive)")
    def _archive(self, request, id, verb):
        version = _find(self.versions, id)
        self.archive(version, verb == "archive")
        return 200, f'template version "{version.name}" {verb}d'

    def _add_version(self, template, file_id, name, message, tags, submitted):
        try:
            declared = _declarations(_unpack(self.files[file_id]))
        except (ValueError, tarfile.TarError) as error:
            raise Refusal(500, "Internal error checking workspace tags", detail=str(error)) from None
        name = name or f"unnamed_{next(self._serial)}"
        _refuse_taken(template, name)
        scope = "user" if tags.get("scope") == "user" else "organization"
        tags = tags | {"scope": scope, "owner": self.user_id if scope == "user" else ""}
        version = Version(name, message, template, file_id, tags, submitted, declared)
        self.versions[version.id] = version
        if template:
            template.versions.append(version)
        return version

    def _show_version(self, version):
        matched = self._matching_provisioners(version)
        job = {"status": version.status, "file_id": version.file_id, "tags": version.tags}
        return {
            "id": version.id,
            "template_id": version.template.id if version.template else NO_ID,
            "organization_id": self.organization_id,
            "name": version.name,
            "message": version.message,
            "readme": "",
            "archived": version.archived,
            "created_at": version.created_at,
            "updated_at": version.job.get("completed_at", version.created_at),
            "created_by": {"id": self.user_id, "username": "admin"},
            "matched_provisioners": {"count": matched, "available": matched},
            "job": job | version.job | {"queue_position": 0, "queue_size": 0},
        }

    # Jobs

    def _matching_provisioners(self, version):
        untagged = {"scope": "organization", "owner": ""}
        offers = [untagged | tags for tags in self.provisioners]
        if version.tags == untagged:
            return offers.count(untagged)
        return sum(version.tags.items() <= offer.items() for offer in offers)

    def _advance(self, version):
        if version.status == "pending" and self._matching_provisioners(version):
            self._pick_up(version)
        elif version.status == "running":
            self._conclude(version)
        elif version.status == "canceling":
            _complete(version, "canceled")

    def _pick_up(self, version):
        # Values carry over from whichever version is active now, not when this one was created.
        offered = dict(version.template.active.values) if version.template else {}
        offered |= {each["name"]: each["value"] for each in reversed(version.submitted)}  # the first entry wins
        version.variables = [e | {"value": offered.get(e["name"], e["default_value"])} for e in version.declared]
        version.status, version.job["started_at"] = "running", now()
        self._log(version, "info", "Parsing template parameters", "")

    def _conclude(self, version):
        archive = self.files[version.file_id]
        missing = [each["name"] for each in version.variables if each["required"] and each["value"] == ""]
        if len(archive) > 4 * MIB:
            _complete(version, "failed", error=f"payload was too big: {len(archive)} > {4 * MIB}")
        elif not any(_is_root_module_file(name) for name in _unpack(archive)):
            _complete(version, "failed", error="No configuration files")
        elif missing:
            error = f"required template variables need values: {', '.join(missing)}"
            _complete(version, "failed", error=error, error_code="REQUIRED_TEMPLATE_VARIABLES")
        elif self._failures:
            line, error = self._failures.pop(0)
            self._log(version, "error", "Detecting persistent resources", line)
            _complete(version, "failed", error=error)
        else:
            self._log(version, "info", "Detecting persistent resources", "Plan: 0 to add, 0 to change, 0 to destroy.")
            _complete(version, "succeeded")

    def _log(self, version, level, stage, output):
        entry = {"id": next(self._serial), "created_at": now(), "log_source": "provisioner"}
        version.logs.append(entry | {"log_level": level, "stage": stage, "output": output})

    # Templates

    @route("POST", API + "/organizations/{}/templates")
    def _create_template(self, request, organization):
        self._enter(organization)
        body = _body(request)
        _validate(
            name=re.fullmatch(TEMPLATE_NAME, str(body.get("name") or "")),
            template_version_id=body.get("template_version_id"),
            display_name=len(body.get("display_name") or "") <= 64,
            description=len(body.get("description") or "") < 128,
        )
        if body["name"] in self.templates:
            raise Refusal(409, f'Template with name "{body["name"]}" already exists.')
        version = _find(self.versions, body["template_version_id"])
        if version.archived or version.template:
            raise Refusal(400, "The template version is archived, or already part of a template.")
        return 201, self._show_template(self._add_template(body, version))  # the job's state goes unchecked

    @route("GET", API + "/organizations/{}/templates/{}")
    def _template_by_name(self, request, organization, name):
        self._enter(organization)
        return 200, self._show_template(_find(self.templates, name))

    @route("GET", API + "/templates/{}")
    def _template_by_id(self, request, id):
        return 200, self._show_template(self._template(id))

    @route("PATCH", API + "/templates/{}/versions")
    def _promote(self, request, id):
        template, body = self._template(id), _body(request)
        _validate(id=body.get("id"))
        version = _find(self.versions, body["id"])
        if version.template is not template:
            raise Refusal(400, "The provided template version doesn't belong to the specified template.")
        self.promote(version)
        return 200, {"message": "Updated the active template version!"}

    @route("POST", API + "/templates/{}/versions/archive")
    def _archive_unused(self, request, id):
        everything = _body(request).get("all")
        unused = [each for each in self._template(id).versions if _unused(each) and not each.archived]
        chosen = [each for each in unused if everything or each.status == "failed"]
        for version in chosen:
            version.archived = True
        return 200, {"template_id": id, "archived_ids": [each.id for each in chosen]}

    def _add_template(self, settings, version):
        version.template = self.templates[settings["name"]] = Template(settings["name"], version, [version], settings)
        return version.template

    def _show_template(self, template):
        ids = {"id": template.id, "organization_id": self.organization_id, "active_version_id": template.active.id}
        return ids | {"name": template.name, "provisioner": "terraform"}

    def _template(self, id):
        return _find({each.id: each for each in self.templates.values()}, id)

    def _enter(self, organization):
        _find(dict.fromkeys((self.organization, self.organization_id, "default")), organization)


def _find(things, key):
    if not isinstance(key, str) or key not in things:
        raise Refusal(404, "Resource not found or you do not have access to this resource")
    return things[key]


def _body(request):
    if not isinstance(request.json, dict):
        raise Refusal(400, "Request body must be valid JSON.")
    return request.json


def _validate(**fields):
    if failed := [{"field": name, "detail": "is missing or not valid"} for name, good in fields.items() if not good]:
        raise Refusal(400, "Validation failed.", validations=failed)


def _naming(body):
    name = not body.get("name") or re.fullmatch(VERSION_NAME, str(body["name"]))
    return {"name": name, "message": len(body.get("message") or "") <= MIB}


def _texts(mapping):
    return isinstance(mapping, dict) and all(isinstance(value, str) for value in mapping.values())


def _number(request, name):
    text = request.query.get(name) or "0"
    _validate(**{name: text.isdecimal()})
    return int(text)


def _refuse_taken(template, name):
    if template and any(each.name == name for each in template.versions):
        raise Refusal(409, f'A template version with name "{name}" already exists for this template.')


def _unused(version):
    return version is not version.template.active and not version.in_use and version.status not in ACTIVE


def _complete(version, status, **fields):
    version.status = status
    version.job |= fields | {"completed_at": now()}


# Archives, and the `variable` blocks in them

TOKEN = re.compile(
    r"""(?P<skip>[ \t\r]+|(?:\#|//)[^\n]*|/\*.*?\*/)
      | <<-?(?P<marker>\w+)\r?\n(?:.*?\n)??[ \t]*(?P=marker)\b
      | "(?:\\.|\$\$\{|\$\{[^{}\n]*\}|[^"\\\n])*"
      | [\w.+-]+ | .""",
    re.VERBOSE | re.DOTALL,
)
BRACKETS = {"{": "}", "[": "]", "(": ")"}


def _pack(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in sorted(files.items()):
            data, member = content.encode() if isinstance(content, str) else content, tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def _unpack(data):
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:  # "r:" refuses a compressed one
        members = [each for each in archive if each.isfile() and ".." not in each.name]
        return {each.name.removeprefix("./"): archive.extractfile(each).read() for each in members}


def _is_root_module_file(name):
    return "/" not in name and name.endswith((".tf", ".tf.json"))


def _declarations(files):
    blocks = {}
    for name in sorted(filter(_is_root_module_file, files)):
        text = files[name].decode()
        blocks |= json.loads(text).get("variable", {}) if name.endswith(".json") else dict(_variable_blocks(text))
    declared = []
    for name, block in blocks.items():
        default = block.get("default")
        text = default if isinstance(default, str) else json.dumps(default, separators=(",", ":"), sort_keys=True)
        declared.append(
            {
                "name": name,
                "description": block.get("description", ""),
                "type": block.get("type", ""),
                "default_value": "" if default is None else text,
                "required": default is None,
                "sensitive": block.get("sensitive", False),
            }
        )
    return declared


def _variable_blocks(text):
    tokens = (match[0] for match in TOKEN.finditer(text) if not match["skip"])
    for statement in _split(_nest(tokens), "\n"):
        match statement:
            case ["variable", str(label), ["{", *body, "}"]]:
                block = {}
                for name, _, *value in _split(body, "\n"):
                    if name == "type":
                        block[name] = _flat(value)
                    elif name in ("default", "description", "sensitive"):
                        block[name] = _literal(value)
                yield label.strip('"'), block


def _nest(tokens, closer=None):
    """Group tokens by their brackets: a group is a list that starts and ends with its own."""
    items = []
    for token in tokens:
        if token == closer:
            return [*items, token]
        if token in BRACKETS.values():
            raise ValueError(f"unexpected {token}")
        items.append([token, *_nest(tokens, BRACKETS[token])] if token in BRACKETS else token)
    if closer:
        raise ValueError(f"missing {closer}")
    return items


def _split(items, *separators):
    return [list(run) for apart, run in itertools.groupby(items, lambda item: item in separators) if not apart]


def _flat(items):
    return "".join(_flat(item) if isinstance(item, list) else item for item in items)


def _literal(items):
    match items:
        case [["[", *body, "]"]]:
            return [_literal(each) for each in _split(body, ",", "\n")]
        case [["{", *body, "}"]]:
            return {key.strip('"'): _literal(value) for key, _, *value in _split(body, ",", "\n")}
        case [str(heredoc)] if heredoc.startswith("<<"):
            return "".join(heredoc.splitlines(keepends=True)[1:-1])
    return json.loads(_flat(items).replace("$${", "${").replace("%%{", "%{"))
