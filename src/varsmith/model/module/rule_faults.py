"""`validation` blocks that the engines refuse, whatever the values are."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import Problem, did_you_mean, error
from varsmith.model.module.dependencies import names_reached, names_read
from varsmith.model.module.model import Module, Rule, Variable


def rule_faults(module: Module) -> list[Problem]:
    faults = [
        fault
        for variable in module.variables.values()
        for rule in variable.rules
        for fault in _wrong_references(rule, variable, module)
    ]
    return [*faults, *_cycle(module)]


def _wrong_references(rule: Rule, variable: Variable, module: Module) -> Iterator[Problem]:
    in_condition = names_read(rule.condition)
    if in_condition is not None and f"var.{variable.name}" not in in_condition:
        message = f'a rule of "{variable.name}" does not refer to var.{variable.name} in its condition'
        yield error("declaration", message, rule.where, "The engines refuse such a rule.")
    declared = {f"var.{name}" for name in module.variables} | {f"local.{name}" for name in module.locals}
    for name in sorted(names_reached([rule.condition, rule.message], module) - declared):
        if name.startswith("var.") or not module.partly_read:
            message = f'a rule of "{variable.name}" needs {name}, which the module does not declare'
            yield error("declaration", message, rule.where, did_you_mean(name, declared))


def _cycle(module: Module) -> Iterator[Problem]:
    """A variable is ready once its rules have passed. So a rule may read its own variable, but only directly."""
    graph: dict[str, set[str]] = {}
    places: dict[tuple[str, str], Location] = {}
    texts = []
    for variable in module.variables.values():
        own = f"var.{variable.name}"
        for rule in variable.rules:
            texts += [rule.condition, rule.message]
            needed = {name for text in (rule.condition, rule.message) for name in names_read(text) or ()} - {own}
            graph.setdefault(own, set()).update(needed)
            places |= {(own, name): rule.where for name in needed}
    reached = names_reached(texts, module)
    graph |= {
        f"local.{name}": names_read(text) or set() for name, text in module.locals.items() if f"local.{name}" in reached
    }
    try:
        TopologicalSorter({name: sorted(needed) for name, needed in graph.items()}).prepare()
    except CycleError as cause:
        loop = cause.args[1][::-1]
        where = next((places[step] for step in pairwise(loop) if step in places), NOWHERE)
        hint = "The engines refuse that. Keep a comparison in one variable's rule, which reads that variable directly."
        yield error("cycle", f"validation rules depend on each other in a cycle: {' -> '.join(loop)}", where, hint)
