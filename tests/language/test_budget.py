"""Runaway expressions are refused with their place, and large honest ones are not."""

import pytest

from tests.language.runaways import RUNAWAYS, refusal
from tests.language.support import NO_FILES, evaluate
from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.templates import compile_template
from varsmith.language.problems import VarsmithError
from varsmith.language.values.budget import Budget
from varsmith.language.values.value import Value, from_plain


@pytest.mark.parametrize("case", RUNAWAYS)
def test_a_runaway_expression_is_refused_with_its_place(case):
    problem = refusal(case, Budget(steps=100_000))  # a tenth of the real one, to be quick
    assert problem.code == "limit"
    assert problem.location.label.startswith("local ")


def test_the_real_budget_ends_forty_doublings():
    assert refusal("a doubling string", Budget()).code == "limit"


def test_interpreters_share_a_budget():
    template, budget = compile_template(Value("${range(1000)}")), Budget(steps=5_000)
    Interpreter("tofu", NO_FILES, budget).render(template, {})
    with pytest.raises(VarsmithError, match="steps"):
        Interpreter("tofu", NO_FILES, budget).render(template, {})


def test_a_lookup_in_a_large_map_does_not_pay_for_the_whole_map():
    hosts = {f"host{n}": {"ip": f"10.0.{n // 256}.{n % 256}"} for n in range(5_000)}
    valid = 'can(cidrhost("${lookup(var.hosts, k).ip}/32", 0)) && var.hosts[k] != null'
    rule = f"alltrue([for k in keys(var.hosts) : {valid}])"
    assert evaluate(rule, hosts=hosts).data is True


def test_a_common_pattern_over_all_letters_is_not_too_large():
    rule = r'[for tag in var.tags : can(regex("^[\\p{L}\\p{Z}\\p{N}_.:/=+\\-@]{1,256}$", tag))]'
    assert evaluate(rule, tags=["naïve tag", "#"] * 100).plain() == [True, False] * 100


def test_compiling_a_string_that_aliases_repeat_is_bounded():
    with pytest.raises(VarsmithError) as caught:
        compile_template(from_plain([Value("${1}" + " " * 10_000)] * 10_000))
    assert caught.value.code == "limit"
