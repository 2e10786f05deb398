"""`import --organization`."""

import random
import re

import pytest
import yaml

from tests.providers.hcp.test_import import AWKWARD
from tests.servers.hcp_imitations import OtfServer
from tests.services import applied, serving_hcp, workspace
from tests.support import layer, stack, variables
from varsmith.language.hcl.evaluate import read_literal
from varsmith.language.places import NOWHERE


@pytest.fixture
def hcp(work):
    with serving_hcp(work) as server:
        yield server


def put(hcp, holder, **values):
    for key, value in values.items():
        hcp.set_variable(holder, key, value)


def imported(work, *words, output="varsmith.yaml", code=0):
    return work.run("import", "--organization", "acme", "-o", output, *words, code=code)


def documents(work, kind, name="varsmith.yaml"):
    found = yaml.safe_load_all((work / name).read_text())
    return {each["metadata"]["name"]: each for each in found if each["kind"] == kind}


def meaning(variable):
    if variable.hcl and variable.category == "terraform":
        return read_literal(variable.value + "\n", NOWHERE).plain()
    return variable.value


def everything(hcp):
    """Every variable in the place where it is, and where each set applies."""
    held = {
        (holder.id, each.id, key): (meaning(each), each.sensitive, each.sensitive and each.version_id)
        for holder in (*hcp.workspaces.values(), *hcp.varsets.values())
        for key, each in holder.variables.items()
    }
    return held, [
        (each.is_global, each.priority, {*each.workspaces}, {*each.projects}) for each in hcp.varsets.values()
    ]


def adopts_and_changes_nothing(work, hcp):
    before, writes = everything(hcp), len(hcp.writes)
    stacks = work.run("plan", "--format", "json").json["stacks"]
    changes = [change for one in stacks for target in one["targets"] for change in target["changes"]]
    assert [each for each in changes if each["action"] != "adopt" or each["before"] != each["after"]] == []
    assert len(hcp.writes) == writes
    assert set(applied(work, hcp)) <= {"PATCH"}
    assert (everything(hcp), hcp.runs) == (before, [])
    work.run("plan", "--detailed-exitcode")
    return changes


def is_claimed(hcp, holder, key):
    return "[varsmith:" in (hcp.variables(holder)[key].description or "")


@pytest.fixture
def estate(hcp):
    hcp.add_project("Pay Ments", tag_bindings={"cost-center": "42"})
    hcp.workspaces["prod"].tags = ("env:prod", "eu")
    hcp.add_workspace("pay-prod", "Pay Ments", tag_bindings={"env": "prod"})
    hcp.add_workspace("pay-dev", "Pay Ments", tag_bindings={"env": "dev"})
    for name, size in {"prod": "large", "pay-prod": "large", "pay-dev": "small"}.items():
        put(hcp, name, owner="platform", name=name, size=size)
    put(hcp, hcp.add_varset("defaults", is_global=True), region="eu-west-1", zone="a")
    put(hcp, hcp.add_varset("payments", projects=["Pay Ments"]), region="eu-north-1")
    put(hcp, hcp.add_varset("guard rails", priority=True, workspaces=["prod"]), encrypt="yes")
    put(hcp, "prod", encrypt="no", zone="b")
    hcp.set_variable(hcp.add_varset("keys", is_global=True), "KEY", "s3cret", category="env", sensitive=True)
    hcp.set_variable("pay-prod", "password", "s3cret", sensitive=True)
    return hcp


def test_the_first_plan_says_that_no_value_changes(work, estate):
    imported(work)
    counts = re.search(r"(\d+) to change, .* (\d+) variables will only be adopted", work.run("plan").out)
    assert counts[1] == counts[2] == str(len(adopts_and_changes_nothing(work, estate)))


def test_a_value_that_differs_or_is_masked_is_not_said_to_stay(work, hcp):
    put(hcp, "prod", owner="platform", size="small", password="s3cret")
    entries = [{"name": "password", "value": "s3cret", "sensitive": True}]
    work.manifests(stack(values={"owner": "platform", "size": "large"}, vars=entries, targets=[workspace()]))
    assert "3 to change, 0 to delete, in 1 stack. 1 variable will only be adopted" in work.run("plan").out


