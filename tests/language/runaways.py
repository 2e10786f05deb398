"""Expressions built to exhaust the evaluator. `python -m tests.language.runaways` gives what each refusal costs."""

import base64
import gzip
import resource
import subprocess
import sys
import time

from tests.language.support import NO_FILES
from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.templates import compile_template
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.budget import Budget
from varsmith.language.values.value import Value


class Locals:
    """Templates that refer to each other, each evaluated once."""

    def __init__(self, sources, budget):
        self.sources, self.values = sources, {}
        self.interpreter = Interpreter("tofu", NO_FILES, budget)

    def get(self, name):
        if name not in self.values:
            template = compile_template(Value(self.sources[name], Location(label=f"local {name}")))
            self.values[name] = self.interpreter.render(template, {"local": self})
        return self.values[name]

    def keys(self):
        return self.sources.keys()


def chain(seed, step, length=40):
    links = {f"a{n}": "${" + step.replace("@", f"local.a{n + 1}") + "}" for n in range(length)}
    return lambda: links | {f"a{length}": f"${{{seed}}}"}


def one(expression, **texts):
    return lambda: {"a0": f"${{{expression}}}"} | {name: make() for name, make in texts.items()}


def endlessly(expression, **texts):
    """A billion times, keeping nothing."""
    loop = f"[{expression}] == null"
    for name in "kji":
        loop = f"length([for {name} in local.thousand : {loop}])"
    return one(loop, thousand=lambda: "${range(1000)}", **texts)


def gzip_bomb():
    return base64.b64encode(gzip.compress(bytes(2**24)) * 100).decode()


def alias_bomb():
    return "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))


def repeated(text, times):
    return lambda: text * times


def expression(text):
    return lambda: f"${{{text}}}"


