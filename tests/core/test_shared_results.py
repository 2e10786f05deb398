"""Stacks that are evaluated together share work. Each must get exactly what it would get alone."""

import os
import random
from contextlib import ExitStack

import pytest

from tests.support import layer, stack, variables
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.evaluation import Request
from varsmith.fronts.wiring.machine import open_machine, read_manifests
from varsmith.fronts.wiring.reading import build_reading
from varsmith.language import limits
from varsmith.language.problems import problems_data
from varsmith.model.module.engine import Engine


@pytest.fixture
def evaluate(work):
    """Some stacks, or all, with nothing kept from another call."""

    def evaluated(*names):
        with ExitStack() as cleanup:
            machine = open_machine(os.environ, Engine("tofu", None), Workers(Clock(), Progress(), 1), cleanup)
            project = read_manifests(machine.files, [work.folder])
            evaluator = build_reading(machine.setup(project, None)).evaluator
            return {each.title: each for each in evaluator.evaluate_all(project.select(names), Request())}

    return evaluated


def whole_value(value):
    parts = [whole_value(part) for part in value.parts]
    return value.identity(), value.type, value.sensitive, str(value.where), value.where.column, parts


def whole_input(read):
    inputs = [whole_input(each) for each in read.inputs]
    return read.reference, whole_value(read.value), read.supplier, str(read.where), read.fact, inputs


def all_about(evaluation):
    found = {
        name: (
            resolved.value and whole_value(resolved.value),
            resolved.sensitive,
            [(offer.supplier, [whole_input(each) for each in offer.inputs]) for offer in resolved.offers],
        )
        for name, resolved in evaluation.variables.items()
    }
    return list(found.items()), problems_data(evaluation.problems), evaluation.read_by_templates


TEMPLATES = [
    "${var.a}",
    "${var.a}-${label.env}",
    '${try(label.team, "none")}',
    "${try(var.extra, 0)}",
    "${issensitive(var.a)}",
    "${jsonencode(var.b)}",
    "${var[label.env]}",
    "${length(label)}",
    "${stack.namespace}",
    "${stack.name}",
    "${local.l}",
    "${var.x}",
    "${var.y}",
    '${regex("[0-9]", var.a)}',
    "${tonumber(var.a) + 1}",
]


def some_fleet(chance):
    def given(name):
        return {"name": name, "value": chance.choice(["1", "01", "one"]), "sensitive": chance.random() < 0.3}

    def some(*choices):
        return chance.sample(choices, chance.randint(0, len(choices)))

    computed = {name: chance.choice(TEMPLATES) for name in "xyz"}
    documents = [
        layer("base", selector={}, values={"a": "1", "b": 1, "x": "x"}),
        layer("naming", selector={}, priority=5, computed=computed, locals={"l": "${var.a}${label.env}"}),
        *(layer(name, vars=list(map(given, some("a", "b", "extra"))), priority=1) for name in ("one", "two")),
        layer("unread", varsFrom=[{"kind": "File", "path": "absent.tfvars"}]),
    ]
    for number in range(12):
        labels = {key: chance.choice("ab") for key in ("env", *some("team"))}
        layers = some("one", "two") + ["unread"] * (chance.random() < 0.2)
        own = [given("a")] * (chance.random() < 0.2)
        written = stack(f"s{number}", labels, module=chance.choice(["plain", "typed"]), layers=layers, vars=own)
        written["metadata"]["namespace"] = chance.choice(["default", "other"])
        documents.append(written)
    return documents


@pytest.mark.parametrize("seed", range(12))
def test_each_stack_gets_what_it_would_get_alone(work, evaluate, seed):
    work.write("plain/main.tf", variables(a="", b="", x="", y="", z=""))
    work.write("typed/main.tf", variables(a="sensitive = true", b="type = string", x="", y="sensitive = true", z=""))
    work.manifests(*some_fleet(random.Random(seed)))
    together = evaluate()
    assert len(together) == 12
    for title, evaluation in together.items():
        assert all_about(evaluation) == all_about(evaluate(title)[title]), title


def test_a_result_is_shared_only_where_the_inputs_and_their_marks_are_the_same(work, evaluate):
    work.write("m/main.tf", variables(x=""))
    work.manifests(
        layer("naming", selector={}, computed={"x": "${upper(var.a)}-${label.env}"}),
        layer("plain", values={"a": "same"}),
        layer("marking", vars=[{"name": "a", "value": "same", "sensitive": True}]),
        stack("first", {"env": "dev"}, module="m", layers=["plain"]),
        stack("marked", {"env": "dev"}, module="m", layers=["marking"]),
        stack("other", {"env": "prod"}, module="m", layers=["plain"]),
        stack("twin", {"env": "dev"}, module="m", layers=["plain"]),
    )
    first, marked, other, twin = (each.variables["x"].winner for each in evaluate().values())
    assert twin.value is first.value
    told = work.run("explain", "twin", "x").out
    assert "stack twin" in told
    assert "stack first" not in told
    results = [(each.value.data, each.sensitive) for each in (first, marked, other)]
    assert results == [("SAME-dev", False), ("SAME-dev", True), ("SAME-prod", False)]


@pytest.mark.parametrize("spent", ["steps", "results"])
def test_a_shared_result_counts_against_each_stacks_budget(work, evaluate, monkeypatch, spent):
    if spent == "steps":
        monkeypatch.setattr("varsmith.language.values.budget.Budget.__init__.__defaults__", (1500, ""))
    else:
        monkeypatch.setattr(limits, "MAX_RESULTS", 150)
    work.write("m/main.tf", variables(x="default = 0", y="default = 0"))
    work.manifests(
        *(layer(name, computed={name: "${range(100)}"}) for name in "xy"),
        stack("a", module="m", layers=["x"]),
        stack("b", module="m", layers=["y"]),
        stack("both", module="m", layers=["x", "y"]),
    )
    codes = {title: [problem.code for problem in each.problems] for title, each in evaluate().items()}
    assert codes == {"a": [], "b": [], "both": ["limit"]}


def test_stacks_that_take_the_same_layers_in_another_order_differ(work, evaluate):
    work.write("m/main.tf", variables(x=""))
    work.manifests(
        *(layer(name, values={"x": name}) for name in ("one", "two")),
        stack("a", module="m", layers=["one", "two"]),
        stack("b", module="m", layers=["two", "one"]),
        stack("c", module="m"),
    )
    values = [each.variables["x"].value for each in evaluate().values()]
    assert [value and value.data for value in values] == ["two", "one", None]
