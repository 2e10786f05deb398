"""`plan`, `apply`, `promote` and `release`."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections import Counter

from varsmith.core.stacks.session import Session
from varsmith.core.sync.applier import apply_stacks
from varsmith.core.sync.json_shapes import plan_data, result_data
from varsmith.core.sync.planner import plan_stacks
from varsmith.core.sync.plans import Plan, StackResult
from varsmith.core.sync.promotion import changed_secrets, plan_promotion, require_target
from varsmith.core.sync.release import add_removed_stacks, plan_owner_release, plan_release
from varsmith.core.sync.waves import Wave, apply_waves, split_waves
from varsmith.core.targets.target import Intent
from varsmith.core.versions.content import SHORT
from varsmith.fronts.cli.arguments import parse_duration
from varsmith.fronts.cli.opening import open_session, owner_named, previews, require_project
from varsmith.fronts.cli.output import ask, columns, confirm, count, paint, report, require_terminal, tell
from varsmith.fronts.cli.plans import plan_markdown, plan_text
from varsmith.language.formats.json import write_json
from varsmith.language.problems import failure


def _intent(args: Namespace, action: str) -> Intent:
    return Intent(action, args.adopt, vars(args).get("rewrite_secrets", False), vars(args).get("force", False))


def _plan(args: Namespace, session: Session) -> Plan:
    intent = _intent(args, "apply")._replace(previews=previews(args))
    plan = plan_stacks(require_project(session).select(args.stacks, args.selector), session, intent)
    if not (args.stacks or args.selector or args.files):
        add_removed_stacks(plan, session, intent)
    return plan


def run_plan(args: Namespace) -> int:
    with open_session(args, args.stacks) as session:
        plan = _plan(args, session)
    report(plan.problems)
    if args.format == "json":
        print(write_json(plan_data(plan, reveal=args.show_sensitive), "", sort=False))
    else:
        print((plan_markdown if args.format == "markdown" else plan_text)(plan, reveal=args.show_sensitive))
    return 1 if plan.failed else 2 if plan.pending and args.detailed_exitcode else 0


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

    with open_session(args, args.stacks, changes=True) as session:
        plan = _plan(args, session)
        waves = split_waves(plan, args.waves) if args.waves else [Wave("", plan.stacks)]
        _approve(plan, args)
        return _conclude(plan, apply_waves(waves, session, rollback=args.rollback, proceed=proceed), args)


def run_promote(args: Namespace) -> int:
    with open_session(args, [args.stack], changes=True) as session:
        stack = require_project(session).stack(args.stack)
        version = session.store.named(stack.owner, args.version)
        require_target(stack, version)
        secrets = args.secrets or "current"
        if not args.secrets and (changed := changed_secrets(stack, version, session)):
            message = f"{', '.join(changed)} changed after {version.name}, and the old secret may have been revoked"
            hint = "Choose with --secrets old or --secrets current."
            secrets = (
                ask(f"{message}. Deliver which, old or current?", hint)
                if sys.stdin.isatty() and not args.auto_approve
                else ""
            )
            if secrets not in ("old", "current"):
                raise failure("usage", message, hint=hint)
        plan = plan_promotion(
            stack, version, "old" if secrets == "old" else "current", session, _intent(args, "promote")
        )
        _approve(plan, args)
        code = _conclude(plan, apply_stacks(plan.stacks, session), args)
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


def run_release(args: Namespace) -> int:
    if not (args.stack or args.owner):
        raise failure("usage", "name a stack, or an --owner")
    with open_session(args, [args.stack or args.owner], changes=True) as session:
        stack = require_project(session).stack(args.stack) if args.stack else None
        intent = _intent(args, "release")
        if args.owner:
            plan = Plan(
                plan_owner_release(
                    args.owner if stack else owner_named(args.owner, session),
                    stack,
                    session,
                    intent,
                    delete=args.delete,
                )
            )
        else:
            assert stack
            plan = Plan([plan_release(stack, session, intent, delete=args.delete)])
        _approve(plan, args)
        code = _conclude(plan, apply_stacks(plan.stacks, session), args)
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
        rows = [_row(result) for result in results if result.outcome not in ("unchanged", "suspended")]
        tally = ", ".join(f"{count(number, 'stack')} {outcome}" for outcome, number in sorted(outcomes.items()))
        print("\n" + "\n".join([*columns(rows), paint(f"Done: {tally}.", "red" if outcomes["failed"] else "green")]))
    return int(bool(outcomes["failed"] or outcomes["skipped"]))


def _row(result: StackResult) -> list[str]:
    details = [f"{each.id} {each.outcome}" for each in result.targets if result.outcome == "failed"]
    details += [each.detail for each in result.targets if each.detail and each.outcome != "failed"]
    details += ["rolled back"] * result.rolled_back
    return [result.stack, result.outcome, f"v{result.number}" if result.number else "", "; ".join(details)]
