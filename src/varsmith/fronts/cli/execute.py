"""`exec`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from varsmith.core.stacks.awaited import refusing_unknowns
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.tasks.command import Command
from varsmith.core.tasks.execution import CommandStart, Executor, stack_start
from varsmith.fronts.cli.opening import Acts, open_readers, request_of
from varsmith.fronts.cli.output import report
from varsmith.fronts.cli.signals import signals_as_interrupts
from varsmith.fronts.cli.subjects import find_subject
from varsmith.fronts.wiring.reading import Readers
from varsmith.fronts.wiring.sites import build_sites
from varsmith.fronts.wiring.tasks import build_lister
from varsmith.language.problems import Problem, VarsmithError, failure, warning


def run(args: Namespace) -> int:
    if not args.words or not args.words[0]:
        raise failure("usage", "exec needs a command after --", hint="For example: varsmith exec -- tofu plan")
    command = Command(args.words)
    with open_readers(args, [args.subject], acts=Acts.RUNS) as readers:
        evaluation = _evaluate(args, command, readers)
        evaluation = refusing_unknowns(evaluation)
        report(evaluation.problems, name_stacks=False)
        if evaluation.failed:
            return 1
        if not evaluation.complete:
            raise failure("offline", "the command was not run, as some values were not read", hint="Drop --offline.")
        if evaluation.stack and not evaluation.stack.discovered:  # only a manifest can choose a state
            start = stack_start(command, evaluation, build_lister(readers), build_sites(readers))
        else:
            start = CommandStart(evaluation.module.folder if evaluation.module else None)
        with signals_as_interrupts() as interrupts:
            executor = Executor(readers.setup.engine.name, readers.setup.shell, interrupts)
            return executor.execute(command, evaluation, start, remote_values=args.remote)


def _evaluate(args: Namespace, command: Command, readers: Readers) -> Evaluation:
    subject = find_subject(args.subject, readers.setup)
    request = request_of(args, readers.setup, remote=False)._replace(call=command.engine_call())
    evaluation = readers.evaluator.evaluate(subject, request)
    if args.remote or evaluation.runs_remotely:
        evaluation = readers.evaluator.evaluate(subject, request._replace(remote=True))
    forgiven = ["missing"] if command.may_bring_values(evaluation.module.folder if evaluation.module else None) else []
    evaluation = evaluation.with_unsupplied_missing().as_the_engine_would(*forgiven)
    if evaluation.runs_remotely and args.values and not args.remote:
        message = "the module runs in its workspace, and exec passes no values there"
        raise failure("usage", message, hint="Put the value in the manifest.")
    unknown = [problem for problem in evaluation.problems if problem.code == "unknown"]
    if args.remote and unknown:  # the command would run on defaults, where the workspace's values were asked for
        raise VarsmithError(*(problem._replace(severity="error") for problem in unknown))
    if evaluation.failed or unknown or evaluation.unknowns():
        return evaluation
    return evaluation.with_problems(_remote_warnings(evaluation, readers, remote_values=args.remote))


def _remote_warnings(evaluation: Evaluation, readers: Readers, *, remote_values: bool) -> Iterator[Problem]:
    if remote_values:
        offers = [*(each.winner for each in evaluation.variables.values()), *evaluation.remote_environment.values()]
        if names := sorted({offer.name for offer in offers if offer and offer.unreadable}):
            message = f"the workspace does not give out the sensitive {', '.join(names)}"
            yield warning("unreadable", message, hint="Set them yourself, if the command needs them.")
    if evaluation.runs_remotely and evaluation.stack and not evaluation.stack.discovered:
        from varsmith.fronts.cli.delivering import deliverers_of  # a local module needs no store

        if names := deliverers_of(readers).planner.undelivered(evaluation.stack):
            message = f"the workspace lags behind the manifest in {', '.join(names)}"
            yield warning("lagging", message, hint="A remote run sees only what `varsmith apply` has delivered there.")
