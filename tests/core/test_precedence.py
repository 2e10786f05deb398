"""Which source wins, and what `explain` says about it."""

from decimal import Decimal

import pytest

from tests.support import config_map, layer, secret, stack, variables

FROM_MAP = [{"kind": "ConfigMap", "name": "defaults"}]


def chain(work, *words):
    (variable,) = work.run("explain", *words, "--format", "json").json["variables"]
    return [(each["status"], each["value"], each["source"]) for each in variable["sources"]]


@pytest.mark.parametrize(
    ("spec", "entry", "winner", "loser"),
    [({}, {}, 123456, 888888), ({"precedence": "vars"}, {}, 888888, 123456), ({}, {"override": True}, 888888, 123456)],
)
def test_a_config_map_beats_inline_values_unless_told_otherwise(work, spec, entry, winner, loser):
    work.write("main.tf", variables(costCenter="type = number"))
    inline = [{"name": "costCenter", "value": 888888} | entry]
    sources = [{"kind": "configMap", "name": "defaults"}]
    work.manifests(config_map("defaults", costCenter=123456), stack(module=".", vars=inline, varsFrom=sources, **spec))
    assert work.values() == {"costCenter": winner}
    assert chain(work, "app", "costCenter") == [("wins", winner, "stack app"), ("shadowed", loser, "stack app")]
    text = work.run("explain", "costCenter").out
    assert "ConfigMap defaults, key costCenter (varsmith.yaml:6)" in text
    assert text.index(f"wins       {winner}") < text.index(f"shadowed   {loser}")


def test_the_whole_order(work):
    work.write("main.tf", variables(x='default = "default"'))
    work.write("terraform.tfvars", 'x = "tfvars"')
    work.write("a.auto.tfvars", 'x = "auto"')
    work.write("flag.tfvars", 'x = "file"')
    work.setenv(TF_VAR_x="shell")
    work.manifests(
        layer("above", selector={}, priority=101, vars={"x": "above"}),
        layer("level", selector={}, priority=100, vars={"x": "level"}),
        layer("second", vars={"x": "second"}),
        layer("first", selector={}, vars={"x": "first"}),
        layer("zz-selected", selector={}, vars={"x": "selected"}),
        layer("below", selector={}, priority=-1, vars={"x": "below"}),
        layer("unnamed", vars={"x": "never"}),
        layer("others", selector={"matchLabels": {"ring": "prod"}}, vars={"x": "never"}),
        stack(
            module=".",
            layers=["first", "second"],
            vars={"x": "stack"},
            variables=[{"env": [{"name": "TF_VAR_x", "value": "env"}]}],
        ),
    )
    found = chain(work, "app", "x", "-var-file", "flag.tfvars", "-var", "x=flag")
    expected = "flag file above stack level second first selected below auto tfvars env shell default"
    assert [value for _, value, _ in found] == expected.split()


@pytest.mark.parametrize(
    ("requirement", "taken"),
    [
        ({"key": "ring", "operator": "In", "values": ["prod", "dev"]}, True),
        ({"key": "ring", "operator": "NotIn", "values": ["prod"]}, False),
        ({"key": "zone", "operator": "NotIn", "values": ["a"]}, True),
        ({"key": "ring", "operator": "Exists"}, True),
        ({"key": "ring", "operator": "DoesNotExist"}, False),
    ],
)
def test_selector_expressions(work, requirement, taken):
    work.manifests(
        layer("l", selector={"matchExpressions": [requirement]}, vars={"x": 1}), stack(labels={"ring": "prod"})
    )
    assert work.values() == ({"x": 1} if taken else {})


@pytest.mark.parametrize(
    ("selector", "chosen"),
    [
        ("ring=prod", "b c"),
        ("ring!=prod", "a"),
        ("ring in (canary, prod),eu", "a b"),
        ("!eu", "c"),
        ("ring notin (prod)", "a"),
    ],
)
def test_selectors_on_the_command_line(work, selector, chosen):
    labels = {"a": {"ring": "canary", "eu": ""}, "b": {"ring": "prod", "eu": ""}, "c": {"ring": "prod"}}
    work.manifests(*(stack(name, labels=each) for name, each in labels.items()))
    assert work.run("check", "-l", selector, "--format", "json").json["checked"] == chosen.split()
    assert "no stack matches" in work.run("check", "-l", "ring=prdo", code=1).err


def test_selector_layers_that_tie(work):
    def project(a, b, **own):
        work.manifests(
            layer("a", selector={}, vars=[{"name": "x"} | a]),
            layer("b", selector={}, vars=[{"name": "x"} | b]),
            stack(**own),
        )

    project({"value": 1}, {"value": 2})
    assert 'layer a and layer b tie, and disagree on "x"' in work.run("resolve", code=1).err
    project({"value": 1}, {"value": 2}, vars={"x": 3})
    assert work.values() == {"x": 3}
    project({"value": 1}, {"value": 2}, layers=["a"])
    assert work.values() == {"x": 1}
    project({"value": 1}, {"value": 1})
    assert work.values() == {"x": 1}
    project({"value": {"p": 1}, "merge": True}, {"value": {"q": 2}, "merge": True})
    assert work.values() == {"x": {"p": 1, "q": 2}}
    project({"value": {"p": 1}, "merge": True}, {"value": {"p": 2}, "merge": True})
    assert "tie" in work.run("resolve", code=1).err


