"""`history`, `diff` and `copy-store`."""

from __future__ import annotations

from argparse import Namespace

from varsmith.core.stacks.contents import content_of
from varsmith.core.stacks.evaluation import Request
from varsmith.core.stacks.evaluator import evaluate
from varsmith.core.stacks.pins import marked_today
from varsmith.core.stacks.session import Session
from varsmith.core.sync.comparison import comparable_content, compare_contents, sealed_content
from varsmith.core.sync.history import notice_interrupted_run
from varsmith.core.sync.json_shapes import change_data
from varsmith.core.versions.content import SHORT, Content, stored_content, unseal
from varsmith.core.versions.records import Event, Version
from varsmith.core.versions.store import copy_store
from varsmith.fronts.cli.opening import bare_session, open_session, owner_named, require_project
from varsmith.fronts.cli.output import columns, count, paint, printable
from varsmith.fronts.cli.plans import as_text, change_lines
from varsmith.fronts.wiring.storage import open_store
from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_value
from varsmith.language.problems import VarsmithError, errors_in, failure
from varsmith.language.values.value import MASKED, Value


def run_history(args: Namespace) -> int:
    with open_session(args, [args.stack]) as session:
        owner, store, limit = owner_named(args.stack, session), session.store, args.limit or None
        notice_interrupted_run(owner, store)
        active, events = store.state(owner).active, store.events(owner, limit)
        versions = [
            version for number in store.numbers(owner, limit=limit) if (version := store.numbered(owner, number))
        ]
        if not versions and not events:
            require_project(session).stack(args.stack)
        marked = _marked(args.stack, session) if any(event.replaced for event in events) else set()
        replaced = [_replaced(event, marked, session, reveal=args.show_sensitive) for event in events]
    if args.format == "json":
        data = {
            "owner": owner,
            "versions": [
                {
                    "name": each.name,
                    "digest": each.digest,
                    "created": each.created,
                    "active": each.digest == active,
                    "moduleCommit": each.module_commit,
                }
                for each in versions
            ],
            "events": [
                {
                    field: getattr(event, field)
                    for field in ("time", "who", "action", "outcome", "digest", "commit", "dirty", "detail", "writes")
                }
                | {
                    "version": f"v{event.version}" if event.version else None,
                    "replaced": {n: v or MASKED for n, v in lost.items()},
                }
                for event, lost in zip(events, replaced, strict=True)
            ],
        }
        print(write_json(data, "", sort=False))
    elif not versions and not events:
        print(f"{args.stack} has no versions yet. `varsmith apply` records the first.")
    else:
        rows = [
            [
                each.name,
                each.digest[:SHORT],
                each.created,
                (each.module_commit or "")[:SHORT],
                "active" * (each.digest == active),
            ]
            for each in versions
        ]
        commits = "MODULE COMMIT" * any(each.module_commit for each in versions)
        _table(["VERSION", "DIGEST", "RECORDED", commits, ""], rows, [{}] * len(rows))
        print()
        _table(["WHEN", "WHAT", "VERSION", "WHO", "COMMIT", ""], list(map(_event_row, events)), replaced)
    return 0


def _marked(name: str, session: Session) -> set[str]:
    stack = session.project.find(name) if session.project else None
    return marked_today(owner_named(name, session), stack, session)


def _replaced(event: Event, marked: set[str], session: Session, *, reveal: bool) -> dict[str, Value | None]:
    items = unseal(event.replaced, session.keyring if reveal else None)
    secrets = {name for name, item in items.items() if item.sensitive or name.removeprefix("env.") in marked}
    return {name: item.value if reveal or name not in secrets else None for name, item in items.items()}


def _event_row(event: Event) -> list[str]:
    what = event.action + (f" ({event.outcome})" if event.outcome != "succeeded" else "")
    return [
        event.time,
        what,
        f"v{event.version}" if event.version else "",
        event.who,
        (event.commit or "")[:7] + ("-dirty" if event.dirty else ""),
        event.detail or (count(len(event.writes), "write") if event.writes else ""),
    ]


def _table(titles: list[str], rows: list[list[str]], below: list[dict[str, Value | None]]) -> None:
    heading, *lines = columns([titles, *rows])
    print(paint(heading, "bold"))
    for line, values in zip(lines, below, strict=True):
        print(line)
        for name, value in values.items():
            print(printable(f"  {name} was {write_value(value) if value else MASKED}"))


def run_diff(args: Namespace) -> int:
    sides, reveal = [args.before, args.after], args.show_sensitive
    with open_session(args, sides) as session:
        changes = compare_contents(*_comparable([_side(side, session) for side in sides], session, reveal=reveal))
        marked = {name for side in sides if "@" in side for name in _marked(side.rpartition("@")[0], session)}
    changes = [change.as_sensitive() if change.name in marked else change for change in changes]
    if args.format == "json":
        listed = [change_data(change, reveal=reveal) for change in changes]
        print(write_json({"before": args.before, "after": args.after, "changes": listed}, "", sort=False))
    else:
        print("\n".join(as_text(list(change_lines(changes, 0, reveal=reveal)))) or "No differences.")
    return 2 if changes and args.detailed_exitcode else 0


def _comparable(sides: list[Version | Content], session: Session, *, reveal: bool) -> list[Content]:
    """Unless they are to be shown, secrets are compared by their digests, which takes no key if all are under one."""
    keyring, contents = session.keyring, []
    keys = {key for side in sides if isinstance(side, Version) for key in side.keys}
    keys |= {keyring.fingerprint for side in sides if isinstance(side, Content) and side.has_secrets}
    for side in sides:
        if isinstance(side, Content):
            contents.append(side if reveal else sealed_content(side, keyring))
        elif reveal or len(keys) <= 1:
            contents.append(stored_content(side, keyring if reveal else None))
        else:
            contents.append(comparable_content(side, keyring))
    return contents


def _side(name: str, session: Session) -> Version | Content:
    stack, at, version = name.rpartition("@")
    if at:
        return session.store.named(owner_named(stack, session), version)
    evaluation = evaluate(require_project(session).stack(name), session, Request(shell=False, validate=False))
    if errors := [each for each in errors_in(evaluation.problems) if each.code != "missing"]:
        raise VarsmithError(*errors)
    return content_of(evaluation, session)


def run_copy(args: Namespace) -> int:
    with bare_session(args) as session:
        source, destination = open_store(args.source, session), open_store(args.destination, session)
        if not source.owners():
            raise failure("store", f"{source.label} is empty, or does not exist")
        if source.label == destination.label:
            raise failure("usage", "the two stores are the same")
        copied = copy_store(source, destination)
    print(f"Copied {count(sum(copied.values()), 'version')} of {count(len(copied), 'stack')} into {destination.label}.")
    return 0
