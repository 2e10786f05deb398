"""`run`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from varsmith.core.order.waves import split_stacks
from varsmith.core.stacks.evaluation import PinnedValues, Request, Secrets
from varsmith.core.sync.fleet import Fleet
from varsmith.core.sync.run_orders import RunOrder, RunResult
from varsmith.core.sync.saved_plans import PlanFolder
from varsmith.core.targets.delivery import Intent
from varsmith.core.tasks.benches import Benches
from varsmith.core.tasks.engine_options import EngineOptions, read_options
from varsmith.core.tasks.interrupts import Interrupts
from varsmith.core.tasks.listing import Goal
from varsmith.fronts.cli.board import Board, PlainWatcher
from varsmith.fronts.cli.delivering import OpenedProject, open_delivery
from varsmith.fronts.cli.opening import Acts, request_of
from varsmith.fronts.cli.output import report, require_terminal
from varsmith.fronts.cli.reminders import remind_of_apply
from varsmith.fronts.cli.run_table import has_changes, problems_of, table_data, table_markdown, table_text
from varsmith.fronts.cli.signals import signals_as_interrupts
from varsmith.fronts.wiring.reading import upstream_of
from varsmith.fronts.wiring.running import build_fleet
from varsmith.language.formats.json import write_json
from varsmith.language.problems import VarsmithError, did_you_mean, failure
from varsmith.model.manifest.project import Stack

_PARALLELISM = 4


def run(args: Namespace) -> int:
    goal, options = Goal(args.goal), read_options(args.words)
    _refuse_misuse(args, goal, options)
    args.values = [*args.values, *options.values]
    asks = goal is not Goal.PLAN and not (args.auto_approve or args.plans_from)
    if asks:
        require_terminal("Pass --auto-approve.")
    with signals_as_interrupts() as interrupts, closing(Benches(interrupts)) as benches:
        benches.start_one()
        names = [word.partition("@")[0] for word in args.stacks]
        # The tasks must have ended before the project's checkouts are removed.
        with open_delivery(args, names, acts=Acts.WRITES) as opened, closing(benches):
            stacks, order = _order(args, opened, goal, options, asks=asks)
            fleet = build_fleet(opened.readers, opened.deliverers, benches)
            if order.among_many:
                results = _run_many(args, fleet, stacks, order, interrupts)
            else:
                results = [fleet.run_one(stacks[0], order, PlainWatcher())]
                report(results[0].problems, name_stacks=False)
    if goal is Goal.APPLY and args.format == "text":
        remind_of_apply(results)
    if not all(each.outcome.is_success for each in results):
        return 1
    return 2 if args.detailed_exitcode and has_changes(results) else 0


def _order(
    args: Namespace, opened: OpenedProject, goal: Goal, options: EngineOptions, *, asks: bool
) -> tuple[list[Stack], RunOrder]:
    opened.readers.setup.access.permit_local_run()
    keyring = opened.deliverers.history.keyring
    named = _named(args, opened)
    saved = PlanFolder.open(Path(args.plans_from).absolute(), keyring) if args.plans_from else None
    stacks = _chosen(args, opened, list(named), saved)
    among_many = _is_for_many(args)
    return stacks, RunOrder(
        goal,
        _request(args, opened, stacks),
        Intent(adopt=args.adopt, force=args.force),
        asks=asks,
        among_many=among_many,
        counts=among_many or args.detailed_exitcode,
        named=named,
        options=options,
        value_flags=sorted({flag for flag, _ in args.values}),
        save_to=PlanFolder.create(Path(args.out).absolute(), stacks, keyring) if args.out else None,
        apply_from=saved,
    )


def _run_many(
    args: Namespace, fleet: Fleet, stacks: Sequence[Stack], order: RunOrder, interrupts: Interrupts
) -> list[RunResult]:
    waves = split_stacks(stacks, args.waves) if args.waves and stacks else {"": list(stacks)}
    is_text, is_markdown = args.format == "text", args.format == "markdown"
    board = Board(stacks, interrupts, asks=order.asks, keeps_plans=is_markdown, stdout_is_free=is_text)
    with closing(board), interrupts.passed_to(lambda number: fleet.stop()):
        results = fleet.run(waves, order, board, args.parallelism or _PARALLELISM)
    if is_text and results:
        print(flush=True)
    report(problems_of(results))
    if is_text:
        print(table_text(results, order.goal))
    elif is_markdown:
        print(table_markdown(results, order.goal, board.plans))
    else:
        print(write_json(table_data(results, order.goal), "", sort=False))
    return results


def _is_for_many(args: Namespace) -> bool:
    """By the words alone, so that the form of the output does not hang on how many stacks match."""
    selects = args.selector or args.since or args.with_dependencies or args.with_dependents or args.waves
    return bool(selects) or len(args.stacks) != 1 or args.format != "text"


def _refuse_misuse(args: Namespace, goal: Goal, options: EngineOptions) -> None:
    if not (args.stacks or args.all or args.selector or args.since or args.plans_from):
        raise failure("usage", "name a stack, or choose with --all, -l or --since", hint="See: varsmith run --help")
    if args.all and args.stacks:
        raise failure("usage", "--all takes no stack's name")
    for flag, given in (("--out", args.out), ("--detailed-exitcode", args.detailed_exitcode)):
        if given and goal is not Goal.PLAN:
            raise failure("usage", f"{flag} is for `run ... plan`")
    if args.plans_from and goal is not Goal.APPLY:
        raise failure("usage", "--from is for `run ... apply`")
    if args.plans_from and options.partial:
        raise failure("usage", f"{options.partial[0]} cannot change a saved plan", hint="Give it to `run ... plan`.")
    if args.since and goal is Goal.DESTROY:
        raise failure("usage", "--since chooses what has changed, which is no reason to destroy it")


def _named(args: Namespace, opened: OpenedProject) -> dict[str, PinnedValues | None]:
    project, store = opened.project(), opened.deliverers.history.store
    named: dict[str, PinnedValues | None] = {}
    for word in args.stacks:
        name, at_sign, version = word.partition("@")
        stack = project.stack(name)
        pinned = PinnedValues(store.named(stack.owner, version), Secrets(args.secrets)) if at_sign else None
        if named.setdefault(stack.id, pinned) != pinned:
            raise failure("usage", f"stack {stack.title} is named with two versions")
    return named


def _chosen(args: Namespace, opened: OpenedProject, named: list[str], saved: PlanFolder | None) -> list[Stack]:
    project = opened.project()
    if saved and not (named or args.all or args.selector or args.since):
        named = saved.listing.stacks
        if not named:
            return []
    stacks = project.select(named, args.selector)
    if args.since:
        from varsmith.fronts.cli.affected import changed_stacks

        stacks = changed_stacks(args, opened.readers, stacks)
    graph = upstream_of(opened.readers).graph
    more = graph.upstream(stacks) if args.with_dependencies else []
    more += graph.downstream(stacks) if args.with_dependents else []
    stacks = list({stack.id: stack for stack in [*stacks, *more]}.values())
    if args.goal == Goal.DESTROY and not args.force:
        graph.require_readable()
    return stacks


def _request(args: Namespace, opened: OpenedProject, stacks: Sequence[Stack]) -> Request:
    """Among several stacks, a -var is for those whose module declares it."""
    request = request_of(args, opened.readers.setup, remote=False)
    request = request._replace(shows=len(opened.project().stacks) > 1)  # the engine prints values
    if len(stacks) < 2 or not request.flags:
        return request
    declared: set[str] = set()
    for stack in stacks:
        try:
            module = opened.readers.modules.of_stack(stack)
        except VarsmithError:  # its own run tells of that
            continue
        declared.update(module.variables if module else ())
    for offer in request.flags:
        if offer.undeclared == "error" and offer.name not in declared:
            message = f'no chosen stack has a variable "{offer.name}"'
            raise failure("undeclared", message, offer.where, did_you_mean(offer.name, declared))
    flags = (each._replace(undeclared="quiet") if each.name in declared else each for each in request.flags)
    return request._replace(flags=tuple(flags))
