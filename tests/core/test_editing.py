"""`set`, `unset`, `copy`, `rename` and `tidy`, as a user types them."""

import io
import shutil
import textwrap

import pytest

from tests.product.test_docs import follow
from tests.support import REPOSITORY, config_map, layer, secret, stack, variables
from varsmith.fronts.cli.main import main

HEAD = "apiVersion: varsmith.dev/v1alpha1\nkind: {}\nmetadata: {}\n"
MODULE = variables(
    size='type = number;default = 1;validation {;condition = var.size < 100;error_message = "Too large.";}',
    release='type = string;default = "0"',
    tags="type = map(string);default = {}",
    zones="type = list(string);default = []",
    password='type = string;sensitive = true;default = ""',
)


def snapshot(work):
    return {str(path.relative_to(work.folder)): path.read_bytes() for path in work.folder.rglob("*") if path.is_file()}


def refused(work, *words, **options):
    before = snapshot(work)
    ran = work.run(*words, code=1, **options)
    assert snapshot(work) == before
    return ran.err


def piped(work, content, *words):
    work.monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    work.capfd.readouterr()
    return main(list(words)), "".join(work.capfd.readouterr())


def file(path, **more):
    return {"kind": "File", "path": path, **more}


def project(work, *documents):
    work.write("m/main.tf", MODULE)
    work.manifests(*documents)


def app(name, labels=None, **spec):
    return stack(name, labels, module="m", **spec)


def text(work, name="varsmith.yaml"):
    return (work / name).read_bytes().decode()


@pytest.fixture
def fleet(work):
    unwanted = shutil.ignore_patterns(".*", "out")
    shutil.copytree(REPOSITORY / "examples/fleet", work.folder, dirs_exist_ok=True, ignore=unwanted)
    return work


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("p.tfvars", 'release = "1" # why\r\nsize    = 2\r\n', 'release = "1.30" # why\r\nsize    = 2\r\n'),
        ("p.json", '\ufeff{"release": "1"}', '\ufeff{"release": "1.30"}'),
        ("p.yaml", "release: v1 # why\n", "release: '1.30' # why\n"),
        ("p.env", "export TF_VAR_release=1\n", "export TF_VAR_release=1.30\n"),
    ],
)
def test_set_edits_the_stacks_own_file(work, name, before, after):
    project(work, app("prod", varsFrom=[file(name)]))
    work.write(name, before.encode())
    work.run("set", "prod", "release=1.30", "--dry-run")
    assert text(work, name) == before
    work.run("set", "prod", "release=1.30")
    assert text(work, name) == after
    work.run("set", "prod", 'zones=["no", "$${x}"]', "tags.a=b")
    assert work.values("prod")["zones"] == ["no", "${x}"]
    work.run("unset", "prod", "zones", "tags")
    assert text(work, name) == after


def test_a_layers_value_is_overridden_and_the_way_to_change_it_for_all_is_told(fleet):
    before, other = snapshot(fleet), fleet.values("prod-us")
    ran = fleet.run("set", "prod-eu", "kubernetes_version=1.31", "tags.owner=no")
    assert "varsmith set --layer global kubernetes_version=..." in ran.err
    assert '"1.30" -> "1.31"' in ran.out
    assert fleet.values("prod-eu")["tags"]["owner"] == "no"
    assert fleet.values("prod-us") == other
    fleet.run("set", "--layer", "global", "tags.managed_by=us")
    assert fleet.values("prod-eu")["tags"]["managed_by"] == "us"  # the override holds only its own key
    fleet.run("set", "--layer", "global", "tags.managed_by=platform")
    fleet.run("unset", "prod-eu", "kubernetes_version", "tags.owner")
    assert snapshot(fleet) == before


@pytest.mark.parametrize("source", [file("all.tfvars"), {"kind": "ConfigMap", "name": "all"}])
def test_a_shared_source_is_overridden_unless_all_are_meant(work, source):
    project(work, app("a", varsFrom=[source]), app("b", varsFrom=[source]), config_map("all", size="2"))
    work.write("all.tfvars", "size = 2\n")
    assert "unset a --shared size" in refused(work, "unset", "a", "size")
    assert "set a --shared size=..." in work.run("set", "a", "size=3").err
    assert (work.values("a")["size"], work.values("b")["size"]) == (3, 2)
    work.run("unset", "a", "size")
    work.run("set", "a", "size=4", "--shared")
    assert (work.values("a")["size"], work.values("b")["size"]) == (4, 4)


