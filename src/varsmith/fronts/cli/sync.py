"""`plan`, `apply`, `promote` and `release`."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections import Counter
from functools import partial
from threading import Lock

from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.evaluation import PinnedValues, Secrets
from varsmith.core.sync.json_shapes import plan_data, result_data
from varsmith.core.sync.plans import Plan, StackPlan
from varsmith.core.sync.promotion import changed_secrets, plan_promotion, require_target
from varsmith.core.sync.results import Outcome, StackResult
from varsmith.core.sync.sequencer import refuse_new_plan
from varsmith.core.sync.waves import Rollout, Wave, split_waves
from varsmith.core.targets.delivery import Intent, Purpose
from varsmith.core.versions.content import SHORT
from varsmith.core.versions.records import Version
from varsmith.fronts.cli.arguments import parse_duration
from varsmith.fronts.cli.asking import confirm_in_thread
from varsmith.fronts.cli.delivering import OpenedProject, open_delivery
from varsmith.fronts.cli.opening import Acts, previews
from varsmith.fronts.cli.output import ask, columns, confirm, count, paint, report, require_terminal, tell
from varsmith.fronts.cli.plans import plan_markdown, plan_text
from varsmith.fronts.cli.reminders import remind_of_run
from varsmith.fronts.wiring.reading import upstream_of
from varsmith.fronts.wiring.sequencing import build_sequencer
from varsmith.language.formats.json import write_json
from varsmith.language.problems import failure
from varsmith.model.manifest.project import Stack


def _intent(args: Namespace, purpose: Purpose) -> Intent:
    options = vars(args)
    return Intent(
        purpose, args.adopt, options.get("rewrite_secrets", False), options.get("force", False), previews=previews(args)
    )


def _plan(args: Namespace, opened: OpenedProject) -> Plan:
    intent, project = _intent(args, Purpose.APPLY), opened.project()
    plan = opened.deliverers.planner.plan(project.select(args.stacks, args.selector), intent)
    if not (args.stacks or args.selector or args.files):
        plan = opened.deliverers.releaser.with_removed_stacks(plan, intent)
    return plan._replace(own_problems=[*project.problems, *plan.own_problems])


def run_plan(args: Namespace) -> int:
    with open_delivery(args, args.stacks, acts=Acts.READS) as opened:
        plan = _plan(args, opened)
    report(plan.problems)
    if args.format == "json":
        print(write_json(plan_data(plan, reveal=args.show_sensitive), "", sort=False))
    else:
        print((plan_markdown if args.format == "markdown" else plan_text)(plan, reveal=args.show_sensitive))
    if plan.failed:
        return 1
    return 2 if plan.pending and args.detailed_exitcode else 0


def run_apply(args: Namespace) -> int:
    if args.pause and not args.waves:
        raise failure("usage", "--pause needs --waves")
    seconds = parse_duration(args.pause) if args.pause not in (None, "ask") else 0
    if args.pause == "ask":
        require_terminal("Give --pause a duration, such as 10m.")

    def proceed(wave: Wave) -> bool:
        if seconds:
            tell(f"pausing for {args.pause} before wave {wave.name}")
            time.sleep(seconds)
        return args.pause != "ask" or confirm(f"Go on to wave {wave.name}?")

    with open_delivery(args, args.stacks, acts=Acts.WRITES) as opened:
        plan, deliverers = _plan(args, opened), opened.deliverers
        workers = opened.readers.setup.workers
        waves = (
            split_waves(plan, args.waves, upstream_of(opened.readers).graph) if args.waves else [Wave("", plan.stacks)]
        )
        _approve(plan, args)
        approve = partial(_approve_again, args, workers, Lock())
        sequencer = build_sequencer(opened.readers, deliverers, _intent(args, Purpose.APPLY), approve)
        rollout = Rollout(deliverers.planner, deliverers.applier, deliverers.history.store, workers, sequencer)
        results = rollout.apply(waves, rollback=args.rollback, proceed=proceed)
        code = _conclude(plan, results, args)
    if args.format == "text":
        remind_of_run(plan, results)
    return code


def run_promote(args: Namespace) -> int:
    with open_delivery(args, [args.stack], acts=Acts.WRITES) as opened:
        stack, deliverers = opened.project().stack(args.stack), opened.deliverers
        version = deliverers.history.store.named(stack.owner, args.version)
        require_target(stack, version)
        pinned = PinnedValues(version, _chosen_secrets(args, stack, version, opened))
        plan = plan_promotion(stack, pinned, _intent(args, Purpose.PROMOTE), deliverers.planner)
        _approve(plan, args)
        code = _conclude(plan, deliverers.applier.apply_all(plan.stacks), args)
    if code == 0:
        notes = [
            f"The next apply returns {stack.title} to its manifest. To hold it at these values, add to its spec:",
            f'  pin: "{version.digest[:SHORT]}"',
        ]
        if plan.stacks[0].digest != version.digest:
            notes.insert(
                0, f"These are the values of {version.name}, with today's module or secrets: v{plan.stacks[0].number}."
            )
        print("\n" + "\n".join(notes), file=sys.stdout if args.format == "text" else sys.stderr)
    return code


def _chosen_secrets(args: Namespace, stack: Stack, version: Version, opened: OpenedProject) -> Secrets:
    if args.secrets:
        return Secrets(args.secrets)
    deliverers = opened.deliverers
    changed = changed_secrets(stack, version, opened.readers.evaluator, deliverers.contents, deliverers.history.keyring)
    if not changed:
        return Secrets.CURRENT
    message = f"{', '.join(changed)} changed after {version.name}, and the old secret may have been revoked"
    hint = "Choose with --secrets old or --secrets current."
    if sys.stdin.isatty() and not args.auto_approve:
        answer = ask(f"{message}. Deliver which, old or current?", hint)
        if answer in list(Secrets):
            return Secrets(answer)
    raise failure("usage", message, hint=hint)


def run_release(args: Namespace) -> int:
    if not (args.stack or args.owner):
        raise failure("usage", "name a stack, or an --owner")
    with open_delivery(args, [args.stack or args.owner], acts=Acts.WRITES) as opened:
        stack = opened.project().stack(args.stack) if args.stack else None
        intent, releaser = _intent(args, Purpose.RELEASE), opened.deliverers.releaser
        if stack and not args.owner:
            plan = Plan([releaser.plan(stack, intent, delete=args.delete)])
        else:
            owner = args.owner if stack else opened.owner_named(args.owner)
            plan = Plan([releaser.plan_for_owner(owner, stack, intent, delete=args.delete)])
        _approve(plan, args)
        code = _conclude(plan, opened.deliverers.applier.apply_all(plan.stacks), args)
    if code == 0 and not args.owner:
        tell("Remove the stack or its targets from the manifest too, or the next apply tries to take them back.")
    return code


def _approve(plan: Plan, args: Namespace) -> None:
    report(plan.problems)
    expected = vars(args).get("expect")
    asks = plan.pending and not args.auto_approve and expected is None
    if args.format == "text" or asks:
        text = plan_text(plan, reveal=vars(args).get("show_sensitive", False))
        print(text, file=sys.stdout if args.format == "text" else sys.stderr, flush=True)
    if expected is not None:
        plan.expect(expected)
    if asks and not confirm("Apply this plan?"):
        raise failure("declined", "the plan was not approved, and nothing was changed")


def _approve_again(args: Namespace, workers: Workers, turn: Lock, plan: StackPlan) -> None:
    """For a stack whose upstream's outputs have changed since the plan that was approved."""
    if args.expect is not None:
        refuse_new_plan(plan)
    with turn:
        if args.format == "text" or not args.auto_approve:
            text = plan_text(Plan([plan]), reveal=args.show_sensitive)
            stream = sys.stdout if args.format == "text" else sys.stderr
            print(f"\nWith the new outputs:\n\n{text}", file=stream, flush=True)
        if not args.auto_approve and not confirm_in_thread("Apply this plan?", workers.clock.cancelled.is_set):
            raise failure("declined", f"the new plan of {plan.stack.title} was not approved")


