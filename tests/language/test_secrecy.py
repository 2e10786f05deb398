"""Marks pass through every function, and no error tells of a secret."""

import json
import random

import pytest

from tests.language.calls import Calls
from tests.language.comparison import plant_files
from tests.language.support import ENGINES, NO_FILES, Disk, evaluate
from varsmith.language.formats.json import write_json
from varsmith.language.functions.catalog import IMPURE, function_names
from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.templates import compile_template
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.types import ANY
from varsmith.language.values.value import Value, from_plain

# These lift or report a mark on purpose, or take something other than values.
ON_PURPOSE = {"nonsensitive", "issensitive", "can", "convert"}
FUNCTIONS = sorted((function_names("tofu") | function_names("terraform")) - IMPURE - ON_PURPOSE)
SECRET = "hunter2"


class PlainCalls(Calls):
    def marked(self, text, share):
        return text


def outcome(text, engine, files, **variables):
    try:
        return evaluate(text, engine, files, **variables)
    except VarsmithError as cause:
        return cause.problems[0]


def samples(name, files):
    """The text of calls of the function, each with values for its arguments and the name of one of them."""
    calls = PlainCalls(random.Random(name))
    for _ in range(40):
        values = [outcome(text, "tofu", files) for text in calls.arguments(name)]
        if values and all(isinstance(value, Value) for value in values):
            variables = {f"a{index}": value for index, value in enumerate(values)}
            yield f"{name}({', '.join(f'var.{each}' for each in variables)})", variables, calls.pick(*variables)


