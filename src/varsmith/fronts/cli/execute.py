"""`exec`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from varsmith.core.stacks.evaluation import Evaluation, as_the_engine_would
from varsmith.core.stacks.evaluator import evaluate
from varsmith.core.stacks.session import Session
from varsmith.fronts.cli.opening import find_subject, open_session, request_of
from varsmith.fronts.cli.output import report
from varsmith.language.problems import Problem, VarsmithError, failure, warning


def run(args: Namespace) -> int:
    from varsmith.core.tasks.command import Command, execute

    if not args.words or not args.words[0]:
        raise failure("usage", "exec needs a command after --", hint="For example: varsmith exec -- tofu plan")
    command = Command(args.words)
    with open_session(args, [args.subject]) as session:
        subject = find_subject(args.subject, session)
        request = request_of(args, remote=False)._replace(call=command.engine_call())
        evaluation = evaluate(subject, session, request)
        if args.remote or evaluation.runs_remotely:
            evaluation = evaluate(subject, session, request._replace(remote=True))
        module = evaluation.module
        as_the_engine_would(
            evaluation, *(["missing"] if command.may_bring_values(module.folder if module else None) else [])
        )
        if evaluation.runs_remotely and args.values and not args.remote:
            raise failure(
                "usage",
                "the module runs in its workspace, and exec passes no values there",
                hint="Put the value in the manifest.",
            )
        unknown = [problem for problem in evaluation.problems if problem.code == "unknown"]
        if args.remote and unknown:  # the command would run on defaults, where the workspace's values were asked for
            raise VarsmithError(*(problem._replace(severity="error") for problem in unknown))
        if not (evaluation.failed or unknown):
            evaluation.problems += _remote_warnings(evaluation, session, remote_values=args.remote)
        report(evaluation.problems, name_stacks=False)
        if evaluation.failed:
            return 1
        if not evaluation.complete:
            raise failure("offline", "the command was not run, as some values were not read", hint="Drop --offline.")
        return execute(command, evaluation, session, remote_values=args.remote)


def _remote_warnings(evaluation: Evaluation, session: Session, *, remote_values: bool) -> Iterator[Problem]:
    if remote_values:
        offers = [*(each.winner for each in evaluation.variables.values()), *evaluation.remote_environment.values()]
        if names := sorted({offer.name for offer in offers if offer and offer.unreadable}):
            message = f"the workspace does not give out the sensitive {', '.join(names)}"
            yield warning("unreadable", message, hint="Set them yourself, if the command needs them.")
    if evaluation.runs_remotely and evaluation.stack:
        from varsmith.core.sync.planner import undelivered

        if names := undelivered(evaluation.stack, session):
            message = f"the workspace lags behind the manifest in {', '.join(names)}"
            yield warning("lagging", message, hint="A remote run sees only what `varsmith apply` has delivered there.")
