"""`resolve`."""

from __future__ import annotations

import re
import sys
from argparse import Namespace

from varsmith.core.resolution.offers import Tier
from varsmith.core.stacks.awaited import refusing_unknowns
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.withholding import doubt_errors, withheld_notes
from varsmith.fronts.cli.opening import Acts, manifest_faults, open_readers, request_of
from varsmith.fronts.cli.output import report
from varsmith.fronts.cli.subjects import find_subject
from varsmith.language.formats.generated import write_var_file
from varsmith.language.hcl.write import write_argument
from varsmith.language.problems import Problem, VarsmithError, error, has_errors
from varsmith.language.values.value import MASKED, Value


def run(args: Namespace) -> int:
    with open_readers(args, [args.subject], acts=Acts.READS) as readers:
        setup = readers.setup
        subject = find_subject(args.subject, setup)
        evaluation = readers.evaluator.evaluate(subject, request_of(args, setup, remote=args.remote))
    own_secrets = {name for name, each in evaluation.variables.items() if each.sensitive}
    evaluation = evaluation if args.show_sensitive else evaluation.shown
    # Where the answer would be partial, there is none.
    problems = [
        each._replace(severity="error") if each.code in ("offline", "unknown") else each
        for each in refusing_unknowns(evaluation).with_unsupplied_missing().as_the_engine_would().problems
    ]
    report([*manifest_faults(setup), *problems], name_stacks=False)
    if has_errors(problems):
        return 1
    hidden = [
        name
        for name, each in evaluation.variables.items()
        if each.value is None or (each.sensitive and not args.show_sensitive)
    ]
    values = {
        name: Value(MASKED) if name in hidden or not each.value else each.value
        for name, each in evaluation.variables.items()
    }
    if args.format == "yaml":
        from varsmith.language.formats.yaml import write_yaml

        sys.stdout.write(write_yaml(values))
    elif args.format == "env":
        sys.stdout.write(_environment(evaluation, values, hidden))
    else:
        sys.stdout.write(write_var_file(values, as_json=args.format == "json"))
    doubts = [] if own_secrets.issuperset(hidden) else doubt_errors(evaluation)
    if hidden:
        reason = "The workspace does not give them out." if args.show_sensitive else "--show-sensitive prints them."
        note = Problem("note", "masked", f"masked: {', '.join(hidden)}. {reason}")
        report([note, *(doubts or withheld_notes(evaluation, hidden))])
    return int(bool(manifest_faults(setup) or doubts))


def _environment(evaluation: Evaluation, values: dict[str, Value], hidden: list[str]) -> str:
    """For a POSIX shell. A default that no text can spell is left out, since the engine falls back on it anyway."""
    from shlex import quote

    lines, problems = [], []
    for name, value in values.items():
        text = MASKED if name in hidden else write_argument(value, evaluation.declared_type(name))
        winner = evaluation.variables[name].winner
        if text is not None and "\0" not in text and re.fullmatch(r"\w+", name, re.ASCII):
            lines.append(f"TF_VAR_{name}={quote(text)}\n")
        elif winner and winner.tier is not Tier.DEFAULT:
            problems.append(
                error("format", f'a shell variable cannot carry "{name}"', value.where, "Use --format json.")
            )
    if problems:
        raise VarsmithError(*problems)
    return "".join(lines)