@pytest.mark.parametrize("name", ["a", "b"])
def test_an_anchor_carries_no_change_to_another_stack(work, name):
    project(work)
    item = "- {{apiVersion: varsmith.dev/v1alpha1, kind: VarStack, metadata: {{name: {}}}, spec: {}}}\n"
    items = item.format("a", "&s {module: {path: m}, values: {size: 2}}") + item.format("b", "*s")
    work.write("varsmith.yaml", "apiVersion: v1\nkind: List\nitems:\n" + items)
    work.run("set", name, "size=3")
    assert {each: work.values(each)["size"] for each in "ab"} == {"a": 2, "b": 2, name: 3}


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["set", "prod", "size=big"], "must be a number"),
        (["set", "prod", "release=ok", "size=100"], "Too large."),
        (["set", "prod", "sise=2"], 'Did you mean "size"?'),
        (["set", "prod", "zones=a,b"], "list(string)"),
        (["set", "prod", "zones[3]=a"], "has no [3]"),
        (["set", "prod", "size.a=1"], "has no .a"),
        (["set", "prod", "tags.a=c"], 'layer forced would shadow "tags"'),
        (["set", "prod", 'zones=["b"]'], "is final in layer base"),
        (["set", "--layer", "base", "size=5"], "in every stack that takes it"),
        (["set", "--layer", "bsae", "size=5"], 'Did you mean "base"?'),
        (["set", "prod", "password=hunter2"], "is sensitive"),
        (["set", "prod", "release=a", "hunter2"], "no equals sign"),
        (["set", "password=hunter2", "size=1"], "takes a stack"),
        (["unset", "prod", "zones"], "unset --layer base zones"),
        (["unset", "prod", "release"], "does not set release"),
    ],
)
def test_a_bad_edit_writes_nothing(work, words, told):
    base = layer("base", selector={}, vars=[{"name": "zones", "value": ["a"], "final": True}])
    project(
        work,
        base,
        layer("forced", selector={}, priority=200, values={"tags": {"a": "b"}}),
        app("prod", vars={"size": 2}),
    )
    errors = refused(work, *words)
    assert told in errors
    assert "hunter2" not in errors


def test_an_error_can_be_mended_while_another_remains_but_not_by_a_value_as_wrong(work):
    project(work, app("prod", values={"size": 200, "zones": "a"}))
    assert "Too large." in refused(work, "set", "prod", "size=300")
    assert "did not cause" in work.run("set", "prod", "size=3").err


def test_standard_input_loses_only_the_line_break_of_a_single_line(work):
    project(work, app("prod"))
    for given, value in [(b"one\n", "one"), (b"one\ntwo\n", "one\ntwo\n")]:
        assert piped(work, given, "set", "prod", "release=-")[0] == 0
        assert work.values("prod")["release"] == value
    assert piped(work, b"", "set", "prod", "release=-")[0] == 1


@pytest.mark.parametrize(
    ("name", "content", "source"),
    [
        ("p.tfvars", 'size     = 2\npassword = "hunter2"\n', {}),
        ("p.json", '{"size": 2, "password": "hunter2"}', {}),
        ("p.json", '{"size": 2, "pasword": "hunter2"}', {}),
        ("p.json", '{"size": 2, "other": "hunter2"}', {"varsKeys": ["size"]}),
    ],
)
def test_a_diff_shows_no_secret_from_a_line_that_it_touches(work, name, content, source):
    project(work, app("prod", varsFrom=[file(name, **source)]))
    work.write(name, content)
    assert "hunter2" not in work.run("set", "prod", "size=3").text
    if not source:
        assert "hunter2" not in work.run("unset", "prod", "pasword" if "pasword" in content else "password").text


def test_what_is_computed_follows_and_is_never_frozen(work):
    computed = {"release": "v${var.size}", "tags": {"size": "${var.size}"}, "zones": "${[var.release]}"}
    project(work, layer("base", selector={}, computed=computed), app("prod"))
    assert '"v1" -> "v2"' in work.run("set", "prod", "size=2").out
    work.run("set", "prod", "tags.a=${x}", "size=3")
    assert work.values("prod")["tags"] == {"a": "${x}", "size": "3"}
    assert "is computed" in refused(work, "set", "prod", "zones[1]=b")
    work.run("set", "--layer", "base", "release=fixed")
    assert work.values("prod")["zones"] == ["fixed"]


def test_a_whole_map_comes_out_as_given_though_its_entry_merged(fleet):
    fleet.run("set", "prod-eu", "tags.a=b")
    assert "no longer merges" in fleet.run("set", "prod-eu", 'tags={c = "d"}').err
    assert fleet.values("prod-eu")["tags"] == {"c": "d"}


def test_a_pinned_stack_is_edited_and_told_of(work):
    project(work, app("prod", pin="abcdef0", values={"size": 2}))
    assert "is pinned" in work.run("set", "prod", "size=3").err
    assert "size: 3" in text(work)


