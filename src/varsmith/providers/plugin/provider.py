"""Stands before every plug-in: asks permission, shares readings, and turns a crash into a problem."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from varsmith.language.places import NOWHERE, Location
from varsmith.model.cache import Cache
from varsmith.model.manifest.written import as_written
from varsmith.plugins import Ports, Provider, Reading, SourceSpec, TargetSpec, failure, from_plain
from varsmith.providers.plugin.loading import Role, blaming, find_plugin

if TYPE_CHECKING:
    from varsmith.plugins import Assignment, Target, TargetTools


class PluginsProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._providers: Cache[Callable[[Ports], Provider], Provider] = Cache()
        self._readings: Cache[tuple[str, str, str | None], Reading] = Cache()  # by plug-in, `with` and namespace

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        provider = self._provider(SourceSpec, spec)

        def read() -> Reading:
            with blaming(spec.plugin, spec.at()):
                return _located(provider.read(spec, namespace))

        settings = json.dumps(as_written(spec)["with"], sort_keys=True)
        return self._readings.get((spec.plugin, settings, namespace), read)

    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]:
        from varsmith.providers.plugin.guarded import GuardedTarget  # spares the commands that only read values

        spec = assignment.entry.spec
        provider = self._provider(TargetSpec, spec)
        with blaming(spec.plugin, spec.at()):
            return GuardedTarget(provider.open_target(assignment, tools), assignment, tools)

    def _provider(self, role: Role, spec: SourceSpec | TargetSpec) -> Provider:
        name, at = spec.plugin, spec.at()
        self.ports.access.permit_plugin(name, at)
        if self.ports.access.is_offline:  # we cannot know what it would reach
            raise failure("offline", f'the plug-in "{name}" is not asked, because of --offline', at)
        provide = find_plugin(role, name, at).provide

        def start() -> Provider:
            with blaming(name, at):
                provider = provide(self.ports)
                self.cleanup.callback(_close, provider, name)
            return provider

        return self._providers.get(provide, start)


def provide(ports: Ports) -> Provider:
    return PluginsProvider(ports)


def _close(provider: Provider, name: str) -> None:
    with blaming(name, NOWHERE):
        provider.cleanup.close()


def _located(reading: Reading) -> Reading:
    """So that `explain` can say where each value came from."""
    values = {}
    for key, item in reading.values.items():
        value = from_plain(item)
        is_placed = value.where != NOWHERE
        values[key] = value if is_placed else value.relocated(Location(label=f"{reading.label}, key {key}"))
    return reading._replace(values=values)
