"""The stacks that a store has a history of, each with its name and labels if it still exists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from varsmith.core.versions.store import Store
from varsmith.language.problems import Problem, VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.manifest.schema import StackSpec
from varsmith.providers.kubernetes.cluster import ClusterView


class Member(NamedTuple):
    owner: str
    title: str
    labels: Mapping[str, str] | None = None  # None if it has been removed, or is another project's


class Fleet(NamedTuple):
    members: Sequence[Member]
    problems: Sequence[Problem]


def project_fleet(store: Store, project: Project) -> Fleet:
    return Fleet(_members(store.owners(), project.stacks.values()), project.problems)


def cluster_fleet(store: Store, cluster: ClusterView, namespace: str) -> Fleet:
    """Two lists, however many stacks there are. `namespace` may be "*"."""
    from varsmith.providers.common.addresses import ApiError
    from varsmith.providers.kubernetes.project import VAR_STACK
    from varsmith.providers.kubernetes.store import KubernetesStore

    assert isinstance(store, KubernetesStore)
    try:
        owners, problems = store.read_heads(namespace)
    except ApiError as cause:
        if cause.status != 403 or namespace != "*":
            raise
        raise VarsmithError(cause.problems[0]._replace(hint="-n NAMESPACE needs the right in that one only.")) from None
    try:
        bodies = cluster.client().list(VAR_STACK, namespace)
    except ApiError as cause:
        if cause.status != 404:  # the store is also used with no operator, and so with no CRDs
            raise
        bodies = []
    stacks = []
    for body in bodies:
        metadata, spec = body["metadata"], StackSpec(owner=(body.get("spec") or {}).get("owner"))
        stack = Stack(metadata["name"], metadata["namespace"], metadata.get("labels") or {}, spec)
        if stack.owner.startswith(f"{stack.namespace}/"):  # no tenant can put its name on another's history
            stacks.append(stack)
    return Fleet(_members(owners, stacks), problems)


def _members(owners: Sequence[str], stacks: Iterable[Stack]) -> list[Member]:
    present = {stack.owner: Member(stack.owner, stack.title, stack.labels) for stack in stacks}
    return [present.get(owner) or Member(owner, owner.removeprefix("default/")) for owner in owners]
