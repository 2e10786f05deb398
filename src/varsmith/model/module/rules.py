"""`validation` rules, judged in process. Each is parsed once, and judged once for each distinct set of its inputs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal

from varsmith.language.functions.catalog import IMPURE, READ_FILES, function_names
from varsmith.language.functions.interpreter import CANNOT_TELL, Interpreter
from varsmith.language.functions.reader import FileReader, NoFiles
from varsmith.language.hcl.evaluation import Namespace, Scope
from varsmith.language.hcl.references import CALL
from varsmith.language.hcl.syntax import Expression
from varsmith.language.limits import MAX_STEPS, TOO_COSTLY
from varsmith.language.problems import Problem, VarsmithError, error, failure, warning
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.convert import convert
from varsmith.language.values.numbers import Rounded
from varsmith.language.values.types import BOOL, STRING
from varsmith.language.values.value import CONTAINERS, Value
from varsmith.model.module.dependencies import parsed
from varsmith.model.module.model import Rule, Variable

_WORKSPACE = "terraform.workspace"  # among a rule's inputs, where no variable can have this name
_MOST_VERDICTS = 128  # kept for one rule; values that many stacks share come early
_WITHHELD = "the rule's message is withheld, since it is built from a sensitive value"
_BAD_CONDITION = "the rule's condition cannot be evaluated for this value"
_BAD_MESSAGE = "the rule's error_message cannot be evaluated for this value, which stops the engine too"


class _Parsed(NamedTuple):
    expression: Expression | None
    inputs: frozenset[str] = frozenset()  # the variables that it reads, through any locals, and _WORKSPACE
    lacks: str = ""  # what it needs that only a real plan has
    reads_files: bool = False  # then nothing is remembered of it, as a file may change


class _Check(NamedTuple):
    variable: Variable
    rule: Rule
    condition: _Parsed
    message: _Parsed
    inputs: frozenset[str]
    verdicts: dict[Hashable, _Verdict]


class _Verdict(NamedTuple):
    code: str = ""  # empty if the rule passes
    text: str = ""
    steps: int = 0


_PASSED = _Verdict()


class RuleChecker:
    """One for each module. `files` starts from the module's folder."""

    def __init__(
        self, variables: Mapping[str, Variable], locals: Mapping[str, str], engine: str, files: FileReader | NoFiles
    ) -> None:
        self._variables = variables
        self._locals = locals
        self._engine = engine
        self._files = files
        self._parsed_locals: dict[str, _Parsed] = {}
        self._constants: dict[str, Value] = {}  # the locals that read no input
        self._paths = {"module": Value("."), "root": Value(".")}
        if not isinstance(files, NoFiles):
            self._paths["cwd"] = Value(files.folder)
        self._checks = [self._check(each, rule) for each in variables.values() for rule in each.rules]
        self._inputs = {name for check in self._checks for name in check.inputs}
        self.needs_workspace = _WORKSPACE in self._inputs
        self.needed_values = self._inputs.union(check.variable.name for check in self._checks) & variables.keys()

    def problems(self, values: Mapping[str, Value], workspace: str | None) -> list[Problem]:
        """A rule that reads a variable which `values` lacks, as missing or wrong, is skipped."""
        given = {**values, _WORKSPACE: Value(workspace)}
        keys = {name: _key(given[name]) for name in self._inputs if name in given}
        problems, steps, roots = [], 0, self._roots(given)
        for check in self._checks:
            lacks = check.condition.lacks or (_WORKSPACE if not workspace and _WORKSPACE in check.inputs else "")
            if lacks:
                problems.append(_problem(check, _Verdict("not-checked", f"it needs {lacks}"), None))
                continue
            key = tuple(map(keys.get, check.inputs))
            if None in key:
                continue
            verdict = check.verdicts.get(key)
            if verdict is None:
                verdict = self._judge(check, given, roots)
                reads_files = check.condition.reads_files or check.message.reads_files
                if len(check.verdicts) < _MOST_VERDICTS and not reads_files:
                    check.verdicts[key] = verdict
            steps += verdict.steps
            if steps > MAX_STEPS and verdict.code != "limit":
                verdict = _Verdict("limit", TOO_COSTLY)
            if verdict.code:
                problems.append(_problem(check, verdict, values.get(check.variable.name)))
            if verdict.code == "limit":
                break
        return problems

    def _check(self, variable: Variable, rule: Rule) -> _Check:
        condition, message = self._parse(rule.condition), self._parse(rule.message)
        inputs = condition.inputs if message.lacks else condition.inputs | message.inputs
        return _Check(variable, rule, condition, message, inputs, {})

    def _parse(self, text: str) -> _Parsed:
        if (found := parsed(text)) is None:
            return _Parsed(None, lacks="syntax that Varsmith does not know")
        expression, references = found
        inputs: set[str] = set()
        reads_files = False
        for root, name in sorted(references):
            if root == "var" and name in self._variables:
                inputs.add(name)
            elif root == "local" and name in self._locals:
                local = self._local(name)
                if local.lacks:
                    return _Parsed(None, lacks=local.lacks)
                inputs |= local.inputs
                reads_files = reads_files or local.reads_files
            elif root in ("terraform", self._engine) and name == "workspace":
                inputs.add(_WORKSPACE)
            elif root == CALL:
                bare = name.removeprefix("core::")
                if bare in IMPURE or bare not in function_names(self._engine):
                    return _Parsed(None, lacks=f"{name}()")
                reads_files = reads_files or bare in READ_FILES
            elif root != "path" or name not in self._paths:
                return _Parsed(None, lacks=f"{root}.{name}".rstrip("."))
        return _Parsed(expression, frozenset(inputs), reads_files=reads_files)

    def _local(self, name: str) -> _Parsed:
        if name not in self._parsed_locals:
            self._parsed_locals[name] = _Parsed(None, lacks=f"local.{name}")  # is the answer if it leads to itself
            try:
                self._parsed_locals[name] = self._parse(self._locals[name])
            except RecursionError:
                return _Parsed(None, lacks="too long a chain of locals")
        return self._parsed_locals[name]

    def _roots(self, given: dict[str, Value]) -> dict[str, Value | Namespace]:
        workspace = {"workspace": given[_WORKSPACE]}
        return {"var": given, "path": self._paths, "terraform": workspace, self._engine: workspace}

    def _judge(self, check: _Check, given: dict[str, Value], scope: dict[str, Value | Namespace]) -> _Verdict:
        interpreter = Interpreter(self._engine, self._files)
        if self._parsed_locals:  # each rule pays for those that it reads
            scope["local"] = _Locals(self._parsed_locals, self._constants, interpreter, scope)
        verdict = _verdict(check, interpreter, scope, given)
        return _Verdict(verdict.code, verdict.text, MAX_STEPS - interpreter.budget.steps)


