"""What the operator was started with."""

from __future__ import annotations

from varsmith.language.tuples import NamedTuple


class Settings(NamedTuple):
    namespaces: list[str]  # empty for all
    home: str  # the namespace of the key and of the leader's Lease
    interval: float
    settle: float  # seconds for which a stack's inputs must be quiet
    grace: float  # the same, once a layer or an optional source has gone away
    allowed_addresses: list[str]
    listen: str | None
    workers: int
    verbose: bool
    reads_cluster_layers: bool = False

    def allows_jobs_in(self, namespace: str) -> bool:
        """A Job at home could read the key, which matters unless that key serves no other namespace."""
        return namespace != self.home or self.namespaces == [namespace]
