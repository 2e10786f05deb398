"""Scopes, refusals, files and templates, as a caller sees them."""

import subprocess
import sys

import pytest

from tests.language.support import NO_FILES, Disk, evaluate
from varsmith.language.formats.yaml import read_yaml
from varsmith.language.functions.interpreter import CANNOT_TELL, Interpreter
from varsmith.language.functions.templates import compile_template
from varsmith.language.hcl.evaluate import read_literal
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.places import NOWHERE, Document
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY, Type
from varsmith.language.values.value import from_plain


class Recording:
    def __init__(self, **values):
        self.values, self.read = values, []

    def get(self, name):
        self.read.append(name)
        if isinstance(found := self.values.get(name), Exception):
            raise found
        return None if found is None else from_plain(found)

    def keys(self):
        return self.values.keys()


def run(text, **scope):
    return Interpreter("tofu", NO_FILES).evaluate(parse_expression(Document(text)), scope)


def problem_of(action, *arguments, **options):
    with pytest.raises(VarsmithError) as caught:
        action(*arguments, **options)
    return caught.value.problems[0]


def test_only_what_is_used_is_read():
    label = Recording(**{"a/b": "x", "env": "prod", "unused": failure("broken", "never")})
    assert run('try("${label["a/b"]}-${label[lower("ENV")]}", label.unused)', label=label).data == "x-prod"
    assert label.read == ["a/b", "env"]


def test_a_root_may_be_used_whole_or_be_hidden_by_a_loop():
    assert run("keys(label)", label=Recording(b=1, a=2)).plain() == ["a", "b"]
    assert run("[for label in [{a = 3}] : label.a]", label=Recording(a=2)).plain() == [3]


def test_a_missing_name_gets_a_suggestion_and_may_be_forgiven():
    problem = problem_of(run, "1 +\nvar.regoin", var=Recording(region="eu"))
    assert (problem.code, problem.message) == ("undefined-reference", "there is no var.regoin")
    assert (problem.hint, problem.location.line) == ('Did you mean "region"?', 2)
    assert run('try(var.x, "none")', var=Recording()).data == "none"


@pytest.mark.parametrize("code", ["cycle", "limit", "anything"])
@pytest.mark.parametrize("text", ["try(var.x, 1)", "can(var.x)", "try(upper(var.x), 1)", "try([[][0], can(var.x)], 1)"])
def test_the_callers_error_is_not_forgiven(code, text):
    assert problem_of(run, text, var=Recording(x=failure(code, "the caller's"))).code == code


def test_a_branch_not_taken_may_fail_but_not_loop():
    assert run("true ? 1 : var.x", var=Recording(x=failure("expression", "broken"))).data == 1
    assert problem_of(run, "true ? 1 : var.x", var=Recording(x=failure("cycle", "a loop"))).code == "cycle"


@pytest.mark.parametrize("form", ["{}", "try({}, 1)", "can({})", "[[][0], {}]", "can({}) && true"])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("uper(1)", "unknown-function"),
        ("convert(1, string)", "unknown-function"),
        ('provider::aws::arn_parse("a")', "provider-function"),
        ("timestamp()", "impure-function"),
        ("core::plantimestamp()", "impure-function"),
        ("uuid()", "impure-function"),
        ('bcrypt("a")', "impure-function"),
        ('file("a")', "no-files"),
        ('pathexpand("~")', "no-files"),
        ("data.aws_ami.this.id", "unknown-root"),
    ],
)
def test_what_we_cannot_tell_has_its_own_code(form, text, code):
    assert problem_of(run, form.format(text)).code == code
    assert code in CANNOT_TELL


def test_refusals_give_their_reasons():
    assert "a new version at every apply" in problem_of(run, "uuid()").hint
    assert problem_of(run, 'fileexists("a")').hint == NO_FILES.reason
    assert problem_of(run, "uper(1)").hint == 'Did you mean "upper"?'


def test_a_wrong_call_names_the_argument():
    problem = problem_of(run, 'cidrsubnet("10.0.0.0/16", 4, 16)')
    assert str(problem) == "argument 3 of cidrsubnet() does not fit in the added bits (text:1) It is 16."
    assert (problem.code, problem.location.column) == ("expression", 30)


def test_files_are_read_from_the_readers_folder(tmp_path):
    (tmp_path / "names.json").write_text('["a"]')
    assert evaluate('jsondecode(file("x/../names.json"))', files=Disk(tmp_path)).plain() == ["a"]
    assert evaluate('try(file("absent"), "none")', files=Disk(tmp_path)).data == "none"