MEGABYTE = repeated("a", 10**6)
MANY_ROWS = expression('[for p in setproduct(range(100), range(50)) : {a = p[0], b = "x${p[1]}"}]')
RUNAWAYS = {
    "a doubling string": chain('"😀"', '"${@}${@}"'),
    "a doubling tuple": chain("1", "[@, @]"),
    "a doubling list": chain("[1]", "concat(@, @)"),
    "a doubling type": chain("1", "false ? [@, @] : null"),
    "nulls of a vast type": lambda: (
        chain("1", "[@, @]", 13)() | {"a0": "${tolist(concat([tolist([local.a1])], [for i in range(1000) : []]))}"}
    ),
    "a doubling key": chain("{a = 1}", '{"${keys(@)[0]}${keys(@)[0]}" = 1}'),
    "a doubling encoding": chain('"\\\\"', "jsonencode(@)"),
    "a squaring number": chain("3", "@ * @"),
    "a deepening list": chain("1", "[[[@]]]"),
    "a long chain": chain("1", "@", 5_000),
    "many large results": lambda: (
        {f"b{n}": "${local.big}" for n in range(100)}
        | {"big": "${setproduct(range(200), range(200))}"}
        | {"a0": "".join(f"${{length(local.b{n})}}" for n in range(100))}
    ),
    "setproduct": one("setproduct(range(1000), range(1000), range(1000))"),
    "setproduct of sets": one("setproduct(toset(range(300)), range(400))"),
    "setproduct of large values": one("setproduct([local.x], range(1000))", x=MEGABYTE),
    "a wide format": one('format("%999999999s", "")'),
    "a precise format": one('format("%.999999999f", 1 / 3)'),
    "a width of many digits": one("format(local.x, 1)", x=lambda: f"%{'9' * 10**5}d"),
    "a repeating format": one("format(local.f, local.x)", f=repeated("%[1]s", 10**5), x=MEGABYTE),
    "formatlist": one('formatlist("%s%s", range(1000), local.x)', x=MEGABYTE),
    "indent": one('indent(999999999999, "a\\nb")'),
    "join": one("join(local.x, range(1000))", x=MEGABYTE),
    "split": one('split("", local.x)', x=repeated("a", 10**7)),
    "replace": one('replace(local.x, "a", local.x)', x=MEGABYTE),
    "replace by a pattern": one('replace(local.x, "/.+/", local.r)', x=MEGABYTE, r=repeated("$0", 10**5)),
    "many matches": one('regexall("", local.x)', x=MEGABYTE),
    "rescanning matches": one('regexall("a*b|a", local.x)', x=repeated("a", 10**5)),
    "a slow pattern": one('regex("(a?){1000}b", local.x)', x=MEGABYTE),
    "a vast pattern": one('regex(local.p, "")', p=repeated(r"\pL{1000}", 50)),
    "many patterns": endlessly('can(regex("\\\\pL{100}${k}", ""))'),
    "base64gunzip": one("base64gunzip(local.x)", x=gzip_bomb),
    "base64gzip": endlessly("base64gzip(local.x)", x=lambda: "".join(f"{n * n % 7:b}" for n in range(10**5))),
    "YAML aliases": one("yamldecode(local.x)", x=alias_bomb),
    "deep YAML": one("yamldecode(local.x)", x=repeated("[", 10**5)),
    "long YAML": one("yamldecode(local.x)", x=repeated("- 1\n", 10**6)),
    "deep JSON": one("jsondecode(local.x)", x=repeated("[", 10**5)),
    "long JSON": one("jsondecode(local.x)", x=lambda: f"[{'1,' * 330_000}1]"),
    "CSV with a long header": one("csvdecode(local.x)", x=lambda: "a" * 10**6 + "\n1" * 10**5),
    "parseint": one("parseint(local.x, 10)", x=repeated("9", 10**5)),
    "a template that renders itself": one(
        "templatestring(local.t, {t = local.t})", t=lambda: "$${templatestring(t, {t = t})}"
    ),
    "a long template": endlessly("templatestring(local.t, {a = 1})", t=repeated("$${a}", 10**4)),
    "within try": one('try(format("%999999999s", ""), 1)'),
    "in a branch not taken": one('true ? 1 : indent(999999999999, "\\n")'),
    "loops": endlessly("1"),
    "failures": endlessly("try([][0], 1)"),
    "sums": endlessly("i + j + k"),
    "fractions": endlessly("k / 7"),
    "tiny fractions": endlessly("1e-990 / (k + 1)"),
    "comparisons": endlessly("0.1 < k"),
    "ranges": endlessly("range(1000)"),
    "powers": endlessly("pow(1.0000001, 1e300)"),
    "graphemes": endlessly("length(local.x)", x=repeated("é", 10**4)),
    "sets": endlessly("toset(local.x)", x=MANY_ROWS),
    "distinct": endlessly("distinct(local.x)", x=MANY_ROWS),
    "equality": endlessly("local.x == local.x", x=MANY_ROWS),
    "conditionals": endlessly("true ? local.x : []", x=MANY_ROWS),
    "secrets": endlessly("jsonencode(local.x)", x=expression("[for n in range(1000) : [sensitive(n)]]")),
    "yamlencode": endlessly("yamlencode(local.x)", x=MANY_ROWS),
    "dates": endlessly('formatdate("YYYY", timeadd("2026-01-01T00:00:00Z", "1h"))'),
    "networks": endlessly('cidrsubnet("fd00::/8", 16, k)'),
    "hashes": endlessly("sha512(local.x)", x=MEGABYTE),
    "small calls": endlessly('upper(format("%s-%d", "a", k))'),
}


def refusal(case, budget):
    try:
        Locals(RUNAWAYS[case](), budget).get("a0")
    except VarsmithError as cause:
        return cause.problems[0]
    return None


if __name__ == "__main__":
    if len(sys.argv) == 1:
        for name in RUNAWAYS:
            subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)
    else:
        started = time.process_time()
        problem = refusal(sys.argv[1], Budget())
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"{time.process_time() - started:5.2f} s {megabytes:4} MB  {sys.argv[1]}: {problem}")