def _conclude(plan: Plan, results: list[StackResult], args: Namespace) -> int:
    report(problem for result in results for problem in result.problems)
    outcomes = Counter(result.outcome for result in results)
    if args.format == "json":
        data = {
            "plan": plan_data(plan, reveal=vars(args).get("show_sensitive", False)),
            "stacks": list(map(result_data, results)),
        }
        print(write_json(data, "", sort=False))
    elif plan.pending:
        rows = [_row(result) for result in results if result.outcome not in (Outcome.UNCHANGED, Outcome.SUSPENDED)]
        tally = ", ".join(f"{count(number, 'stack')} {outcome}" for outcome, number in sorted(outcomes.items()))
        print(
            "\n" + "\n".join([*columns(rows), paint(f"Done: {tally}.", "red" if outcomes[Outcome.FAILED] else "green")])
        )
    return int(bool(outcomes[Outcome.FAILED] or outcomes[Outcome.SKIPPED]))


def _row(result: StackResult) -> list[str]:
    details = [f"{each.id} {each.outcome}" for each in result.targets if result.outcome is Outcome.FAILED]
    details += [each.detail for each in result.targets if each.detail and each.outcome is not Outcome.FAILED]
    if result.detail:
        details.append(result.detail)
    if result.rolled_back:
        details.append("rolled back")
    return [result.stack, result.outcome, f"v{result.number}" if result.number else "", "; ".join(details)]
