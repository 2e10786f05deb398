"""Keys of a `File` or `Sops` source that no stack which takes the file declares."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Offer
from varsmith.core.sources.keys import read_choice
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.hcl.scanner import IDENTIFIER
from varsmith.language.places import display_path
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, warning
from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project, Stack
    from varsmith.model.manifest.sources import SourceSpec


class Taker(NamedTuple):
    """A stack that takes a file."""

    stack: Stack
    source: SourceSpec
    read_by_templates: frozenset[str]


def undeclared_file_keys(evaluations: Sequence[Evaluation], project: Project, modules: Modules) -> Iterator[Problem]:
    """The stacks that are not being checked count too, but only their modules are read."""
    dropped = {offer.file_key: (offer, each) for each in evaluations for offer in each.dropped if offer.file_key}
    if not dropped:
        return
    takers = takers_by_file(project)
    for (file, key), (offer, evaluation) in dropped.items():
        if not any(_may_use(key, taker, modules) for taker in takers.get(file, ())):
            yield _undeclared(offer, file, evaluation.module.variables if evaluation.module else ())


def _undeclared(offer: Offer, file: Path, declared: Iterable[str]) -> Problem:
    hint = did_you_mean(offer.name, declared)
    # In a broken .env file, a line of a secret reads as a key.
    is_told_by_line = offer.sensitive and offer.where.line is not None and not hint
    if is_told_by_line or not IDENTIFIER.fullmatch(offer.name):
        return warning("undeclared", f"no stack that takes {display_path(file)} declares this key", offer.where)
    message = f'no stack that takes {display_path(file)} declares a variable "{offer.name}"'
    return warning("undeclared", message, offer.where, hint, offer.value.key)


def takers_by_file(project: Project) -> dict[Path, list[Taker]]:
    takers: dict[Path, list[Taker]] = {}
    files: dict[SourceSpec, Path | None] = {}
    for stack in project.stacks.values():
        try:
            levels = project.levels(stack)
        except VarsmithError:  # that stack's own fault
            continue
        read = frozenset(name for level in levels if level.spec.templates for name in level.spec.templates.variables)
        for source in (source for level in levels for source in level.spec.vars_from):
            if source not in files:
                files[source] = source.value_file()
            if file := files[source]:
                takers.setdefault(file, []).append(Taker(stack, source, read))
    return takers


def _may_use(key: str, taker: Taker, modules: Modules) -> bool:
    stack, source, read_by_templates = taker
    names = [key]
    if source.vars_keys is not None:
        choices = (read_choice(entry, {key}) for entry in source.vars_keys)
        names = [choice.variable for choice in choices if choice.key == key]
    try:
        module = modules.of_stack(stack) if names else None
    except VarsmithError:
        return True
    return any(module is None or name in module.variables or name in read_by_templates for name in names)
