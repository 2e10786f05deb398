"""Ownership in a workspace, as a user meets it."""

import base64
import json
import subprocess

import pytest
from pytfe import TFEClient, TFEConfig
from pytfe.models import VariableCreateOptions

from tests.services import applied, hidden, killed, lose_store, planned, serving_hcp, variable_set, workspace
from tests.support import layer, stack, variables


@pytest.fixture
def hcp(work):
    with serving_hcp(work) as server:
        yield server


def app(work, vars, *layers, target=None, **spec):
    work.manifests(*layers, stack(vars=vars, targets=[target or workspace()], **spec))


def owners(hcp, holder="prod"):
    tags = {key: (each.description or "").partition("[varsmith:1 ")[2] for key, each in hcp.variables(holder).items()}
    return {key: tag.split()[0] if tag else None for key, tag in tags.items()}


@pytest.mark.parametrize("empty_store", [False, True])
@pytest.mark.parametrize("holder", ["prod", "shared"])
def test_only_what_is_ours_is_touched(work, hcp, holder, empty_store):
    def apply():
        if empty_store:
            lose_store(work)
        return applied(work, hcp)

    hcp.add_varset("shared")
    target = workspace() if holder == "prod" else variable_set()
    app(work, {"region": "north"}, target=target)
    assert apply() == ["POST"]
    debug = hcp.set_variable(holder, "debug", "1")
    assert apply() == []
    hcp.set_variable(holder, "region", "south")
    assert planned(work) == {"region": "revert"}
    assert (apply(), hcp.values(holder)) == (["PATCH"], {"region": "north", "debug": "1"})
    app(work, {}, target=target)
    assert (apply(), hcp.values(holder)) == (["DELETE"], {"debug": "1"})
    hcp.set_variable(holder, "region", "theirs")
    assert (apply(), hcp.values(holder)) == ([], {"region": "theirs", "debug": "1"})
    assert not any(debug.id in each.path for each in hcp.requests)


def test_two_stacks_share_a_workspace_and_a_shared_key_is_a_stable_conflict(work, hcp):
    def stacks(**more):
        first = stack("a", vars={"x": "a"}, targets=[workspace()], policy={"onDriftStrategy": "reconcile"})
        work.manifests(first, stack("b", vars={"y": "b"} | more, targets=[workspace()]))

    stacks()
    assert (applied(work, hcp), applied(work, hcp)) == (["POST"] * 2, [])
    stacks(x="b")
    for _ in range(2):
        assert applied(work, hcp, code=1) == []
        lose_store(work)
    assert '"x" in workspace' in (ran := work.run("plan", code=1)).err
    assert "belongs to default/a" in ran.err
    work.apply("b", "--adopt")
    assert (hcp.values("prod"), owners(hcp)["x"]) == ({"x": "b", "y": "b"}, "default/b")
    assert applied(work, hcp, code=1) == []


def test_two_stacks_that_want_one_new_key_write_it_once(work, hcp):
    work.manifests(*(stack(name, vars={"x": name}, targets=[workspace()]) for name in "ab"))
    assert (applied(work, hcp, code=1), applied(work, hcp, code=1)) == (["POST"], [])


def test_our_name_under_another_key_is_a_conflict_until_adopted(work, hcp):
    app(work, {"region": "north"})
    work.apply()
    work.setenv(VARSMITH_KEY="another-key-of-some-length")
    error = work.apply(code=1).err
    assert "another team's stack" in error
    assert "VARSMITH_KEY" in error
    assert (applied(work, hcp, "--adopt"), applied(work, hcp)) == (["PATCH"], [])


def test_spec_owner_lets_a_stack_be_renamed(work, hcp):
    app(work, {"region": "north"})
    work.apply()
    work.manifests(stack("renamed", owner="default/app", vars={"region": "north"}, targets=[workspace()]))
    assert applied(work, hcp) == []


def test_policy_is_inherited_from_layers_down_to_the_target(work, hcp):
    for key in ("stray", "AWS_KEY"):
        hcp.set_variable("prod", key, "theirs")
    shared = layer("all", selector={}, policy={"onDriftStrategy": "reconcile", "exclude": ["AWS_*"]})
    app(work, {"a": 1, "AWS_REGION": "x"}, shared)
    assert planned(work) == {"a": "create", "stray": "delete"}
    app(work, {"a": 1, "b": 2}, shared, policy={"include": ["a", "AWS_*"]})
    assert planned(work) == {"a": "create"}
    app(work, {}, shared, policy={"include": ["a"]}, target=workspace(policy={"include": ["*"]}))
    work.apply()
    assert hcp.values("prod") == {"AWS_KEY": "theirs"}