def test_tags_become_labels_sets_layers_and_repeats_are_said_once(work, estate):
    ran = imported(work)
    assert "Imported 3 workspaces, with 3 variable sets and 2 shared layers." in ran.err
    assert "keys has no layer" in ran.err
    assert estate.writes == []
    stacks, layers = documents(work, "VarStack"), documents(work, "VarLayer")
    assert stacks["pay-prod"]["metadata"]["labels"] == {
        "hcp/organization": "acme",
        "hcp/project": "Pay-Ments",
        "cost-center": "42",
        "env": "prod",
    }
    assert stacks["prod"]["metadata"]["labels"].items() >= {"env": "prod", "eu": "true"}.items()
    held = [each["spec"]["values"] for each in (layers["shared"], layers["env-prod"], stacks["pay-prod"])]
    assert held == [{"owner": "platform"}, {"size": "large"}, {"name": "pay-prod"}]
    for name in estate.workspaces:
        assert work.values(name) == {key: text for key, text in estate.effective(name).items() if key != "password"}
    work.run("check")


def test_the_first_apply_copies_no_set_and_takes_only_what_the_manifest_holds(work, estate):
    imported(work)
    adopts_and_changes_nothing(work, estate)
    assert estate.values("prod") == {"owner": "platform", "name": "prod", "size": "large", "encrypt": "no", "zone": "b"}
    assert all(is_claimed(estate, *each) for each in [("prod", "owner"), ("prod", "zone"), ("defaults", "region")])
    assert not any(is_claimed(estate, *each) for each in [("prod", "encrypt"), ("pay-prod", "password")])


def edit(work, old, new):
    text = (work / "varsmith.yaml").read_text()
    assert text.count(old) == 1
    (work / "varsmith.yaml").write_text(text.replace(old, new))


def test_an_edit_of_a_sets_layer_is_one_write_to_the_set(work, estate):
    imported(work)
    work.apply()
    edit(work, "region: eu-north-1", "region: us-east-1, added: x")
    assert "does not hold this value" in work.run("check", "pay-dev", "--strict").err
    assert sorted(applied(work, estate)) == ["PATCH", "POST"]
    assert estate.values("payments") == {"region": "us-east-1", "added": "x"}
    assert "does not hold" not in work.run("check").err


def test_a_value_that_moves_into_a_set_leaves_the_workspace_only_once_the_set_has_it(work, estate):
    work.write("m/main.tf", variables(name="", owner="", size=""))
    imported(work, "--module", "m")
    work.apply()
    edit(work, "{name: pay-dev, size: small}", "{size: small}")
    edit(work, "region: eu-north-1", "region: eu-north-1, name: pay-dev")
    edit(work, "owner: platform", "owner: others")  # so that the workspace is read again while the set is written
    work.apply("pay-dev")
    assert estate.values("pay-dev")["name"] == "pay-dev"
    edit(work, "owner: others", "owner: platform")
    work.apply("--parallelism", "1", "set-payments", "pay-dev")
    assert estate.values("pay-dev")["name"] == estate.values("payments")["name"] == "pay-dev"
    assert applied(work, estate, "pay-dev") == ["DELETE"]
    assert estate.effective("pay-dev")["name"] == "pay-dev"


def test_a_value_that_a_priority_set_hid_is_delivered_once_it_wins(work, estate):
    imported(work)
    work.write("varsmith.yaml", (work / "varsmith.yaml").read_text().replace("tolerate", "reconcile"))
    work.apply()
    assert estate.values("prod")["encrypt"] == "no"
    edit(work, 'encrypt: "yes"', "other: x")
    work.apply()
    assert (estate.effective("prod")["encrypt"], is_claimed(estate, "prod", "encrypt")) == ("no", True)


def test_going_back_removes_an_override_and_copies_no_set(work, estate):
    imported(work)
    work.apply()
    before = estate.values("pay-dev")
    work.run("set", "pay-dev", "region=override")
    work.apply()
    assert (estate.values("pay-dev")["region"], estate.values("payments")["region"]) == ("override", "eu-north-1")
    work.run("promote", "pay-dev", "v1", "--auto-approve")
    assert estate.values("pay-dev") == before
    put(estate, "payments", region="edited")
    assert "does not hold this value" in work.run("promote", "pay-dev", "v1", "--auto-approve").text
    assert estate.values("pay-dev") == before


