"""Answers recorded from the engines, where the shared folder has them."""

import json
from decimal import Decimal

import pytest

from tests.language.support import ENGINES, NO_FILES
from tests.support import SHARED
from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.templates import compile_template
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value, from_plain

CASES = SHARED / "conformance" / "functions.jsonl"


def answer(expression, engine):
    try:
        return Interpreter(engine, NO_FILES).render(compile_template(Value(f"${{{expression}}}")), {}).identity()
    except VarsmithError:
        return "refused"


@pytest.mark.skipif(not CASES.exists(), reason="the shared conformance cases are not beside this checkout")
@pytest.mark.parametrize("engine", ENGINES)
def test_recorded_answers(engine):
    cases = [json.loads(line) for line in CASES.read_bytes().splitlines()]
    assert len(cases) > 300
    expected = {
        case["expression"]: from_plain(json.loads(case[engine], parse_float=Decimal)).identity()
        if case[engine]
        else "refused"
        for case in cases
    }
    assert {expression: answer(expression, engine) for expression in expected} == expected
