"""Generated types, values and expressions, read by us and by the real engines."""

import base64
import json
import os
import random
import subprocess
from decimal import Decimal

import pytest

from tests.servers.programs import require
from varsmith.language.hcl.constraints import read_constraint
from varsmith.language.hcl.evaluate import Evaluator, read_literal
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.hcl.write import write_value
from varsmith.language.places import NOWHERE, Document
from varsmith.language.problems import VarsmithError
from varsmith.language.values.convert import convert
from varsmith.language.values.value import from_plain

SEED = int(os.environ.get("DIFFERENTIAL_SEED", "1"))
SCALARS = {
    "string": ['"a"', '"B"', '""', '"é"', '"e\\u0301"', "1", "1.50", "true", '"10"', '"9"'],
    "number": ["0", "1", "-2", "10", "9", "1.5", '"3"', '"1e2"', "1e21", "0.1"],
    "bool": ["true", "false", '"true"', '"0"'],
}
REFUSED = "refused by the engine"


def some_type(rng, depth):
    """Its text, and a function that makes values which mostly suit it."""
    kind = rng.choice([*SCALARS, "any"] + ["list", "set", "map", "object", "object", "tuple"] * (depth > 0) * 2)
    if kind in SCALARS:
        text, make = kind, lambda: rng.choice(SCALARS[kind])
    elif kind == "any":
        like = some_type(rng, min(depth, 1) + 1)[1] if depth >= 0 and rng.random() < 0.7 else lambda: "1"
        text, make = "any", like
    elif kind in ("list", "set", "map"):
        inner, element = some_type(rng, depth - 1)
        text = f"{kind}({inner})"

        def make():
            keys = rng.sample("abc", rng.randint(0, 3))
            items = ", ".join((f"{key} = " if kind == "map" else "") + element() for key in keys)
            return f"{{{items}}}" if kind == "map" else f"[{items}]"
    elif kind == "tuple":
        parts = [some_type(rng, depth - 1) for _ in range(rng.randint(0, 2))]
        text, make = f"tuple([{', '.join(t for t, _ in parts)}])", lambda: f"[{', '.join(m() for _, m in parts)}]"
    else:
        members = {key: some_type(rng, depth - 1) for key in rng.sample("abc", rng.randint(0, 3))}
        forms = {key: rng.choice([t, t, f"optional({t})", f"optional({t}, {m()})"]) for key, (t, m) in members.items()}
        text = f"object({{{', '.join(f'{key} = {form}' for key, form in forms.items())}}})"

        def make():
            kept = [key for key in members if rng.random() < (0.5 if forms[key].startswith("optional") else 0.97)]
            return (
                "{"
                + ", ".join([f"{key} = {members[key][1]()}" for key in kept] + ["z = 1"] * (rng.random() < 0.1))
                + "}"
            )

    strays = ["null", "null", "[]", "{}", '"x"', "7", "false", "[1]", "{a = 1}"]
    return text, lambda: rng.choice(strays) if rng.random() < 0.08 else make()


def mixed_shapes(rng):
    """A type with `any` at some depth, and a value whose parts there have little in common."""
    kinds = rng.choices(["list", "set", "map", "object"], k=rng.randint(1, 2))
    text = "any"
    for kind in reversed(kinds):
        text = f"object({{a = {text}}})" if kind == "object" else f"{kind}({text})"

    def make(kinds):
        if not kinds or rng.random() < 0.1:
            return rng.choice(["1", '"a"', "true", "null", "null", "[]", "{}"])
        keys = "a" if kinds[0] == "object" else rng.sample("abc", rng.randint(0, 3))
        if kinds[0] in ("list", "set"):
            return f"[{', '.join(make(kinds[1:]) for _ in keys)}]"
        return "{" + ", ".join(f"{key} = {make(kinds[1:])}" for key in keys) + "}"

    return text, make(kinds + rng.choices(["list", "map"], k=rng.randint(0, 2)))


