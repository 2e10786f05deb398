"""Schema: how a manifest names a plug-in. Once decoded, the plug-in's own spec stands in the place of these."""

from __future__ import annotations

from typing import Annotated

from varsmith.language.values.value import Value
from varsmith.model.manifest.fields import doc, field
from varsmith.model.manifest.sources import SourceSpec
from varsmith.model.manifest.targets import SharedSpec

_Name = Annotated[
    str, doc("The plug-in's name. An operator's allowedPlugins must list it.", r"^[A-Za-z0-9][-A-Za-z0-9_.]{0,99}$")
]
_Settings = Annotated[Value, doc("The plug-in's own settings, which its documentation lists.")]


class PluginSource(SourceSpec, tag="Plugin"):
    """A source that an installed package adds."""

    use: _Name
    settings: _Settings = field(name="with", default_factory=lambda: Value({}))


class PluginSpec(SharedSpec):
    """A target that an installed package adds."""

    use: _Name
    settings: _Settings = field(name="with", default_factory=lambda: Value({}))
