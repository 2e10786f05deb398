"""`list`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.inventory import Listed, list_stack
from varsmith.core.stacks.withholding import withheld_notes
from varsmith.fronts.cli.drawing import draw_dot, draw_mermaid
from varsmith.fronts.cli.opening import Acts, open_readers
from varsmith.fronts.cli.output import columns, printable, report, tell
from varsmith.fronts.cli.pairing_summary import nothing_found
from varsmith.fronts.cli.subjects import require_project, select_stacks
from varsmith.fronts.wiring.reading import upstream_of
from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_value
from varsmith.language.places import display_name
from varsmith.language.problems import Problem, did_you_mean, errors_in, failure
from varsmith.language.values.value import MASKED, Value
from varsmith.model.discovered import Discovery

_NOT_SET, _UNKNOWN = "(not set)", "(unknown)"
_DRAWINGS = {"dot": draw_dot, "mermaid": draw_mermaid}
_MOST_SHOWN = 4  # dependencies in a row of the table


def run(args: Namespace) -> int:
    with open_readers(args, args.stacks, acts=Acts.READS) as readers:
        project = require_project(readers.setup)
        stacks = select_stacks(readers.setup, args.stacks, args.selector)
        if args.variable and args.format in _DRAWINGS:
            raise failure("usage", f"--format {args.format} draws the stacks' dependencies, and takes no --variable")
        if args.variable:
            evaluations = readers.evaluator.evaluate_all(stacks, Request(shell=False, validate=False, shows=True))
            problems = _print_groups([each.shown for each in evaluations], args)
        else:
            found = project.discovery
            home = found.focus[0] if found and len(found.focus) == 1 else readers.setup.root
            graph = upstream_of(readers).graph
            rows = [list_stack(stack, graph, readers.modules) for stack in stacks]
            problems = [problem for row in rows for problem in row.problems]
            if args.format in _DRAWINGS:
                print(_DRAWINGS[args.format](stacks, graph))
            else:
                (_print_json if args.format == "json" else _print_table)(rows, found, home)
            if found and not rows:
                report([nothing_found(found).problems[0]._replace(severity="note")])
    report([*project.problems, *problems])
    return int(bool(project.problems or errors_in(problems)))


def _relative(path: Path | str | None, home: Path) -> str | None:
    return display_name(Path(os.path.relpath(path, home)).as_posix()) if isinstance(path, Path) else path


def _print_json(rows: Sequence[Listed], found: Discovery | None, home: Path) -> None:
    stacks = [
        {
            "name": row.stack.title,
            "labels": row.stack.labels,
            "module": _relative(row.module, home),
            "files": [_relative(path, home) for path in row.files],
            "backendFiles": [_relative(path, home) for path in row.backend_files],
            "state": row.state,
            "dependsOn": row.depends_on,
        }
        for row in rows
    ]
    unpaired = [
        {
            "file": _relative(each.path, home),
            "reason": each.reason.word,
            "why": each.reason.value,
        }
        for each in (found.unpaired_in_focus if found else ())
    ]
    print(write_json({"stacks": stacks, "unpaired": unpaired}, "", sort=False))


def _print_table(rows: Sequence[Listed], found: Discovery | None, home: Path) -> None:
    table = [
        [
            row.stack.title,
            ",".join(f"{key}={value}" for key, value in row.stack.labels.items()),
            _relative(row.module, home) or "",
            " ".join(_relative(path, home) or "" for path in row.files),
            row.state or "",
            " ".join([*row.depends_on[:_MOST_SHOWN], "..."] if row.depends_on[_MOST_SHOWN:] else row.depends_on),
        ]
        for row in rows
    ]
    if table:
        headings = ("STACK", "LABELS", "MODULE", "FILES", "STATE", "DEPENDS ON")
        used = [heading if any(row[index] for row in table) else "" for index, heading in enumerate(headings)]
        print("\n".join(columns([used, *table])))
    elif not found:
        tell("The project has no stacks.")
    left = [f"{_relative(each.path, home)}: {each.reason.value}" for each in (found.unpaired_in_focus if found else ())]
    for each in found.undeployed if found else ():
        if found and found.holds(each.module):
            pair = f"{_relative(each.file, home)} with {_relative(each.module, home)}"
            lack = f"like most environments, it lacks {', '.join(each.lacking)}"
            left.append(f"{pair}: {lack if each.lacking else 'the pipelines do not list this pair'}")
    if left:
        print(printable("\n  ".join(["\nNot paired:", *left])))


def _print_groups(evaluations: Sequence[Evaluation], args: Namespace) -> list[Problem]:
    """The commonest value first. Secrets are one group unless shown, since which of them are equal is secret too."""
    name = args.variable
    groups: dict[str, list[str]] = defaultdict(list)
    values: dict[str, Value] = {}
    problems: list[Problem] = []
    for evaluation in evaluations:
        resolved = evaluation.variables.get(name)
        if not evaluation.complete or (resolved and resolved.offers and resolved.value is None):
            text = _UNKNOWN
            problems += resolved.problems if resolved and evaluation.complete else evaluation.problems
        elif resolved is None:
            continue
        elif resolved.value is None:
            text = _NOT_SET
        elif resolved.sensitive and not args.show_sensitive:
            text = MASKED
            problems += withheld_notes(evaluation, [name])
            values[text] = Value(MASKED)
        else:
            shown = resolved.value.masked(reveal=args.show_sensitive)
            text = write_value(shown)
            values[text] = shown
        groups[text].append(evaluation.title)
    if not groups:
        declared = {each for evaluation in evaluations for each in evaluation.variables}
        raise failure("usage", f'no stack has a variable "{name}"', hint=did_you_mean(name, declared))
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))
    if args.format == "json":
        data = [
            {"value": values.get(text), "set": text != _NOT_SET, "known": text != _UNKNOWN, "stacks": stacks}
            for text, stacks in ranked
        ]
        print(write_json({"variable": name, "groups": data}, "", sort=False))
    else:
        print("\n".join(printable(f"{name} = {text}\n  {', '.join(stacks)}") for text, stacks in ranked))
    return problems
