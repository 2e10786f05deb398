"""`history` with no stack: the events of all that the store has known."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from varsmith.core.ports.workers import Workers
from varsmith.core.sync.audit import Found, Query, search
from varsmith.core.sync.history import History
from varsmith.core.versions.records import Event
from varsmith.fronts.cli.delivering import open_delivery, opened_project
from varsmith.fronts.cli.events import event_data, event_lines, event_row, tell_of_more
from varsmith.fronts.cli.opening import Acts, machine_of, manifest_paths
from varsmith.fronts.cli.output import columns, paint, printable, report
from varsmith.fronts.cli.queries import gaps
from varsmith.fronts.wiring.fleet import Fleet, Member, cluster_fleet, project_fleet
from varsmith.fronts.wiring.machine import Machine
from varsmith.language.formats.json import write_json
from varsmith.language.problems import Problem, VarsmithError, failure, has_errors, problems_data
from varsmith.language.tuples import NamedTuple


class _Entry(NamedTuple):
    member: Member
    event: Event


def run(args: Namespace, query: Query) -> int:
    if args.show_sensitive:
        raise failure("usage", "--show-sensitive needs a stack: the fleet's history shows no values")
    with machine_of(args) as machine:
        if namespace := _cluster_scope(args, machine):
            history = opened_project(machine.setup(None, "kubernetes")).deliverers.history
            fleet = cluster_fleet(history.store, machine.cluster, namespace)
            return _answer(history, fleet, machine.workers, query, args.format)
    with open_delivery(args, acts=Acts.READS) as opened:
        history = opened.deliverers.history
        fleet = project_fleet(history.store, opened.deliverers.project)
        if not (fleet.members or args.store or opened.readers.setup.shell.get("VARSMITH_STORE")):
            opened.project()  # with no project either, this is the wrong folder
        return _answer(history, fleet, opened.readers.setup.workers, query, args.format)


def _cluster_scope(args: Namespace, machine: Machine) -> str | None:
    """The namespace whose stacks and store are meant, or "*". None for a project's."""
    if args.all_namespaces:
        if args.namespace or args.files or args.store not in (None, "kubernetes"):
            raise failure("usage", "-A reads the whole cluster, so it takes no -n, -f or other --store")
        return "*"
    if args.namespace:
        return str(args.namespace) if args.store in (None, "kubernetes") else None
    is_in_cluster = (args.store or machine.environ.get("VARSMITH_STORE")) == "kubernetes"
    return "*" if is_in_cluster and not manifest_paths(args, machine.files) else None


def _answer(history: History, fleet: Fleet, workers: Workers, query: Query, form: str) -> int:
    problems = list(fleet.problems)

    def read(member: Member, query: Query) -> Found:
        try:
            history.notice_interrupted_run(member.owner)
            return search(history.store, member.owner, member.labels, query)
        except VarsmithError as cause:
            problems.extend(problem._replace(stack=member.title) for problem in cause.problems)
            return Found()

    # Naming an old event's changes takes its versions, so that waits until the newest events are known.
    found = workers.each("reading", partial(read, query=query._replace(needs_changes=False)), fleet.members)
    problems += gaps({member.title: each for member, each in zip(fleet.members, found, strict=True)})
    shown = _newest(fleet.members, found, query.limit)
    has_more = len(shown) < sum(len(each.events) + each.has_more for each in found)
    if any(entry.event.changed is None for entry in shown) and not query.variables:
        counts = Counter(entry.member.owner for entry in shown)
        members = [member for member in fleet.members if member.owner in counts]
        found = workers.each("comparing", lambda each: read(each, query._replace(limit=counts[each.owner])), members)
        shown = _newest(members, found, query.limit)
    report(problems)
    if form == "json":
        print(write_json(_fleet_data(shown, has_more, problems), "", sort=False))
    elif shown:
        _print_entries(shown, query)
        if has_more:
            tell_of_more(len(shown))
    elif not has_errors(problems):
        print("No event matches." if fleet.members else f"There is no history in {history.store.label}.")
    return int(has_errors(problems))


def _newest(members: Sequence[Member], found: Sequence[Found], limit: int | None) -> list[_Entry]:
    entries = [_Entry(member, event) for member, each in zip(members, found, strict=True) for event in each.events]
    return sorted(entries, key=lambda entry: entry.event.time, reverse=True)[:limit]


def _fleet_data(entries: Sequence[_Entry], has_more: bool, problems: Sequence[Problem]) -> Mapping[str, object]:
    events = [
        {"stack": member.title, "owner": member.owner, **event_data(event), "backedUp": list(event.replaced)}
        for member, event in entries
    ]
    return {"events": events, "more": has_more, "problems": problems_data(problems)}


def _print_entries(entries: Sequence[_Entry], query: Query) -> None:
    commits = "COMMIT" if any(entry.event.commit for entry in entries) else ""
    rows = [[event.time, member.title, *event_row(event)] for member, event in entries]
    heading, *lines = columns([["WHEN", "STACK", "WHAT", "VERSION", "WHO", commits, ""], *rows])
    print(paint(heading, "bold"))
    for line, (_, event) in zip(lines, entries, strict=True):
        print(line)
        for remark in (*event_lines(event, query), *(f"backed up {name}" for name in event.replaced)):
            print(printable(f"  {remark}"))
