"""Plug-ins as their users meet them."""

import sys

import pytest

from tests.plugins.drawer import CALLS, DRAWERS
from tests.plugins.installing import register
from tests.support import layer, stack
from varsmith.plugins import Entry
from varsmith.providers.local.store import SqliteStore

pytestmark = pytest.mark.usefixtures("site")
SECRET = "hunter2-hunter2"
TOKEN = [{"name": "token", "value": SECRET, "sensitive": True}]


def source(name="top", use="drawer", settings=None, **fields):
    return {"kind": "Plugin", "use": use, "with": {"name": name} | (settings or {}), **fields}


def target(name="top", settings=None, **fields):
    return {"plugin": {"use": "drawer", "with": {"name": name} | (settings or {}), **fields}}


def texts(name="top"):
    return {key: entry.text for key, entry in DRAWERS[name].items()}


def test_each_fault_in_with_is_told_with_its_line(work):
    work.write(
        "varsmith.yaml",
        """\
        apiVersion: varsmith.dev/v1alpha1
        kind: VarStack
        metadata: {name: app}
        spec:
          varsFrom:
            - kind: Plugin
              use: drawer
              with:
                nmae: top
                retries: {times: many}
            - {kind: Plugin, use: drawer}
            - {kind: Plugin, use: drawer, with: {name: a, optional: true}}
            - {kind: Plugin, use: drawer, with: [a]}
            - {kind: Plugin, use: drawr}
          targets:
            - plugin: {use: drawer, with: {name: a, mode: shut}}
            - plugin: {use: safe}
            - plugin: {use: bell, policy: {prune: false}}
        """,
    )
    problems = work.run("check", "--format", "json", code=1).json["problems"]
    assert sorted((each["line"], each["message"]) for each in problems) == [
        (9, 'unknown field "nmae" in "with" of drawer'),
        (10, '"times" must be a whole number, not a string'),
        (11, '"with" of drawer needs "name"'),
        (12, '"optional" belongs beside "use", not in "with"'),
        (13, '"with" of drawer must be a map, not a list'),
        (14, 'no source plug-in "drawr" is installed'),
        (16, '"mode" must be one of open, write-only'),
        (17, 'no target plug-in "safe" is installed'),
        (18, 'unknown field "policy" in "with" of bell'),
    ]
    assert {'Did you mean "name"?', 'Did you mean "drawer"?'} <= {each["hint"] for each in problems}


def test_the_common_fields_and_templates_work_as_in_any_source(work):
    DRAWERS["prod"] = {"size": Entry("3"), "other": Entry("x")}
    work.manifests(stack(labels={"env": "prod"}, varsFrom=[source("${label.env}", varsKeys=["size:count"])]))
    assert work.values("app") == {"count": "3"}
    assert "drawer prod, key size" in work.run("explain", "app", "count").out


def test_a_source_can_be_sensitive_unless_told_otherwise(work):
    DRAWERS["top"] = {"token": Entry(SECRET)}
    work.manifests(stack(varsFrom=[source(use="safe")]), stack("open", varsFrom=[source(use="safe", sensitive=False)]))
    assert SECRET not in work.run("explain", "app", "token").text
    assert SECRET in work.run("explain", "open", "token").text


def test_many_stacks_share_one_reading_and_one_provider(work):
    DRAWERS["top"] = {"a": Entry("1"), "b": Entry("2")}
    stacks = [stack(f"s{n}", varsFrom=[source(varsKeys=["ab"[n % 2]])], targets=[target(f"d{n}")]) for n in range(20)]
    work.manifests(*stacks)
    work.apply()
    assert (texts("d0"), texts("d19")) == ({"a": "1"}, {"b": "2"})
    assert CALLS == {"start": 1, "read": 1, "close": 1}


def test_only_a_named_plugin_is_imported(work, site):
    (site / "unasked.py").write_text("raise SystemExit(3)")
    register(site, "unasked", {"unasked": "unasked:SOURCE"})
    DRAWERS["top"] = {"size": Entry("3")}
    work.manifests(stack(varsFrom=[source()]))
    assert work.values("app") == {"size": "3"}
    work.manifests(stack(varsFrom=[source(use="unasked")]))
    assert 'the plug-in "unasked" failed with SystemExit' in work.run("check", code=1).text


def test_a_project_without_plugins_never_looks_for_any(work):
    work.write("a.tfvars", "size = 1")
    work.manifests(stack(varsFrom=[{"kind": "File", "path": "a.tfvars"}]))
    work.setenv(PYTHONVERBOSE=1)
    imported = work.spawn("resolve", "app").err
    assert "varsmith.providers.local.provider" in imported
    for module in ("importlib.metadata", "varsmith.providers.plugin", "varsmith.core.targets"):
        assert f"import '{module}" not in imported


@pytest.mark.parametrize(
    ("name", "path", "told"),
    [
        ("lacking", "a_module_that_is_not_there:X", "It needs the module a_module_that_is_not_there"),
        ("bare", "tests.plugins.drawer:DrawerProvider", "must be a Plugin whose spec is a SourceSpec"),
        ("swapped", "tests.plugins.drawer:TARGET", "must be a Plugin whose spec is a SourceSpec"),
        ("floating", "tests.plugins.drawer:ODD", "a field that no manifest can fill"),
        ("odd", "tests.plugins.drawer:SOURCE", 'drawer and other each add a source "odd"'),
    ],
)
def test_a_faulty_package_is_named(work, site, name, path, told):
    register(site, "other", {name: path})
    work.manifests(stack(varsFrom=[source(use=name, optional=True)]))
    assert told in work.run("check", code=1).text


