"""`run`."""

from __future__ import annotations

import sys
from argparse import Namespace

from varsmith.core.stacks.evaluation import as_the_engine_would
from varsmith.core.stacks.evaluator import evaluate
from varsmith.core.sync.runs import run_and_log
from varsmith.core.targets.target import Intent
from varsmith.core.tasks.runner import Console
from varsmith.fronts.cli.opening import open_session, request_of, require_project
from varsmith.fronts.cli.output import confirm, has_color, report, require_terminal
from varsmith.language.problems import failure


def run_tasks(args: Namespace) -> int:
    if args.goal != "plan" and not args.auto_approve:
        require_terminal("Pass --auto-approve.")
    with open_session(args, [args.stack]) as session:
        stack = require_project(session).stack(args.stack)
        if session.confined:
            raise failure("refused", "a cluster's stack runs in its job target, and not on this machine")
        evaluation = evaluate(stack, session, request_of(args, remote=False))
        if evaluation.runs_remotely:  # the workspace may execute locally
            evaluation = evaluate(stack, session, request_of(args, remote=True))
        report(as_the_engine_would(evaluation).problems, name_stacks=False)
        if evaluation.failed:
            return 1
        question = f"{args.goal.capitalize()} {stack.title} as planned above?"
        console = Console(lambda: args.auto_approve or confirm(question), has_color(sys.stdout))
        run_and_log(args.goal, evaluation, session, Intent(adopt=args.adopt, force=args.force), console, report)
    return 0