class _Locals:
    def __init__(
        self, parsed: Mapping[str, _Parsed], constants: dict[str, Value], interpreter: Interpreter, scope: Scope
    ) -> None:
        self._parsed = parsed
        self._constants = constants
        self._interpreter = interpreter
        self._scope = scope
        self._values: dict[str, Value] = {}

    def get(self, name: str) -> Value | None:
        expression, inputs, _, reads_files = self._parsed[name]
        known = self._values if inputs or reads_files else self._constants
        if expression is not None and name not in known:
            known[name] = self._interpreter.evaluate(expression, self._scope)
        return known.get(name)

    def keys(self) -> Iterable[str]:
        return self._parsed.keys()


def _key(value: Value) -> Hashable:
    """Equal for two values that no rule can tell apart, whether by data, type or marks."""
    data = value.data
    if isinstance(data, str):
        return data, value.sensitive
    if isinstance(data, Decimal):  # equal digits may stand for 0 and -0, or for a third and what is near it
        binary = (data.exact, data.bits) if isinstance(data, Rounded) else None
        return data, data.is_signed(), binary, value.sensitive
    if isinstance(data, CONTAINERS):
        names = tuple(data) if isinstance(data, dict) else None
        return value.type, names, tuple(map(_key, value.parts)), value.sensitive
    return value.type, value.identity(), value.sensitive


def _verdict(check: _Check, interpreter: Interpreter, scope: Scope, given: Mapping[str, Value]) -> _Verdict:
    assert check.condition.expression is not None
    try:
        result = interpreter.evaluate(check.condition.expression, scope)
        passed = result if isinstance(result.data, bool) else convert(result, BOOL)[0]
        if passed is None or passed.null:
            raise failure("expression", f"it gives {result.noun}, not true or false")
    except VarsmithError as cause:
        return _failed(cause, _BAD_CONDITION)
    if passed.unknown:
        return _Verdict("not-known", f"a value that it reads is {passed.reason}")
    if passed.data and isinstance(check.message.expression, Value):  # plain text, which cannot fail
        return _PASSED
    message = Value("")
    try:
        if check.message.expression is not None:
            message = interpreter.evaluate(check.message.expression, scope)
    except VarsmithError as cause:
        if cause.code not in CANNOT_TELL:
            return _failed(cause, _BAD_MESSAGE)
    if passed.data:
        return _PASSED
    if message.holds_sensitive or any(given[name].holds_sensitive for name in check.message.inputs):
        return _Verdict("validation", _WITHHELD)
    text = convert(message, STRING)[0]
    if text is None or text.null:
        return _Verdict("validation", _BAD_MESSAGE)
    return _Verdict("validation", "" if text.unknown else " ".join(str(text.data).split()))


def _failed(cause: VarsmithError, what: str) -> _Verdict:
    problem = cause.problems[0]
    if problem.code == "limit":
        return _Verdict("limit", problem.message)
    if problem.code in ("expression", "undefined-reference"):
        return _Verdict("validation", f"{what}: {problem.message}")
    # A file that we may not or cannot read says nothing of the value.
    return _Verdict("not-checked", problem.message)


def _problem(check: _Check, verdict: _Verdict, value: Value | None) -> Problem:
    name, rule = check.variable.name, check.rule
    unchecked = f'a validation rule of "{name}" was not checked: {verdict.text}'
    if verdict.code == "not-checked":
        return warning("not-checked", unchecked, rule.where)
    if verdict.code == "not-known":
        return Problem("note", "not-checked", unchecked, rule.where)
    if verdict.code == "limit":
        hint = "What is unchecked is not delivered: simplify the rule. A local command can pass --no-validate."
        return error("limit", unchecked, rule.where, hint)
    excerpt = value.entry if value and not value.holds_sensitive else None
    text = f'"{name}" fails validation: {verdict.text}'.rstrip(": ")
    return error("validation", text, value.where if value else rule.where, f"The rule is at {rule.where}.", excerpt)
