"""The project as it would be with a draft."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from varsmith.core.editing.places import Places, SourceFiles
from varsmith.core.resolution.variable import Resolved
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.stacks.withholding import masked_names
from varsmith.language.problems import VarsmithError, errors_in
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.edits.draft import Draft
from varsmith.model.files.port import Files
from varsmith.model.manifest.project import Project, Stack

# An edit is about what the files say, whatever the shell holds.
_REQUEST = Request(shell=False, shows=True)


class View(NamedTuple):
    project: Project
    evaluator: StackEvaluator
    modules: Modules
    sources: SourceFiles


class Change(NamedTuple):
    """Of one resolved value. None stands for no value."""

    stack: Stack
    name: str
    before: Value | None
    after: Value | None
    is_sensitive: bool
    is_computed: bool  # so it may follow another value
    is_masked: bool  # it is sensitive, or may be another stack's secret


class Trial:
    def __init__(self, view: View, draft: Draft, open_view: Callable[[Files], View]) -> None:
        if view.project.problems:
            raise VarsmithError(*view.project.problems)
        self.view, self.project, self.draft, self._open_view = view, view.project, draft, open_view
        self._evaluations: dict[str, Evaluation] = {}

    def with_draft(self, draft: Draft) -> Trial:
        if draft.rewrites == self.draft.rewrites:
            return self
        return Trial(self._open_view(draft.files()), draft, self._open_view)

    @cached_property
    def places(self) -> Places:
        return Places(self.project, self.draft.files(), self.view.sources)

    def evaluate(self, stacks: Iterable[Stack]) -> list[Evaluation]:
        """This trial's own stacks of those names."""
        ids = [stack.id for stack in stacks]
        wanted = [self.project.stacks[id] for id in ids if id not in self._evaluations]
        for stack, evaluation in zip(
            wanted, self.view.evaluator.evaluate_all(list(map(_unpinned, wanted)), _REQUEST), strict=True
        ):
            self._evaluations[stack.id] = evaluation
        return [self._evaluations[id] for id in ids]

    def whole(self, stacks: Iterable[Stack]) -> list[Evaluation]:
        """Raises if a source cannot be read, since nobody knows then what would win."""
        evaluations = self.evaluate(stacks)
        if errors := [error for each in evaluations if not each.complete for error in errors_in(each.problems)]:
            raise VarsmithError(*errors)
        return evaluations

    def reached_by(self, later: Trial) -> list[Stack]:
        """The stacks that read a file which differs in the later trial."""
        earlier = self.draft.rewrites
        paths: set[Path] = {each.path for each in {*earlier} ^ {*later.draft.rewrites}}
        ids = {id for trial in (self, later) for path in paths for id in trial.places.stacks_reading(path)}
        return [self.project.stacks[id] for id in sorted(ids) if id in self.project.stacks]

    def changes_in(self, later: Trial) -> list[Change]:
        stacks = self.reached_by(later)
        pairs = zip(stacks, self.evaluate(stacks), later.evaluate(stacks), strict=True)
        return [change for stack, before, after in pairs for change in _changes(stack, before, after)]


def _unpinned(stack: Stack) -> Stack:
    """A pin would hide what the files say."""
    if stack.spec.pin is None:
        return stack
    return stack._replace(spec=stack.spec.replaced(pin=None))


def _changes(stack: Stack, before: Evaluation, after: Evaluation) -> Sequence[Change]:
    changes, masked = [], masked_names(before) | masked_names(after)
    for name in sorted({*before.local, *after.local}):
        sides = [each.local.get(name) for each in (before, after)]
        old, new = map(_value, sides)
        if (old and old.identity(), old is None) != (new and new.identity(), new is None):
            is_sensitive = any(side.sensitive for side in sides if side)
            is_masked = is_sensitive or name in masked
            changes.append(Change(stack, name, old, new, is_sensitive, all(map(is_computed, sides)), is_masked))
    return changes


def _value(resolved: Resolved | None) -> Value | None:
    """One that is wrong counts as it is written."""
    return (resolved.value or resolved.winner.value) if resolved and resolved.winner else None


def is_computed(resolved: Resolved | None) -> bool:
    return bool(resolved and any(offer.template for offer in resolved.winners))
