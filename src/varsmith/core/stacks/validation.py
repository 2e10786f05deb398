"""`validation` rules, evaluated by the real engine with no init, providers or network.

All stacks of a module share one `console` call, and a rule runs once for each distinct set of values that it reads.
"""

from __future__ import annotations

import base64
import json
import subprocess
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.rules import Closure, OutOfReach, close_over
from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import quote
from varsmith.language.problems import Problem, VarsmithError, error, failure, warning
from varsmith.language.values.types import ANY
from varsmith.language.values.value import Value
from varsmith.model.files.scratch import scratch_folder
from varsmith.model.module.engine import Engine
from varsmith.model.module.model import Module, Rule, Variable
from varsmith.model.module.rule_faults import rule_faults

_TIMEOUT = 300
_QUESTION = b"nonsensitive(sensitive(base64encode(jsonencode(local.results))))\n"
_BATCH = 2000  # stacks a call, which bounds the engine's memory


class Case(NamedTuple):
    """One stack's converted values. A variable that is missing, mistyped or unreadable is left out."""

    values: Mapping[str, Value]
    sensitive: frozenset[str]


class _Check(NamedTuple):
    variable: Variable
    rule: Rule
    condition: Closure
    message: Closure | None

    @property
    def reads(self) -> list[str]:
        return sorted(self.condition.variables | (self.message.variables if self.message else frozenset()))


def validate(module: Module, cases: Sequence[Case], engine: Engine, environ: Mapping[str, str]) -> list[list[Problem]]:
    """The problems of each case."""
    checks, skipped = [], []
    for variable in module.variables.values():
        for rule in variable.rules:
            try:
                checks.append(_Check(variable, rule, close_over(rule.condition, module), _message(rule, module)))
            except OutOfReach as need:
                skipped.append(_not_checked(variable, rule, f"it needs {need}"))
    if engine.program is None:
        reason = f"{engine.name} is not on PATH"
        return [[*skipped, *(_not_checked(each.variable, each.rule, reason) for each in checks)] for _ in cases]
    results = []
    for start in range(0, len(cases), _BATCH):
        results += _Batch(module, checks, cases[start : start + _BATCH]).run(engine.program, environ)
    return [skipped + found for found in results]


def _message(rule: Rule, module: Module) -> Closure | None:
    try:
        return close_over(rule.message, module)
    except OutOfReach:
        return None


def _not_checked(variable: Variable, rule: Rule, reason: str) -> Problem:
    return warning("not-checked", f'a validation rule of "{variable.name}" was not checked: {reason}', rule.where)


class _Batch:
    def __init__(self, module: Module, checks: list[_Check], cases: Sequence[Case]) -> None:
        self.module, self.checks, self.cases = module, checks, cases
        # A column is one variable's distinct values; a row is one rule's choice from each column that it reads.
        self.columns: dict[str, dict[Hashable, tuple[int, Value]]] = {}
        self.rows: list[dict[tuple[int, ...], list[int]]] = []
        for check in checks:
            rows: dict[tuple[int, ...], list[int]] = {}
            reads = check.reads
            for number, case in enumerate(cases):
                if all(name in case.values for name in reads):
                    rows.setdefault(tuple(self.place(name, case.values[name]) for name in reads), []).append(number)
            self.rows.append(rows)

    def place(self, name: str, value: Value) -> int:
        column = self.columns.setdefault(name, {})
        return column.setdefault(value.identity(), (len(column), value))[0]

    def run(self, program: str, environ: Mapping[str, str]) -> list[list[Problem]]:
        found: list[list[Problem]] = [[] for _ in self.cases]
        if not any(self.rows):
            return found
        inputs = {f"v_{name}": [value for _, value in column.values()] for name, column in self.columns.items()}
        try:
            results = _console(program, self.configuration(), {**inputs, "rows": list(map(list, self.rows))}, environ)
        except VarsmithError as cause:
            hint = "What is unchecked is not delivered. --no-validate skips the rules in a local command."
            return [
                [error("engine", f"the validation rules could not be checked: {cause}", hint=hint)] for _ in self.cases
            ]
        for check, rows, outcomes in zip(self.checks, self.rows, results, strict=True):
            for numbers, (passed, message) in zip(rows.values(), outcomes, strict=True):
                if not passed or message is None:
                    for number in numbers:
                        found[number].append(_failed(check, self.cases[number], passed, message))
        return found

    def configuration(self) -> str:
        blocks = ['variable "rows" {}']
        for name, column in self.columns.items():
            declared = self.module.variables[name].type or ANY
            # A list would force one type on values that may rightly differ.
            holder = f"tuple([{', '.join([str(declared)] * len(column))}])" if declared.has_any else f"list({declared})"
            blocks.append(f'variable "v_{name}" {{\ntype = {holder}\n}}')
        results = []
        for index, (check, rows) in enumerate(zip(self.checks, self.rows, strict=True)):
            scope = ", ".join(f"{quote(name)} = var.v_{name}[row[{at}]]" for at, name in enumerate(check.reads))
            message = f"try(tostring({check.message.text}), null)" if check.message else '""'
            outcome = f"[try({check.condition.text} ? true : false, null), {message}]"
            results.append(f"[for var in [for row in var.rows[{index}] : {{{scope}}}] : {outcome}]" if rows else "[]")
        return "\n".join([*blocks, "locals {\nresults = [", ",\n".join(results), "]\n}\n"])


