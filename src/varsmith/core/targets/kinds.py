"""From a `targets` entry to the class that serves its kind."""

from __future__ import annotations

from importlib import import_module

from varsmith.core.targets.target import Delivery, Target
from varsmith.model.manifest.targets import Target as TargetEntry

_MODULES = {
    "file": "local.file_target",
    "workspace": "hcp.workspace_target",
    "variable_set": "hcp.set_target",
    "coder": "coder.target",
    "secret": "kubernetes.secret_target",
    "job": "kubernetes.job_target",
}


def kind_of(entry: TargetEntry) -> str:
    return next(field for field in entry.__struct_fields__ if field != "policy" and getattr(entry, field))


def open_target(entry: TargetEntry, delivery: Delivery) -> Target:
    """The field `variable_set` is served by VariableSetTarget in variable_set.py, imported only when needed."""
    field = kind_of(entry)
    target: Target = getattr(
        import_module(f"varsmith.providers.{_MODULES[field]}"), f"{field.title().replace('_', '')}Target"
    )(entry, delivery)
    return target
