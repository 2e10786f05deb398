"""`report`."""

from __future__ import annotations

from argparse import Namespace
from datetime import UTC, datetime
from pathlib import Path

from varsmith.core.sync.guards import current_commit, is_dirty
from varsmith.fronts.cli.opening import open_session, require_project
from varsmith.fronts.cli.output import count, tell
from varsmith.fronts.report.page import render
from varsmith.fronts.report.survey import survey
from varsmith.fronts.report.table import tabulate
from varsmith.language.places import display_path
from varsmith.language.problems import has_errors
from varsmith.model.files.writing import write_atomically


def run(args: Namespace) -> int:
    """Succeeds if the page is written: that a stack fails is one of the things that it is there to show."""
    with open_session(args, args.stacks) as session:
        project = require_project(session)
        standings = survey(project.select(args.stacks, args.selector), session)
        commit, dirty = current_commit(session), is_dirty(session)
    facts = [
        f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        commit and f"commit {commit[:12]}" + ("-dirty" if dirty else ""),
        args.selector,
        args.offline and "offline: no target or service was read",
    ]
    title = project.root.name if project.root else args.namespace or "cluster"
    page = render(tabulate(standings), title=title, facts=list(filter(None, facts)))
    page = page.encode(errors="replace").decode()  # a folder's name need not be Unicode
    if args.html == "-":
        print(page, end="")
    else:
        write_atomically(Path(args.html), page)
        tell(f"Wrote {display_path(Path(args.html).absolute())}, with {count(len(standings), 'stack')}.")
    if failing := sum(has_errors(standing.problems) for standing in standings):
        tell(f"The page shows errors in {count(failing, 'stack')}.")
    return 0
