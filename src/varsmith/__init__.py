"""Varsmith, the variable layer for Terraform and OpenTofu.

The names in `__all__` are the public Python API. Every other module is internal.
"""

from __future__ import annotations

from varsmith.version import VERSION

TYPE_CHECKING = False  # type checkers take it for true; `typing` is not imported before the command has tuned Python
if TYPE_CHECKING:
    from varsmith.fronts.api import (
        Check,
        Discovery,
        Explanation,
        Offer,
        Pairing,
        Plan,
        Project,
        Result,
        Unpaired,
        Variable,
        apply,
        check,
        discover,
        evaluate,
        explain,
        load,
        plan,
        resolve,
    )
    from varsmith.language.problems import Problem, VarsmithError

__version__ = VERSION
__all__ = [
    "Check",
    "Discovery",
    "Explanation",
    "Offer",
    "Pairing",
    "Plan",
    "Problem",
    "Project",
    "Result",
    "Unpaired",
    "Variable",
    "VarsmithError",
    "apply",
    "check",
    "discover",
    "evaluate",
    "explain",
    "load",
    "plan",
    "resolve",
]


def __getattr__(name: str) -> object:
    """The API loads on first use, so that the command does not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'varsmith' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("varsmith.fronts.api"), name)