def test_ignore_keeps_an_edit_until_the_stack_changes(work, hcp):
    app(work, {"size": "1"}, policy={"onDriftStrategy": "ignore"})
    work.apply()
    hcp.set_variable("prod", "size", "9")
    assert (planned(work, "--detailed-exitcode"), applied(work, hcp)) == ({"size": "keep"}, [])
    app(work, {"size": "2"}, policy={"onDriftStrategy": "ignore"})
    work.apply()
    assert hcp.values("prod") == {"size": "2"}


def test_prune_false_releases_instead_of_deleting(work, hcp):
    app(work, [{"name": "a", "value": "1", "description": "Why."}, hidden("key", "s3cret")])
    work.apply()
    app(work, {}, policy={"prune": False})
    assert applied(work, hcp) == ["PATCH"] * 2
    assert {key: (each.value, each.description) for key, each in hcp.variables("prod").items()} == {
        "a": ("1", "Why."),
        "key": ("s3cret", ""),
    }


def test_what_is_adopted_or_deleted_is_kept_in_the_history_first(work, hcp):
    hcp.set_variable("prod", "region", "was-theirs", description="Their words.")
    hcp.set_variable("prod", "stray", "was-stray")
    app(work, {"region": "north"}, policy={"onDriftStrategy": "reconcile"})
    killed(work, hcp, "PATCH", "/vars/")
    kept = work.run("history", "app", "--format", "json").out
    assert "was-theirs" in kept
    assert "was-stray" in kept
    assert hcp.variables("prod")["region"].description.startswith("Their words. [varsmith:")


@pytest.mark.parametrize(("policy", "flags"), [({"adopt": True}, ()), ({}, ("--adopt",))])
def test_a_secret_of_nobodys_is_overwritten_only_when_allowed(work, hcp, policy, flags):
    hcp.set_variable("prod", "key", "theirs", sensitive=True)
    app(work, [hidden("key", "ours"), {"name": "a", "value": 1}])
    assert "lost for good" in work.apply(code=1).err
    assert hcp.writes == []
    app(work, [hidden("key", "ours")], policy=policy)
    work.apply(*flags)
    assert hcp.values("prod") == {"key": "ours"}


def test_a_rotated_secret_is_one_write_and_an_edited_one_is_noticed(work, hcp):
    app(work, [hidden("key", "s3cret-one"), {"name": "a", "value": 1}])
    work.apply()
    app(work, [hidden("key", "s3cret-two"), {"name": "a", "value": 1}])
    assert "s3cret" not in work.run("plan", "--verbose").text
    assert (applied(work, hcp), applied(work, hcp)) == (["PATCH"], [])
    hcp.set_variable("prod", "key", "typed in the web page")
    assert planned(work) == {"key": "revert"}
    assert (applied(work, hcp), applied(work, hcp), hcp.values("prod")["key"]) == (["PATCH"], [], "s3cret-two")
    assert hcp.variables("prod")["key"].sensitive
    assert b"s3cret" not in (work / ".varsmith/state.db").read_bytes()


@pytest.mark.parametrize("cause", ["an empty store", "no version-id"])
def test_a_secret_with_no_record_is_unverified_and_left(work, cause):
    with serving_hcp(work, conform=False) as hcp:
        hcp.omit_version_ids = cause == "no version-id"
        app(work, [hidden("key", "s3cret")])
        work.apply()
        if not hcp.omit_version_ids:
            lose_store(work)
        hcp.set_variable("prod", "key", "edited")
        assert (planned(work, "--detailed-exitcode"), applied(work, hcp)) == ({"key": "unverified"}, [])
        hcp.fault("PATCH", "/vars/", "lost")
        assert (applied(work, hcp, "--rewrite-secrets"), hcp.values("prod")) == (["PATCH"], {"key": "s3cret"})


def test_sensitive_to_plain_is_a_replacement_and_a_crash_in_it_heals(work, hcp):
    app(work, [hidden("key", "one")])
    work.apply()
    app(work, {"key": "one"})
    assert planned(work) == {"key": "replace"}
    killed(work, hcp, "DELETE", "/vars/")
    assert hcp.values("prod") == {}
    assert (applied(work, hcp), applied(work, hcp), hcp.variables("prod")["key"].sensitive) == (["POST"], [], False)
    app(work, [hidden("key", "one")])
    assert (applied(work, hcp), hcp.variables("prod")["key"].sensitive) == (["PATCH"], True)
    app(work, [hidden("key", ["one"])])
    assert (applied(work, hcp), hcp.values("prod")) == (["DELETE", "POST"], {"key": '["one"]'})


def test_a_secret_is_made_anew_where_its_description_is_frozen(work, hcp):
    hcp.freeze_sensitive_descriptions = True
    for value in ("one", "two"):
        app(work, [hidden("key", value)])
        work.apply()
    assert (hcp.values("prod"), planned(work)) == ({"key": "two"}, {})