def test_a_readers_refusal_is_not_forgiven():
    class Confined(Disk):
        def kind(self, path):
            raise failure("access", f"{path} is outside the project")

    problem = problem_of(evaluate, 'try(file("../a"), 1)', files=Confined("/project/stack"))
    assert (problem.code, problem.message, problem.location.column) == (
        "access",
        "/project/a is outside the project",
        5,
    )


@pytest.mark.parametrize(("pattern", "found"), [("**", ["a", "d/b"]), ("*/**", ["d/b"]), ("**/b", ["d/b"])])
def test_two_stars_stand_for_folders(tmp_path, pattern, found):
    (tmp_path / "d").mkdir()
    for name in ("a", "d/b"):
        (tmp_path / name).touch()
    assert evaluate('fileset(".", var.pattern)', files=Disk(tmp_path), pattern=pattern).plain() == found


def test_a_folder_that_links_to_itself_ends(tmp_path):
    for name in "ab":
        (tmp_path / name).symlink_to(tmp_path)
    assert problem_of(evaluate, 'fileset(".", "**")', files=Disk(tmp_path)).code == "limit"


MANIFEST = r"""
name: "${var.product}-${label.env}"
ports: ["${var.port}", 1.5, null, "$${kept}", 'a\n"${upper("b")}"']
"${label.env}": {tags: '${{for k in ["a"] : k => label["a/b"]}}'}
"""


def test_a_template_in_json_syntax():
    template = compile_template(read_yaml(Document(MANIFEST))[0])
    assert template.roots == {"var", "label"}
    assert template.references == {("var", "product"), ("var", "port"), ("label", "env"), ("label", "a/b")}
    assert template.functions == {"upper"}
    for env in ("dev", "prod"):
        scope = {"var": Recording(product="shop", port=80), "label": Recording(**{"env": env, "a/b": "c"})}
        assert Interpreter("tofu", NO_FILES).render(template, scope).plain() == {
            "name": f"shop-{env}",
            "ports": [80, 1.5, None, "${kept}", 'a\\n"B"'],
            env: {"tags": {"a": "c"}},
        }


@pytest.mark.parametrize("entry", ['b: "${1 +}"', 'b: "${upper(null)}"', '"${null}": 1', 'b: "%{ if true }"'])
def test_a_templates_error_stands_at_its_string(entry):
    def render():
        template = compile_template(read_yaml(Document(f'a: "${{1}}"\nouter:\n  {entry}\n'))[0])
        Interpreter("tofu", NO_FILES).render(template, {})

    location = problem_of(render).location
    assert (location.line, location.column) == (3, 3 + entry.index('"'))


def test_text_that_yaml_would_change_is_not_inserted():
    (version,) = read_yaml(Document("1.30"))
    assert "unquoted" in problem_of(evaluate, '"v${var.version}"', version=version).message


@pytest.mark.parametrize(
    ("text", "expected"),
    [('true ? 1 : "a${[][0]}"', "1"), ('"a${0 * -1}"', "a-0"), ("1 / 0 > 1e999", True), ("1 / (1 / 0)", 0)],
)
def test_a_literal_is_read_as_the_engines_read_it(text, expected):
    assert read_literal(text, NOWHERE).same(from_plain(expected))


def test_an_infinite_result_is_refused():
    assert "infinite" in problem_of(read_literal, "[1 / 0]", NOWHERE).message


def test_nested_any_converts_where_the_engines_convert_it():
    refused = read_literal("[[], [[[], [1, null, null]]], [[], [[null], [null]]]]", NOWHERE)
    assert convert(refused, Type("list", Type("list", ANY)))[0] is None
    accepted = read_literal("[{b = []}, {c = null, a = [null], b = null}]", NOWHERE)
    assert convert(accepted, Type("list", ANY))[0].same(accepted)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("read_tfvars(Document('a = [-1, {b = 2}]'))", ["hcl.evaluation", "language.functions", "fractions"]),
        ("from tests.language.support import evaluate; evaluate('upper(\"a\")')", ["re2", "regex", "functions.dates"]),
    ],
)
def test_nothing_is_loaded_before_it_is_needed(code, absent):
    opening = "from varsmith.language.hcl.evaluate import Document, read_tfvars"
    script = f"import sys; {opening}; {code}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "varsmith.language.hcl.parser" in loaded
    assert not [name for name in loaded if name.endswith(tuple(absent))]
