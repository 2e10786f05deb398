"""What the manifests of a person at their own machine may do: whatever that person may."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from varsmith.core.ports.access import Access, FetchRules
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.module.engine import find_program

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level, Stack
    from varsmith.model.manifest.targets import TargetEntry


class MachineAccess(Access):
    def __init__(self, environ: Mapping[str, str], *, offline: bool = False) -> None:
        self._environ, self._offline = environ, offline

    @property
    def environ(self) -> Mapping[str, str]:
        return self._environ

    @property
    def is_offline(self) -> bool:
        return self._offline

    def permit_stack(self, stack: Stack, levels: Sequence[Level]) -> None:
        pass

    def permit_target(self, entry: TargetEntry) -> None:
        pass

    def permit_local_run(self) -> None:
        pass

    def permit_host(self, host: str, at: Location) -> None:
        if self._offline:
            raise failure("offline", f"{host} is not asked, because of --offline", at)

    def permit_plugin(self, name: str, at: Location) -> None:
        pass

    def permit_command(self, program: str, at: Location) -> None:
        if self._offline:
            raise failure("offline", f"{program} is not run, because of --offline", at)

    def permit_machine_login(self, service: str, at: Location) -> None:
        pass

    def find_program(self, name: str) -> str | None:
        return find_program(name, self._environ)

    def fetch_rules(self, namespace: str | None) -> FetchRules:
        return FetchRules(
            self._environ, self._environ.get("VARSMITH_CACHE"), "", is_isolated=False, follows_redirects=True
        )

    def recorded_namespace(self, stack: Stack, recorded: str | None) -> str | None:
        return recorded

    def remedy(self, *, anywhere: str, in_manifest: str) -> str:
        return anywhere
