"""A `podTemplate`, checked and turned into the parts of a pod."""

from __future__ import annotations

import hashlib
import json
import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from varsmith.language.problems import Problem, error
from varsmith.model.manifest.written import as_written
from varsmith.providers.kubernetes.pod_template import PodTemplate

_OWN_VOLUMES = ("input", "work", "tmp")
_OWN_LABELS = ("varsmith.dev/", "batch.kubernetes.io/")
_OLDER_JOB_LABELS = ("job-name", "controller-uid")
# These annotations are an older way to set a pod's seccomp and AppArmor profiles.
_SECURITY_DOMAINS = ("security.alpha.kubernetes.io", "security.beta.kubernetes.io")


def template_faults(template: PodTemplate) -> Iterator[Problem]:
    for name in template.labels:
        if name.startswith(_OWN_LABELS) or name in _OLDER_JOB_LABELS:
            yield error("manifest", f"the label {name} is the Job's own", template.at("labels"))
    for name in template.annotations:
        if name.partition("/")[0].endswith(_SECURITY_DOMAINS):
            message = f"the annotation {name} would change the pod's security settings"
            yield error("manifest", message, template.at("annotations"))
    for volume in template.volumes:
        if volume.name in _OWN_VOLUMES:
            yield error("manifest", f'the volume "{volume.name}" is the Job\'s own', volume.at(), "Rename it.")
    for mount in template.volume_mounts:
        path = PurePosixPath(posixpath.normpath("/" + mount.mount_path.lstrip("/")))
        if mount.name not in (volume.name for volume in template.volumes):
            yield error("manifest", f'podTemplate has no volume "{mount.name}"', mount.at())
        elif path.is_relative_to("/varsmith") or str(path) in ("/", "/tmp"):
            yield error("manifest", f"a mount at {path} would hide the Job's own files", mount.at())


def as_json(template: PodTemplate | None) -> dict[str, Any]:
    """The fields that are set, as a pod spells them."""
    return as_written(template or PodTemplate())


def template_digest(template: PodTemplate | None) -> str:
    """Empty for none, as for a Job that was started before there were templates."""
    fields = as_json(template)
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:12] if fields else ""
