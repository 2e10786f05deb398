"""Giving up ownership, whether or not the stack still exists."""

from __future__ import annotations

from contextlib import suppress

from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.sync.plans import Plan, StackPlan, TargetPlan
from varsmith.core.sync.target_planner import TargetPlanner
from varsmith.core.targets.delivery import Delivery, Intent, Mode
from varsmith.core.versions.content import Content
from varsmith.core.versions.store import Store
from varsmith.language.problems import (
    VarsmithError,
    failure,
    warning,
)
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.manifest.schema import StackSpec


def former_stack(owner: str, stack: Stack | None = None) -> Stack:
    """Stands for a stack that no manifest holds. The store remembers its targets, or `stack` lends its own."""
    if stack is None:
        namespace, _, name = owner.rpartition("/")
        return Stack(name, namespace or None, {}, StackSpec(owner=owner))
    marked = [entry for entry in stack.spec.targets if entry.capabilities.marks_owner]
    return stack._replace(spec=stack.spec.replaced(owner=owner, targets=marked))


class Releaser(NamedTuple):
    project: Project
    modules: Modules
    store: Store
    store_is_own: bool  # in any other, a stack that this project lacks may be another project's
    targets: TargetPlanner

    def plan(self, stack: Stack, intent: Intent, *, delete: bool) -> StackPlan:
        """No source is read, so this works when they are gone."""
        if waiting := stack.spec.waiting:  # where such a target is depends on the values, so the store must say
            known = [entry for entry in stack.spec.targets if not entry.holds_any(waiting)]
            stack = stack._replace(spec=stack.spec.replaced(targets=known))
        evaluation = Evaluation(stack.title, stack)
        with suppress(VarsmithError):  # these only lend a policy and a backend's defaults
            evaluation = evaluation._replace(levels=self.project.levels(stack))
            evaluation = evaluation._replace(module=self.modules.of_stack(stack))
        delivery = Delivery(stack, evaluation, intent, Content({}, {}))
        mode = Mode.DELETE if delete else Mode.RELEASE
        targets = self.targets.plan_all(delivery, mode, self.store.state(stack.owner))
        return StackPlan(stack, targets=targets, delivery=delivery, releases=True)

    def plan_for_owner(self, owner: str, stack: Stack | None, intent: Intent, *, delete: bool) -> StackPlan:
        """With neither a stack nor a record to say where the owner wrote, every target in the project is searched."""
        if stack or self.store.state(owner).targets:
            return self.plan(former_stack(owner, stack), intent, delete=delete)
        found: dict[str, TargetPlan] = {}
        first = None
        for lender in self.project.stacks.values():
            plan = self.plan(former_stack(owner, lender), intent, delete=delete)
            for target in plan.targets:
                if target.changes or target.failed:
                    found.setdefault(target.id, target)
                    first = first or plan
        if first is None:
            hint = "Name a stack whose targets to search, and give the owner in full, as NAMESPACE/STACK."
            raise failure("usage", f'nothing here is known to belong to "{owner}"', hint=hint)
        return first._replace(targets=list(found.values()))

    def with_removed_stacks(self, plan: Plan, intent: Intent) -> Plan:
        """A whole project's plan, with the stacks that asked for `deletionPolicy: delete` and have left it."""
        if not self.store_is_own or self.project.problems:  # a stack whose manifest is broken has not left
            return plan
        present = {stack.owner for stack in self.project.stacks.values()}
        busy = {target.id for stack in plan.stacks for target in stack.targets if target.pending}
        stacks, problems = list(plan.stacks), list(plan.own_problems)
        for owner in (owner for owner in self.store.owners() if owner not in present):
            state = self.store.state(owner)
            if not (state.deletes and state.targets):
                continue
            # It may only have been renamed, and its successor be failing or taking its targets over.
            if plan.failed or busy & state.targets.keys():
                message = (
                    f"{owner} has left the project, but nothing of it is deleted until the other stacks are applied"
                )
                problems.append(warning("removal-waits", message, hint=f"If it was renamed, set `owner: {owner}`."))
            else:
                stacks.append(self.plan(former_stack(owner), intent, delete=True))
        return Plan(stacks, problems)