def test_merge_goes_to_any_depth_and_each_key_keeps_its_origin(work):
    work.write("main.tf", variables(config="type = any; default = { net = { mtu = 1500 }, list = [1] }"))
    work.write("site.yaml", "config:\n  net:\n    dns: internal\n")
    work.manifests(
        layer("site", varsFrom=[{"kind": "File", "path": "site.yaml", "merge": True}]),
        stack(
            module=".",
            layers=["site"],
            vars=[{"name": "config", "value": {"net": {"mtu": 9000}, "list": [2]}, "merge": True}],
        ),
    )
    assert work.values() == {"config": {"net": {"mtu": 9000, "dns": "internal"}, "list": [2]}}
    assert chain(work, "config.net.mtu") == [("wins", 9000, "stack app"), ("shadowed", 1500, "module default")]
    (explained,) = work.run("explain", "config", "--format", "json").json["variables"]
    assert (explained["keys"]["net.dns"]["file"], explained["keys"]["net.dns"]["line"]) == ("site.yaml", 3)
    assert 'Did you mean "dns"?' in work.run("explain", "config.net.dnss", code=1).err


def test_explain_names_an_optional_default_and_an_unset_variable(work):
    work.write("main.tf", variables(pool="type = object({ min = optional(number, 1), max = number })", name=""))
    work.write("terraform.tfvars", "pool = { max = 2 }")
    assert chain(work, "pool.min") == [("wins", 1, "module default")]
    assert work.run("explain", "name").out == "name = (not set)\n"


def test_final(work):
    work.write("main.tf", variables(size="type = number"))
    fixed = layer("policy", selector={}, vars=[{"name": "size", "value": 3, "final": True}])
    work.manifests(fixed, stack(module=".", vars={"size": "3"}))
    assert work.values() == {"size": 3}
    assert "is final in layer policy, and command line changes it" in work.run("resolve", "-var", "size=4", code=1).err
    work.manifests(fixed, stack(module=".", vars={"size": 4}))
    assert "stack app changes it" in work.run("check", code=1).err


@pytest.mark.parametrize(
    ("declared", "text", "value"),
    [
        ("type = list(string)", '["a","b"]', ["a", "b"]),
        ("type = string", '["a","b"]', '["a","b"]'),
        ("", '["a","b"]', '["a","b"]'),
        ("type = map(string)", '{"a": "${b}"}', {"a": "${b}"}),
        ("type = map(number)", "{ a = 1 }", {"a": 1}),
        ("type = any", "[1]", [1]),
        ("type = any", "plain words", "plain words"),
        ("type = number", "1.50\n", Decimal("1.5")),
        ("type = bool", "true\n", True),
        ("type = string", " kept \n", " kept \n"),
    ],
)
def test_text_is_decoded_by_the_declared_type(work, declared, text, value):
    work.write("main.tf", variables(x=declared))
    work.manifests(config_map("defaults", x=text), stack(module=".", varsFrom=FROM_MAP))
    assert work.values() == {"x": value}


def test_a_shared_layer_is_trimmed_quietly_but_a_stack_is_not(work):
    work.write("main.tf", variables(region="", k1="", k2=""))
    shared = layer("shared", selector={}, vars={"region": "eu"} | {f"k{n}": n for n in range(1, 10)})
    work.manifests(shared, stack(module=".", targets=[{"file": {"path": "out/app.tfvars"}}]))
    assert work.run("check", "app", "--strict").err == ""
    assert work.apply("--format=json").err == ""
    assert (work / "out/app.tfvars").read_text().splitlines()[1:] == ["k1 = 1", "k2 = 2", 'region = "eu"']
    work.manifests(shared, stack(module=".", vars={"regoin": "us"}))
    assert 'Did you mean "region"?' in work.run("resolve", code=1).err


HEAD = "apiVersion: varsmith.dev/v1alpha1\nkind: VarStack\nmetadata: {name: app}\nspec:\n"


@pytest.mark.parametrize("written", ["1.30", "0123", "no", "1e3", "+5"])
@pytest.mark.parametrize("declared", ["type = string", "", "type = any", None])
def test_an_unquoted_scalar_never_changes_its_text(work, written, declared):
    work.write("main.tf", variables(release=declared or ""))
    module = "" if declared is None else "  module: {path: .}\n"
    work.write("varsmith.yaml", f"{HEAD}{module}  vars:\n    - {{name: release, value: {written}}}\n")
    ran = work.run("resolve", code=1)
    assert f'Quote it, as "{written}"' in ran.err
    assert ran.out == ""