def others_like(value):
    """Values that differ from it only in their data."""
    if isinstance(value.data, str):
        return [Value(value.data + SECRET), Value(SECRET), Value("1")]
    if isinstance(value.data, list):
        return [Value(value.data[::-1] + value.data[:1], type=value.type if value.kind == "list" else None)]
    if isinstance(value.data, dict):
        return [Value({f"{SECRET}{name}": item for name, item in value.data.items()})]
    return [] if value.null else [from_plain(not value.data if isinstance(value.data, bool) else value.data + 1)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    plant_files(folder)
    return Disk(folder)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_may_be_shown_does_not_depend_on_a_secret(files, name):
    tried = 0
    for text, variables, chosen in samples(name, files):
        original, shown = variables[chosen], set()
        for value in [original, *others_like(original)]:
            result = outcome(text, "tofu", files, **variables | {chosen: value.as_sensitive()})
            if isinstance(result, Value):
                shown.add(write_json(result.masked()))
                tried += 1
            else:
                assert (SECRET not in str(result).lower(), result.excerpt) == (True, None), text
                assert not result.hint.startswith("It is"), text
        assert len(shown) <= 1, text
    assert tried


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_secret_part_stays_hidden_and_changes_no_result(files, name):
    for text, variables, chosen in samples(name, files):
        holder = variables[chosen]
        secret = Value(SECRET, sensitive=True)
        part = Value({"a": secret}) if isinstance(holder.data, dict) else Value([secret]) if holder.parts else secret
        marked, plain = (outcome(text, "tofu", files, **variables | {chosen: v}) for v in (part, part.revealed()))
        assert isinstance(marked, Value) == isinstance(plain, Value), text
        if isinstance(marked, Value):
            assert marked.same(plain), text
        assert SECRET not in (write_json(marked.masked()) if isinstance(marked, Value) else str(marked)).lower(), text


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_unknown_argument_never_gives_a_wrong_result(files, name):
    for text, variables, chosen in samples(name, files):
        known = outcome(text, "tofu", files, **variables)
        value = variables[chosen]
        stand_ins = [Value.unknown_of(ANY, "later"), Value.unknown_of(value.type, "later")]
        if value.kind == "tuple" and value.parts:
            stand_ins.append(Value([Value.unknown_of(value.data[0].type, "later"), *value.data[1:]]))
        for stand_in in stand_ins if isinstance(known, Value) else []:
            early = outcome(text, "tofu", files, **variables | {chosen: stand_in})
            assert isinstance(early, Value), (text, str(early))
            assert early.first_unknown().reason == "later" if early.holds_unknown else early.same(known), text


SECRETS = {
    "word": Value(SECRET, sensitive=True),
    "map": from_plain({SECRET: SECRET}).as_sensitive(),
    "rows": from_plain([{SECRET: SECRET}]).as_sensitive(),
    "template": Value(f"${{{SECRET}(1)}}", sensitive=True),
    "lacking": Value(f"${{{SECRET}}}", sensitive=True),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "text",
    [
        '"a${var.word}"',
        '"%{ if var.word == "" }a%{ endif }"',
        '"%{ for k, v in var.map }${k}%{ endfor }"',
        '"%{ for v in [var.word] }${v}%{ endfor }"',
        "{(var.word) = 1}",
        "{hunter2 = 1}[var.word]",
        "[0, 1][length(var.map)]",
        "-length(var.word)",
        '!(var.word == "")',
        '[var.word] == ["a"]',
        'var.word == "" || true',
        'var.word == "" ? 1 : 2',
        "[for k, v in var.map : k]",
        "{for v in [var.word] : v => 1}",
        '[for v in ["hunter2", "b"] : v if v == var.word]',
        "var.rows[*].hunter2",
        "var.map[*]",
        "merge(var.rows...)",
        "toset([var.word])",
        "flatten([var.rows])",
        "try(var.map.hunter2, 1)",
    ],
)
def test_the_whole_result_is_sensitive(engine, text):
    assert evaluate(text, engine, **SECRETS).sensitive


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "text",
    [
        "var.map.hunter",
        "{a = 1}[var.word]",
        "var.rows[*].hunter",
        "var[var.word]",
        "[for k, v in var.map : var[k]]",
        "[for k, v in var.map : tonumber(v)]",
        "[for k, v in var.map : {a = 1}[k]]",
        "[for row in var.rows : row.hunter]",
        "[for k, v in var.map : file(k)]",
        "[for k, v in var.map : try(tonumber(v), {}[k])]",
        "true ? var.map : {a = []}",
        "true ? tomap({a = 1}) : var.rows[0][*]",
        "tonumber(var.rows...)",
        "file(var.word)",
        "templatestring(var.template, {})",
        "templatestring(var.lacking, {})",
        "templatestring(var.plain, {a = var.map})",
    ],
)
def test_an_error_does_not_tell_of_a_secret(engine, text):
    class Refusing(Disk):
        def kind(self, path):
            raise failure("file", f"cannot read {path}")

    problem = outcome(text, engine, Refusing("/project"), plain="${a.hunter}", **SECRETS)
    assert SECRET not in json.dumps([problem.message, problem.hint, problem.excerpt])
    assert problem.location.line == 1


def test_a_template_that_is_itself_a_secret():
    interpreter = Interpreter("tofu", NO_FILES)
    assert interpreter.render(compile_template(Value("a${1}", sensitive=True)), {}).sensitive
    with pytest.raises(VarsmithError) as caught:
        interpreter.render(compile_template(SECRETS["lacking"]), {})
    assert SECRET not in str(caught.value)


def test_nonsensitive_lifts_the_mark_of_a_loop():
    assert not evaluate("nonsensitive([for k, v in var.map : k])", **SECRETS).holds_sensitive


def test_expressions_with_an_unknown_never_give_a_wrong_result():
    calls, compared = PlainCalls(random.Random(1)), 0
    for _ in range(1500):
        text = calls.expression()
        literal = calls.pick("true", "false", '"a"', '"b"')
        known = outcome(text, "tofu", NO_FILES)
        if literal in text and isinstance(known, Value):
            text = text.replace(f"{literal} =", f"({literal}) =").replace(literal, "later", 1)
            if '"later"' not in text:
                scope = {"later": Value.unknown_of(evaluate(literal).type, "later")}
                early = Interpreter("tofu", NO_FILES).evaluate(parse_expression(Document(text)), scope)
                assert early.holds_unknown or early.same(known), text
                compared += 1
    assert compared > 100