def test_discovered_stacks_are_edited_in_their_var_files(work):
    work.write("app/main.tf", MODULE)
    for name, content in {"common": 'release = "1"\n', "dev": "size = 2\n", "prod": "size = 3\n"}.items():
        work.write(f"app/envs/{name}.tfvars", content)
    dev, prod = (each["name"] for each in work.run("list", "--format", "json").json["stacks"])
    work.run("set", prod, "release=2")
    assert text(work, "app/envs/prod.tfvars") == 'size    = 3\nrelease = "2"\n'
    work.run("set", dev, "release=2", "--shared")
    work.run("tidy", "--write")
    assert [text(work, f"app/envs/{name}.tfvars") for name in ("common", "prod")] == ['release = "2"\n', "size = 3\n"]


def stack_set(name, **spec):
    spec["template"] = {"module": {"path": "m"}} | spec.get("template", {})
    return {"apiVersion": "varsmith.dev/v1alpha1", "kind": "VarStackSet", "metadata": {"name": name}, "spec": spec}


def test_a_generated_stacks_override_goes_into_its_own_file(work):
    template = {"values": {"size": 2}, "varsFrom": [file("envs/${label.env}.tfvars")]}
    project(work, stack_set("app", paths="envs/{env}.tfvars", template=template))
    for env in ("dev", "prod"):
        work.write(f"envs/{env}.tfvars", 'release = "1"\n')
    work.run("set", "app-prod", "size=3")
    assert text(work, "envs/prod.tfvars") == 'release = "1"\nsize    = 3\n'
    work.run("set", "app-dev", "size=4", "--shared")
    assert "size: 4" in text(work)
    work.write("m/main.tf", MODULE.replace("size", "nodes"))
    work.run("rename", "size", "nodes")
    assert [work.values(name)["nodes"] for name in ("app-dev", "app-prod")] == [4, 3]


def test_a_generated_stack_with_no_file_gets_a_layer_that_selects_it_alone(work):
    template = {"values": {"size": 2, "tags": {"a": "b"}}}
    wider = stack_set("db", matrix={"env": ["prod"], "zone": ["a"]})
    project(work, stack_set("app", matrix={"env": ["dev", "prod"]}, template=template), wider)
    before = snapshot(work)
    work.run("set", "app-prod", "size=3")
    work.run("set", "app-prod", "size=4", "tags.c=d")
    assert snapshot(work).keys() - before.keys() == {"layers/app-prod.varsmith.yaml"}
    assert [work.values(name)["size"] for name in ("app-dev", "app-prod", "db-prod-a")] == [2, 4, 1]
    assert work.values("app-prod")["tags"] == {"a": "b", "c": "d"}
    work.run("unset", "app-prod", "size", "tags.c")
    assert snapshot(work) == before


def test_a_file_that_a_layer_names_for_each_stack_is_that_stacks(work):
    base = layer("base", selector={}, varsFrom=[file("${stack.name}.tfvars")])
    project(work, base, app("a"), app("b"))
    work.write("a.tfvars", "size = 2\n")
    work.write("b.tfvars", "")
    assert "overridden in a" in work.run("set", "--layer", "base", "size=5").err
    assert [work.values(name)["size"] for name in "ab"] == [2, 5]
    work.run("set", "a", "size=3")
    work.run("set", "b", "size=4")
    assert [text(work, f"{name}.tfvars") for name in "ab"] == ["size = 3\n", "size = 4\n"]


def test_an_output_that_is_not_known_yet_can_be_overridden(work):
    work.write("net/main.tf", 'output "release" {\n value = "x"\n}\n')
    project(work, stack("net", module="net"), app("a", varsFrom=[{"kind": "Outputs", "stack": "net"}]))
    work.run("set", "a", "release=1")
    assert work.values("a")["release"] == "1"


def test_copy_asks_and_leaves_out_secrets_and_computed_values(work):
    values = {"size": 5, "password": "hunter2", "tags": {"a": "1.30"}}
    project(work, app("staging", values=values, computed={"release": "${stack.name}"}), app("prod", values={"size": 2}))
    assert "no terminal" in refused(work, "copy", "staging", "prod")
    refused(work, "copy", "staging", "prod", typed="no\n")
    assert "it is sensitive" in refused(work, "copy", "staging", "prod", "password")
    assert "it is computed" in refused(work, "copy", "staging", "prod", "release")
    work.run("copy", "staging", "prod", "size")
    ran = work.run("copy", "staging", "prod", typed="yes\n")
    assert "hunter2" not in ran.text
    assert work.values("prod") == {"size": 5, "password": "", "tags": {"a": "1.30"}, "release": "0", "zones": []}


def test_a_file_that_changes_while_the_question_waits_is_kept(work):
    project(work, app("staging", values={"size": 5}), app("prod"))
    theirs = text(work) + "# theirs\n"
    work.monkeypatch.setattr("varsmith.fronts.cli.editing.confirm", lambda _: work.write("varsmith.yaml", theirs))
    assert "changed meanwhile" in work.run("copy", "staging", "prod", code=1).err
    assert text(work) == theirs


