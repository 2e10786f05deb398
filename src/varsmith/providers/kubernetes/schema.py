"""Schema: the secret and job targets."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from varsmith.model.manifest.base import Part, digest_field, doc
from varsmith.model.manifest.sources import ObjectName
from varsmith.model.manifest.targets import Capabilities, SharedSpec, TargetSpec, Timeout


class Notify(Part):
    """A tofu-controller or GalleyBytes resource to nudge after a change."""

    api_version: Annotated[
        str,
        doc(
            "infra.contrib.fluxcd.io/... or tf.galleybytes.com/...",
            r"^(infra\.contrib\.fluxcd\.io|tf\.galleybytes\.com)/\w+$",
        ),
    ]
    name: ObjectName
    kind: Annotated[Literal["Terraform"], doc("Both operators call their resource this.")] = "Terraform"


class SecretSpec(SharedSpec):
    """A Kubernetes Secret in the stack's namespace."""

    capabilities: ClassVar = Capabilities(is_shared=True, marks_owner=True)
    name: ObjectName
    format: Annotated[
        Literal["keys", "env", "tfvars"], doc("keys: a key a variable. env: for envFrom. tfvars: one JSON var file.")
    ] = "keys"
    key: Annotated[str, doc("The key of the tfvars format's file.", r"^[-._a-zA-Z0-9]+$")] = "terraform.tfvars.json"
    notify: list[Notify] = []


class JobSpec(TargetSpec):
    """A Kubernetes Job that runs the stack's tasks, once a version."""

    capabilities: ClassVar = Capabilities(takes_module=True, holds_state=True)
    image: Annotated[str, doc("Needs the engine and sh, and git for a git module.")] = (
        "ghcr.io/opentofu/opentofu:1.11.5"
    )
    engine: Annotated[Literal["tofu", "terraform"], doc("The program in the image.")] = "tofu"
    service_account_name: ObjectName | None = None
    approve: (
        Annotated[str, digest_field("auto, or the digest of the version to apply.", r"^(auto|[0-9a-f]{7,64})$")] | None
    ) = None
    destroy_on_delete: Annotated[bool, doc("Run the -delete tasks when the stack is deleted.")] = False
    timeout: Timeout = 3600
