"""What a caller's manifests may read, run and reach."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from varsmith.language.places import Location
from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level, Stack
    from varsmith.model.manifest.targets import TargetEntry


class FetchRules(NamedTuple):
    """How a module may be fetched from a repository."""

    environ: Mapping[str, str]  # for the program that fetches
    cache: str | None  # the folder of checkouts; None for the user's own cache
    cache_part: str  # within it; callers with different parts never get each other's checkouts
    is_isolated: bool  # remote URLs only, and none of this machine's logins or settings
    follows_redirects: bool


class Access(ABC):
    """Every method is abstract, so each front must decide. Files are granted separately, through `Files`."""

    @property
    @abstractmethod
    def environ(self) -> Mapping[str, str]:
        """The environment that manifests and logins may read."""

    @property
    @abstractmethod
    def is_offline(self) -> bool: ...

    @abstractmethod
    def permit_stack(self, stack: Stack, levels: Sequence[Level]) -> None:
        """Like each `permit` method, it raises VarsmithError to refuse."""

    @abstractmethod
    def permit_target(self, entry: TargetEntry) -> None: ...

    @abstractmethod
    def permit_local_run(self) -> None:
        """Call before running a stack's tasks on this machine."""

    @abstractmethod
    def permit_host(self, host: str, at: Location) -> None:
        """Call before connecting to a host that a manifest names."""

    @abstractmethod
    def permit_plugin(self, name: str, at: Location) -> None:
        """Call before importing or using a plug-in that a manifest names."""

    @abstractmethod
    def permit_command(self, program: str, at: Location) -> None:
        """Call before running a program that a manifest names."""

    @abstractmethod
    def permit_machine_login(self, service: str, at: Location) -> None:
        """Call before an SDK looks for a login in this machine's files, environment or metadata."""

    @abstractmethod
    def find_program(self, name: str) -> str | None:
        """None if it is not installed, or may not be run."""

    @abstractmethod
    def fetch_rules(self, namespace: str | None) -> FetchRules: ...

    @abstractmethod
    def recorded_namespace(self, stack: Stack, recorded: str | None) -> str | None:
        """The namespace of a target that only the store remembers."""

    @abstractmethod
    def remedy(self, *, anywhere: str, in_manifest: str) -> str:
        """The hint `anywhere` if this caller may use the environment, else `in_manifest`."""
