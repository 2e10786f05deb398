"""Schema: the secret and job targets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

from varsmith.language.problems import Problem, error
from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import digest_field, doc, fields_of
from varsmith.model.manifest.sources import ObjectName
from varsmith.model.manifest.targets import Capabilities
from varsmith.plugins import SharedSpec, TargetSpec
from varsmith.providers.kubernetes.pod_template import PodTemplate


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
    kind: Annotated[Literal["Terraform"], doc("The resource's kind.")] = "Terraform"
    wait: Annotated[bool, doc("The stack is Ready only when this tofu-controller resource is, on the new values.")] = (
        False
    )

    @property
    def is_flux(self) -> bool:
        return self.api_version.startswith("infra.contrib.fluxcd.io/")


class SecretSpec(SharedSpec):
    """A Kubernetes Secret in the stack's namespace."""

    capabilities: ClassVar = Capabilities(is_shared=True, marks_owner=True)
    name: ObjectName
    format: Annotated[
        Literal["keys", "env", "tfvars"], doc("keys: a key a variable. env: for envFrom. tfvars: one JSON var file.")
    ] = "keys"
    key: Annotated[str, doc("The key of the tfvars format's file.", r"^[-._a-zA-Z0-9]+$")] = "terraform.tfvars.json"
    notify: list[Notify] = []

    def faults(self) -> Iterator[Problem]:
        for consumer in self.notify:
            if consumer.wait and not consumer.is_flux:
                hint = "Only tofu-controller's status says which request it has handled."
                yield error("manifest", f"cannot wait for {consumer.kind} {consumer.name}", consumer.at("wait"), hint)


class JobSpec(TargetSpec):
    """A Kubernetes Job that runs the stack's tasks, once a version."""

    capabilities: ClassVar = Capabilities(takes_module=True, holds_state=True)
    image: Annotated[str, doc("Needs the engine and sh, and git for a git module.")] = (
        "ghcr.io/opentofu/opentofu:1.11.5"
    )
    engine: Annotated[Literal["tofu", "terraform"], doc("The program in the image.")] = "tofu"
    service_account_name: Annotated[ObjectName | None, doc("The pod's account, which needs rights to the state.")] = (
        None
    )
    approve: (
        Annotated[
            str,
            digest_field(
                "auto, or the digest of the version to apply. Unset, Jobs only plan.", r"^(auto|[0-9a-f]{7,64})$"
            ),
        ]
        | None
    ) = None
    destroy_on_delete: Annotated[bool, doc("Run the -delete tasks when the stack is deleted.")] = False
    outputs: Annotated[
        bool | None,
        doc("Keep the outputs of a module with its own backend in a Secret. true: must. false: never. Unset: try."),
    ] = None
    timeout: Annotated[int, doc("Seconds until Kubernetes stops the Job.")] = 3600
    pod_template: PodTemplate | None = None

    def faults(self) -> Iterator[Problem]:
        from varsmith.providers.kubernetes.pod_additions import template_faults

        return template_faults(self.pod_template or PodTemplate())

    def over(self, weaker: TargetSpec) -> Self | None:
        """A stack has one Job, so a weaker level's entry gives the fields that this one leaves out."""
        if not isinstance(weaker, JobSpec):
            return None
        written = {name: node for spec in (weaker, self) for name, node in spec._written().items()}
        left_out = (field.attribute for name, field in fields_of(JobSpec).items() if name not in self._written())
        merged = self.replaced(**{name: getattr(weaker, name) for name in left_out})
        if self.pod_template and weaker.pod_template:
            merged.pod_template = self.pod_template.over(weaker.pod_template)
        merged.__dict__["node"] = Value(written, self.node.where)
        return merged

    def _written(self) -> dict[str, Value]:
        fields = self.node.data if isinstance(self.node.data, dict) else {}
        return {name: node for name, node in fields.items() if not node.null}
