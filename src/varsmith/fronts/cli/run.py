"""`run`."""

from __future__ import annotations

import sys
from argparse import Namespace

from varsmith.core.sync.runs import Runs
from varsmith.core.targets.delivery import Intent
from varsmith.core.tasks.listing import Goal
from varsmith.core.tasks.runner import Console
from varsmith.fronts.cli.delivering import open_delivery
from varsmith.fronts.cli.opening import Acts, request_of
from varsmith.fronts.cli.output import confirm, has_color, report, require_terminal
from varsmith.fronts.cli.signals import signals_as_interrupts
from varsmith.fronts.wiring.tasks import build_runner


def run(args: Namespace) -> int:
    goal = Goal(args.goal)
    if goal is not Goal.PLAN and not args.auto_approve:
        require_terminal("Pass --auto-approve.")
    with open_delivery(args, [args.stack], acts=Acts.WRITES) as opened:
        readers, deliverers = opened
        stack = opened.project().stack(args.stack)
        readers.setup.access.permit_local_run()
        request = request_of(args, readers.setup, remote=False)
        evaluation = readers.evaluator.evaluate(stack, request)
        if evaluation.runs_remotely:  # the workspace may execute locally
            evaluation = readers.evaluator.evaluate(stack, request._replace(remote=True))
        evaluation = evaluation.as_the_engine_would()
        report(evaluation.problems, name_stacks=False)
        if evaluation.failed:
            return 1
        runs = Runs(
            readers.evaluator, deliverers.contents, deliverers.history, deliverers.guards, build_runner(readers)
        )
        question = f"{goal.capitalize()} {stack.title} as planned above?"
        with signals_as_interrupts() as interrupts:
            console = Console(lambda: args.auto_approve or confirm(question), has_color(sys.stdout), interrupts)
            runs.run(goal, evaluation, Intent(adopt=args.adopt, force=args.force), console, report)
    return 0
