"""`history` and `diff`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Collection, Sequence

from varsmith.core.stacks.evaluation import Request
from varsmith.core.stacks.withholding import masked_names
from varsmith.core.sync.audit import Query, search
from varsmith.core.sync.comparison import compare_sides
from varsmith.core.sync.json_shapes import Json, change_data
from varsmith.core.versions.content import SHORT, Content, unseal
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import Event, Version
from varsmith.fronts.cli import fleet_history
from varsmith.fronts.cli.delivering import OpenedProject, open_delivery
from varsmith.fronts.cli.events import event_data, event_lines, event_row, tell_of_more
from varsmith.fronts.cli.opening import Acts
from varsmith.fronts.cli.output import columns, paint, printable, report
from varsmith.fronts.cli.plans import as_text, change_lines
from varsmith.fronts.cli.queries import gaps, query_of
from varsmith.fronts.wiring.reading import build_pins, marks_of
from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_value
from varsmith.language.problems import VarsmithError, errors_in, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import MASKED, Value


class _Logged(NamedTuple):
    event: Event
    replaced: dict[str, Value | None]  # None for a secret that is not to be shown


def run_history(args: Namespace) -> int:
    query = query_of(args)
    if args.stack is None:
        return fleet_history.run(args, query)
    if args.selector or args.all_namespaces:
        raise failure("usage", "history takes a stack, or -l and -A, but not both")
    with open_delivery(args, [args.stack], acts=Acts.READS) as opened:
        history = opened.deliverers.history
        owner, store, limit = opened.owner_named(args.stack), history.store, args.limit or None
        history.notice_interrupted_run(owner)
        found = search(store, owner, None, query)
        active, events = store.state(owner).active, found.events
        is_search = bool(query.since or query.variables)
        numbers = _numbers_in(events) if is_search else store.numbers(owner, limit=limit)
        versions = [version for number in numbers if (version := store.numbered(owner, number))]
        if not (events or store.numbers(owner, limit=1)):
            opened.project().stack(args.stack)
        replaced = {name.removeprefix("env.") for event in events for name in event.replaced}
        secrets = _secret_today(args.stack, replaced, opened) if replaced else set()
        keyring = history.keyring if args.show_sensitive else None
        logged = [_Logged(event, _replaced(event, secrets, keyring)) for event in events]
    report(opened.deliverers.project.problems)
    report(gaps({args.stack: found}) if is_search else ())
    if args.format == "json":
        data = _history_data(owner, versions, active, logged) | {"more": found.has_more}
        print(write_json(data, "", sort=False))
    elif versions or events:
        _print_history(versions, active, logged, query)
        if found.has_more:
            tell_of_more(len(events))
    elif is_search:
        print("No event matches.")
    else:
        print(f"{args.stack} has no versions yet. `varsmith apply` records the first.")
    return int(bool(opened.deliverers.project.problems))


def _secret_today(name: str, stored: Collection[str], opened: OpenedProject) -> set[str]:
    """The stack's own secrets, and those of the `stored` names that may be another stack's."""
    pins, stack = build_pins(opened.readers.setup, opened.readers.modules), opened.deliverers.project.find(name)
    own = pins.secret_today(opened.owner_named(name), stack)
    return own.union(marks_of(opened.readers).of_stored(stored, stack))


def _numbers_in(events: Sequence[Event]) -> list[int]:
    return sorted({event.version for event in events if event.version}, reverse=True)


def _replaced(event: Event, secrets: set[str], keyring: Keyring | None) -> dict[str, Value | None]:
    """With a keyring, secrets are shown."""
    shown: dict[str, Value | None] = {}
    for name, item in unseal(event.replaced, keyring).items():
        is_secret = item.sensitive or name.removeprefix("env.") in secrets
        shown[name] = None if is_secret and keyring is None else item.value
    return shown


def _history_data(owner: str, versions: Sequence[Version], active: str | None, logged: Sequence[_Logged]) -> Json:
    def version_data(version: Version) -> object:
        return {
            "name": version.name,
            "digest": version.digest,
            "created": version.created,
            "active": version.digest == active,
            "moduleCommit": version.module_commit,
        }

    def logged_data(event: Event, replaced: dict[str, Value | None]) -> object:
        return event_data(event) | {"replaced": {name: value or MASKED for name, value in replaced.items()}}

    return {
        "owner": owner,
        "versions": list(map(version_data, versions)),
        "events": [logged_data(*each) for each in logged],
    }


def _print_history(versions: Sequence[Version], active: str | None, logged: Sequence[_Logged], query: Query) -> None:
    rows = [
        [
            each.name,
            each.digest[:SHORT],
            each.created,
            (each.module_commit or "")[:SHORT],
            "active" if each.digest == active else "",
        ]
        for each in versions
    ]
    commits = "MODULE COMMIT" if any(each.module_commit for each in versions) else ""
    heading, *lines = columns([["VERSION", "DIGEST", "RECORDED", commits, ""], *rows])
    print(paint(heading, "bold"), *lines, "", sep="\n")
    heading, *lines = columns(
        [
            ["WHEN", "WHAT", "VERSION", "WHO", "COMMIT", ""],
            *([each.event.time, *event_row(each.event)] for each in logged),
        ]
    )
    print(paint(heading, "bold"))
    for line, each in zip(lines, logged, strict=True):
        print(line)
        for remark in event_lines(each.event, query):
            print(printable(f"  {remark}"))
        for name, value in each.replaced.items():
            print(printable(f"  {name} was {write_value(value) if value else MASKED}"))


def run_diff(args: Namespace) -> int:
    names, reveal = [args.before, args.after], args.show_sensitive
    with open_delivery(args, names, acts=Acts.READS) as opened:
        (before, masked_before), (after, masked_after) = (_side(name, opened) for name in names)
        changes = compare_sides(before, after, opened.deliverers.history.keyring, reveal=reveal)
        secrets, changed = masked_before | masked_after, [change.name for change in changes]
        for stack in (name.rpartition("@")[0] for name in names if "@" in name):
            secrets |= _secret_today(stack, changed, opened)
    changes = [change.as_sensitive() if change.name in secrets else change for change in changes]
    report(opened.deliverers.project.problems)
    if args.format == "json":
        listed = [change_data(change, reveal=reveal) for change in changes]
        print(write_json({"before": args.before, "after": args.after, "changes": listed}, "", sort=False))
    else:
        print("\n".join(as_text(list(change_lines(changes, 0, reveal=reveal)))) or "No differences.")
    if opened.deliverers.project.problems:
        return 1
    return 2 if changes and args.detailed_exitcode else 0


def _side(name: str, opened: OpenedProject) -> tuple[Version | Content, set[str]]:
    """With the names among today's values that may be another stack's secrets."""
    stack, at, version = name.rpartition("@")
    if at:
        return opened.deliverers.history.store.named(opened.owner_named(stack), version), set()
    request = Request(shell=False, validate=False, shows=True)
    evaluation = opened.readers.evaluator.evaluate(opened.project().stack(name), request)
    if errors := [each for each in errors_in(evaluation.problems) if each.code != "missing"]:
        raise VarsmithError(*errors)
    return opened.deliverers.contents.of(evaluation), masked_names(evaluation)
