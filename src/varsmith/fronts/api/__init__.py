"""The Python API. Each call reads the sources afresh, and leaves nothing open."""

from varsmith.fronts.api.checks import Check, check
from varsmith.fronts.api.delivery import Plan, Result, apply, plan
from varsmith.fronts.api.discovery import Discovery, Pairing, Unpaired, discover
from varsmith.fronts.api.explanations import Explanation, Offer, explain
from varsmith.fronts.api.projects import Project, load
from varsmith.fronts.api.values import Variable, evaluate, resolve
from varsmith.language.problems import Problem, VarsmithError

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
