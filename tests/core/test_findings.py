"""What the engines refuse or drop in silence, and who is blamed for it."""

import subprocess

import pytest

from tests.running import env
from tests.servers.programs import require
from tests.support import config_map, layer, stack, variables


def findings(work, *words):
    problems = work.run("check", "--format", "json", *words, code=None).json["problems"]
    return [(each["severity"], each["code"]) for each in problems], problems


SIZES = variables(sizes="type = any")


@pytest.mark.parametrize(
    "text",
    [
        "{\n  web = 2\n  db = 1\n  web = 8\n}",
        '{\n  "web" = 2\n  db = 1\n  web: 8\n}',
        "[{ a = {\n  web = 1 + 1\n  db = 1\n  web = 8\n} }]",
    ],
)
@pytest.mark.parametrize("place", ["terraform.tfvars", "source", "default"])
def test_a_key_given_twice_is_told_with_both_lines(work, text, place):
    work.write("m/main.tf", f'variable "sizes" {{ default = {text} }}\n' if place == "default" else SIZES)
    if place != "default":
        work.write("m/terraform.tfvars" if place == "terraform.tfvars" else "v.tfvars", f"sizes = {text}\n")
    work.manifests(stack(module="m", varsFrom=[{"kind": "File", "path": "v.tfvars", "optional": True}]))
    codes, (problem,) = findings(work)
    assert codes == [("warning", "duplicate-key")]
    assert (problem["line"], '"web"' in problem["message"], ":2." in problem["hint"]) == (4, True, True)
    assert '"web": 8' in work.run("resolve", "--format", "json").out


def test_a_key_given_twice_in_text_or_in_a_secret(work):
    work.write("main.tf", variables(sizes="type = map(number);sensitive = true"))
    codes, problems = findings(work, "-var", "sizes={hidden = 1, hidden = 2}")
    assert codes == [("warning", "duplicate-key")]
    assert "hidden" not in str(problems)
    assert findings(work, "-var", "sizes={a = 1, b = 1}")[0] == []


def ruled(name, condition, message="Wrong."):
    return variables(**{name: f'default = 1;validation {{;condition = {condition};error_message = "{message}";}}'})


@pytest.mark.parametrize(
    ("module", "code"),
    [
        (ruled("a", "var.a <= var.b") + ruled("b", "var.b >= var.a"), "cycle"),
        (ruled("a", "var.a > 0", "${var.b}") + ruled("b", "var.b >= var.c") + ruled("c", "var.c >= var.a"), "cycle"),
        (ruled("a", "var.a > local.less") + "locals { less = var.a - 1 }\n", "cycle"),
        (ruled("a", "var.b > 0") + variables(b="default = 1"), "declaration"),
        (ruled("a", "var.a > var.typo"), "declaration"),
        (ruled("a", "var.a > local.typo"), "declaration"),
        ("locals { a = 1 }\nlocals { a = 2 }\n", "declaration"),
        (ruled("a", "var.a <= local.b") + ruled("b", "var.b > 0") + "locals { b = var.b }\n", None),
    ],
)
def test_a_module_that_the_engines_refuse_is_an_error(work, module, code):
    work.write("main.tf", module)
    for engine in ("tofu", "terraform"):
        assert subprocess.run([require(engine), "plan"], capture_output=True).returncode == bool(code)
    errors = [found for severity, found in findings(work)[0] if severity == "error"]
    assert errors == ([code] if code else [])


DISK = variables(disk="type = object({ size = optional(number, 10), encrypted = optional(bool, false) })")


