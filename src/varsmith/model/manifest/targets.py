"""Schema: where values go."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from msgspec import field

from varsmith.model.manifest.base import Part, doc
from varsmith.model.manifest.sources import Address, ObjectName, ValueFrom

Organization = Annotated[str, doc("The organization.")]
Timeout = Annotated[int, doc("Seconds to wait for it to end.")]


class Policy(Part):
    """What may be touched in a workspace, variable set or Secret. Each field is inherited on its own."""

    on_drift_strategy: Annotated[
        Literal["tolerate", "reconcile", "ignore"] | None,
        doc("tolerate (default): revert edits to ours. reconcile: also delete nobody's. ignore: keep edits."),
    ] = None
    include: Annotated[list[str] | None, doc("Globs. Touch only names that match one.")] = None
    exclude: Annotated[list[str] | None, doc("Globs. Never touch names that match one.")] = None
    prune: Annotated[bool | None, doc("false: release a variable instead of deleting it.")] = None
    adopt: Annotated[bool | None, doc("Allow overwriting or deleting a sensitive variable that is nobody's.")] = None


class FileTarget(Part):
    """A var file."""

    path: Annotated[str, doc("A path that ends in .tfvars or .tfvars.json.", r"^[^\x00]*\.tfvars(\.json)?$")]


class Shared(Part, kw_only=True):
    policy: Policy | None = None


class WorkspaceTarget(Shared):
    """An HCP Terraform or Terraform Enterprise workspace. Defaults come from the module's backend block."""

    address: Address | None = None
    organization: Organization | None = None
    name: ObjectName | None = None
    run: Annotated[Literal["none", "plan", "apply"], doc("The run to start after a change.")] = "none"
    timeout: Timeout = 3600
    token_from: ValueFrom | None = None


class VariableSetTarget(Shared):
    """An HCP Terraform or Terraform Enterprise variable set, created if need be."""

    name: Annotated[str, doc("The set's name.")]
    address: Address | None = None
    organization: Organization | None = None
    workspaces: Annotated[list[str], doc("Names of workspaces to attach it to.")] = []
    projects: Annotated[list[str], doc("Names of projects to attach it to.")] = []
    is_global: Annotated[bool | None, doc("Apply it to every workspace.")] = field(default=None, name="global")
    priority: Annotated[bool | None, doc("Let it beat workspace variables and -var.")] = None
    token_from: ValueFrom | None = None


class CoderTarget(Part):
    """A Coder template, created if need be."""

    template: Annotated[str, doc("The template's name.", r"^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$")]
    address: Address | None = None
    organization: Organization | None = None
    tags: Annotated[dict[str, str] | None, doc("Provisioner tags. Default: those of the active version.")] = None
    activate: Annotated[bool, doc("Make each new version the active one.")] = True
    timeout: Timeout = 600
    token_from: ValueFrom | None = None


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


class SecretTarget(Shared):
    """A Kubernetes Secret in the stack's namespace."""

    name: ObjectName
    format: Annotated[
        Literal["keys", "env", "tfvars"], doc("keys: a key a variable. env: for envFrom. tfvars: one JSON var file.")
    ] = "keys"
    key: Annotated[str, doc("The key of the tfvars format's file.", r"^[-._a-zA-Z0-9]+$")] = "terraform.tfvars.json"
    notify: list[Notify] = []


class JobTarget(Part):
    """A Kubernetes Job that runs the stack's tasks, once a version."""

    image: Annotated[str, doc("Needs the engine and sh, and git for a git module.")] = (
        "ghcr.io/opentofu/opentofu:1.11.5"
    )
    engine: Annotated[Literal["tofu", "terraform"], doc("The program in the image.")] = "tofu"
    service_account_name: ObjectName | None = None
    approve: Annotated[str, doc("auto, or the digest of the version to apply.", r"^(auto|[0-9a-f]{7,64})$")] | None = (
        None
    )
    destroy_on_delete: Annotated[bool, doc("Run the -delete tasks when the stack is deleted.")] = False
    timeout: Timeout = 3600


class Target(Shared):
    one_of: ClassVar = ("file", "workspace", "variableSet", "coder", "secret", "job")
    file: FileTarget | None = None
    workspace: WorkspaceTarget | None = None
    variable_set: VariableSetTarget | None = None
    coder: CoderTarget | None = None
    secret: SecretTarget | None = None
    job: JobTarget | None = None
