"""A stateful Coder deployment with one organization and one user: files, template versions and their import jobs."""

import hashlib
import io
import itertools
import math
import re
import tarfile
import zipfile
from http.cookies import SimpleCookie

from tests.servers.coder_archives import declarations, is_root_module_file, pack, unpack
from tests.servers.coder_objects import (
    ACTIVE,
    API,
    MIB,
    NO_ID,
    REDACTED,
    TEMPLATE_NAME,
    Template,
    Version,
    all_text,
    body_of,
    complete,
    is_unused,
    look_up,
    naming,
    new_id,
    query_number,
    refuse_taken,
    unreadable_in_form,
    validate,
)
from tests.servers.http import Refusal, Server, now, route


class CoderServer(Server):
    def __init__(self, organization="acme", token="0123456789-abcdefghijklmnopqrstuv", *, window=60.0, **options):
        super().__init__(**options)
        self.organization, self.organization_id, self.user_id, self.token = organization, new_id(), new_id(), token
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
            file_id = known.active.file_id if files is None else self._keep(pack(files))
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
            if archived and not is_unused(version):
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
        return unpack(self.files[self.active(template).file_id])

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
                    archive = pack({name: zipped.read(name) for name in zipped.namelist() if name[-1] != "/"})
            except zipfile.BadZipFile:
                raise Refusal(400, "Incomplete .zip archive file.") from None
        known = len(self.files)
        file_id = self._keep(archive)
        return 201 if len(self.files) > known else 200, {"hash": file_id}

    @route("GET", API + "/files/{}")
    def _download(self, request, id):
        return 200, look_up(self.files, id), {"Content-Type": "application/x-tar"}

    def _keep(self, archive):
        file_id = self._digests.setdefault(hashlib.sha256(archive).digest(), new_id())
        self.files[file_id] = archive
        return file_id

    # Versions

    @route("POST", API + "/organizations/{}/templateversions")
    def _create_version(self, request, organization):
        self._enter(organization)
        body = body_of(request)
        tags, submitted = body.get("tags") or {}, body.get("user_variable_values") or []
        validate(
            **naming(body),
            storage_method=body.get("storage_method") == "file",
            provisioner=body.get("provisioner") in ("terraform", "echo"),
            file_id=body.get("file_id") and not body.get("example_id"),
            tags=all_text(tags),
            user_variable_values=all(all_text(each) and set(each) == {"name", "value"} for each in submitted),
        )
        template = None if body.get("template_id") in (None, NO_ID) else self._template(body["template_id"])
        look_up(self.files, body["file_id"])
        name, message = body.get("name"), body.get("message") or ""
        return 201, self._show_version(self._add_version(template, body["file_id"], name, message, tags, submitted))

    @route("GET", API + "/templateversions/{}")
    def _poll_version(self, request, id):
        version = look_up(self.versions, id)
        self._advance(version)
        return 200, self._show_version(version)

    @route("GET", API + "/templates/{}/versions/{}")
    def _version_by_name(self, request, id, name):
        return self._poll_version(request, look_up({v.name: v.id for v in self._template(id).versions}, name))

    @route("GET", API + "/templates/{}/versions")
    def _list_versions(self, request, id):
        versions = self._template(id).versions
        if after := request.query.get("after_id"):
            ids = [each.id for each in versions]
            validate(after_id=after in ids)
            versions = versions[ids.index(after) + 1 :]
        versions = [each for each in versions if not each.archived or request.query.get("include_archived") == "true"]
        versions = versions[query_number(request, "offset") :][: query_number(request, "limit") or None]
        return 200, [self._show_version(each) for each in versions]

    @route("GET", API + "/templateversions/{}/logs")
    def _read_logs(self, request, id):
        validate(follow="follow" not in request.query)  # that is a WebSocket
        after = query_number(request, "after")
        return 200, [entry for entry in look_up(self.versions, id).logs if entry["id"] > after]

    @route("GET", API + "/templateversions/{}/variables")
    def _read_variables(self, request, id):
        version = look_up(self.versions, id)
        if version.status in ACTIVE:
            raise Refusal(403, "Job hasn't completed!")
        hidden = {"value": REDACTED, "default_value": REDACTED}
        return 200, [each | hidden if each["sensitive"] else each for each in version.variables]

    @route("PATCH", API + "/templateversions/{}")
    def _rename(self, request, id):
        version, body = look_up(self.versions, id), body_of(request)
        validate(**naming(body))
        if body.get("name") and body["name"] != version.name:
            refuse_taken(version.template, body["name"])
            version.name = body["name"]
        if body.get("message") is not None:
            version.message = body["message"]
        return 200, self._show_version(version)

    @route("PATCH", API + "/templateversions/{}/cancel")
    def _cancel(self, request, id):
        version = look_up(self.versions, id)
        if version.status not in ("pending", "running"):
            raise Refusal(400, "Job has already completed, or been marked as canceled!")
        version.job["canceled_at"] = now()
        if version.status == "pending":  # no provisioner has to be told
            complete(version, "canceled")
        else:
            version.status = "canceling"
        return 200, {"message": "Job has been marked as canceled..."}

    @route("POST", API + "/templateversions/{}/(archive|unarchive)")
    def _archive(self, request, id, verb):
        version = look_up(self.versions, id)
        self.archive(version, verb == "archive")
        return 200, f'template version "{version.name}" {verb}d'

    def _add_version(self, template, file_id, name, message, tags, submitted):
        try:
            declared = declarations(unpack(self.files[file_id]))
        except (ValueError, tarfile.TarError) as error:
            raise Refusal(500, "Internal error checking workspace tags", detail=str(error)) from None
        name = name or f"unnamed_{next(self._serial)}"
        refuse_taken(template, name)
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
            complete(version, "canceled")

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
            complete(version, "failed", error=f"payload was too big: {len(archive)} > {4 * MIB}")
        elif not any(is_root_module_file(name) for name in unpack(archive)):
            complete(version, "failed", error="No configuration files")
        elif missing:
            error = f"required template variables need values: {', '.join(missing)}"
            complete(version, "failed", error=error, error_code="REQUIRED_TEMPLATE_VARIABLES")
        elif unreadable := unreadable_in_form(version.variables):
            # Coder would import it, and then fail to draw the form for a new workspace.
            complete(version, "failed", error=f"implied type for variable {unreadable[0]}: it is not JSON")
        elif self._failures:
            line, error = self._failures.pop(0)
            self._log(version, "error", "Detecting persistent resources", line)
            complete(version, "failed", error=error)
        else:
            self._log(version, "info", "Detecting persistent resources", "Plan: 0 to add, 0 to change, 0 to destroy.")
            complete(version, "succeeded")

    def _log(self, version, level, stage, output):
        entry = {"id": next(self._serial), "created_at": now(), "log_source": "provisioner"}
        version.logs.append(entry | {"log_level": level, "stage": stage, "output": output})

    # Templates

    @route("POST", API + "/organizations/{}/templates")
    def _create_template(self, request, organization):
        self._enter(organization)
        body = body_of(request)
        validate(
            name=re.fullmatch(TEMPLATE_NAME, str(body.get("name") or "")),
            template_version_id=body.get("template_version_id"),
            display_name=len(body.get("display_name") or "") <= 64,
            description=len(body.get("description") or "") < 128,
        )
        if body["name"] in self.templates:
            raise Refusal(409, f'Template with name "{body["name"]}" already exists.')
        version = look_up(self.versions, body["template_version_id"])
        if version.archived or version.template:
            raise Refusal(400, "The template version is archived, or already part of a template.")
        return 201, self._show_template(self._add_template(body, version))  # the job's state goes unchecked

    @route("GET", API + "/organizations/{}/templates/{}")
    def _template_by_name(self, request, organization, name):
        self._enter(organization)
        return 200, self._show_template(look_up(self.templates, name))

    @route("GET", API + "/templates/{}")
    def _template_by_id(self, request, id):
        return 200, self._show_template(self._template(id))

    @route("PATCH", API + "/templates/{}/versions")
    def _promote(self, request, id):
        template, body = self._template(id), body_of(request)
        validate(id=body.get("id"))
        version = look_up(self.versions, body["id"])
        if version.template is not template:
            raise Refusal(400, "The provided template version doesn't belong to the specified template.")
        self.promote(version)
        return 200, {"message": "Updated the active template version!"}

    @route("POST", API + "/templates/{}/versions/archive")
    def _archive_unused(self, request, id):
        everything = body_of(request).get("all")
        unused = [each for each in self._template(id).versions if is_unused(each) and not each.archived]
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
        return look_up({each.id: each for each in self.templates.values()}, id)

    def _enter(self, organization):
        look_up(dict.fromkeys((self.organization, self.organization_id, "default")), organization)