@pytest.mark.parametrize("priority", [0, 200])
@pytest.mark.parametrize(
    ("in_layer", "in_stack", "severities"),
    [
        ({"encrypted": True}, {"gigabytes": 500}, ["error"]),
        ({"gigabytes": 500}, {"encrypted": True}, ["warning"]),
        ({"gigabytes": 1}, {"gigabytes": 500}, ["error", "warning"]),
    ],
)
def test_an_unknown_attribute_is_judged_by_who_wrote_it(work, priority, in_layer, in_stack, severities):
    work.write("main.tf", DISK)
    guard = layer("guard", selector={}, priority=priority, vars=[{"name": "disk", "value": in_layer, "merge": True}])
    work.manifests(guard, stack(module=".", vars=[{"name": "disk", "value": in_stack, "merge": True}]))
    assert findings(work)[0] == [(severity, "unknown-attribute") for severity in severities]


def test_a_files_key_is_undeclared_when_no_stack_that_takes_the_file_declares_it(work):
    work.write("a/main.tf", variables(instance_count="default = 1"))
    work.write("b/main.tf", variables(zone='default = ""', instance_cuont="default = 0"))
    work.write("shared.tfvars", 'instance_cuont = 12\nzone = "north"\n')
    source = {"kind": "File", "path": "shared.tfvars"}
    other = stack("b", module="b", varsFrom=[source | {"path": "b/../shared.tfvars", "varsKeys": ["zone"]}])
    work.manifests(stack("a", module="a", varsFrom=[source]), other)
    for words in (["a"], []):
        codes, (problem,) = findings(work, *words)
        assert codes == [("warning", "undeclared")]
        assert (problem["line"], problem["hint"]) == (1, 'Did you mean "instance_count"?')
    work.manifests(layer("all", selector={}, varsFrom=[source]), stack("a", module="a"), stack("b", module="b"))
    assert findings(work, "a")[0] == []


def test_layers_that_tie_on_an_environment_entry_are_an_error(work):
    def regions(first, second, field="variables", **others):
        def entry(region):
            return [{"env": env(AWS_REGION=region)} | ({"for": ["plan"]} if field == "taskOptions" else {})]

        layers = [layer(name, selector={}, **{field: entry(region)}) for name, region in (("a", first), ("b", second))]
        work.manifests(*layers, stack(**others))
        return findings(work)[0]

    for field in ("variables", "taskOptions"):
        assert regions("eu", "us", field) == [("error", "tie")]
        assert regions("eu", "eu", field) == []
        assert regions("eu", "us", field, layers=["a"]) == []
        assert regions("eu", "us", field, variables=[{"env": env(AWS_REGION="own")}]) == []


def test_every_sarif_result_has_a_location(work):
    def places(*words):
        results = work.run("check", "--format", "sarif", *words, code=1).json["runs"][0]["results"]
        found = [place["physicalLocation"] for result in results for place in result["locations"]]
        assert len(found) == len(results)
        return [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in found]

    work.write("main.tf", variables(size="type = number"))
    assert places("-var", "size=large") == [("main.tf", 1)]
    work.manifests(config_map("c"), name="varsmith.yaml")
    work.manifests(stack(module="."), name="app.varsmith.yaml")
    assert places("-var", "size=large") == [("app.varsmith.yaml", 6)]
    work.write("app.varsmith.yaml", b"\xff")
    assert places() == [("varsmith.yaml", 1)]


def test_two_stacks_that_write_one_file_are_an_error_even_if_one_is_checked(work):
    work.manifests(*(stack(name, targets=[{"file": {"path": f"{name}/../out.tfvars"}}]) for name in "ab"))
    assert findings(work, "a")[0] == [("error", "conflict")]


@pytest.mark.parametrize(("line", "sensitive"), [("c2VjcmV0==", True), ("c2VjcmV0/x==", False)])
def test_a_secrets_line_that_reads_as_a_key_is_not_quoted(work, line, sensitive):
    work.write("main.tf", variables(key="sensitive = true"))
    work.write("v.env", f"key=first\n{line}\n")
    work.manifests(stack(module=".", varsFrom=[{"kind": "File", "path": "v.env", "sensitive": sensitive}]))
    told = work.run("check").err
    assert "v.env:2" in told
    assert "c2VjcmV0" not in told
