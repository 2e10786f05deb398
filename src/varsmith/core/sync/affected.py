"""Which stacks' values or modules differ between a commit and the working tree."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum, auto

from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.sync.comparison import compare_contents
from varsmith.core.targets.changes import ITSELF
from varsmith.core.versions.content import Content, Item
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Project, Stack


class Difference(StrEnum):
    """These words are public."""

    CHANGED = auto()
    NEW = auto()
    REMOVED = auto()
    UPSTREAM = auto()  # it depends on a stack that is affected
    UNKNOWN = auto()  # a source or a manifest cannot be read


class Affected(NamedTuple):
    stack: Stack
    reason: Difference
    names: Sequence[str] = ()
    module: bool = False
    detail: str = ""
    settings: Sequence[str] = ()  # those that choose its state


class ProjectAtCommit(NamedTuple):
    """A project at one moment."""

    project: Project
    evaluator: StackEvaluator
    contents: Contents

    def evaluate(self, stacks: Sequence[Stack]) -> dict[str, Evaluation]:
        evaluations = self.evaluator.evaluate_all(stacks, Request(shell=False, validate=False))
        return {stack.id: each for stack, each in zip(stacks, evaluations, strict=True)}

    def everything(self, evaluation: Evaluation) -> Content:
        """Defaults and the module's own tfvars count too, and so does a value that is wrong."""
        values = {
            name: Item(_comparable(each.value or each.winner.value)).as_sensitive(each.sensitive)
            for name, each in evaluation.local.items()
            if each.winner
        }
        values |= {offer.name: Item(offer.value) for offer in evaluation.dropped if offer.undeclared == "error"}
        return self.contents.of(evaluation)._replace(values=values)


def _comparable(value: Value) -> Value:
    """An output that does not exist yet is the same as long as it is the same stack's."""
    return value.masked(reveal=True) if value.holds_unknown else value


def affected(stacks: Sequence[Stack], past: ProjectAtCommit, present: ProjectAtCommit, ref: str) -> list[Affected]:
    if past.project.problems:
        problem = past.project.problems[0]
        detail = f"the manifests at {ref} cannot be read: {problem.message} ({problem.location})".removesuffix(" ()")
        return [Affected(stack, Difference.UNKNOWN, detail=detail) for stack in stacks]
    earlier = past.project.stacks
    before = past.evaluate([earlier[stack.id] for stack in stacks if stack.id in earlier])
    after = present.evaluate(stacks)
    found = []
    for stack in stacks:
        then, now = before.get(stack.id), after[stack.id]
        if then is None:
            found.append(Affected(stack, Difference.NEW))
        elif not (now.complete and then.complete):
            found.append(
                Affected(stack, Difference.UNKNOWN, detail=(then if now.complete else now).problems[0].message)
            )
        else:
            changes = compare_contents(past.everything(then), present.everything(now))
            names = [change.name for change in changes if change.category != ITSELF]
            settings = _changed_settings(then, now)
            if changes or settings:
                found.append(Affected(stack, Difference.CHANGED, names, len(names) < len(changes), settings=settings))
    if present.project.problems:  # a stack whose manifest is broken has not been removed
        return found
    return found + [
        Affected(stack, Difference.REMOVED) for id, stack in earlier.items() if id not in present.project.stacks
    ]


def _changed_settings(then: Evaluation, now: Evaluation) -> list[str]:
    def settings(evaluation: Evaluation) -> dict[str, object]:
        assert evaluation.stack
        spec = evaluation.stack.spec
        config = Value(spec.backend_config).identity()
        return {"backendType": spec.backend_type, "backendConfig": config, "workspace": spec.workspace}

    before = settings(then)
    return [name for name, setting in settings(now).items() if setting != before[name]]
