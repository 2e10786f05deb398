"""`affected`."""

from __future__ import annotations

from argparse import Namespace

from varsmith.core.sync.affected import affected_since
from varsmith.fronts.cli.opening import manifest_paths, open_session, require_project
from varsmith.fronts.cli.output import columns, report, tell
from varsmith.language.formats.json import write_json
from varsmith.language.problems import Problem, failure, warning


def run(args: Namespace) -> int:
    with open_session(args, args.stacks) as session:
        stacks = require_project(session).select(args.stacks, args.selector)
        if session.confined:
            raise failure("usage", "affected compares files in git, and a cluster's stacks have none")
        found = affected_since(args.since, stacks, manifest_paths(args), session)
    removed = [each.stack.title for each in found if each.reason == "removed"]
    found = [each for each in found if each.reason != "removed"]
    problems = [
        warning("unknown", f"counted as affected, since it cannot be compared: {each.detail}")._replace(
            stack=each.stack.title
        )
        for each in found
        if each.reason == "unknown"
    ]
    if removed:
        problems.append(Problem("note", "removed", f"no longer in the project: {', '.join(removed)}"))
    report(problems)
    if args.format == "json":
        rows = [
            {
                "stack": each.stack.title,
                "labels": each.stack.labels,
                "reason": each.reason,
                "variables": each.names,
                "module": each.module,
            }
            for each in found
        ]
        print(write_json({"include": rows}, sort=False))  # on one line, as a step's output must be
    elif found:
        causes = [", ".join([*each.names, *["the module"] * each.module]) or each.reason for each in found]
        print("\n".join(columns([[each.stack.title, cause] for each, cause in zip(found, causes, strict=True)])))
    else:
        tell(f"No stack has changed since {args.since}.")
    return 0