def test_a_set_that_has_been_detached_is_told_of(work, estate):
    imported(work)
    estate.varsets["payments"].projects.clear()
    assert "payments does not apply to the workspace" in work.run("plan", "pay-dev").err
    assert "eu-west-1" in re.search(r"wins.*", work.run("explain", "pay-dev", "region").out)[0]


def test_tidy_moves_nothing_into_a_set(work, hcp):
    hcp.add_workspace("other")
    put(hcp, hcp.add_varset("defaults", is_global=True), region="eu")
    imported(work)
    for name in hcp.workspaces:
        work.run("set", name, "size=3")
    work.run("tidy", "--write")
    assert (work / "varsmith.yaml").read_text().count("size") == 0
    work.apply()
    assert (hcp.values("defaults"), list(hcp.values("other"))) == ({"region": "eu"}, ["size"])


def test_secrets_are_left_alone_and_not_called_missing(work, estate):
    estate.set_variable("defaults", "token", "s3cret", sensitive=True)
    put(estate, "payments", marked="readable-s3cret")
    declared = dict.fromkeys(("password", "token", "marked"), "sensitive = true")
    work.write("m/main.tf", variables(**declared, **dict.fromkeys(("name", "owner", "size", "region"), "")))
    ran = imported(work, "--module", "m", "--tag", "env=prod", "--tag", "cost-center")
    assert "Sensitive, and left untouched: password." in ran.err
    assert "s3cret" not in ran.text + (work / "varsmith.yaml").read_text()
    assert "missing" not in work.run("check", "--format", "json").out
    assert "missing" not in work.run("check", "--offline", "--format", "json").out
    adopts_and_changes_nothing(work, estate)


def test_a_tag_takes_over_no_set_that_serves_others_and_the_rest_can_follow(work, estate):
    ran = imported(work, "--tag", "env=prod")
    assert "only mirrors variable set defaults" in ran.err
    assert sorted(documents(work, "VarStack")) == ["pay-prod", "prod", "set-guard-rails"]
    adopts_and_changes_nothing(work, estate)
    assert not any(is_claimed(estate, *each) for each in [("defaults", "zone"), ("pay-dev", "owner")])

    estate.add_workspace("bare")
    for name in ("bare", "pay-dev"):
        put(estate, name, only_here="x")
    assert "2 of the workspaces" in imported(work, output="rest.varsmith.yaml").err
    assert sorted(documents(work, "VarStack", "rest.varsmith.yaml")) == ["bare", "pay-dev"]
    assert not any("variableSet" in each["spec"] for each in documents(work, "VarLayer", "rest.varsmith.yaml").values())
    adopts_and_changes_nothing(work, estate)
    assert work.values("pay-dev") == estate.effective("pay-dev")
    assert "a stack for each of these workspaces already" in imported(work, output="more.varsmith.yaml", code=1).err


def test_what_another_stack_owns_stays_its_own(work, estate):
    target = {"variableSet": {"organization": "acme", "name": "defaults"}}
    work.manifests(stack("theirs", vars={"zone": "a"}, targets=[target]))
    work.apply()
    (work / "varsmith.yaml").unlink()
    assert "it belongs to the stack default/theirs" in imported(work).err
    adopts_and_changes_nothing(work, estate)
    assert "default/theirs" in estate.variables("defaults")["zone"].description


def test_the_projects_own_layers_and_names_are_minded(work, estate):
    work.manifests(layer("shared", selector={}, vars={"extra": "x"}), stack("prod"))
    ran = imported(work, output="acme.varsmith.yaml")
    assert "the project's layer shared will apply too" in ran.err
    assert work.values("prod") == {"extra": "x"}
    assert work.values("prod-2")["owner"] == "platform"


