"""Which state a stack lands on, on the real engines."""

import pytest

from tests.running import MODULE, apply, backend, env, region, script
from tests.servers.programs import require
from tests.support import stack


@pytest.fixture(autouse=True)
def module(work):
    require("tofu")
    work.write("m/main.tf", MODULE)


def test_a_lone_stack_uses_the_state_that_plain_terraform_would(work):
    work.write("m/backend.tf", backend())
    work.run("exec", "m", "--", "tofu", "init")
    work.run("exec", "m", "--", "tofu", "workspace", "new", "chosen")
    work.run("exec", "m", "--", "tofu", "apply", "-auto-approve")
    work.manifests(stack(module="m"))
    assert work.run("exec", "--", "tofu", "output", "-raw", "region").out == "north"
    assert "No changes" in work.run("run", "app", "plan").out
    assert work.run("exec", "--", "tofu", "output", "-raw", "region").out == "north"


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_stacks_of_one_module_keep_apart_and_the_checkout_stays_clean(work, engine):
    work.setenv(VARSMITH_ENGINE=engine)
    work.write("m/backend.tf", backend())
    work.write(".gitignore", "*.tfstate*\n")
    places = {"a": {"workspace": "a"}, "b": {"backendConfig": {"path": "b ${x}.tfstate"}}, "c": {"workspace": "c"}}
    work.manifests(*(stack(name, module="m", vars={"region": name}, **place) for name, place in places.items()))
    work.commit()
    apply(work, "a")
    apply(work, "b")
    work.run("exec", "c", "--", engine, "init", "-input=false")
    work.run("exec", "c", "--", engine, "apply", "-auto-approve")
    states = ["terraform.tfstate.d/a/terraform.tfstate", "b ${x}.tfstate", "terraform.tfstate.d/c/terraform.tfstate"]
    assert [region(work, f"m/{state}") for state in states] == [*places]
    assert [work.run("exec", name, "--", engine, "output", "-raw", "region").out for name in places] == [*places]
    assert not (work / "m/.terraform").exists()
    assert work.git("status", "--porcelain") == ""


def test_a_workspace_that_left_the_manifest_is_no_longer_used(work):
    work.manifests(stack(module="m", workspace="old"))
    apply(work)
    work.manifests(stack(module="m", vars={"region": "south"}))
    assert work.run("exec", "--", "tofu", "workspace", "show").out == "default\n"
    apply(work)
    assert (region(work), region(work, "m/terraform.tfstate.d/old/terraform.tfstate")) == ("south", "north")


def test_a_lone_stacks_state_is_not_abandoned_for_a_new_backend(work):
    work.run("exec", "m", "--", "tofu", "apply", "-auto-approve")
    work.write("m/backend.tf", backend())
    work.manifests(stack(module="m", backendConfig={"path": "new.tfstate"}))
    assert "migration" in apply(work, code=1).err


def test_a_changed_backend_is_never_migrated_unasked(work):
    work.write("m/backend.tf", backend())
    work.manifests(stack(module="m", backendConfig={"path": "old.tfstate"}))
    apply(work)
    work.manifests(stack(module="m", backendConfig={"path": "new.tfstate"}))
    assert "-migrate-state" in apply(work, code=1).err
    work.run("exec", "--", "tofu", "init", "-migrate-state", "-force-copy")
    assert "No changes" in work.run("run", "app", "plan").out


S3 = backend("s3", 'bucket = "b";key = "k"')


@pytest.mark.parametrize(
    ("block", "one", "other", "shared"),
    [
        ("", {}, {}, True),
        ("", {"workspace": "default"}, {}, True),
        ("", {"workspace": "x"}, {"workspace": "x"}, True),
        ("", {"variables": [{"env": env(TF_WORKSPACE="x")}]}, {"workspace": "x"}, True),
        ("", {"workspace": "x"}, {}, False),
        ("", {}, {"module": "n"}, False),
        (backend(), {"backendConfig": {"path": "../m/./terraform.tfstate"}}, {}, True),
        (backend(body='path = "../all.tfstate"'), {}, {"module": "n"}, True),
        (S3, {}, {"module": "n"}, True),
        (S3, {"backendConfig": {"profile": "other"}}, {}, True),
        (S3, {"backendConfig": {"key": "other"}}, {}, False),
        (S3, {"workspace": "x", "backendConfig": {"workspace_key_prefix": "p"}}, {"workspace": "x"}, False),
        (backend("s3"), {}, {}, True),
        (backend("s3"), {}, {"module": "n"}, False),
        (backend("pg", 'conn_str = "c"'), {"backendConfig": {"schema_name": "terraform_remote_state"}}, {}, True),
    ],
)
def test_two_stacks_on_one_state_are_refused(work, block, one, other, shared):
    for folder in "mn":
        work.write(f"{folder}/main.tf", MODULE + block)
    quiet = {"module": "m", "taskOptions": [script("*", "true")]}
    work.manifests(stack("one", **quiet | one), stack("other", **quiet | other))
    for words in (["run", "one", "plan"], ["exec", "one", "--", "true"]):
        assert ("stacks one and other would share one state" in work.run(*words, code=int(shared)).err) == shared
