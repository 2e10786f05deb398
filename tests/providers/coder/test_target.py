"""The `coder` target: versions, values and imports."""

import io
import os
import tarfile

import pytest

from tests.services import applied, hidden, killed, lose_store, planned, reconciled, serving_coder
from tests.support import stack, variables

MODULE = {"names": "type = list(string);default = []", "size": 'default = "small"'}


@pytest.fixture
def coder(work):
    with serving_coder(work) as server:
        yield server


def app(work, vars=None, declared=MODULE, spec=None, **fields):
    work.write("m/main.tf", variables(**declared))
    work.manifests(stack(module="m", vars=vars or {}, targets=[{"coder": {"template": "dev"} | fields}], **spec or {}))


def versions(coder):
    return coder.templates["dev"].versions


def test_a_value_alone_makes_one_version_and_going_back_reactivates_the_first(work, coder):
    app(work, {"names": ["a"]})
    assert planned(work)["template dev"] == "create"
    assert coder.writes == []
    assert "Detecting persistent resources" in work.apply().err
    first = coder.active("dev")
    app(work, {"names": ["a", "${b}"]})
    work.apply()
    assert coder.values("dev") == {"names": r'["a","\u0024{b}"]', "size": "small"}
    assert (len(versions(coder)), len(work.history()["versions"]), len(coder.files)) == (2, 2, 1)
    app(work, {"names": ["a"]})
    assert (applied(work, coder), coder.active("dev"), len(work.history()["versions"])) == (["PATCH"], first, 2)
    assert applied(work, coder) == []
    lose_store(work)
    assert (planned(work, "--detailed-exitcode"), applied(work, coder)) == ({}, [])


def test_promote_activates_that_very_version_even_if_archived(work, coder):
    for size in ("one", "two"):
        app(work, {"size": size})
        work.apply()
    first, second = versions(coder)
    coder.archive(first)
    work.run("promote", "app", "v1", "--auto-approve")
    assert (coder.active("dev"), first.archived, versions(coder)) == (first, False, [first, second])


def test_a_promotion_in_the_web_page_shows_in_the_plan(work, coder):
    app(work, {"size": "ours"})
    work.apply()
    coder.push("dev", values={"size": "theirs"}, name="hotfix")
    shown = work.run("plan", "--detailed-exitcode", code=2).out
    assert "hotfix is active" in shown
    assert 'size = "theirs" -> "ours"' in shown
    assert (applied(work, coder), coder.values("dev")["size"]) == (["PATCH"], "ours")


def test_nothing_that_we_sent_is_carried_forward_over_a_default(work, coder):
    app(work, {"size": "large", "names": ["a"]})
    work.apply()
    app(work)
    work.apply()
    assert coder.values("dev") == {"names": "[]", "size": "small"}
    app(work, declared=MODULE | {"size": 'default = "tiny"', "n": "default = 1", "any": "default = [true]"})
    work.apply()
    assert coder.values("dev") == {"names": "[]", "size": "tiny", "n": "1", "any": "[true]"}


def test_values_come_from_the_modules_files_and_the_environment_too(work, coder):
    work.write("m/terraform.tfvars", 'size = "from a file"')
    app(work, spec={"variables": [{"env": [{"name": "TF_VAR_names", "value": '["a"]'}]}]})
    work.setenv(TF_VAR_size="the shell's")
    work.apply()
    assert coder.values("dev") == {"names": '["a"]', "size": "from a file"}


def test_a_secret_that_only_coder_holds_is_carried_forward_and_counts_as_set(work, coder):
    declared = {"key": "sensitive = true", "size": ""}
    app(work, {"size": "one"}, declared)
    assert "does not hold it either" in work.run("check", code=1).err
    coder.push("dev", {"main.tf": variables(**declared)}, {"key": "s3cret", "size": "old"})
    work.run("check", "--strict")
    assert "--offline" in work.run("check", "--offline").err
    work.apply()
    assert coder.values("dev") == {"key": "s3cret", "size": "one"}
    assert not any(b"redacted" in each.body for each in coder.requests)

    coder.push("dev", values={"key": "rotated"})
    assert "brings back its own key" in work.run("plan").err
    app(work, {"size": "one"}, declared | {"key": ""})
    assert "Coder would show the secret" in work.apply(code=1).err


def test_a_rotated_secret_is_a_new_version_and_stays_out_of_sight(work, coder):
    for value in ("s3cret-one", "s3cret-two"):
        app(work, [hidden("key", value)], {"key": "sensitive = true"})
        assert "key" in planned(work)
        assert "s3cret" not in work.apply("--verbose").text
    assert (coder.values("dev"), len(versions(coder))) == ({"key": "s3cret-two"}, 2)
    assert b"s3cret" not in (work / ".varsmith/state.db").read_bytes()


@pytest.mark.parametrize(
    ("entry", "declared", "why"),
    [
        ({"value": "*redacted*"}, "", "Coder's own mask"),
        ({"value": None}, 'default = "a"', "is null"),
        ({"value": ["a"]}, "", "has no type"),
        ({"value": ""}, "", "is empty"),
        ({"value": "s3cret", "sensitive": True}, "", "Coder would show it"),
    ],
)
def test_a_value_that_coder_cannot_take_stops_it_before_any_write(work, coder, entry, declared, why):
    app(work, [{"name": "a"} | entry], {"a": declared})
    assert why in work.apply(code=1).err
    assert coder.writes == []