def test_a_refused_secret_keeps_the_old_one_and_is_not_echoed(work, hcp):
    app(work, [hidden("key", "s3cret-one")])
    work.apply()
    app(work, [hidden("key", "s3cret-two")])
    hcp.fault("PATCH", "/vars/", 422, times=None)
    hcp.error_body = lambda refusal: {"errors": [{"status": "422", "title": "invalid", "detail": "s3cret-two is bad"}]}
    ran = work.apply(code=1)
    assert 'cannot update "key"' in ran.err
    assert "s3cret" not in ran.text
    assert hcp.values("prod") == {"key": "s3cret-one"}


@pytest.mark.parametrize("optional", [False, True])
def test_an_unreadable_source_leads_to_no_write(work, hcp, optional):
    work.write("values.tfvars", 'a = "1"\nb = "2"\n')
    source = {"kind": "File", "path": "values.tfvars", "optional": optional}
    app(work, {"c": 1}, varsFrom=[source])
    work.apply()
    work.write("values.tfvars", 'a = "1\n')
    app(work, {"c": 2}, varsFrom=[source], policy={"onDriftStrategy": "reconcile"})
    assert applied(work, hcp, code=1) == []


def test_values_go_up_in_their_own_form_and_read_back_the_same(work, hcp):
    awkward = ['${a} %{b} $${c} "d" \\n', "é\n"]
    values = {"env": "prod", "list": awkward, "text": '["a"]', "n": 3, "on": True, "none": None, "empty": ""}
    environment = [{"env": [{"name": "env", "value": "${x}"}, {"name": "TF_VAR_zone", "value": "a"}]}]
    app(work, values | {"map": {"a b": {"for": []}}}, variables=environment)
    work.apply()
    there = hcp.variables("prod")
    assert {key: each.value for key, each in there.items() if not each.hcl} == {
        "env": "prod",
        "text": '["a"]',
        "empty": "",
    }
    assert hcp.values("prod", "env") == {"env": "${x}", "TF_VAR_zone": "a"}
    lose_store(work)
    assert planned(work, "--detailed-exitcode") == {}

    # The service writes these into a var file, so the engine is the judge.
    literals = {key: each.value for key, each in there.items() if each.hcl}
    work.write("judge/main.tf", variables(**dict.fromkeys(literals, "")))
    work.write("judge/terraform.tfvars", "".join(f"{key} = {text}\n" for key, text in literals.items()).encode())
    answer = "base64encode(jsonencode([var.list, var.n, var.on, var.none, var.map]))"
    done = subprocess.run(["tofu", "console"], cwd=work / "judge", input=answer, text=True, capture_output=True)
    assert json.loads(base64.b64decode(json.loads(done.stdout))) == [awkward, 3, True, None, {"a b": {"for": []}}]


def test_numbers_go_up_exactly_however_they_are_spelled(work, hcp):
    work.write("m/main.tf", variables(a="type = list(number)"))
    app(work, {"a": "SPELLED"}, module="m")
    spelled = "[1e2, 1.50, +2, 9007199254740993]"
    work.write("varsmith.yaml", (work / "varsmith.yaml").read_text().replace("SPELLED", spelled))
    work.apply()
    assert (hcp.values("prod"), planned(work)) == ({"a": "[100, 1.5, 2, 9007199254740993]"}, {})


def test_descriptions_come_from_the_manifest_or_the_module(work, hcp):
    work.write("m/main.tf", variables(a='description = "From the module."', b=f'description = "{"long " * 200}"'))
    app(work, {"a": 1, "b": 2}, module="m")
    work.apply()
    assert hcp.variables("prod")["a"].description.startswith("From the module. [varsmith:1 default/app ")
    assert planned(work) == {}
    forged = "Ours. [varsmith:1 default/other k d]"
    app(work, [{"name": "a", "value": 1, "description": forged}, {"name": "b", "value": 2}], module="m")
    assert (applied(work, hcp), applied(work, hcp), owners(hcp)["a"]) == (["PATCH"], [], "default/app")
    assert hcp.variables("prod")["a"].description.startswith("Ours.")


@pytest.mark.parametrize("values", [{"z" * 129: "1"}, {"z": "é" * (128 * 1024 + 1)}])
def test_size_limits_are_checked_before_any_write(work, hcp, values):
    app(work, {"a": "1"} | values)
    assert "too large" in work.apply(code=1).err
    assert hcp.writes == []
    app(work, {"z" * 128: "é" * 128 * 1024})
    assert applied(work, hcp) == ["POST"]


