"""What is pending, what has drifted and what has failed, in each kind of target."""

import re

from tests.fronts.report.reading import GRID, changes, column, details, states, workspace
from tests.services import hidden, lose_store, serving_coder
from tests.support import stack, variables


def test_versions_and_drift(work, hcp, show):
    names = ("current", "pending", "drifted", "deleted", "failed", "suspended", "unreachable")
    stacks = {name: stack(name, vars={"size": "small"}, targets=workspace(hcp, name)) for name in names}
    work.manifests(*stacks.values())
    work.apply()
    stacks["pending"]["spec"]["vars"][0]["value"] = "large"
    stacks["failed"]["spec"]["varsFrom"] = [{"kind": "File", "path": "absent.tfvars"}]
    stacks["suspended"]["spec"]["suspend"] = True
    work.manifests(*stacks.values(), stack("new", vars={"size": "small"}))
    hcp.set_variable("drifted", "size", "huge")
    hcp.delete_variable("deleted", "size")
    hcp.workspaces["unreachable"].forbidden = True
    written = len(hcp.writes)

    page = show()
    assert {name: text.removesuffix(" !") for name, text in column(page, "State").items()} == {
        "current": "v1 · ✓ up to date",
        "pending": "v1 · ↑ pending",
        "drifted": "v1 · ≠ drifted",
        "deleted": "v1 · ≠ drifted",
        "failed": "v1 · ✕ failed",
        "suspended": "v1 · ‖ suspended",
        "unreachable": "v1 · ✕ failed",
        "new": "– not compared",  # noqa: RUF001
    }
    assert re.search(r'"huge" → "small" \S+ \S+acme/drifted: apply would revert it', details(page, "drifted", "size"))
    assert '"small" → "large" v1: apply would update it' in details(page, "pending", "size")
    assert "may hold a stronger value" in details(page, "failed", "size")
    assert "cannot read absent.tfvars" in details(page, "failed", "State")
    assert "v1apply succeeded" in details(page, "current", "State")
    page.click("text=2 drifted")
    assert sorted(page.evaluate(GRID)) == ["deleted", "drifted"]
    assert len(hcp.writes) == written

    asked = len(hcp.requests)
    states = column(show("--offline"), "State")
    assert len(hcp.requests) == asked
    assert "pending" in states["pending"]
    assert "not compared" in states["drifted"]


def kinds(page, row, name="State"):
    return {kind for kind, *_ in changes(page, row, name)}


def test_a_hand_edit_and_a_manifest_change_of_one_variable(work, hcp, show):
    targets = workspace(hcp, "app")
    work.manifests(stack(vars=[{"name": "size", "value": "small"}, hidden("token", "one")], targets=targets))
    work.apply()
    work.manifests(stack(vars=[{"name": "size", "value": "large"}, hidden("token", "two")], targets=targets))
    assert states(show()) == {"app": "v1 pending"}
    hcp.set_variable("app", "size", "huge")
    hcp.set_variable("app", "token", "theirs")
    page = show()
    assert page.evaluate(GRID)["app"] == {
        "State": "v1 · ≠ drifted ↑ pending",
        "size": '≠↑"large"',
        "token": "≠↑(sensitive)",
    }
    assert {("pending", '"small"', '"large"'), ("drifted", '"huge"', '"large"')} < set(changes(page, "app", "size"))
    assert page.locator("#states button").all_text_contents() == ["↑ 1 pending", "≠ 1 drifted"]

    lose_store(work)  # the claim alone tells
    assert column(show(), "size") == {"app": '≠↑"large"'}


def test_each_change_in_a_workspace_gets_its_own_label(work, hcp, show):
    by_hand = {
        "deleted": lambda name: hcp.delete_variable(name, "size"),
        "unclaimed": lambda name: hcp.set_variable(name, "size", "huge", description="mine now"),
        "described": lambda name: hcp.set_variable(
            name, "size", description="Mine. " + hcp.variables(name)["size"].description
        ),
        "added": lambda name: hcp.set_variable(name, "extra", "hidden-extra"),
        "made-secret": lambda name: hcp.set_variable(name, "size", sensitive=True),
    }
    by_manifest = {
        "redescribed": lambda spec: spec["vars"][0].update(description="New."),
        "included": lambda spec: spec["policy"].update(exclude=[]),
        "made-plain": lambda spec: spec["vars"][1].update(sensitive=False),
        "retargeted": lambda spec: spec["targets"].extend(workspace(hcp, "second")),
    }
    stacks = {
        name: stack(
            name,
            vars=[{"name": "size", "value": "small", "description": "Old."}, hidden("token", "x"), hidden("left", "x")],
            policy={"onDriftStrategy": "reconcile", "exclude": ["left"]},
            targets=workspace(hcp, name),
        )
        for name in by_hand | by_manifest
    }
    work.manifests(*stacks.values())
    work.apply()
    for name, edit in by_hand.items():
        edit(name)
    for name, edit in by_manifest.items():
        edit(stacks[name]["spec"])
    work.manifests(*stacks.values())
    assert states(show()) == dict.fromkeys(by_hand, "v1 drifted") | dict.fromkeys(by_manifest, "v1 pending")
    assert "hidden-extra" not in (work / "report.html").read_text()


