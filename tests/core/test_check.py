"""`check`: everything in one go, with no init, providers or network."""

import json

import pytest

from tests.servers.programs import require
from tests.support import config_map, layer, stack, variables

ENGINES = pytest.mark.parametrize("engine", ["tofu", "terraform"])


def rule(condition, message='"Not allowed."'):
    return f"validation {{;condition = {condition};error_message = {message};}};"


def codes(ran):
    return sorted(problem["code"] for problem in ran.json["problems"])


@ENGINES
def test_every_problem_comes_in_one_go(work, engine):
    require(engine)
    module = variables(
        missing="",
        size="type = number",
        owner="",
        account="type = string",
        name="type = string;"
        + rule("length(var.name) > 3")
        + rule('startswith(var.name, "x")', '"${var.name} lacks its x."'),
        config='type = object({ pools = map(object({ mode = optional(string, "safe") })) })',
    )
    work.write("main.tf", module + 'resource "aws_instance" "never_installed" {}\n')
    work.write("terraform.tfvars", 'account = 012345\nconfig = { pools = { web = {\n  moed = "fast"\n} } }\n')
    work.write("prod.tfvars", "size = 1\n")
    work.manifests(
        layer("base", selector={}, vars=[{"name": "owner", "value": "a", "final": True}]),
        stack(module=".", vars={"size": "big", "owner": "b", "name": "ab", "nmae": 1}),
    )
    ran = work.run("check", "--engine", engine, "--format", "json", code=1)
    expected = "final leading-zeros missing type undeclared unknown-attribute unloaded-file validation validation"
    assert codes(ran) == expected.split()
    text = work.run("check", "--engine", engine, code=1).err
    assert '"name" fails validation: ab lacks its x.' in text
    assert (
        'error: config.pools.web.moed is not an attribute of variable "config"\n'
        "  terraform.tfvars:3:3\n"
        '  3 |   moed = "fast"\n'
        "    |   ^^^^\n"
        '  Did you mean "mode"? Terraform would drop this value and use the default, "safe".\n'
    ) in text


def test_extra_attributes_of_another_configurations_output_only_warn(work):
    require("tofu")
    work.write("base/main.tf", 'output "network" {\n  value = { id = "n-1", ids = ["n-1"], cidr = "10.0.0.0/8" }\n}\n')
    work.run("exec", "base", "--", "tofu", "-chdir=base", "apply", "-auto-approve")
    work.write("app/main.tf", variables(network="type = object({ id = string })"))
    work.manifests(stack(module="app", varsFrom=[{"kind": "Outputs", "module": "base"}]))
    assert "network.cidr is not an attribute" in work.run("check").err


def test_resolve_fails_only_where_the_engine_would(work):
    work.write("main.tf", variables(config="type = object({ mode = optional(string) })"))
    work.write("terraform.tfvars", "config = var.nothing\n")
    work.write("b.auto.tfvars", "config = { moed = 1 }\n")
    assert work.values() == {"config": {"mode": None}}
    work.run("check", code=1)


@ENGINES
def test_rules_see_declared_types_locals_and_files(work, engine):
    require(engine)
    work.write("allowed.json", '["a"]')
    work.write(
        "main.tf",
        variables(
            zones="type = set(string);"
            + rule('var.zones == toset(["a"]) && length(setsubtract(var.zones, local.allowed)) == 0'),
            extra="type = list(any);" + rule("length(var.extra) < 3"),
        )
        + "locals {\nallowed = [for each in local.raw : lower(each)]\n"
        + 'raw = jsondecode(file("${path.module}/allowed.json"))\n}\n',
    )
    good, bad = {"zones": ["a", "a"], "extra": [1]}, {"zones": ["b"], "extra": [[1], [2], [3]]}
    work.manifests(
        stack("good", module=".", vars=good), stack("bad", module=".", vars=bad), stack("worse", module=".", vars=bad)
    )
    problems = work.run("check", "--engine", engine, "--format", "json", code=1).json["problems"]
    assert sorted(name for problem in problems for name in problem["stacks"]) == ["bad", "bad", "worse", "worse"]