def _failed(check: _Check, case: Case, passed: bool | None, message: str | None) -> Problem:
    name = check.variable.name
    if passed is None:
        message = "the rule's condition cannot be evaluated for this value"
    elif message is None:
        message = "the rule's error_message cannot be evaluated for this value, which stops the engine too"
    elif check.message and check.message.variables & case.sensitive:
        message = "the rule's message is withheld, since it is built from a sensitive value"
    value = case.values.get(name)
    excerpt = value.entry if value and name not in case.sensitive else None
    text = f'"{name}" fails validation: {" ".join(message.split())}'.rstrip(": ")
    return error(
        "validation", text, value.where if value else check.rule.where, f"The rule is at {check.rule.where}.", excerpt
    )


def _console(
    program: str, configuration: str, inputs: object, environ: Mapping[str, str]
) -> list[list[tuple[bool | None, str | None]]]:
    # TF_LOG, TF_CLI_ARGS and the like belong to the user's real runs.
    clean = {name: text for name, text in environ.items() if not name.startswith("TF_")} | {"CHECKPOINT_DISABLE": "1"}
    try:
        with scratch_folder() as (folder, _):
            Path(folder, "main.tf").write_text(configuration, encoding="utf-8")
            Path(folder, "terraform.tfvars.json").write_text(write_json(inputs), encoding="utf-8")
            done = subprocess.run(
                [program, "console", "-no-color"],
                input=_QUESTION,
                cwd=folder,
                env=clean,
                capture_output=True,
                timeout=_TIMEOUT,
            )
        return list(json.loads(base64.b64decode(done.stdout.split()[-1])))
    except subprocess.TimeoutExpired:
        raise failure("engine", f"the engine took more than {_TIMEOUT} s") from None
    except OSError as cause:
        raise failure("engine", f"the engine could not be run: {cause.strerror}") from None
    except (ValueError, IndexError):
        # Only the summary: the rest of an engine's error can quote values.
        lines = done.stderr.decode(errors="replace").splitlines()
        summary = next((line for line in lines if line.startswith("Error: ")), f"exit code {done.returncode}")
        raise failure("engine", f"the engine failed ({summary})") from None


def with_rules_checked(
    evaluations: list[Evaluation], engine: Engine, environ: Mapping[str, str], workers: Workers
) -> list[Evaluation]:
    by_module: dict[Module, list[int]] = {}
    for index, evaluation in enumerate(evaluations):
        module = evaluation.module
        if module and evaluation.variables and any(variable.rules for variable in module.variables.values()):
            by_module.setdefault(module, []).append(index)
    checked = list(evaluations)

    def check(module: Module) -> None:
        group, faults = by_module[module], rule_faults(module)
        cases = [_case_of(evaluations[index]) for index in group]
        for index, problems in zip(group, validate(module, cases, engine, environ), strict=True):
            checked[index] = evaluations[index].with_problems([*faults, *problems])

    workers.each("validating", check, list(by_module))
    return checked


def _case_of(evaluation: Evaluation) -> Case:
    return Case(evaluation.values(), frozenset(name for name, each in evaluation.variables.items() if each.sensitive))
