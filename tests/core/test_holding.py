"""Where going back to a version meets secrets, `final` and a module that has moved on."""

import pytest

from tests.support import layer, stack, variables

OUT = [{"file": {"path": "out.tfvars"}}]


def pin(work):
    return work.history()["versions"][-1]["digest"][:12]


def test_a_value_marked_since_stays_secret_in_old_versions(work):
    for value, marked in (("hunter2", False), ("hunter3", False), ("hunter3", True)):
        work.manifests(stack(vars=[{"name": "password", "value": value, "sensitive": marked}], targets=OUT))
        work.apply()
    assert "hunter" not in work.run("diff", "app@v1", "app@v2").text
    assert "hunter2" in work.run("diff", "app@v1", "app@v2", "--show-sensitive").out
    assert "hunter" not in work.run("promote", "app", "v1", "--secrets", "old", "--auto-approve").text
    assert '"hunter2"' in (work / "out.tfvars").read_text()
    assert (work / "out.tfvars").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def mixed(work):
    """A map that merges a plain key into a secret."""
    work.write("module/main.tf", variables(config="type = map(string)"))
    work.setenv(CONFIG='{"password": "hunter2"}')

    def write(size, *others, **spec):
        shared = layer("all", selector={}, vars=[{"name": "config", "valueFrom": {"env": "CONFIG"}, "sensitive": True}])
        own = [{"name": "config", "value": {"size": size}, "merge": True}]
        work.manifests(shared, stack(labels={"ring": "a"}, module="module", vars=own, targets=OUT, **spec), *others)

    write("small")
    work.apply()
    return write


def test_a_partly_secret_value_that_a_pin_cannot_hold_is_named(work, mixed):
    mixed("small", pin=pin(work))
    assert "not held" not in work.run("plan").err
    mixed("big", pin=pin(work))
    assert '"config" is not held at v1' in work.run("plan").err


def test_a_rollback_that_left_a_value_does_not_claim_success(work, mixed):
    work.write("theirs.tfvars", "a = 1")
    mixed("big", stack("failing", labels={"ring": "a"}, targets=[{"file": {"path": "theirs.tfvars"}}]))
    ran = work.apply("--waves", "ring=a", "--rollback", "--format", "json", code=1)
    assert not ran.json["stacks"][0]["rolledBack"]
    assert 'error: "config" is not held at v1' in ran.err
    work.run("promote", "app", "v1", "--secrets", "old", "--auto-approve")
    assert '"small"' in (work / "out.tfvars").read_text()


def test_a_pin_is_named_where_it_hides_a_final_or_a_required_value(work):
    work.write("main.tf", variables(owner='default = "nobody"', size=""))
    work.manifests(stack(module=".", vars={"size": 1}))
    work.apply()
    final = layer("all", selector={}, vars=[{"name": "owner", "value": "platform", "final": True}])
    work.manifests(final, stack(module=".", vars={"size": 1, "zone": "a"}, pin=pin(work)))
    assert '"owner" is final in layer all, but the stack is held at v1' in work.run("check").err
    assert "pinned version v1" in work.run("explain", "size").out
    work.write("more.tf", variables(zone=""))
    assert "The stack is pinned to v1, which has none." in work.run("check", code=1).err
