"""`validation` rules, judged with no engine."""

import pytest

import varsmith
from tests.support import stack, variables
from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.reader import NoFiles
from varsmith.language.functions.templates import compile_expression
from varsmith.language.places import NOWHERE
from varsmith.language.values.types import STRING
from varsmith.language.values.value import Value
from varsmith.model.module.model import Rule, Variable
from varsmith.model.module.rules import RuleChecker


def module(condition, message='"No."', more=""):
    return variables(x=f'default = "a";validation {{;condition = {condition};error_message = {message};}}') + more


def verdicts(work, *words):
    found = work.run("check", "--format", "json", *words, code=None).json["problems"]
    return [f"{each['severity']} {each['code']}" for each in found]


def test_rules_need_no_engine_and_no_environment(work):
    work.write("m/main.tf", module('var.x == "b"'))
    work.manifests(stack(module="m"))
    with pytest.raises(varsmith.VarsmithError, match="fails validation"):
        varsmith.resolve(varsmith.load(work.folder, environ={}), "app")


@pytest.mark.parametrize(("name", "expected"), [("a", []), ("absent", ["error validation"])])
def test_files_are_read_from_the_module(work, name, expected):
    work.write("m/main.tf", module('fileexists(var.x) && file("${path.module}/${var.x}") == "text"'))
    work.write("m/a", "text")
    assert verdicts(work, "m", "-var", f"x={name}") == expected


def test_a_fetched_module_cannot_read_beyond_its_repository(work):
    outside = work.write("private.txt", "hunter2")
    work.write("repository/main.tf", module(f'var.x == file("{outside}")', f'file("{outside}")'))
    work.commit(work / "repository")
    work.manifests(stack(module={"git": {"url": str(work / "repository")}}))
    assert verdicts(work) == ["warning not-checked"]
    assert "hunter2" not in work.run("check").text


def test_each_stack_is_judged_in_its_own_workspace(work):
    work.write("m/main.tf", module('var.x == terraform.workspace || terraform.workspace == "default"'))
    work.manifests(stack("a", module="m", workspace="a"), stack("b", module="m", workspace="b"), stack("c", module="m"))
    (problem,) = work.run("check", "--format", "json", code=1).json["problems"]
    assert problem["stacks"] == ["b"]


@pytest.mark.parametrize("form", ['var.x == "a" || {} == 1', "can({}) && var.x == 0", "try({}, var.x) == 0"])
@pytest.mark.parametrize("need", ["aws_vpc.a.id", "local.far", "nobody_knows(1)", "provider::a::b()", "timestamp()"])
def test_a_rule_that_needs_more_is_never_passed_or_failed(work, form, need):
    work.write("main.tf", module(form.format(need), more="locals {\nfar = data.a.b.c\n}\n"))
    assert verdicts(work) == ["warning not-checked"]


def checker(condition):
    variable = Variable("x", NOWHERE, rules=(Rule(condition, '"Not ${var.x}."', NOWHERE),))
    return RuleChecker({"x": variable}, {}, "tofu", NoFiles(""))


def test_an_unknown_value_is_neither_passed_nor_failed():
    (problem,) = checker('var.x == "a"').problems({"x": Value.unknown_of(STRING, "known later")}, None)
    assert (problem.severity, problem.code) == ("note", "not-checked")


def test_a_verdict_on_a_plain_value_is_not_reused_for_the_same_secret():
    judge = checker('var.x == "a"')
    assert "Not b." in judge.problems({"x": Value("b")}, None)[0].message
    assert "withheld" in judge.problems({"x": Value("b", sensitive=True)}, None)[0].message


def computed(expression):
    return Interpreter("tofu", NoFiles("")).render(compile_expression(Value(expression)), {"var": {}})


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ('tostring(var.x) == "0"', "0", "-0"),
        ('tostring(var.x[0]) == "0"', "[0]", "[-0]"),
        ("var.x * 10 == 1", "0.1", "pow(10, -1)"),
        ("var.x == 1", "1", "true"),
        ("var.x == 1", "1", '"1"'),
        ("var.x == [1]", "[1]", "tolist([1])"),
        ("can(var.x.a)", "{a = 1}", "{b = 1}"),
        ("!issensitive(var.x[0])", "[1, sensitive(1)]", "[sensitive(1), 1]"),
        ("!issensitive(var.x)", "null", "sensitive(null)"),
    ],
)
def test_a_verdict_is_not_reused_for_a_value_that_only_looks_the_same(condition, passing, failing):
    variable = Variable("x", NOWHERE, rules=(Rule(condition, '"No."', NOWHERE),))
    judge = RuleChecker({"x": variable}, {}, "tofu", NoFiles(""))
    assert judge.problems({"x": computed(passing)}, None) == []
    assert [each.code for each in judge.problems({"x": computed(failing)}, None)] == ["validation"]
