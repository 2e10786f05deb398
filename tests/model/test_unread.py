"""`explain` in a large project reads other stacks' files only if it needs them, and answers the same."""

import random

import pytest

from tests.support import config_map, layer, stack, variables
from varsmith.model.manifest import loading
from varsmith.model.manifest.unread import holds_only_other_stacks

HEAD = "apiVersion: varsmith.dev/v1alpha1\nkind: VarStack\n"
OTHER = HEAD + "metadata: {name: webshop, labels: {app: web}}\n"


@pytest.mark.parametrize(
    ("text", "is_of_others"),
    [
        (OTHER, True),
        (f"# stacks\n---\n{OTHER}---\n{OTHER}---\n".replace("\n", "\r\n"), True),
        (OTHER + "spec:\n  varsFrom:\n    - kind: Secret\n      name: keys\n", True),
        (HEAD + "metadata:\n  name: 'web'\n", False),
        (f"{OTHER}---\napiVersion: v1\nkind: ConfigMap\n", False),
        (f'{OTHER}--- {{"kind": "Secret"}}\n', False),
        ("kind: VarStackSet\n", False),
        ("kind: List\nitems:\n- kind: VarStack\n", False),
        (OTHER + "spec: {vars: [{name: a, valueFrom: {env: B}}]}\n", False),
    ],
)
def test_what_plainly_holds_only_other_stacks(text, is_of_others):
    assert holds_only_other_stacks(text, "web") is is_of_others


@pytest.fixture
def large(work, monkeypatch):
    monkeypatch.setattr(loading, "MOST_READ_ANYWAY", 1)
    work.write("open/main.tf", variables(token="", size="default = 1"))
    work.write("marking/main.tf", variables(token="sensitive = true"))
    work.manifests(layer("all", selector={}, values={"token": "planted-91ab"}))
    work.manifests(stack("web", module="open"), name="web.varsmith.yaml")
    work.manifests(stack("typo", module="open", valeus={}), name="typo.varsmith.yaml")
    return work


def test_a_fault_in_another_stack_is_left_to_the_commands_that_read_it(large):
    assert "planted-91ab" in large.run("explain", "web").out
    for words in (["explain", "typo"], ["explain", "nowhere"], ["check", "web"], ["resolve", "web"]):
        assert '"valeus"' in large.run(*words, code=1).text


def test_a_small_project_is_read_whole(large, monkeypatch):
    monkeypatch.setattr(loading, "MOST_READ_ANYWAY", 3)
    assert '"valeus"' in large.run("explain", "web", code=1).text


def test_a_stack_in_a_namespace_is_found_by_either_name(large):
    large.manifests(stack("web", namespace="north", module="open"), name="web.varsmith.yaml")
    assert large.run("explain", "web").out == large.run("explain", "north/web").out != ""


@pytest.mark.parametrize("folder", ["marking", "marking copy", "${label.kind}"])
def test_an_unread_stacks_module_still_marks_a_shared_value(large, folder):
    large.write("marking copy/main.tf", variables(token="sensitive = true"))
    if folder == "marking copy":
        large.write("marking/main.tf", variables(token=""))
    large.manifests(stack("db", {"kind": "marking"}, module=folder), name="db.varsmith.yaml")
    told = large.run("explain", "web", "token", code=1).text
    assert "planted-91ab" not in told
    assert "the module of stack db" in told


def test_a_dependency_brings_in_the_rest_with_its_faults(large):
    large.manifests(stack("web", module="open", dependsOn=["typo"]), name="web.varsmith.yaml")
    assert '"valeus"' in large.run("explain", "web", code=1).text


def test_a_faulty_stack_may_take_a_layer_that_renames_a_secret(work):
    work.write("open/main.tf", variables(key=""))
    work.write("marking/main.tf", variables(token="sensitive = true"))
    renaming = {"name": "token", "valueFrom": {"configMapKeyRef": {"name": "values", "key": "key"}}}
    work.manifests(
        config_map("values", key="planted-91ab"),
        layer("renaming", vars=[renaming]),
        stack("web", module="open", varsFrom=[{"kind": "ConfigMap", "name": "values"}]),
        stack("db", module="marking", layers=["renaming"], valeus={}),
    )
    assert "planted-91ab" not in work.run("explain", "web", code=1).text


def some_project(chance):
    def maybe(**fields):
        return {name: item for name, item in fields.items() if chance.random() < 0.35}

    source = {"kind": "ConfigMap", "name": "${label.env}"}
    renaming = {"name": "c", "valueFrom": {"configMapKeyRef": {"name": "${label.env}", "key": "b"}}}
    shared = [
        *(config_map(env, b=f"b-{env}") for env in ("x", "y")),
        layer("x", selector={"matchLabels": {"env": "x"}}, values={"a": "a-x"}, **maybe(module={"path": "mb"})),
        layer("renaming", vars=[renaming]),
        layer("computing", computed={"b": "${var.a}!"}),
    ]
    stacks = []
    for number in range(4):
        fields = maybe(varsFrom=[source], layers=[chance.choice(["renaming", "computing"])], values={"a": "own"})
        fields |= maybe(dependsOn=["s0"]) if number else {}
        module = chance.choice([{"module": each} for each in ("m", "m", "m", "ma", "mb", "mc")] + [{}])
        stacks.append(stack(f"s{number}", {"env": chance.choice("xy")}, **fields, **module))
    return shared, stacks


@pytest.mark.parametrize("seed", range(25))
def test_the_answer_is_that_of_the_whole_project(work, monkeypatch, seed):
    for marked in ("", "a", "b", "c"):
        bodies = {name: f"default = null\nsensitive = {str(name == marked).lower()}" for name in "abc"}
        work.write(f"m{marked}/main.tf", variables(**bodies))
    shared, stacks = some_project(random.Random(seed))
    work.manifests(*shared)
    for number, each in enumerate(stacks):
        work.manifests(each, name=f"s{number}.varsmith.yaml")
    whole = [work.run("explain", f"s{number}", code=None) for number in range(4)]
    monkeypatch.setattr(loading, "MOST_READ_ANYWAY", 1)
    assert [work.run("explain", f"s{number}", code=None) for number in range(4)] == whole