def test_rules_in_json_syntax(work):
    require("tofu")
    block = {
        "type": "number",
        "validation": {"condition": "${var.x < local.most}", "error_message": 'At most "${local.most}".'},
    }
    work.write("main.tf.json", json.dumps({"variable": {"x": block}, "locals": {"most": 5}}))
    work.run("check", "-var", "x=4", "--strict")
    assert 'At most "5".' in work.run("check", "-var", "x=5", code=1).err


@pytest.mark.parametrize(
    ("condition", "message", "told"),
    [
        ("var.x.size > 0", '"No."', "condition cannot be evaluated"),
        ("var.x == null", '"Not ${var.x}."', "error_message cannot"),
    ],
)
def test_a_rule_that_would_stop_the_engine_is_an_error(work, condition, message, told):
    require("tofu")
    work.write("main.tf", variables(x="default = null;" + rule(condition, message)))
    assert told in work.run("check", code=1).err


@pytest.mark.parametrize("need", ["data.aws_region.here.name", "local.remote", "provider::aws::arn_parse(var.x)"])
def test_a_rule_that_needs_a_real_plan_is_not_checked(work, need):
    work.write(
        "main.tf", variables(x='default = "a";' + rule(f"var.x == {need}")) + "locals {\nremote = aws_vpc.main.id\n}\n"
    )
    assert "was not checked: it needs" in work.run("check").err
    work.run("check", "--strict", code=1)


def test_rules_are_checked_with_no_engine_and_no_validate_skips_them(work):
    work.write("main.tf", variables(x="default = 1;" + rule("var.x > 1")))
    assert work.run("check", "--no-validate").err == ""
    work.setenv(PATH="")
    assert "fails validation" in work.run("check", code=1).err


SECRET = "hunter2-hunter2"


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.auto.tfvars", f'token = "{SECRET}"\nkeys = {{ {SECRET} = [] }}\n', "a.auto.tfvars:2"),
        ("a.auto.tfvars", f'port = "x" # was {SECRET}\n', "a.auto.tfvars:1"),
        ("a.auto.tfvars", f'token = "bad-{SECRET}"\n', "a.auto.tfvars:1"),
        ("a.auto.tfvars", f'token = "{SECRET}\n', "a.auto.tfvars:1"),
        ("a.auto.tfvars", f"token = {SECRET}\n", "a.auto.tfvars:1"),
        ("a.auto.tfvars", f'token = "a\\{SECRET}"\n', "a.auto.tfvars:1"),
        ("a.auto.tfvars", f'tokne = "{SECRET}"\nport = []\n', "a.auto.tfvars:1"),
        (
            "a.auto.tfvars.json",
            f'{{"token": "{SECRET}", "port": "x", "keys": {{"{SECRET}": 1}}}}',
            "a.auto.tfvars.json:1",
        ),
        ("a.auto.tfvars.json", f'{{"token": "{SECRET}" "port": 1}}', "a.auto.tfvars.json:1"),
        ("a.auto.tfvars.json", f'{{"keys": {{"{SECRET}": 1, "{SECRET}": 2}}}}', "a.auto.tfvars.json:1"),
        ("varsmith.yaml", f"spec: {{vars: [{{name: token, value: *{SECRET}}}]}}", "varsmith.yaml:1"),
        ("varsmith.yaml", f"spec: {{vars: [{{name: token, value: !{SECRET} }}]}}", "varsmith.yaml:1"),
        ("varsmith.yaml", f"spec: {{vars: [{{name: token, value: a,{SECRET}}}]}}", "varsmith.yaml:1"),
        ("varsmith.yaml", f"spec: {{vars: [{{name: token, valeu: {SECRET}}}]}}", "varsmith.yaml:1"),
        (
            "varsmith.yaml",
            f"spec: {{module: {{path: .}}, vars: [{{name: token, value: {SECRET}}}, {{name: port, value: x}}]}}",
            "varsmith.yaml:1",
        ),
    ],
)
@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
def test_a_fault_on_or_beside_a_secret_shows_the_place_and_never_the_value(work, name, text, place, format):
    token = 'sensitive = true;default = "";' + rule('!startswith(var.token, "bad")', '"${var.token} is bad."')
    work.write(
        "main.tf",
        variables(
            token=token, port="type = number;default = 1", keys="type = map(number);sensitive = true;default = {}"
        ),
    )
    work.write(
        name,
        text + "\napiVersion: varsmith.dev/v1alpha1\nkind: VarStack\nmetadata: {name: app}\n" * name.endswith("yaml"),
    )
    ran = work.run("check", "--format", format, code=1)
    assert "hunter2" not in ran.text
    assert (place if format == "text" else name) in ran.text