def some_expression(rng, depth):
    def inner():
        return some_expression(rng, depth - 1)

    def number():
        return rng.choice(["1", "2", "3", "7", "0.1", "0.2", "2.5", "-4", "1e30", '"6"', "123456789.123"])

    def text():
        return (
            "".join(rng.choices(["a", " ", "  ", "$", "%", "$${", "%%{", "a{", "}", "é", "~"], k=rng.randint(0, 3)))
            + "."
        )

    def piece(line_end):
        left, right = rng.choice(["", "~"]), rng.choice(["", "~"])
        gap = rng.choice(["", " ", line_end, f"{line_end}  ", f"{line_end}{line_end}    "])
        return gap + rng.choice(
            [
                text(),
                f"${{{left}{number()}{right}}}",
                f"%{{{left} if {rng.choice(['true', 'false'])} {right}}}{gap}{text()}"
                f"%{{ else }} b{gap}%{{{left} endif }}",
                f"%{{ for k, v in {{b = 1, a = 2}} {right}}}{gap}${{k}}=${{v}}{gap}%{{{left} endfor {right}}}",
            ]
        )

    forms = [number, lambda: rng.choice(["true", "false", "null", '"a"', "[]", "{}"])]
    if depth:
        forms += [
            lambda: " ".join([number(), *(f"{rng.choice('+-*/%')} {number()}" for _ in range(rng.randint(1, 3)))]),
            lambda: f"({inner()}) {rng.choice(['==', '!=', '<', '>=', '+'])} ({inner()})",
            lambda: f"{rng.choice(['true', 'false'])} ? ({inner()}) : ({inner()})",
            lambda: f"[{inner()}, {inner()}]",
            lambda: f"{{a = ({inner()}), b = ({inner()})}}",
            lambda: f"({inner()}){rng.choice(['[0]', '.a', '[*]', '[*].a', '.*.a', '.1', '[1.5]'])}",
            lambda: f"[for k, v in ({inner()}) : [k, v] if v != 1]",
            lambda: f'{{for v in ({inner()}) : "k${{v}}" => v...}}',
            lambda: '"' + "".join(piece("\\n") for _ in range(rng.randint(1, 3))) + '"',
            lambda: f"(<<{rng.choice(['', '-'])}END\n" + "".join(piece("\n") for _ in range(3)) + "\n  END\n)",
        ]
    return rng.choice(forms)()


def ask(engine, folder, expression):
    question = f"base64encode(jsonencode({expression}))\n"
    done = subprocess.run(
        [engine, "console", "-no-color"], cwd=folder, input=question, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[:1500]
    return json.loads(base64.b64decode(done.stdout.split()[-1]), parse_float=Decimal)


def disagreements(cases, ours, theirs):
    return [
        f"{case}\n  we: {write_value(mine)}\n  it: {write_value(other)}"
        for case, mine, other in zip(cases, ours, map(from_plain, theirs), strict=True)
        if not mine.same(other)
    ]


def our_value(text):
    try:
        return read_literal(text, NOWHERE)
    except VarsmithError:
        return from_plain(REFUSED)


def our_conversion(type_text, value_text):
    try:
        constraint = read_constraint(parse_expression(Document(type_text)), Evaluator())
        return convert(read_literal(value_text, NOWHERE), constraint)[0] or from_plain(REFUSED)
    except VarsmithError:
        return from_plain(REFUSED)


@pytest.mark.parametrize("name", ["tofu", "terraform"])
def test_conversions_match_the_engine(work, name):
    engine, rng = require(name), random.Random(SEED)
    cases = [(text, make()) for text, make in (some_type(rng, 3) for _ in range(800))]
    cases += [mixed_shapes(rng) for _ in range(600)]
    # As defaults, all the values that the engine refuses come out in one call. Each block has four lines.
    work.write(
        "main.tf", "".join(f'variable "v{n}" {{\ntype = {t}\ndefault = {v}\n}}\n' for n, (t, v) in enumerate(cases))
    )
    verdict = json.loads(subprocess.run([engine, "validate", "-json"], capture_output=True, check=False).stdout)
    refused = {
        (each["range"]["start"]["line"] - 1) // 4 for each in verdict["diagnostics"] if each["severity"] == "error"
    }
    assert 50 < len(refused) < 600
    accepted = {n: case for n, case in enumerate(cases) if n not in refused}
    work.write("main.tf", "".join(f'variable "v{n}" {{\ntype = {t}\n}}\n' for n, (t, _) in accepted.items()))
    work.write("terraform.tfvars", "".join(f"v{n} = {v}\n" for n, (_, v) in accepted.items()))
    listed = ", ".join(f"var.v{n}" if n in accepted else f'"{REFUSED}"' for n in range(len(cases)))
    work.write("all.tf", f"locals {{\nall = [{listed}]\n}}\n")
    wrong = disagreements(cases, [our_conversion(*case) for case in cases], ask(engine, work.folder, "local.all"))
    assert not wrong, "\n".join(wrong[:8])


@pytest.mark.parametrize("name", ["tofu", "terraform"])
def test_expressions_match_the_engine(work, name):
    rng = random.Random(SEED)
    cases = [some_expression(rng, 3) for _ in range(1500)]
    work.write(
        "main.tf", ("locals {\nall = [" + "".join(f'try({case}, "{REFUSED}"),\n' for case in cases) + "]\n}\n").encode()
    )

    wrong = disagreements(cases, list(map(our_value, cases)), ask(require(name), work.folder, "local.all"))
    assert not wrong, "\n".join(wrong[:8])


def test_the_engine_reads_what_we_write(work):
    rng = random.Random(SEED)
    alphabet = ["$", "%", "{", "}", "~", '"', "\\", "\n", "\r", "\t", "\0", "\x7f", "\u2028", "a", "🚀", "for", "null"]
    texts = ["".join(rng.choices(alphabet, k=rng.randint(0, 6))) for _ in range(1500)]
    value = from_plain([{text: text} for text in texts])
    work.write("main.tf", 'variable "x" {}')
    work.write("terraform.tfvars", f"x = {write_value(value, '')}\n".encode())
    assert from_plain(ask(require("tofu"), work.folder, "var.x")).same(value)