def test_a_failed_delivery_shows_its_error_and_no_drift(work, hcp, show):
    targets = workspace(hcp, "app")
    work.manifests(stack(values={"size": "small"}, targets=targets))
    work.apply()
    work.manifests(stack(values={"size": "large", "zone": "north"}, targets=targets))
    hcp.fault("POST", "/vars", 422, times=None)
    said = re.search(r"error: (.*)", work.apply(code=1).err)[1]
    page = show()
    assert states(page) == {"app": "v1 failed"}
    assert re.search(rf"the apply of v2 failed at \S+ workspace \S+ {re.escape(said)}", details(page, "app", "State"))
    assert kinds(page, "app") == {"pending"}
    assert said in work.history()["events"][0]["errors"][0]
    assert said in work.run("history", "app").out

    work.manifests(stack(values={"size": "small"}, targets=targets))  # the workspace still has part of v2
    assert changes(show(), "app") == [("pending", '"large"', '"small"')]

    work.manifests(stack(values={"size": "small"}, targets=[*targets, *workspace(hcp, "second")]))
    work.apply(code=1)
    assert changes(show(), "app") == [("pending", "(none)", '"small"')]
    hcp.clear_faults()
    work.apply()
    assert states(show()) == {"app": "v1 up to date"}


def test_a_removed_variable_is_a_pending_deletion(work, hcp, show):
    targets = workspace(hcp, "app")
    work.manifests(stack(values={"size": "small", "zone": "north"}, vars=[hidden("token", "x")], targets=targets))
    work.apply()
    work.manifests(stack(values={"size": "small"}, targets=targets))
    page = show()
    assert list(page.evaluate(GRID)["app"].values()) == ["v1 · ↑ pending", '"small"', "↑(removed)", "↑(removed)"]
    assert '"north" → (none) v1: apply would delete it' in details(page, "app", "zone")
    assert changes(page, "app", "token")[0] == ("pending", "(sensitive)", "(none)")


def test_a_file(work, show):
    def write(**values):
        work.manifests(stack(values=values, vars=[hidden("token", "one")], targets=[{"file": {"path": "app.tfvars"}}]))

    write(both=1, edited=1, changed=1, removed=1, deleted=1)
    work.apply()
    written = (work / "app.tfvars").read_text()
    work.write("app.tfvars", written + "# A remark.\n")
    assert states(show()) == {"app": "v1 drifted"}
    edited = re.sub(r"(both|edited)( *= )1", r"\g<1>\g<2>9", written).replace('"one"', '"two"')
    work.write("app.tfvars", re.sub(r"deleted.*\n", "", edited))
    write(both=2, edited=1, changed=2, deleted=1, new=2)
    assert show().evaluate(GRID)["app"] == {
        "State": "v1 · ≠ drifted ↑ pending",
        "both": "≠↑2",
        "changed": "↑2",
        "deleted": "≠1",
        "edited": "≠1",
        "new": "↑2",
        "removed": "↑(removed)",
        "token": "≠(sensitive)",
    }


def test_a_coder_template(work, show):
    def write(**values):
        work.manifests(stack(module="m", values=values, targets=[{"coder": {"template": "dev"}}]))

    work.write("m/main.tf", variables(size='default = "small"', zone='default = "north"'))
    with serving_coder(work) as coder:
        write(size="one")
        work.apply()
        assert states(show()) == {"app": "v1 up to date"}
        write(size="two", zone="south")
        assert show().evaluate(GRID)["app"] == {"State": "v1 · ↑ pending", "size": '↑"two"', "zone": '↑"south"'}

        coder.push("dev", values={"size": "theirs"}, name="hotfix")
        page = show()
        assert states(page) == {"app": "v1 drifted pending"}
        assert ("drifted", '"theirs"', '"two"') in changes(page, "app", "size")
        write(size="one")
        assert states(show()) == {"app": "v1 drifted"}

        write(size="two")
        coder.fail_next_import("no such provider")
        work.apply(code=1)
        assert re.search(r"the apply of v2 failed .* coder .*import", details(show(), "app", "State"))
    text = (work / "report.html").read_text()
    assert [row for row in work.history()["versions"] if row["digest"][:8] in text] == []