def test_rename_reaches_every_kind_of_place(work):
    sources = [file("p.tfvars"), file("p.env"), {"kind": "ConfigMap", "name": "c", "varsKeys": ["size", "n:size"]}]
    project(
        work,
        layer("base", selector={}, values={"size": 2}, computed={"release": "var.size=${var.size}"}),
        layer("unused", varsFrom=[file("unused.json")]),
        app("a", vars={"size": 3}, varsFrom=sources),
        app(
            "b",
            variables=[{"env": [{"name": "TF_VAR_size", "value": "8"}]}],
            varsFrom=[{"kind": "Secret", "name": "s"}],
        ),
        config_map("c", size="4", n="5"),
        secret("s", size="77"),
    )
    others = {
        "p.tfvars": "size = 6\n",
        "p.env": "TF_VAR_size=7\n",
        "m/x.auto.tfvars": "size = 9\n",
        "unused.json": '{"size": 1}',
    }
    for name, content in others.items():
        work.write(name, content)
    assert 'still calls it "size"' in refused(work, "rename", "size", "nodes")
    work.write("m/main.tf", MODULE.replace("size", "nodes"))
    assert "77" not in work.run("rename", "size", "nodes").text
    assert (work.values("a")["release"], work.values("b")["nodes"]) == ("var.size=5", 77)
    assert text(work).count("size") == 1
    assert [text(work, name) for name in others] == [each.replace("size", "nodes") for each in others.values()]


def test_rename_leaves_another_modules_variable_alone(work):
    work.write("new/main.tf", MODULE.replace("size", "nodes"))
    project(work, stack("a", module="new", values={"size": 2}), app("b", values={"size": 3}))
    work.run("rename", "size", "nodes")
    assert (work.values("a")["nodes"], work.values("b")["size"]) == (2, 3)
    project(work, layer("base", selector={}, values={"size": 2}), stack("a", module="new"), app("b"))
    assert "whose module still declares it" in refused(work, "rename", "size", "nodes")


def test_rename_shows_no_value_of_a_layer_that_no_stack_takes(work):
    project(work, layer("unused", vars=[{"name": "old", "value": "hunter2"}]), app("a"))
    work.write("varsmith.yaml", text(work).replace("- name: old\n    value: hunter2", "- {name: old, value: hunter2}"))
    ran = work.run("rename", "old", "password")
    assert "{name: password, value: (hidden)" in ran.out
    assert "hunter2" not in ran.text


def test_a_shared_value_that_is_another_stacks_secret_is_not_written(work):
    work.write("open/main.tf", variables(password="type = string"))
    work.write("all.tfvars", 'password = "a"\n')
    project(work, stack("a", module="open", varsFrom=[file("all.tfvars")]), app("b", varsFrom=[file("all.tfvars")]))
    assert "is sensitive" in refused(work, "set", "a", "password=b", "--shared")


def test_a_plain_module_is_edited_in_its_own_var_file(work):
    work.write("main.tf", MODULE + 'provider "aws" {}\n')
    work.run("set", ".", "size=2")
    assert text(work, "terraform.tfvars") == "size = 2\n"


def test_tidy_changes_no_value(work):
    own = {"release": "1.30", "password": "hunter2", "size": 1}
    project(
        work,
        layer("base", selector={}, values={"release": "1", "zones": ["a"]}),
        app("a", {"ring": "prod"}, values=own | {"zones": ["a"]}),
        app("b", {"ring": "prod"}, varsFrom=[file("b.tfvars")]),
        app("c", {"ring": "dev"}, values={"size": 1}),
    )
    work.write("b.tfvars", 'release = "1.30"\nsize    = 2\n')
    before, values = snapshot(work), [work.values(name) for name in "abc"]
    work.run("tidy")
    assert snapshot(work) == before
    assert "hunter2" not in work.run("tidy", "--write").text
    assert [work.values(name) for name in "abc"] == values
    assert text(work, "b.tfvars") == "size = 2\n"
    assert text(work).count("zones") == 1
    assert text(work).count("size: 1") == 2  # equal to the default, but a target is given only what is set
    assert text(work, "layers/ring-prod.varsmith.yaml") == HEAD.format(
        "VarLayer", "{name: ring-prod}"
    ) + textwrap.dedent("""\
        spec:
          selector: {matchLabels: {ring: prod}}
          priority: 1
          values:
            release: "1.30"
        """)
    assert work.run("tidy", "--write").out == "Nothing to change.\n"


def test_the_page_on_changing_values(fleet):
    follow(fleet, "docs/editing.md")
