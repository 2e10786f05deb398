"""A Coder version's name and message, and which stack holds a template."""

import pytest

from tests.providers.coder.test_target import MODULE, app, versions
from tests.services import applied, hidden, killed, lose_store, planned, reconciled, serving_coder
from tests.support import stack, variables


@pytest.fixture
def coder(work):
    with serving_coder(work) as server:
        yield server


def names(coder):
    return [each.name for each in versions(coder)]


def mark(work):
    return work.run("plan", "--format", "json").json["stacks"][0]["version"]["digest"][:12]


def is_idle(work, coder):
    lose_store(work)
    return (planned(work, "--detailed-exitcode"), applied(work, coder)) == ({}, [])


def on_template(name, size="small", /, **fields):
    return stack(name, module="m", vars={"size": size}, targets=[{"coder": {"template": "dev"} | fields}])


def test_name_and_message_take_templates_and_an_idle_apply_finds_the_version(work, coder):
    for size in ("one", "two"):
        app(work, {"size": size}, name="size-${var.size}", message="${stack.name} is now ${var.size}.\n")
        assert f"version size-{size}" in planned(work)
        work.apply()
        assert coder.active("dev").message == f"app is now {size}.\n\nVarsmith: default/app at {mark(work)}"
        assert is_idle(work, coder)
    assert names(coder) == ["size-one", "size-two"]


def test_with_neither_setting_a_version_is_as_releases_have_made_it(work, coder):
    app(work)
    work.apply()
    assert (names(coder), coder.active("dev").message) == ([f"varsmith-{mark(work)}"], "Varsmith: default/app")
    coder.requests.clear()
    work.run("plan")
    assert not any(each.path.endswith("/versions") for each in coder.requests)


def test_a_new_name_or_message_alone_edits_the_version_and_keeps_the_digest(work, coder):
    app(work)
    work.apply()
    before = mark(work)
    for fields in ({"name": "v1"}, {"name": "v1", "message": "Varsmith: default/other"}, {"name": "v2"}):
        app(work, **fields)
        assert list(planned(work).values()) == ["update"]
        coder.fault("PATCH", "/templateversions/", "lost")
        assert set(applied(work, coder)) == {"PATCH"}
        assert (names(coder), mark(work), is_idle(work, coder)) == ([fields["name"]], before, True)
    app(work)
    assert is_idle(work, coder)
    assert coder.active("dev").message == f"Varsmith: default/other\n\nVarsmith: default/app at {before}"


@pytest.mark.parametrize("name", ["stable", "a" * 50 + "." + "b" * 13])
def test_a_name_that_is_taken_gets_the_digest_after_it(work, coder, name):
    coder.push("dev", {"main.tf": ""})
    coder.archive(coder.push("dev", name=name, activate=False))
    app(work, name=name)
    assert f"another version is named {name}" in work.run("plan").out
    work.apply()
    assert (coder.active("dev").name, is_idle(work, coder)) == (f"{name[:50]}-{mark(work)}", True)


def test_going_back_activates_the_old_version_under_its_old_name_and_message(work, coder):
    for size in ("one", "two"):
        app(work, {"size": size}, name=size, message=size)
        work.apply()
    first = versions(coder)[0]
    work.run("promote", "app", "v1", "--auto-approve")
    assert coder.active("dev") is first
    app(work, {"size": "one"}, name="three", message="three")
    assert is_idle(work, coder)
    assert (names(coder), first.message.splitlines()[0]) == (["one", "two"], "one")


def test_a_failed_import_gives_its_name_to_the_fix(work, coder):
    coder.push("dev", {"main.tf": ""})
    name = "v" * 64
    for size in ("bad", "bad", "worse"):
        app(work, {"size": size}, name=name)
        coder.fail_next_import("Error: no such size")
        work.apply(code=1)
    app(work, {"size": "good"}, name=name)
    work.apply()
    assert (coder.active("dev").name, sum("-failed-" in each for each in names(coder))) == (name, 3)


@pytest.mark.parametrize("fault", ["killed", "lost"])
def test_a_crash_makes_no_second_version_under_another_name(work, coder, fault):
    coder.push("dev", {"main.tf": ""})
    app(work, name="v1")
    if fault == "killed":
        killed(work, coder, "POST", "/templateversions$")
    else:
        coder.fault("POST", "/templateversions$", fault)
    work.apply()
    assert names(coder)[1:] == ["v1"]


@pytest.mark.parametrize("name", ["", "a b", "a--b", "v1.", "é", "v1\n", "a" * 65, "${var.size}+1"])
def test_a_name_that_coder_would_refuse_stops_check_and_apply(work, coder, name):
    app(work, name=name)
    assert "as the name of a version" in work.run("check", "--offline", code=1).err
    assert applied(work, coder, code=1) == []


def test_a_secret_cannot_get_into_a_message(work, coder):
    app(work, [hidden("key", "s3cret")], {"key": "sensitive = true"}, message="${var.key}")
    assert "cannot be made from a sensitive value" in work.apply(code=1).err
    assert coder.writes == []


@pytest.mark.parametrize("captions", [{}, {"name": "v-${var.size}", "message": "${var.size}"}])
def test_two_stacks_of_a_project_on_one_template_are_refused_offline_and_alone(work, coder, captions):
    work.write("m/main.tf", variables(**MODULE))
    work.manifests(on_template("a", **captions), on_template("b", template="Dev", **captions))
    assert "stacks a and b both deliver to the Coder template dev" in work.run("check", "--offline", code=1).err
    assert applied(work, coder, "a", code=1) == []


@pytest.mark.parametrize("fields", [{"organization": "acme"}, {"template": "${var.size}"}])
def test_two_spellings_of_one_template_are_refused_before_any_write(work, coder, fields):
    work.write("m/main.tf", variables(**MODULE))
    work.manifests(on_template("a"), on_template("b", "dev", **fields))
    assert "stacks a and b both deliver to" in work.apply(code=1).err
    assert coder.writes == []


def test_one_template_of_values_may_name_a_template_for_each_stack(work, coder):
    work.write("m/main.tf", variables(**MODULE))
    work.manifests(*(on_template(name, name, template="${var.size}") for name in "ab"))
    work.apply()
    assert sorted(coder.templates) == ["a", "b"]


@pytest.mark.parametrize("activate", [True, False])
@pytest.mark.parametrize("size", ["first", "second", "other"])
def test_another_projects_stack_holds_the_template_until_it_is_taken(work, coder, size, activate):
    work.write("m/main.tf", variables(**MODULE))
    for theirs in ("first", "second"):
        work.manifests(on_template("theirs", theirs))
        work.apply()
    coder.push("dev", name="hotfix")
    lose_store(work)
    work.manifests(on_template("ours", size, activate=activate))
    before = len(coder.writes)
    assert "belongs to default/theirs" in work.apply(code=1).err
    assert (reconciled(work), len(coder.writes)) == ("failed", before)

    assert "taken from default/theirs" in work.apply("--adopt").out
    assert (len(versions(coder)), is_idle(work, coder)) == (3 + (size == "other"), True)
    work.manifests(on_template("theirs", "second"))
    assert "belongs to default/ours" in work.apply(code=1).err


def test_a_renamed_stack_keeps_its_template_by_its_owner(work, coder):
    app(work)
    work.apply()
    renamed = on_template("renamed", "large")
    renamed["spec"]["owner"] = "default/app"
    work.manifests(renamed)
    work.apply()
    assert coder.values("dev")["size"] == "large"
