"""`values`, `computed` and `locals`."""

import json

import pytest

import varsmith
from tests.support import layer, stack, variables

OUT = [{"file": {"path": "out.tfvars.json"}}]
NAMING = layer(
    "naming",
    selector={},
    values={"product": "shop"},
    locals={"prefix": "${var.product}-${label.env}"},
    computed={
        "name": "${local.prefix}-${stack.name}",
        "subnets": "${[for i in range(2) : cidrsubnet(var.cidr, 4, i)]}",
    },
)


def problems(work, *words, code=1):
    found = work.run("check", "--format", "json", *words, code=code).json["problems"]
    return [(each["code"], each["message"]) for each in found]


def delivered(work):
    return {name: value for name, value in json.loads((work / "out.tfvars.json").read_text()).items() if name != "//"}


@pytest.fixture
def fleet(work):
    work.write(
        "m/main.tf", variables(name="type = string", subnets="type = set(string)", cidr='default = "10.0.0.0/16"')
    )
    work.manifests(
        NAMING,
        stack("a", {"env": "dev"}, module="m", targets=OUT),
        stack("b", {"env": "prod"}, module="m", values={"cidr": "10.1.0.0/16", "product": "blog"}),
    )


def test_a_layers_template_is_computed_for_each_stack_after_precedence(work, fleet):
    assert work.values("a") == {"name": "shop-dev-a", "subnets": ["10.0.0.0/20", "10.0.16.0/20"], "cidr": "10.0.0.0/16"}
    assert work.values("b")["name"] == "blog-prod-b"
    assert work.values("b")["subnets"][0] == "10.1.0.0/20"
    assert problems(work, "--strict", code=0) == []


def test_flags_and_the_shell_feed_templates_but_never_a_target(work, fleet):
    work.setenv(TF_VAR_cidr="10.9.0.0/16")
    found = work.values("a", "-var", "product=wiki")
    assert (found["name"], found["subnets"][0]) == ("wiki-dev-a", "10.9.0.0/20")
    work.apply("a")
    assert delivered(work) == {"name": "shop-dev-a", "subnets": ["10.0.0.0/20", "10.0.16.0/20"]}


def test_var_is_converted_to_its_declared_type(work):
    work.write("m/main.tf", variables(count_="type = number", twice="type = string", same=""))
    computed = {"twice": "${var.count_ * 2}", "same": {"${var.twice}": ["${var.count_}", "$${kept}"]}}
    work.manifests(stack(module="m", values={"count_": "21"}, computed=computed))
    assert work.values() == {"count_": 21, "twice": "42", "same": {"42": [21, "${kept}"]}}


def test_within_its_own_definition_a_name_is_the_next_weaker_value(work):
    work.write("m/main.tf", variables(zones='default = ["a"]', word=""))
    work.manifests(
        layer("l", selector={}, computed={"zones": '${concat(var.zones, ["b"])}'}, locals={"w": "x"}),
        stack(
            module="m",
            computed={"zones": '${concat(var.zones, ["c"])}', "word": '${try(var.word, "no")}${local.w}'},
            locals={"w": "${local.w}y"},
        ),
    )
    assert work.values() == {"zones": ["a", "b", "c"], "word": "noxy"}


def test_only_what_wins_or_merges_must_evaluate(work):
    broken = {"a": "${label.absent}", "tags": {"env": "${label.env}"}, "runaway": '${format("%999999999s", "")}'}
    own = [{"name": "tags", "computed": {"name": "${stack.name}"}, "merge": True}]
    work.manifests(
        layer("l", selector={}, computed=broken, locals={"unread": "${1 / 0}"}),
        stack(labels={"env": "dev"}, values={"a": 1, "runaway": 2}, vars=own),
    )
    assert work.values() == {"a": 1, "runaway": 2, "tags": {"env": "dev", "name": "app"}}


def test_a_cycle_shows_its_loop_once_and_is_not_forgiven(work):
    work.manifests(stack(computed={"a": "${try(local.l, 1)}", "b": "${var.a}"}, locals={"l": "${var.b}"}))
    assert problems(work) == [("cycle", "computed values depend on each other: var.a -> local.l -> var.b -> var.a")]


def test_a_failure_is_told_once_at_its_place(work):
    work.manifests(stack(labels={"env": "dev"}, computed={"a": "${label.evn}", "b": "${var.a}", "c": "${var.b}"}))
    (problem,) = work.run("check", "--format", "json", code=1).json["problems"]
    assert (problem["message"], problem["code"]) == ("there is no label.evn", "undefined-reference")
    assert "label.evn" in (work / "varsmith.yaml").read_text().splitlines()[problem["line"] - 1]


def test_forty_doublings_share_one_budget(work):
    doublings = {f"a{n}": f"${{var.a{n + 1}}}${{var.a{n + 1}}}" for n in range(40)}
    work.manifests(stack(values={"a40": "xx"}, computed=doublings))
    assert {code for code, _ in problems(work)} == {"limit"}


