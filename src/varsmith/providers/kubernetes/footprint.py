"""What a stack's targets do in the cluster, as far as the operator must know before it plans."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.targets import TargetEntry
from varsmith.providers.kubernetes.schema import JobSpec, SecretSpec


class Footprint(NamedTuple):
    written_secrets: Sequence[str]
    job_engine: str | None  # None if it runs no Job
    destroyers: Sequence[TargetEntry]  # the targets that destroy what they applied when the stack is deleted

    @property
    def runs_jobs(self) -> bool:
        return self.job_engine is not None


def footprint_of(stack: Stack) -> Footprint:
    targets = stack.spec.targets
    return Footprint(
        [entry.spec.name for entry in targets if isinstance(entry.spec, SecretSpec)],
        next((entry.spec.engine for entry in targets if isinstance(entry.spec, JobSpec)), None),
        [entry for entry in targets if isinstance(entry.spec, JobSpec) and entry.spec.destroy_on_delete],
    )
