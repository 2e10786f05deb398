"""What a source or a target is written against, whether it ships with Varsmith or in a package of its own.

The names in `__all__` are public. See docs/plugins.md, and `varsmith.testing` for the tests that a plug-in must pass.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from varsmith.core.provider import Ports, Provider
from varsmith.core.sources.reading import Reading
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value, from_plain
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import doc
from varsmith.model.manifest.sources import FilePath, SourceSpec, ValueFrom
from varsmith.model.manifest.targets import SharedSpec, TargetSpec

if TYPE_CHECKING:
    from varsmith.core.ownership.actions import Action
    from varsmith.core.targets.changes import Change
    from varsmith.core.targets.delivery import Assignment, Mode
    from varsmith.core.targets.key_value import Entry, KeyValueTarget
    from varsmith.core.targets.target import Journal, Proposal, Target, TargetTools

__all__ = [
    "Action",
    "Assignment",
    "Change",
    "Entry",
    "FilePath",
    "Journal",
    "KeyValueTarget",
    "Mode",
    "Part",
    "Plugin",
    "Ports",
    "Proposal",
    "Provider",
    "Reading",
    "SharedSpec",
    "SourceSpec",
    "Target",
    "TargetSpec",
    "TargetTools",
    "Value",
    "ValueFrom",
    "VarsmithError",
    "doc",
    "failure",
    "from_plain",
]

# A command that only reads values does not pay for these.
_FOR_TARGETS = {
    "ownership.actions": ("Action",),
    "targets.changes": ("Change",),
    "targets.delivery": ("Assignment", "Mode"),
    "targets.key_value": ("Entry", "KeyValueTarget"),
    "targets.target": ("Journal", "Proposal", "Target", "TargetTools"),
}


class Plugin(NamedTuple):
    """What an entry point in `varsmith.sources` or `varsmith.targets` names."""

    spec: type[SourceSpec] | type[TargetSpec]  # the fields of `with`
    provide: Callable[[Ports], Provider]  # called once a command, even if it serves both a source and a target


if not TYPE_CHECKING:  # or a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        for module, names in _FOR_TARGETS.items():
            if name in names:
                return getattr(import_module(f"varsmith.core.{module}"), name)
        raise AttributeError(f"module 'varsmith.plugins' has no attribute {name!r}")
