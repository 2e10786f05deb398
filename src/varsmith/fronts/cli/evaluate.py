"""`eval`."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.withholding import doubt_errors, withheld_notes
from varsmith.fronts.cli.opening import Acts, manifest_faults, open_readers, request_of
from varsmith.fronts.cli.output import report
from varsmith.fronts.cli.subjects import find_subject
from varsmith.language.formats.json import write_json
from varsmith.language.formats.varfile import environment_value
from varsmith.language.functions.templates import compile_expression
from varsmith.language.hcl.write import write_value
from varsmith.language.places import Location
from varsmith.language.problems import Problem, failure
from varsmith.language.values.value import Value
from varsmith.model.module.filenames import holds_module


def run(args: Namespace) -> int:
    template = compile_expression(environment_value("EXPRESSION", args.expression, Location(label="the expression")))
    with open_readers(args, [args.subject], acts=Acts.READS) as readers:
        setup = readers.setup
        subject = find_subject(args.subject, setup)
        if args.subject is None and isinstance(subject, Path) and not holds_module(setup.files, subject):
            evaluation = Evaluation(".", offers=request_of(args, setup, remote=False).flags)
        else:
            request = request_of(args, setup, remote=False)._replace(validate=False)
            evaluation = readers.evaluator.evaluate(subject, request)
            evaluation = evaluation if args.show_sensitive else evaluation.shown
        # Another variable's fault does not matter here, but a source that was not read might have won.
        if not evaluation.complete:
            report([*manifest_faults(setup), *evaluation.problems], name_stacks=False)
            return 1
        value = readers.evaluator.binder(evaluation).compute(template).value
    sys.stdout.write(_written(value, args.format, reveal=args.show_sensitive))
    doubts = doubt_errors(evaluation) if value.holds_sensitive else []
    if value.holds_sensitive and not args.show_sensitive:
        note = Problem("note", "masked", "what is sensitive is masked. --show-sensitive prints it.")
        names = sorted(name for root, name in template.references if root == "var")
        report([note, *(doubts or withheld_notes(evaluation, names))])
    report(manifest_faults(setup))
    return int(bool(manifest_faults(setup) or doubts))


def _written(value: Value, format: str, *, reveal: bool) -> str:
    shown = value.masked(reveal=reveal)
    if format != "raw":
        return (write_json(shown, "") if format == "json" else write_value(shown, "")) + "\n"
    if value.unknown:
        raise failure("unknown-value", f"the value is {value.reason}")
    if shown.text is None:
        raise failure("format", f"--format raw prints a string, a number or a bool, and this is {shown.noun}")
    return f"{shown.text}\n" if sys.stdout.isatty() else shown.text
