"""What `check` adds to evaluation: things that work, but are probably not what anyone meant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.ownership.rule import Rules
from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.variable import distinct_variables
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.duplicate_keys import duplicate_key_warnings
from varsmith.core.stacks.environment import written_task_ties
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.file_keys import undeclared_file_keys
from varsmith.core.stacks.target_files import TargetFiles
from varsmith.core.stacks.unmarked_secrets import half_marked_secrets, unmarked_secrets
from varsmith.language.places import Document, Location, real_path
from varsmith.language.problems import Problem, did_you_mean, warning
from varsmith.model.module.filenames import auto_var_files

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project


def advise(
    evaluations: Sequence[Evaluation], project: Project | None, modules: Modules, loaded: Set[Path], *, whole: bool
) -> list[Problem]:
    """`whole` says that these are all the project's stacks, without which nothing shared can be judged."""
    whole = whole and all(each.complete and not each.pinned for each in evaluations)
    problems = [problem for each in evaluations for problem in unmarked_secrets(each)]
    problems += half_marked_secrets(evaluations)
    problems += _unloaded_files([each for each in evaluations if not _is_discovered(each)], project, loaded)
    problems += duplicate_key_warnings(evaluations)
    problems += _literal_templates(evaluations)
    if project:
        target_files = TargetFiles(project)
        problems += undeclared_file_keys(evaluations, project, modules)
        problems += [problem for each in evaluations for problem in _clashes(each, target_files)]
    problems += _idle_overrides([each for each in evaluations if not _is_discovered(each)], whole)
    if project and whole:
        problems += [*_unused_keys(evaluations), *_unused_layers(evaluations, project)]
    return problems


def _is_discovered(evaluation: Evaluation) -> bool:
    """Its files repeat values on purpose, and `list` tells of those that no stack loads."""
    return bool(evaluation.stack and evaluation.stack.discovered)


def _unloaded_files(evaluations: Sequence[Evaluation], project: Project | None, loaded: Set[Path]) -> Iterator[Problem]:
    candidates = [
        (module.home.path / name, module.home.files)
        for module in dict.fromkeys(each.module for each in evaluations)
        if module and module.home and not module.checkout
        for name in sorted(set(module.names) - set(auto_var_files(module.names)))
        if name.endswith((".tfvars", ".tfvars.json"))
    ]
    if not candidates:
        return
    flagged = {offer.where.document for each in evaluations for offer in each.offers if offer.tier is Tier.FLAG}
    used = {*loaded, *(real_path(document.path) for document in flagged if document and document.path)}
    used |= project.value_files() if project else set()
    for path, files in candidates:
        if files.real(path) not in used:
            hint = "Name it in a File source or with -var-file, or rename it to end in .auto.tfvars."
            yield warning("unloaded-file", f"nothing loads {path.name}", Location(Document("", path)), hint)


def _clashes(evaluation: Evaluation, target_files: TargetFiles) -> list[Problem]:
    """The errors that `apply` and `run` would meet only when they come to the targets and the tasks."""
    found: list[Problem | None] = [*written_task_ties(evaluation.levels, evaluation.environment)]
    for target in evaluation.targets:
        found += [target_files.conflict(target), *target.spec.faults()]
        bounds = Rules("", "").for_target(evaluation.levels, target)
        for name, entry in evaluation.environment.items():
            if bounds.covers(name):
                found.append(target.spec.environment_fault(name, entry.value.text or "", entry.value.where))
    return [problem._replace(stack=evaluation.title) for problem in found if problem]


def _literal_templates(evaluations: Sequence[Evaluation]) -> Iterator[Problem]:
    specs = dict.fromkeys(level.spec.written for each in evaluations for level in each.levels if level.spec.templates)
    if not specs:
        return
    from varsmith.model.manifest.templates import literal_templates

    for name, text in (found for spec in specs for found in literal_templates(spec)):
        hint = "To have it computed, move it to `computed`. To keep it as text, write $${ there."
        yield warning("literal-template", f'the value of "{name}" reads as a template, but is text', text.where, hint)


def _idle_overrides(evaluations: Sequence[Evaluation], whole: bool) -> Iterator[Problem]:
    """A layer's override is idle only if it is so for every stack in which it wins."""
    idle: dict[Location, tuple[Offer, Offer]] = {}
    needed: set[Location] = set()
    for resolved in distinct_variables(each.local for each in evaluations):
        winner = resolved.winner
        if not winner or (where := winner.where) in needed or (winner.shared and not whole):
            continue
        if below := resolved.idle_override():
            idle[where] = (winner, below)
        elif winner.tier is Tier.MANIFEST:
            needed.add(where)
            idle.pop(where, None)
    for winner, below in idle.values():
        message = f'the override of "{winner.name}" in {winner.supplier} changes nothing'
        yield warning("idle-override", message, winner.where, f"{below.supplier.capitalize()} gives the same value.")


def _unused_keys(evaluations: Sequence[Evaluation]) -> Iterator[Problem]:
    unused = {
        (offer.where, offer.name): offer for each in evaluations for offer in each.dropped if _should_be_used(offer)
    }
    if not unused:
        return
    for evaluation in evaluations:
        for offer in evaluation.offers:
            if offer.name in evaluation.local or offer.name in evaluation.read_by_templates:
                unused.pop((offer.where, offer.name), None)
    declared = {name for module in {each.module for each in evaluations} if module for name in module.variables}
    for offer in unused.values():
        hint = did_you_mean(offer.name, declared - {offer.name})
        yield warning("unused-key", f'no stack uses "{offer.name}" from {offer.supplier}', offer.where, hint)


def _should_be_used(offer: Offer) -> bool:
    """An undeclared name in a stack, or in a file, is told of elsewhere. Another configuration's may go unused."""
    is_told_elsewhere = offer.undeclared != "quiet" or offer.file_key
    return offer.tier is Tier.MANIFEST and not is_told_elsewhere and (offer.asked_for or not offer.foreign)


def _unused_layers(evaluations: Sequence[Evaluation], project: Project) -> Iterator[Problem]:
    taken = {level.spec.written for each in evaluations for level in each.levels}
    for (_, name), layer in project.layers.items():
        if layer.spec not in taken:
            yield warning("unused-layer", f"no stack takes layer {name}", layer.at(), "Check its selector.")
