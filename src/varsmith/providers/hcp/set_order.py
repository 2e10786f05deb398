"""HCP Terraform's precedence among variable sets, as layers' priorities and a stack's `layers`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.schema import Selector
from varsmith.model.manifest.selectors import matches
from varsmith.model.sets.combinations import Labels
from varsmith.providers.hcp.entries import Entries
from varsmith.providers.hcp.objects import VariableSet, Workspace, applies
from varsmith.providers.hcp.ranking import set_rank


class SetLayer(NamedTuple):
    name: str
    variable_set: VariableSet
    selector: Selector | None
    entries: Entries


def priority_of(variable_set: VariableSet) -> int:
    """As much of its rank as is the same for every workspace. The workspace's own values stand from 0 to 100."""
    if variable_set.is_global:
        return 220 if variable_set.priority else -30
    if variable_set.owning_project is None:
        return 210 if variable_set.priority else -20
    return 200 if variable_set.priority else -10


def layers_to_name(workspace: Workspace, labels: Labels, layers: Sequence[SetLayer]) -> list[str]:
    """Weakest first. Where selectors cannot settle the order within one priority, the stack names all of those."""
    names = []
    for _, equals in groupby(_weakest_first(workspace, layers), lambda each: priority_of(each.variable_set)):
        group = list(equals)
        keys = [key for each in group for key in each.entries]
        are_selected = all(each.selector and matches(each.selector, labels) for each in group)
        if not are_selected or len(set(keys)) < len(keys):
            names += [each.name for each in group]
    return names


def effective_entries(workspace: Workspace, own: Entries, layers: Sequence[SetLayer]) -> Entries:
    ordinary, with_priority = Entries(), Entries()
    for layer in _weakest_first(workspace, layers):
        (with_priority if layer.variable_set.priority else ordinary).update(layer.entries)
    return ordinary | own | with_priority


def _weakest_first(workspace: Workspace, layers: Sequence[SetLayer]) -> list[SetLayer]:
    applied = (each for each in layers if applies(each.variable_set, workspace))
    return sorted(applied, key=lambda each: set_rank(each.variable_set, workspace), reverse=True)
