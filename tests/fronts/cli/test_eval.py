"""`eval`, and what `explain` says of a computed value."""

import re

import pytest

from tests.support import REPOSITORY, stack, variables

PAGE = (REPOSITORY / "docs/computed.md").read_text()
WEB = """---
apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata: {name: web, labels: {env: dev}}
spec: {module: {path: m}, values: {cidr: 10.0.0.0/16}}
"""


@pytest.fixture
def project(work):
    work.write("m/main.tf", variables(name="type = string", subnets="", tags="", cidr="", unset_=""))
    work.write("varsmith.yaml", re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1] + WEB)


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["web", "local.prefix"], '"shop-dev"\n'),
        (["var.subnets[1]", "--format", "raw"], "10.0.16.0/20"),
        (["web", "var.tags", "--format", "tfvars"], '{\n  env = "dev"\n}\n'),
        (["web", "-var", "product=blog", "var.name"], '"blog-dev-web"\n'),
        (["m", "-var", "name=1", "[var.name]"], '[\n  "1"\n]\n'),
        (['{a = sensitive("x")}', "--format", "tfvars"], '{\n  a = "(sensitive)"\n}\n'),
        (['sensitive("x")', "--show-sensitive"], '"x"\n'),
    ],
)
def test_eval_prints_one_value_whatever_else_is_missing(work, project, words, printed):
    assert work.run("eval", *words).out == printed


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["var.nmae"], 'Did you mean "name"?'),
        (["var.unset_"], "which has no value"),
        (["1 +"], "expected a value"),
        (["[1]", "--format", "raw"], "this is a list"),
    ],
)
def test_eval_fails_with_the_cause(work, project, words, told):
    ran = work.run("eval", *words, code=1)
    assert (told in ran.err, ran.out) == (True, "")


def test_eval_needs_no_module_but_needs_every_source(work):
    assert work.run("eval", 'upper("a")').json == "A"
    work.manifests(stack(values={"a": 1}, varsFrom=[{"kind": "File", "path": "absent.tfvars"}]))
    assert work.run("eval", "var.a", code=1).out == ""


def test_explain_shows_each_input_down_to_its_line(work, project):
    assert work.run("explain", "web", "name").out in PAGE
    (source,) = work.run("explain", "web", "name", "--format", "json").json["variables"][0]["sources"]
    prefix = source["inputs"][0]
    assert (source["template"], prefix["name"], prefix["line"]) == ("${local.prefix}-${stack.name}", "local.prefix", 7)
    assert [(each["name"], each["value"]) for each in prefix["inputs"]] == [
        ("var.product", "shop"),
        ("label.env", "dev"),
    ]


def test_explain_shows_a_shadowed_template_without_computing_it(work, project):
    shown = work.run("explain", "web", "name", "-var", "name=mine").out
    assert "(not computed)" in shown
    assert "${local.prefix}" in shown


def test_explain_opens_a_shared_input_once(work):
    sums = {f"a{n}": f"${{var.a{n + 1} + var.a{n + 2}}}" for n in range(40)}
    work.manifests(stack(values={"a40": 1, "a41": 1}, computed=sums))
    assert len(work.run("explain", "app", "a0").out.splitlines()) < 200