def test_a_default_of_null_draws_a_warning(work, coder):
    app(work, declared={"a": "default = null", "b": "type = list(string);default = null"})
    assert work.run("plan").err.count("takes the variable as required") == 1
    coder.push("dev", {"main.tf": variables(a="")}, {"a": "old"})
    assert "keeps the last value" in work.apply().err
    assert coder.values("dev") == {"a": "old", "b": "null"}


def test_the_archive_is_reproducible_and_holds_no_values_state_or_manifests(work, coder):
    left_out = ["prod.tfvars", "sub/a.auto.tfvars.json", "terraform.tfstate.backup", ".terraform/x", ".env"]
    for name in [*left_out, "README.md", "sub/start.sh", ".terraform.lock.hcl"]:
        work.write(f"m/{name}", "")
    work.write("m/values.yaml", "size: large")
    work.write("m/more.varsmith.yaml", "")
    (work / "m/sub/start.sh").chmod(0o755)
    app(work, spec={"varsFrom": [{"kind": "File", "path": "m/values.yaml"}]})
    work.apply()
    assert coder.members("dev") == [".terraform.lock.hcl", "README.md", "main.tf", "sub/start.sh"]
    os.utime(work / "m/README.md", (5, 5))
    work.write("m/values.yaml", "size: larger")
    work.apply()
    (packed,) = coder.files.values()
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        assert tar.getmember("sub/start.sh").mode == 0o755


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [("big.bin", bytes(4 << 20), "4 MiB"), ("calls.tf", b'module "a" { source = "../a" }', "outside the folder")],
    ids=["too large", "not whole"],
)
def test_a_module_that_coder_cannot_import_stops_it_before_any_write(work, coder, name, content, why):
    work.write(f"m/{name}", content)
    app(work)
    assert why in work.apply(code=1).err
    assert coder.writes == []


@pytest.mark.parametrize("exists", [False, True])
def test_a_failed_import_shows_its_log_and_leaves_the_active_version(work, coder, exists):
    before = coder.push("dev", {"main.tf": ""}) if exists else None
    app(work, [hidden("key", "s3cret-one")], {"key": "sensitive = true"})
    for _ in range(2):
        coder.fail_next_import("Error: no image for s3cret-one", "exit status 1: s3cret-one")
        error = work.apply(code=1).err
        assert "Error: no image for (sensitive)" in error
        assert "s3cret" not in error
        assert coder.active("dev") is before if exists else coder.templates == {}
    work.apply()
    assert coder.values("dev") == {"key": "s3cret-one"}


def test_provisioner_tags_are_kept_unless_others_are_declared(work, coder):
    coder.provisioners = [{"zone": "north"}, {"zone": "south"}]
    coder.push("dev", {"main.tf": ""}, tags={"zone": "north"})
    app(work)
    work.apply()
    assert (len(versions(coder)), coder.active("dev").tags["zone"]) == (2, "north")
    app(work, tags={"zone": "nowhere"}, timeout=0)
    for _ in range(2):
        error = work.apply(code=1).err
        assert "no provisioner that matches" in error
        assert "has not ended" in error
    app(work, tags={"zone": "south"})
    work.apply()
    assert (len(versions(coder)), coder.active("dev").tags["zone"]) == (4, "south")


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("outcome", ["unchanged", "failed"])
def test_a_caller_that_does_not_wait_comes_back_to_the_same_import(work, coder, exists, outcome):
    if exists:
        coder.push("dev", {"main.tf": ""})
    if outcome == "failed":
        coder.fail_next_import("Error: no such image")
    app(work)
    first, *_, last = (reconciled(work) for _ in range(4))
    assert (first, last, len(coder.versions)) == ("pending", outcome, 1 + exists)


def test_activate_false_imports_and_leaves_the_rest_to_a_person(work, coder):
    before = coder.push("dev", {"main.tf": ""})
    app(work, activate=False)
    work.apply()
    assert (coder.active("dev"), versions(coder)[1].status, planned(work)) == (before, "succeeded", {})


@pytest.mark.parametrize(
    ("exists", "method", "path"),
    [
        (True, "POST", "/files$"),
        (True, "POST", "/templateversions$"),
        (True, "GET", "/logs$"),
        (True, "PATCH", "/versions$"),
        (False, "GET", "/logs$"),
        (False, "POST", "/templates$"),
    ],
)
@pytest.mark.parametrize("fault", ["killed", "lost", 503])
def test_a_crash_or_a_lost_reply_at_any_step_makes_no_second_version(work, coder, exists, method, path, fault):
    if exists:
        coder.push("dev", {"main.tf": ""})
    app(work, {"size": "large"})
    if fault == "killed":
        killed(work, coder, method, path)
    else:
        coder.fault(method, path, fault)
    work.apply()
    assert (coder.values("dev")["size"], len(coder.versions), planned(work)) == ("large", 1 + exists, {})
    assert len(work.history()["versions"]) == 1


def test_the_first_version_of_a_template_is_made_again_if_its_reply_is_lost(work, coder):
    app(work)
    coder.fault("POST", "/templateversions$", "lost")
    work.apply()
    assert (len(versions(coder)), planned(work)) == (1, {})


def test_a_version_that_another_runner_has_just_made_is_used(work, coder):
    coder.push("dev", {"main.tf": ""})
    app(work)
    name = next(name for name, action in planned(work).items() if action == "activate").split()[1]
    coder.fault("POST", "/files$", lambda request: coder.push("dev", name=name, activate=False))
    work.apply()
    assert (coder.active("dev").name, len(versions(coder))) == (name, 2)


def test_a_release_leaves_the_template(work, coder):
    app(work)
    work.apply()
    coder.requests.clear()
    work.run("release", "app", "--delete", "--auto-approve")
    assert coder.requests == []