def test_odd_names_tags_and_text(work, hcp):
    tags = {"Cost Center": "R&D / EU", "Cost+Center": "other", "é": "x", "k" * 128: "v" * 256, "empty": ""}
    for name in ("Net_A", "net-a", "_", "-x-", "W" * 90, "W" * 89, "true", "123"):
        hcp.add_workspace(name, tags=("team:a", "team:b", "empty", ":"), tag_bindings=tags)
        put(hcp, name, own=name, **{"text": "${var.x} $${y} %{ if label.z }a%{ endif }", "bad name": "x", "<<": "y"})
        hcp.set_variable(name, "TEXT", "${stack.name}", category="env")
        hcp.set_variable(name, "map", '{ "$${var.k}" = ["$${var.v}", 1.50, null] }', hcl=True)
    for name in ("${var.x}", "Ünï\ncode", "a b", "a-b"):
        put(hcp, hcp.add_varset(name, workspaces=["_"]), from_set=name)
    imported(work)
    stacks = documents(work, "VarStack")
    assert stacks["net-a"]["spec"]["values"] == {"own": "net-a"}
    for each in stacks.values():
        for text in (text.removeprefix("hcp/") for pair in each["metadata"]["labels"].items() for text in pair):
            assert re.fullmatch(r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?", text, re.ASCII)
    assert stacks["net-a"]["metadata"]["labels"].items() >= {"team-a": "true", "team-b": "true"}.items()
    assert work.values("stack")["from_set"] == hcp.effective("_")["from_set"]
    work.run("check", "--strict", "net-a")
    adopts_and_changes_nothing(work, hcp)


def test_hcl_that_no_run_can_read_is_left_and_fails_only_its_own_stack(work, estate):
    estate.set_variable("pay-dev", "broken", 'upper("a")', hcl=True)
    assert "broken is left untouched: its HCL is not a literal value" in imported(work).err
    stacks = work.run("plan", "--format", "json", code=1).json["stacks"]
    assert [each["name"] for each in stacks if each["failed"]] == ["pay-dev"]


def test_repeats_that_no_tag_explains_go_into_a_layer_that_stacks_name(work, hcp):
    for name in ("a", "b"):
        put(hcp, hcp.add_workspace(name), cidr="10.0.0.0/8", zones="3")
    imported(work)
    assert {name: each["spec"].get("layers") for name, each in documents(work, "VarStack").items()} == {
        "a": ["shared-cidr"],
        "b": ["shared-cidr"],
        "prod": None,
    }
    assert (work / "varsmith.yaml").read_text().count("10.0.0.0/8") == 1
    adopts_and_changes_nothing(work, hcp)


def test_pages_and_a_rate_limit_with_one_request_a_workspace(work, hcp):
    big = hcp.add_varset("big", is_global=True)
    for number in range(120):
        put(hcp, hcp.add_workspace(f"w{number}", tag_bindings={"n": str(number)}), same="x")
        put(hcp, big, **{f"v{number}": "x"})
    hcp.fault("GET", "/vars$", 429)
    imported(work)
    assert len(hcp.requests) <= 121 + 10
    assert documents(work, "VarStack")["w99"]["metadata"]["labels"]["n"] == "99"
    assert len(work.values("w99")) == 121


def test_a_service_that_fails_midway_leaves_no_manifest(work, estate):
    estate.chaos = lambda request: 500 if estate.workspaces["prod"].id in request.path else None
    imported(work, code=1)
    assert not (work / "varsmith.yaml").exists()


def test_a_teams_token_imports_what_it_may_read_and_takes_over_no_set(work, estate):
    hidden = ("/acme/varsets", "/projects", f"{estate.workspaces['pay-dev'].id}/vars")
    estate.chaos = lambda request: 404 if request.path.endswith(hidden) else None
    assert "may not read their variables: pay-dev" in imported(work).err
    assert sorted(documents(work, "VarStack")) == ["pay-prod", "prod"]
    assert work.values("pay-prod")["region"] == "eu-north-1"
    adopts_and_changes_nothing(work, estate)


def test_a_server_with_only_flat_tags_and_no_projects(work):
    with serving_hcp(work, server=OtfServer, conform=False) as otf:
        otf.has_tag_bindings = False
        put(otf, otf.add_workspace("tagged", tags=("eu",)), a="1")
        imported(work, "--tag", "eu")
        assert list(documents(work, "VarStack")) == ["tagged"]
        adopts_and_changes_nothing(work, otf)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--organization", "acme", "--tag", "env=prd"], 'Did you mean "env=prod"'),
        (["--organization", "acme", "--tag", "eu", "--tag", "env=dev"], "all of the tags"),
        (["--organization", "other"], "permission"),
        (["--organization", "acme/prod"], "organization's name"),
        (["--organization", ""], "organization's name"),
        (["--organization", "acme", "--name", "x"], "no --name"),
        (["--workspace", "acme/prod", "--tag", "eu"], "of an --organization"),
    ],
)
def test_wrong_usage(work, estate, words, message):
    assert message in work.run("import", *words, code=1).err