def test_a_secret_for_an_unmarked_variable_draws_a_warning(work):
    work.write("main.tf", variables(token=""))
    work.manifests(stack(module=".", vars=[{"name": "token", "value": "x", "sensitive": True}]))
    assert "Terraform would print it" in work.run("check").err


def test_a_key_that_no_stack_uses_is_told_only_for_the_whole_project(work):
    work.write("a/main.tf", variables(one=""))
    work.write("b/main.tf", variables(two=""))
    shared = layer("shared", selector={}, varsFrom=[{"kind": "ConfigMap", "name": "c"}])
    work.manifests(config_map("c", one="1", two="2", three="3"), shared, stack("a", module="a"), stack("b", module="b"))
    (problem,) = work.run("check", "--format", "json").json["problems"]
    assert problem["message"] == 'no stack uses "three" from layer shared'
    assert work.run("check", "a").err == ""


def test_a_tfvars_file_that_something_loads_is_not_reported(work):
    work.write("main.tf", variables(x="default = 1"))
    for name in ("source", "flag", "out"):
        work.write(f"{name}.tfvars", "x = 2\n")
    work.manifests(
        stack(
            module=".", varsFrom=[{"kind": "File", "path": "source.tfvars"}], targets=[{"file": {"path": "out.tfvars"}}]
        )
    )
    assert work.run("check", "-var-file=flag.tfvars").err == ""


def test_formats_for_ci_place_problems_from_the_repository_root(work):
    work.write("infra, eu/main.tf", variables(x="type = number"))
    work.write("infra, eu/terraform.tfvars", '\nx = "100%"\n')
    work.commit()
    work.monkeypatch.chdir(work / "infra, eu")
    line = work.run("check", "--format", "github", code=1).out
    assert line.startswith(
        "::error file=infra%2C eu/terraform.tfvars,line=2,col=5,title=varsmith type::x must be a number"
    )
    assert line.count("\n") == 1
    (result,) = work.run("check", "--format", "sarif", code=1).json["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "infra%2C%20eu/terraform.tfvars"},
        "region": {"startLine": 2, "startColumn": 5},
    }


def test_unfamiliar_constructs_outside_variables_do_not_stop_us(work):
    future = 'action "a" "b" {\n  x = y |> z @ "}${{a = "}"}.a}" # }\n  t = <<-E\n } ${"\\"}"}\n E\n}\n'
    future += "locals {\n  a = b ?? c\n  d: 1\n}\n"
    work.write("main.tf", (future + variables(x="default = 1")).encode())
    assert work.values() == {"x": 1}


def test_a_layers_secret_is_kept_from_a_stack_whose_module_lacks_it(work):
    work.write("a/main.tf", variables(password="sensitive = true"))
    work.write("b/main.tf", variables(other="default = 1"))
    work.setenv(PASSWORD="hunter2")
    shared = [{"env": [{"name": "TF_VAR_password", "valueFrom": {"env": "PASSWORD"}}]}]
    work.manifests(layer("all", selector={}, variables=shared), stack("a", module="a"), stack("b", module="b"))
    assert "hunter2" not in work.apply("b").text
    assert b"hunter2" not in (work / ".varsmith/state.db").read_bytes()
    work.run("check", "--strict")
    work.write("b/main.tf", variables(password=""))
    for command in ("check", "plan"):
        assert '"password" is sensitive at a/main.tf:1, but other stacks get it unmarked' in work.run(command).err


def test_layers_that_tie_on_a_tf_var_are_an_error(work):
    def setting(name, value, **spec):
        return layer(name, selector={}, variables=[{"env": [{"name": "TF_VAR_size", "value": value}]}], **spec)

    work.manifests(setting("g", "1"), setting("h", "2"), stack())
    assert codes(work.run("check", "--format", "json", code=1)) == ["tie"]
    work.manifests(setting("g", "1", vars={"size": "3"}), setting("h", "2"), stack())
    assert work.values() == {"size": "3"}
