"""`report`."""

from __future__ import annotations

from argparse import Namespace
from datetime import UTC, datetime
from pathlib import Path

from varsmith.core.sync.working_tree import WorkingTree
from varsmith.fronts.cli.opening import Acts, open_readers
from varsmith.fronts.cli.output import count, report, tell
from varsmith.fronts.cli.subjects import require_project, select_stacks
from varsmith.fronts.report.page import render
from varsmith.fronts.report.survey import Surveyor
from varsmith.fronts.report.table import tabulate
from varsmith.fronts.wiring.delivery import build_delivery
from varsmith.fronts.wiring.reading import upstream_of
from varsmith.fronts.wiring.setup import Setup
from varsmith.language.places import display_path
from varsmith.language.problems import has_errors
from varsmith.model.files.writing import write_atomically
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.selectors import matches, parse_selector


def run(args: Namespace) -> int:
    """A failing stack does not fail the command, since the page is there to show it. A faulty manifest does."""
    with open_readers(args, args.stacks, acts=Acts.LOOKS) as readers:
        project = require_project(readers.setup)
        stacks = _stacks(args, readers.setup)
        delivery = build_delivery(readers, actor="")  # nothing is recorded
        surveys = Surveyor(delivery.planner, args.offline).survey(stacks)
        table = tabulate(surveys, upstream_of(readers).graph)
        facts = _facts(args, delivery.guards.tree)
    title = project.root.name if project.root else args.namespace or "cluster"
    page = render(table, title=title, facts=facts, faults=project.problems)
    page = page.encode(errors="replace").decode()  # a folder's name need not be Unicode
    if args.html == "-":
        print(page, end="")
    else:
        write_atomically(Path(args.html), page)
        tell(f"Wrote {display_path(Path(args.html).absolute())}, with {count(len(surveys), 'stack')}.")
    if failing := sum(has_errors(survey.problems) for survey in surveys):
        tell(f"The page shows errors in {count(failing, 'stack')}.")
    report(project.problems)
    return 1 if project.problems else 0


def _stacks(args: Namespace, setup: Setup) -> list[Stack]:
    """One that is asked for may be in a faulty manifest. The page then tells of that, and has the others."""
    project = require_project(setup)
    if not project.problems:
        return select_stacks(setup, args.stacks, args.selector)
    named = [name for name in args.stacks if project.find(name)]
    if args.stacks and not named:
        return []
    wanted = parse_selector(args.selector or "")
    return [stack for stack in project.select(named) if matches(wanted, stack.labels)]


def _facts(args: Namespace, tree: WorkingTree) -> list[str]:
    facts = [f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"]
    if tree.commit:
        suffix = "-dirty" if tree.is_dirty else ""
        facts.append(f"commit {tree.commit[:12]}{suffix}")
    if args.selector:
        facts.append(args.selector)
    if args.offline:
        facts.append("offline: no target or service was read")
    return facts
