"""The kinds of source and target that a manifest may name. Their schemas are their providers'."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from varsmith.language.places import Location
    from varsmith.model.manifest.base import Part
    from varsmith.model.manifest.sources import SourceSpec
    from varsmith.model.manifest.targets import TargetSpec


class Kinds(NamedTuple):
    """A mapping may load a schema only when it is looked up."""

    sources: Mapping[str, type[SourceSpec]]
    targets: Mapping[str, type[TargetSpec]]
    # From SourceSpec or TargetSpec and a plug-in's name, to its spec. It raises VarsmithError to refuse.
    plugin: Callable[[type[SourceSpec | TargetSpec], str, Location], type[Part]] | None = None