def test_a_crash_fails_its_own_stacks_and_tells_no_value(work):
    DRAWERS["crashing"] = {"token": Entry(SECRET)}
    work.manifests(stack("reads", varsFrom=[source("crashing", optional=True)]))
    read = work.run("check", code=1).text
    assert 'the plug-in "drawer" failed with KeyError in read (plugins/drawer.py:' in read
    DRAWERS.clear()
    work.manifests(*(stack(name, vars=TOKEN, targets=[target(name)]) for name in ("crashing", "refusing", "top")))
    written = work.apply(code=1).text
    assert 'the plug-in "drawer" failed with ValueError' in written
    assert "bad value (sensitive)" in written
    assert texts() == {"token": SECRET}
    assert SECRET not in read + written


def test_offline_asks_no_plugin(work):
    work.manifests(stack(varsFrom=[source()]))
    assert 'the plug-in "drawer" is not asked' in work.run("check", "--offline").text
    assert not CALLS


def test_what_is_overwritten_is_masked_and_backed_up(work):
    DRAWERS["top"] = {"size": Entry(SECRET)}
    work.manifests(stack(vars={"size": 1}, targets=[target()]))
    assert SECRET not in work.run("plan", "--format", "json").text + work.apply().text
    assert SECRET in work.run("history", "app", "--show-sensitive").text
    work.manifests(stack(vars={"size": 2}, targets=[target()]))
    (change,) = work.run("plan", "--format", "json").json["stacks"][0]["targets"][0]["changes"]
    assert (change["before"], change["after"]) == ("1", 2)


def test_a_value_that_turns_sensitive_is_put_again_as_such(work):
    for sensitive in (False, True):
        work.manifests(stack(vars=[TOKEN[0] | {"sensitive": sensitive}], targets=[target()]))
        work.apply()
        assert DRAWERS["top"]["token"].sensitive is sensitive


def test_null_is_refused_before_anything_is_written(work):
    work.manifests(stack(vars={"a": 1, "b": None}, targets=[target()]))
    assert 'cannot carry "b"' in work.apply(code=1).text
    assert not texts()


@pytest.mark.parametrize("where", ["layer", "entry", "plugin"])
def test_a_policy_holds_wherever_it_is_written_even_after_the_target_is_dropped(work, where):
    DRAWERS["top"] = {"stray": Entry("x"), "keep_me": Entry("y")}
    policy = {"policy": {"onDriftStrategy": "reconcile", "exclude": ["keep_*"], "prune": True}}
    entry = {"layer": target(), "entry": target() | policy, "plugin": target(**policy)}[where]
    layers = [layer("all", selector={}, **policy)] if where == "layer" else []
    work.manifests(*layers, stack(vars={"size": 1, "keep_me": 2}, targets=[entry], deletionPolicy="delete"))
    work.apply()
    assert texts() == {"keep_me": "y", "size": "1"}
    work.manifests(stack(deletionPolicy="delete"))
    work.apply()
    assert texts() == {"keep_me": "y"}


def test_the_store_remembers_a_target_with_absolute_paths(work):
    settings = {"log": "a.log", "tokenFrom": {"file": "token"}}
    work.manifests(name="varsmith.yaml")
    work.manifests(stack(targets=[target(settings=settings)], vars={"a": 1}), name="deep/app.varsmith.yaml")
    work.apply()
    store = SqliteStore(work / ".varsmith/state.db")
    kept = {"name": "top", "log": str(work / "deep/a.log"), "tokenFrom": {"file": str(work / "deep/token")}}
    assert store.state("default/app").targets["drawer top"].spec == {
        "plugin": {"use": "drawer", "with": kept, "policy": {}}
    }
    store.close()


def test_the_store_never_remembers_a_command(work):
    settings = {"tokenFrom": {"source": {"kind": "Command", "command": ["echo", "x"]}}}
    work.manifests(stack(targets=[target(settings=settings)], vars={"a": 1}))
    work.apply()
    store = SqliteStore(work / ".varsmith/state.db")
    assert store.state("default/app").targets["drawer top"].spec["plugin"]["with"] == {"name": "top"}
    store.close()


def test_one_value_can_come_from_a_plugin(work):
    DRAWERS["top"] = {"size": Entry("3")}
    work.manifests(stack(vars=[{"name": "count", "valueFrom": {"source": source(), "key": "size"}}]))
    assert work.values("app") == {"count": "3"}


def test_a_target_of_its_own_kind_keeps_notes(work):
    for size in (1, 1, 2):
        work.manifests(stack(vars={"size": size}, targets=[{"plugin": {"use": "bell"}}]))
        work.apply()
    assert CALLS == {"ring 1": 1, "ring 2": 1}


def test_a_built_in_provider_works_as_a_plugin_unchanged(work, site):
    (site / "borrowed.py").write_text(
        "from varsmith.plugins import Plugin\n"
        "from varsmith.providers.local import provider, schema\n"
        "SOURCE = Plugin(schema.FileSource, provider.provide)\n"
    )
    register(site, "borrowed", {"borrowed": "borrowed:SOURCE"})
    work.write("a.tfvars", "\nsize = 1")
    work.manifests(stack(varsFrom=[{"kind": "Plugin", "use": "borrowed", "with": {"path": "a.tfvars"}}]))
    assert "a.tfvars:2" in work.run("explain", "app", "size").out
    del sys.modules["borrowed"]