def test_local_execution_and_a_deleter_draw_warnings(work, hcp):
    app(work, {"a": 1})
    assert work.apply().err == ""
    hcp.delete_variable("prod", "a")
    error = work.apply().err
    assert "something has deleted a" in error
    assert "variableSet" in error
    hcp.workspaces["prod"].execution_mode = "local"
    app(work, {"a": 2}, target=workspace(run="apply"))
    assert "executes locally" in work.apply().err
    assert hcp.runs == []


def test_an_edit_between_the_plan_and_its_apply_is_not_overwritten(work, hcp):
    app(work, {"a": "ours"})
    hcp.fault("GET", "/vars$", lambda request: hcp.set_variable("prod", "a", "theirs"))
    assert "changed since the plan" in work.apply(code=1).err
    assert hcp.writes == []


def test_an_edit_between_two_writes_is_not_overwritten(work, hcp):
    app(work, {"a": "ours", "b": "ours"})
    hcp.fault("POST", "/vars$", lambda request: hcp.set_variable("prod", "b", "theirs"))
    assert "changed by someone else" in work.apply(code=1).err
    assert hcp.values("prod") == {"a": "ours", "b": "theirs"}


def test_after_a_lost_reply_it_reads_before_it_writes_again(work, hcp):
    for values, method in (([hidden("a", "1")], "POST"), ([hidden("a", "2")], "PATCH"), ({}, "DELETE")):
        app(work, values)
        hcp.fault(method, "/vars", 503)
        hcp.fault(method, "/vars", "lost")
        work.apply()
        assert [each.method for each in hcp.requests[-4:]] == [method, "GET"] * 2
        assert planned(work) == {}


@pytest.mark.parametrize("delete", [False, True])
def test_release_gives_up_what_is_ours_with_no_source(work, hcp, delete):
    work.setenv(PASSWORD="s3cret")
    values = [{"name": "key", "valueFrom": {"env": "PASSWORD"}, "sensitive": True}, {"name": "kept", "value": "1"}]
    app(work, values)
    work.apply()
    hcp.set_variable("prod", "debug", "1")
    work.setenv(PASSWORD=None)
    app(work, values, policy={"onDriftStrategy": "reconcile", "exclude": ["kept"]})
    work.run("release", "app", "--auto-approve", *["--delete"] * delete)
    assert owners(hcp) == dict.fromkeys(["kept", "debug", *["key"] * (not delete)])


@pytest.mark.parametrize("empty_store", [False, True])
def test_release_by_owner_finds_a_stack_that_is_gone(work, hcp, empty_store):
    stays = stack("stays", vars={"b": 1}, targets=[workspace()])
    work.manifests(stack("gone", vars={"a": 1}, targets=[workspace()]), stays)
    work.apply()
    work.manifests(stays)
    assert applied(work, hcp) == []
    if empty_store:
        lose_store(work)
    assert "nothing here" in work.run("release", "--owner", "default/typo", "--auto-approve", code=1).err
    work.run("release", "--owner", "default/gone", "--delete", "--auto-approve")
    assert owners(hcp) == {"b": "default/stays"}


@pytest.mark.parametrize("removed", ["target", "stack"])
def test_deletion_policy_deletes_within_the_last_bounds(work, hcp, removed):
    app(work, {"a": 1, "kept": 2}, deletionPolicy="delete")
    work.apply()
    app(work, {"a": 1, "kept": 2}, deletionPolicy="delete", target=workspace(policy={"exclude": ["kept"]}))
    assert applied(work, hcp) == []
    work.manifests(stack("app" if removed == "target" else "other", deletionPolicy="delete"))
    work.apply()
    assert owners(hcp) == {"kept": None}


def test_prune_false_holds_back_a_removal_made_in_the_same_change(work, hcp):
    app(work, {"a": 1}, deletionPolicy="delete")
    work.apply()
    work.manifests(stack(deletionPolicy="delete", policy={"prune": False}))
    work.apply()
    assert owners(hcp) == {"a": None}


@pytest.mark.filterwarnings("ignore:`verify=<str>` is deprecated")
def test_the_pytfe_sdk_and_varsmith_read_each_others_variables(work):
    with serving_hcp(work, conform=False) as hcp:
        sdk, id = TFEClient(TFEConfig(address=hcp.url, token=hcp.token)), hcp.workspaces["prod"].id
        sdk.variables.create(id, VariableCreateOptions(key="zones", value='["a"]', hcl=True, category="terraform"))
        app(work, [{"name": "sizes", "value": [1]}, hidden("key", "s3cret")])
        work.apply()
        assert work.values("--remote")["zones"] == ["a"]
        assert {each.key: (each.value, each.hcl) for each in sdk.variables.list(id)} == {
            "zones": ('["a"]', True),
            "sizes": ("[1]", True),
            "key": (None, False),
        }