def test_a_variable_pays_for_every_copy_of_a_shared_part(work):
    # 262,143 parts, which cost almost nothing to compute and much to convert.
    doublings = {f"a{n}": [f"${{local.a{n + 1}}}"] * 2 for n in range(17)}
    work.manifests(stack(locals=doublings | {"a17": 1}, computed={"x": "${local.a0}"}))
    assert {code for code, _ in problems(work)} == {"limit"}


@pytest.mark.parametrize(("own", "expected"), [("dev", []), ("other", ["final"])])
def test_final_compares_results(work, own, expected):
    fixed = [{"name": "x", "computed": "${label.env}", "final": True}]
    work.manifests(layer("l", selector={}, vars=fixed), stack(labels={"env": "dev"}, computed={"x": f'${{"{own}"}}'}))
    assert [code for code, _ in problems(work, code=None) if code != "idle-override"] == expected


@pytest.mark.parametrize("field", ["computed", "locals"])
def test_layers_that_tie_must_agree(work, field):
    layers = [layer(name, selector={}, **{field: {"x": f"${{stack.name}}{name}"}}) for name in "ab"]
    work.manifests(*layers, stack(computed={"y": "${try(local.x, 1)}"}))
    assert [code for code, _ in problems(work)] == ["tie"]


def test_they_rank_as_inline_values(work):
    work.write("v.tfvars", "a = 1\nb = 1\n")
    given = {"values": {"a": 2}, "computed": {"b": "${1 + 1}"}, "varsFrom": [{"kind": "File", "path": "v.tfvars"}]}
    work.manifests(stack("below", **given), stack("above", precedence="vars", **given))
    assert (work.values("below"), work.values("above")) == ({"a": 1, "b": 1}, {"a": 2, "b": 2})


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ({"values": {"a": 1}, "computed": {"a": "x"}}, '"a" is in both values and computed'),
        ({"vars": {"a": 1}, "values": {"a": 1}}, '"a" is in both vars and values'),
        ({"vars": [{"name": "a", "value": 1, "computed": "x"}]}, "exactly one of"),
        ({"computed": {"a": "${1 +}"}}, "expected a value"),
        ({"computed": {"a": "${timestamp()}"}}, "a new version at every apply"),
        ({"variables": [{"env": [{"name": "A", "value": "x", "computed": "y"}]}]}, "takes one of"),
        ({"variables": [{"env": [{"name": "A", "computed": "${[1]}"}]}]}, "must be text"),
    ],
)
def test_mistakes(work, spec, told):
    work.manifests(stack(**spec))
    assert told in work.run("check", code=1).err


def test_plain_values_stay_text_with_a_warning(work):
    values = {"a": ["${label.env}"], "b": "${HOME}", "c": "${var."}
    work.manifests(stack(values=values))
    assert work.values() == values
    assert problems(work, code=0) == [("literal-template", 'the value of "a" reads as a template, but is text')]


def test_a_key_that_only_a_template_reads_is_used(work):
    work.write("m/main.tf", variables(name=""))
    work.write("v.tfvars", 'part = "p"\nstray = 1\n')
    work.manifests(
        layer("l", selector={}, values={"read": "r", "idle": 1}, varsFrom=[{"kind": "File", "path": "v.tfvars"}]),
        stack(module="m", computed={"name": "${var.read}${var.part}"}),
    )
    assert [message.split('"')[1] for _, message in problems(work, code=0)] == ["stray", "idle"]


def test_an_entry_of_the_environment_may_be_computed(work):
    work.write("m/main.tf", variables(n="type = number", size="type = number;default = 2"))
    entries = [{"name": "TF_VAR_size", "computed": "${var.size * var.n}"}, {"name": "E", "computed": "e${var.size}"}]
    work.manifests(stack(module="m", values={"n": 3}, variables=[{"env": entries}]))
    assert work.values() == {"n": 3, "size": 6}
    assert work.run("exec", "app", "--", "sh", "-c", "echo $E").out == "e6\n"


def test_files_are_read_beside_the_manifest_that_names_them(work):
    work.write("layers/word.txt", "near")
    work.manifests(layer("l", selector={}, computed={"a": '${file("word.txt")}'}), name="layers/l.varsmith.yaml")
    work.manifests(stack())
    assert varsmith.resolve(varsmith.load(work.folder, environ={}), "app")["a"].value == "near"


def test_affected_sees_through_templates(work, fleet):
    work.commit()
    path = work / "varsmith.yaml"
    path.write_text(path.read_text().replace("product: shop", "product: store"))
    assert work.run("affected", "--since", "HEAD").out.split()[0] == "a"
    assert "b" not in work.run("affected", "--since", "HEAD").out.split()


def test_a_pin_holds_computed_values_and_lets_secret_ones_follow(work):
    work.write("m/main.tf", variables(name="", url="sensitive = true"))

    def write(product, password, **spec):
        shared = [{"name": "password", "value": password, "sensitive": True}]
        computed = {"name": "${var.product}-x", "url": "${var.name}:${var.password}@${var.product}"}
        work.manifests(
            layer("l", selector={}, values={"product": product}, vars=shared, computed=computed),
            stack(module="m", targets=OUT, **spec),
        )

    write("old", "one")
    work.apply()
    write("new", "two", pin=work.history()["versions"][0]["digest"])
    assert work.values() == {"name": "old-x", "url": "old-x:two@new"}
