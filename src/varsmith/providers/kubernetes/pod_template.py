"""Schema: what a manifest may add to a Job's pod. No field of it can weaken the pod's security settings."""

from __future__ import annotations

from typing import Annotated, ClassVar, TypeVar

from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import doc, field
from varsmith.model.manifest.sources import NameRef, ObjectName

_N = TypeVar("_N", "NameRef", "Volume")
_Source = Annotated[dict[str, Value] | None, doc("This kind of volume, as a pod has it.")]
_VolumeName = Annotated[str, doc("The volume's name.", r"^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")]


class Volume(Part):
    """A volume, of a kind that the restricted Pod Security Standard allows."""

    one_of: ClassVar = (
        *("configMap", "csi", "downwardAPI", "emptyDir"),
        *("ephemeral", "persistentVolumeClaim", "projected", "secret"),
    )
    name: _VolumeName
    config_map: _Source = None
    csi: _Source = None
    downward_api: _Source = field(default=None, name="downwardAPI")
    empty_dir: _Source = None
    ephemeral: _Source = None
    persistent_volume_claim: _Source = None
    projected: _Source = None
    secret: _Source = None


class VolumeMount(Part):
    """Where every task finds one of the volumes."""

    name: _VolumeName
    mount_path: Annotated[str, doc("An absolute path, outside /varsmith.", r"^/[^:]*$")]
    sub_path: Annotated[str | None, doc("Mount only this part of the volume.")] = None
    read_only: Annotated[bool, doc("Allow no writing.")] = False


class Resources(Part):
    """For each task's container. They run one at a time, so the pod needs this once."""

    requests: Annotated[dict[str, Value], doc("By resource, such as cpu and memory, what is reserved.")] = {}
    limits: Annotated[dict[str, Value], doc("By resource, the most that may be used.")] = {}


class PodTemplate(Part):
    """Where the Job's pod runs, and what it has besides its tasks."""

    labels: Annotated[dict[str, str], doc("More labels for the pod.")] = {}
    annotations: Annotated[dict[str, str], doc("More annotations for the pod.")] = {}
    node_selector: Annotated[dict[str, str], doc("Labels that its node must have.")] = {}
    tolerations: Annotated[list[dict[str, Value]], doc("The taints that it tolerates, as a pod has them.")] = []
    affinity: Annotated[dict[str, Value], doc("nodeAffinity, podAffinity and podAntiAffinity, as in a pod.")] = {}
    priority_class_name: Annotated[ObjectName, doc("The PriorityClass of the pod.")] | None = None
    image_pull_secrets: Annotated[list[NameRef], doc("Secrets with logins for the image's registry.")] = []
    resources: Resources | None = None
    volumes: list[Volume] = []
    volume_mounts: list[VolumeMount] = []

    def over(self, weaker: PodTemplate) -> PodTemplate:
        """Maps are merged by key, and lists add up."""
        ours, theirs = self.resources or Resources(), weaker.resources or Resources()
        mounts = [*weaker.volume_mounts, *self.volume_mounts]
        return self.replaced(
            labels=weaker.labels | self.labels,
            annotations=weaker.annotations | self.annotations,
            node_selector=weaker.node_selector | self.node_selector,
            tolerations=[*weaker.tolerations, *self.tolerations],
            affinity=weaker.affinity | self.affinity,
            priority_class_name=self.priority_class_name or weaker.priority_class_name,
            image_pull_secrets=_last_of_each([*weaker.image_pull_secrets, *self.image_pull_secrets]),
            resources=Resources(requests=theirs.requests | ours.requests, limits=theirs.limits | ours.limits),
            volumes=_last_of_each([*weaker.volumes, *self.volumes]),
            volume_mounts=list({mount.mount_path: mount for mount in mounts}.values()),
        )


def _last_of_each(named: list[_N]) -> list[_N]:
    return list({each.name: each for each in named}.values())
