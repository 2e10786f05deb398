"""A finished edit, which has passed the checks that `check` would make, and only waits to be written."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from varsmith.core.editing.diffs import FileDiff, file_diffs
from varsmith.core.editing.trial import Change, Trial
from varsmith.core.stacks.advice import advise
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, errors_in
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.writing import Rewrite


class Proposal(NamedTuple):
    root: Path  # the project's
    rewrites: Sequence[Rewrite]
    diffs: Sequence[FileDiff]
    changes: Sequence[Change]
    notes: Sequence[Problem]

    def __repr__(self) -> str:
        return f"<Proposal for {len(self.rewrites)} files>"  # they may hold secrets


def note(code: str, message: str, hint: str = "") -> Problem:
    return Problem("note", code, message, hint=hint)


def propose(
    start: Trial,
    end: Trial,
    notes: Sequence[Problem] = (),
    *,
    assigned: Collection[str] = (),
    renamed: Mapping[str, str] | None = None,
) -> Proposal:
    """Raises the errors that the edit would bring. Those that were there do not stop it, or none could be mended."""
    stacks = start.reached_by(end)
    before, after = start.evaluate(stacks), end.evaluate(stacks)
    changes = start.changes_in(end)
    known = set(map(_identity, _problems(start, before)))
    problems = _problems(end, after)
    new = [each for each in problems if _identity(each) not in known]
    if errors := [*errors_in(new), *_still_wrong(after, changes, assigned)]:
        raise VarsmithError(*errors, note("edit", "The edit would fail `check`, so nothing was written."))
    remarks = [*notes, *new, *_pins(changes)]
    if remaining := {each.stack for each in errors_in(problems) if each.stack}:
        listed = ", ".join(sorted(remaining)[:5])
        remarks.append(note("edit", f"`check` finds errors in {listed} that this edit did not cause"))
    remarks += [each for evaluation in after for each in evaluation.problems if each.code == "offline"]
    assert start.project.root
    return Proposal(start.project.root, end.draft.rewrites, file_diffs(start, end, renamed or {}), changes, remarks)


def _problems(trial: Trial, evaluations: Sequence[Evaluation]) -> list[Problem]:
    advice = advise(evaluations, trial.project, trial.view.modules, frozenset(), whole=False)
    return [*(problem for each in evaluations for problem in each.problems), *advice]


def _identity(problem: Problem) -> tuple[str, str, str]:
    """Lines move, so its place is no part of it."""
    return problem.stack, problem.code, problem.message


def _still_wrong(
    after: Sequence[Evaluation], changes: Sequence[Change], assigned: Collection[str]
) -> Iterator[Problem]:
    """A new value may be wrong in the very way that the old one was."""
    changed = {(each.stack.title, each.name): each for each in changes if each.name in assigned}
    for evaluation in after:
        for name in assigned:
            if (change := changed.get((evaluation.title, name))) and name in evaluation.local:
                written = [offer.value.entry for offer in evaluation.local[name].winners]
                for problem in errors_in(evaluation.problems):
                    if any(_holds(span, problem.location) for span in written) and _is_about(problem, change):
                        yield problem


def _is_about(problem: Problem, change: Change) -> bool:
    """Not if it lies in a part of the value that stays as it was."""
    before, after = change.before, change.after
    if before and after and isinstance(before.data, dict) and isinstance(after.data, dict):
        for key, part in after.data.items():
            if _holds(part.entry, problem.location) and key in before.data:
                return _is_about(problem, change._replace(before=before.data[key], after=part))
    return not (before and after and before.same(after))


def _holds(span: Location, at: Location) -> bool:
    return span.document is at.document and span.document is not None and span.start <= at.start <= span.end


def _pins(changes: Sequence[Change]) -> Iterator[Problem]:
    for title in dict.fromkeys(each.stack.title for each in changes if each.stack.spec.pin):
        yield note("pinned", f"{title} is pinned, and keeps its pinned values until `pin` is removed")
