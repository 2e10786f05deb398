"""The plug-ins that a cluster's manifests may name. One runs with all our rights, so none is allowed unasked."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.kinds import Kinds
from varsmith.providers.catalog import kinds_permitting

_VARIABLE = "VARSMITH_ALLOWED_PLUGINS"


class AllowedPlugins(NamedTuple):
    names: frozenset[str]

    @property
    def kinds(self) -> Kinds:
        return kinds_permitting(self.permit)

    def permit(self, name: str, at: Location) -> None:
        if name not in self.names:
            hint = f"The chart's allowedPlugins lists them, and on the command line {_VARIABLE}."
            raise failure("refused", f'the plug-in "{name}" is not among those allowed in a cluster', at, hint)


def allowed_plugins(environ: Mapping[str, str]) -> AllowedPlugins:
    return AllowedPlugins(frozenset(name.strip() for name in environ.get(_VARIABLE, "").split(",")))
