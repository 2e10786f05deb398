"""Schema: the Plugin source and the plugin target. The decoder must know them, so they are the model's."""

from varsmith.model.manifest.plugins import PluginSource, PluginSpec

__all__ = ["PluginSource", "PluginSpec"]