@pytest.mark.parametrize(
    "place",
    [
        "  variables: [{env: [{name: V, value: 1.30}]}]\n",
        "  vars: [{name: x, value: {deep: [1.30]}}]\n",
        "  varsFrom: [{kind: File, path: v.yaml}]\n",
        "  varsFrom: [{kind: ConfigMap, name: c}]\n---\n"
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {x: 1.30}\n",
    ],
)
def test_nor_does_it_anywhere_else(work, place):
    work.write("v.yaml", "x: 1.30\n")
    work.write("varsmith.yaml", HEAD + place)
    assert "unquoted" in work.run("resolve", code=1).err


def test_unquoted_scalars_that_lose_nothing(work):
    work.write("main.tf", variables(a="type = number", b="type = bool", c="type = string", d="", e="type = string"))
    entries = {"a": "1.30", "b": "no", "c": "1.5", "d": "2024-01-02", "e": "12:30"}
    work.write(
        "varsmith.yaml",
        HEAD
        + "  module: {path: .}\n  vars:\n"
        + "".join(f"  - name: {k}\n    value: {v}\n" for k, v in entries.items()),
    )
    assert work.values() == {"a": Decimal("1.3"), "b": False, "c": "1.5", "d": "2024-01-02", "e": "12:30"}


def test_vars_keys_and_optional(work):
    def project(**source):
        work.manifests(config_map("defaults", a="1", old="2", c="3"), stack(varsFrom=[FROM_MAP[0] | source]))

    project(varsKeys=["a", "old:new"])
    assert work.values() == {"a": "1", "new": "2"}
    project(varsKeys=["a", "olde"])
    assert 'has no key "olde"' in work.run("resolve", code=1).err
    project(varsKeys=["a", "olde"], optional=True)
    assert work.values() == {"a": "1"}
    project(name="other")
    assert "ConfigMap other is not in the project" in work.run("resolve", code=1).err
    project(name="other", optional=True)
    assert work.values() == {}


def test_optional_forgives_a_missing_file_and_not_a_broken_one(work):
    work.manifests(stack(varsFrom=[{"kind": "File", "path": "v.tfvars", "optional": True}]))
    assert work.values() == {}
    work.write("v.tfvars", "x = [")
    assert "v.tfvars:1:5" in work.run("resolve", code=1).err


def test_variables_follow_kubernetes_order_and_add_up(work):
    work.write("main.tf", variables(a="", b="", c="", d="type = list(number)"))
    sources = [{"configMapRef": {"name": name}, "prefix": "TF_VAR_"} for name in ("early", "late")]
    own = [
        {"env": [{"name": "TF_VAR_a", "value": "env"}]},
        {"envFrom": [*sources, {"secretRef": {"name": "none", "optional": True}}]},
    ]
    weaker = [{"env": [{"name": "TF_VAR_c", "value": "layer"}, {"name": "TF_VAR_d", "value": "[1]"}]}]
    work.manifests(
        config_map("early", a="early", b="early", c="early"),
        config_map("late", a="late", b="late"),
        layer("base", selector={}, variables=weaker),
        stack(module=".", variables=own),
    )
    assert work.values() == {"a": "env", "b": "late", "c": "early", "d": [1]}


def test_the_two_surprises_draw_warnings(work):
    work.manifests(
        secret("s", token="from-the-secret"),
        layer("base", selector={}, vars={"x": "layer"}, varsFrom=[{"kind": "Secret", "name": "s"}]),
        stack(vars={"token": "inline"}, variables=[{"env": [{"name": "TF_VAR_x", "value": "env"}]}]),
    )
    ran = work.run("explain")
    assert 'an inline value of "token" beats the sensitive one' in ran.err
    assert "TF_VAR_x in stack app loses to the value in the weaker layer base" in ran.err
    assert "from-the-secret" not in ran.text


@pytest.mark.parametrize(("declared", "entry"), [("sensitive = true", {}), ("", {"sensitive": True})])
def test_an_empty_secret_from_the_environment_is_an_error(work, declared, entry):
    work.write("main.tf", variables(token=declared))
    work.manifests(stack(module=".", vars=[{"name": "token", "valueFrom": {"env": "TOKEN"}} | entry]))
    assert "TOKEN is not set" in work.run("resolve", code=1).err
    work.setenv(TOKEN="")
    assert "withhold" in work.run("resolve", code=1).err
    work.setenv(TOKEN="given")
    assert work.values() == {"token": "given"}
    assert work.run("resolve").out == 'token = "(sensitive)"\n'


def test_a_secret_masks_what_it_shadows(work):
    work.write("main.tf", variables(token='default = "the-old-default"'))
    work.manifests(secret("s", token="the-new-one"), stack(module=".", varsFrom=[{"kind": "Secret", "name": "s"}]))
    assert [value for _, value, _ in chain(work, "token")] == ["(sensitive)"] * 2
    assert [value for _, value, _ in chain(work, "token", "--show-sensitive")] == ["the-new-one", "the-old-default"]