TEXTS = [*AWKWARD, "${var.a}", "$${label.x}", "$$${var.a}$", "%{ if var.a }", "e\u0301", "e\u0301${var.a}"]
LITERALS = ['["a", 1]', "true", "null", "{}", "1e3", "0.10", '"quoted"', '{ "<<" = { no = "$${var.a}" } }']


def random_organization(hcp, chance):
    projects = [*hcp.projects.values(), hcp.add_project("one", tag_bindings={"team": "one"}), hcp.add_project("two")]
    for number in range(chance.randint(2, 7)):
        tags = tuple(chance.sample(["eu", "us", "env:dev", "env:prod"], chance.randint(0, 2)))
        bindings = {key: chance.choice(["dev", "prod"]) for key in chance.sample(["env", "tier"], chance.randint(0, 2))}
        hcp.add_workspace(f"w{number}", chance.choice(projects), tags=tags, tag_bindings=bindings)
    hcp.workspaces["prod"].tags = ("eu",)
    for name in chance.sample("abcdABCD", chance.randint(2, 8)):
        parent = chance.choice([None, None, *projects])
        is_global = parent is None and chance.random() < 0.3
        workspaces = [each for each in hcp.workspaces.values() if parent in (None, each.project)]
        hcp.add_varset(
            name,
            parent=parent,
            is_global=is_global,
            priority=chance.random() < 0.35,
            projects=[each for each in ([parent] if parent else projects) if not is_global and chance.random() < 0.5],
            workspaces=[each for each in workspaces if not is_global and chance.random() < 0.4],
        )
    for key, category in [*((key, "terraform") for key in "abcde"), ("a", "env"), ("E", "env"), ("TF_VAR_z", "env")]:
        choices = [(text, False) for text in TEXTS if category != "env" or "\n" not in text]
        choices += [(text, True) for text in LITERALS * 3 if category != "env"]
        usual, share = chance.sample(choices, 3), chance.choice([0.3, 0.6, 1])
        for holder in (*hcp.workspaces.values(), *hcp.varsets.values()):
            # The service lets no two global sets have one key.
            holding = [each for each in hcp.varsets.values() if each.is_global and (key, category) in each.variables]
            if holding and holder.kind == "varsets" and holder.is_global:
                continue
            if chance.random() < (share if holder.kind == "workspaces" else 0.3):
                text, hcl = chance.choices(usual, [6, 2, 1])[0]
                settings = {"sensitive": chance.random() < 0.05, "description": chance.choice([None] * 9 + ["Why"])}
                hcp.set_variable(holder, key, text, category=category, hcl=hcl, **settings)


def is_carried(holder, key):
    namesakes = [each for each in holder.variables.values() if each.key == key]
    return not any(each.sensitive or (each.category != "env" and "\u0301" in each.value) for each in namesakes)


@pytest.mark.parametrize("seed", range(16))
def test_a_random_organization_resolves_as_its_runs_do_and_is_left_as_it_was(work, hcp, seed):
    chance = random.Random(seed)
    random_organization(hcp, chance)
    words = chance.choice([[], [], ["--tag", "eu"]])
    imported(work, *words)
    chosen = [each for each in hcp.workspaces.values() if not words or "eu" in each.tags]
    assert {name for name in documents(work, "VarStack") if not name.startswith("set-")} == {e.name for e in chosen}
    for one in chosen:
        resolved = work.values(one.name)
        for holder, winner in hcp._winners(one):
            if winner.category == "terraform" and is_carried(holder, winner.key):
                assert resolved[winner.key] == meaning(winner)
    adopts_and_changes_nothing(work, hcp)
    for holder in (*hcp.workspaces.values(), *hcp.varsets.values()):
        served = [
            each
            for each in hcp.workspaces.values()
            if holder is each or (holder.kind == "varsets" and holder.rank(each))
        ]
        for variable in holder.variables.values():
            if "[varsmith:" in (variable.description or ""):
                assert is_carried(holder, variable.key)
                assert all(each in chosen for each in served)
    for one in chosen:
        for holder, winner in hcp._winners(one):
            if holder is one and is_carried(holder, winner.key):
                assert "[varsmith:" in winner.description
