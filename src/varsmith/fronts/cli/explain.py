"""`explain`."""

from __future__ import annotations

from argparse import Namespace

from varsmith.core.stacks.computations import shown_template, steps, template_text
from varsmith.core.stacks.explanation import Explanation, Link, Standing
from varsmith.core.stacks.inquiry import explain_path, explanation_data
from varsmith.core.stacks.withholding import withheld_notes
from varsmith.fronts.cli.opening import Acts, manifest_faults, open_readers, request_of
from varsmith.fronts.cli.output import columns, paint, printable, report
from varsmith.fronts.cli.subjects import find_subject, is_subject
from varsmith.fronts.wiring.setup import Setup
from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_value
from varsmith.language.problems import VarsmithError, problems_data
from varsmith.language.values.value import MASKED, Value

_CELL_WIDTH = 48


def run(args: Namespace) -> int:
    with open_readers(args, [args.subject], acts=Acts.EXPLAINS) as readers:
        setup, subject, names = readers.setup, args.subject, args.variables
        if subject and not is_subject(subject, setup) and "/" not in subject and _has_default(setup):
            subject, names = None, [subject, *names]
        evaluation = readers.evaluator.evaluate(find_subject(subject, setup), request_of(args, setup, remote=True))
    reveal = args.show_sensitive
    evaluation = evaluation if reveal else evaluation.shown
    # That a value is missing is itself an explanation.
    evaluation = evaluation.as_the_engine_would("missing").with_problems(manifest_faults(setup))
    asked = (names or list(evaluation.variables)) if evaluation.variables or not evaluation.failed else []
    explanations = [explain_path(evaluation, name, reveal) for name in asked]
    if args.format == "json":
        variables = [explanation_data(each, reveal) for each in explanations]
        data = {"stack": evaluation.title, "variables": variables, "problems": problems_data(evaluation.problems)}
        print(write_json(data, "", sort=False))
    elif explanations:
        print("\n\n".join(_text(each, reveal) for each in explanations), flush=True)
    notes = withheld_notes(evaluation, [each.name for each in explanations])
    report([*evaluation.problems, *notes], name_stacks=False)
    return int(evaluation.failed)


def _has_default(setup: Setup) -> bool:
    if manifest_faults(setup):  # the name may be that of the stack which could not be read
        return False
    try:
        find_subject(None, setup)
    except VarsmithError:
        return False
    return True


def _shown(value: Value | None, hidden: bool, indent: str | None = None) -> str:
    if value is None or hidden:
        return MASKED
    if value.unknown:
        return f"({value.reason})"
    value = value.masked(reveal=True)
    text = write_value(value)
    if len(text) <= _CELL_WIDTH:
        return text
    return text[: _CELL_WIDTH - 3] + "..." if indent is None else write_value(value, indent)


def _text(explanation: Explanation, reveal: bool) -> str:
    hidden = explanation.sensitive and not reveal
    if explanation.value is not None:
        value = _shown(explanation.value, hidden, "")
    elif explanation.unreadable:
        value = "(sensitive: set and unreadable)"
    else:
        value = "(invalid)" if explanation.chain else "(not set)"
    kind = str(explanation.type or "")
    kind = explanation.type.kind if explanation.type and len(kind) > _CELL_WIDTH // 2 else kind

    def row(first: str, link: Link) -> list[str]:
        return [
            f"  {first}",
            _shown(link.value, hidden) if link.is_computed else "(not computed)",
            f"{link.supplier}, final" if link.final else link.supplier,
            str(link.where),
        ]

    chain = columns([row(link.status, link) for link in explanation.chain])
    colors = ["dim" if link.status is Standing.SHADOWED else "green" for link in explanation.chain]
    keys = columns([row(f"  {key}", link) for key, link in explanation.keys.items()])
    heading = f"{paint(printable(explanation.name), 'bold')} = {value}   {paint(kind, 'dim')}".rstrip()
    lines = [heading]
    for link, line, color in zip(explanation.chain, chain, colors, strict=True):
        lines += [paint(line, color), *_computation(link, hidden, reveal)]
    return "\n".join([*lines, *(["  by key:", *keys] if keys else [])])


def _computation(link: Link, hidden: bool, reveal: bool) -> list[str]:
    if link.template is None:
        return []
    found = steps(link, hidden=hidden, reveal=reveal)
    indents = [" " * (6 + 4 * step.depth) for step in found]
    rows = [
        [indent + step.reference, _shown(step.value, step.value.data == MASKED), step.supplier, str(step.input.where)]
        for indent, step in zip(indents, found, strict=True)
    ]
    lines = [printable(f"    from {template_text(shown_template(link.template, hidden=hidden))}")]
    for indent, step, row in zip(indents, found, columns(rows), strict=True):
        lines += [row, printable(f"{indent}  from {template_text(step.template)}")] if step.template else [row]
    return lines
