"""Signs that this machine is not the one that should be applying: the wrong key, no cluster, an old checkout."""

from __future__ import annotations

from varsmith.core.ports.cluster import ClusterObjects
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.sync.working_tree import WorkingTree
from varsmith.core.targets.delivery import Intent, Purpose
from varsmith.core.versions.content import Content
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import State
from varsmith.language.problems import (
    Problem,
    failure,
    warning,
)
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Project
from varsmith.model.manifest.references import object_references


class Guards(NamedTuple):
    """`apply` and `run` share them."""

    project: Project
    keyring: Keyring
    cluster: ClusterObjects
    tree: WorkingTree

    def check_machine(self, evaluation: Evaluation, content: Content, state: State, intent: Intent) -> None:
        if content.has_secrets and state.key and not intent.adopt:
            self.keyring.require(state.key, "--adopt moves on without it")
        if state.reads_cluster and self._needs_cluster(evaluation) and not self.cluster.is_configured():
            message = "the last apply read optional sources from a cluster, and none is configured here"
            raise failure("cluster", message, hint="Their values must not count as removed. Set KUBECONFIG.")

    def check_checkout(self, state: State, intent: Intent) -> list[Problem]:
        if intent.force or intent.purpose is not Purpose.APPLY or not state.commit or not self.tree.commit:
            return []
        if state.commit != self.tree.commit:
            return self.tree.lacks(state.commit)
        if state.dirty and not self.tree.is_dirty:
            message = f"the last apply had changes that commit {state.commit[:12]} lacks, and this may undo them"
            return [warning("behind", message, hint="`varsmith history` says who made it.")]
        return []

    def note_machine(self, evaluation: Evaluation, state: State) -> None:
        """Puts in `state` what the next apply's guards compare with."""
        if self.tree.commit:
            state.commit, state.dirty = self.tree.commit, self.tree.is_dirty
        state.reads_cluster = self._needs_cluster(evaluation) and self.cluster.is_configured()

    def _needs_cluster(self, evaluation: Evaluation) -> bool:
        """Whether the stack names a ConfigMap or Secret that the project does not hold."""
        references = (reference for level in evaluation.levels for reference in object_references(level.spec))
        return any(self.project.data_object(kind, name, evaluation.namespace) is None for kind, name in references)
