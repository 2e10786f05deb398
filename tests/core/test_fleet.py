"""The upgrade of a fleet, from the canary to production, and the commands that make it visible."""

import shutil

import pytest

from tests.servers.hcp import HcpServer
from tests.support import REPOSITORY, layer, stack, variables

WAVES = ("--waves", "ring=canary,prod")


def edit(work, name, old, new):
    text = (work / name).read_text()
    assert old in text
    work.write(name, text.replace(old, new).encode())


def affected(work, *words):
    rows = work.run("affected", "--since", "HEAD", "--format", "json", *words).json["include"]
    return {row["stack"]: row["variables"] + ["module"] * row["module"] or row["reason"] for row in rows}


def outcomes(ran):
    return {each["name"]: each["outcome"] + " and rolled back" * each["rolledBack"] for each in ran.json["stacks"]}


def test_the_upgrade_journey(work):
    shutil.copytree(
        REPOSITORY / "examples/fleet", work.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "out")
    )
    names = ("canary-eu", "prod-eu", "prod-us")
    upgrade = work / "layers/upgrade.varsmith.yaml"
    override = upgrade.read_text()
    upgrade.unlink()
    with HcpServer() as hcp:
        work.setenv(TFE_ADDRESS=hcp.url, TFE_TOKEN=hcp.token)
        for name in names:
            hcp.add_workspace(name)
            target = f"workspace: {{organization: acme, name: {name}, run: apply}}"
            edit(work, f"stacks/{name}.varsmith.yaml", f"file: {{path: ../out/{name}.tfvars}}", target)

        def fleet():
            return [hcp.values(name)["kubernetes_version"] for name in names]

        def runs():
            return [len(hcp.workspaces[name].runs) for name in names]

        work.commit()
        work.apply(*WAVES)
        assert (fleet(), runs()) == (["1.30"] * 3, [1, 1, 1])

        # Everyone at once, and the canary fails: production gets no write, however often it is tried.
        edit(work, "varsmith.yaml", '"1.30"', '"1.31"')
        hcp.workspaces["canary-eu"].run_outcome = "errored"
        for _ in range(2):
            ran = work.apply(*WAVES, "--format", "json", code=1)
            assert outcomes(ran) == {"canary-eu": "failed", "prod-eu": "skipped", "prod-us": "skipped"}
        assert (fleet(), runs()) == (["1.31", "1.30", "1.30"], [3, 1, 1])
        edit(work, "varsmith.yaml", '"1.31"', '"1.30"')
        hcp.workspaces["canary-eu"].run_outcome = None
        work.apply(*WAVES)

        # The canary alone.
        upgrade.write_text(override)
        assert affected(work) == {"canary-eu": ["kubernetes_version"]}
        work.apply(*WAVES)
        assert (fleet(), runs()) == (["1.31", "1.30", "1.30"], [5, 1, 1])
        work.commit()

        # The value moves to the global layer, and the override goes. The canary notices neither.
        canary = work.history("canary-eu")
        edit(work, "varsmith.yaml", '"1.30"', '"1.31"')
        assert list(affected(work)) == ["prod-eu", "prod-us"]
        assert 'the override of "kubernetes_version" in layer upgrade changes nothing' in work.run("check").err
        work.apply(*WAVES)
        upgrade.unlink()
        assert "No changes" in work.apply(*WAVES).out
        assert work.run("check", "--strict").err == ""
        assert (fleet(), runs(), work.history("canary-eu")) == (["1.31"] * 3, [5, 2, 2], canary)


@pytest.fixture
def rings(work):
    """Four stacks that write files. A file without our header makes one fail."""

    def write(size):
        labels = {"a": {"ring": "canary"}, "b": {"ring": "canary"}, "c": {"ring": "prod"}, "0": {}}
        stacks = [
            stack(name, labels=each, targets=[{"file": {"path": f"{name}.tfvars"}}]) for name, each in labels.items()
        ]
        work.manifests(layer("all", selector={}, vars={"size": size}), *stacks)

    write(1)
    work.apply()
    write(2)
    return lambda: "".join((work / f"{name}.tfvars").read_text().strip()[-1] for name in "abc0")


def test_rollback_returns_the_failed_wave_and_a_second_try_resumes(work, rings):
    work.write("b.tfvars", "size = 7")
    ran = work.apply(*WAVES, "--rollback", "--format", "json", code=1)
    assert outcomes(ran) == {"a": "applied and rolled back", "b": "failed", "c": "skipped", "0": "skipped"}
    assert rings() == "1711"
    assert [each["action"] for each in work.history("a")["events"]] == ["rollback", "apply", "apply"]
    (work / "b.tfvars").unlink()
    assert list(outcomes(work.apply(*WAVES, "--format", "json"))) == ["a", "b", "c", "0"]
    assert rings() == "2222"


def test_pause_waits_or_asks_between_waves(work, rings):
    assert "no terminal" in work.apply(*WAVES, "--pause", code=1).err
    work.run("apply", *WAVES, "--pause", typed="yes\nyes\nno\n", code=1)
    assert rings() == "2221"
    assert "pausing" not in work.apply(*WAVES, "--pause", "1h").err


def test_a_timed_pause_comes_before_each_later_wave(work, rings):
    assert work.apply(*WAVES, "--pause", "0.01s").err.count("pausing") == 2


@pytest.mark.parametrize("order", ["ring", "rign=canary,prod", "ring=canary,canary", "ring=cannary,prod"])
def test_a_mistyped_order_delivers_nothing(work, rings, order):
    work.apply("--waves", order, code=1)
    assert rings() == "1111"


def test_a_stack_override_that_changes_nothing_is_pointed_out(work):
    shared = layer("all", selector={}, vars={"size": 1})
    work.manifests(shared, stack("a", vars={"size": 1}), stack("b", vars={"size": 2}))
    (problem,) = work.run("check", "--format", "json").json["problems"]
    assert problem["message"] == 'the override of "size" in stack a changes nothing'


def test_affected_is_exact(work):
    def project(size, *more):
        sources = [{"kind": "File", "path": "local.env"}]
        shared = layer("all", selector={}, vars={"size": size, "unused": size}, varsFrom=sources)
        own = [
            stack("follows", module="one"),
            stack("overrides", module="one", vars={"size": 9}),
            stack("other", module="two"),
        ]
        work.manifests(shared, *own, *more, name="infra/varsmith.yaml")

    work.write("infra/one/main.tf", variables(size="", token="sensitive = true"))
    work.write("infra/two/main.tf", variables(zone="default = 1"))
    work.write("infra/local.env", "token=s3cret-one\n")
    work.write(".gitignore", "local.env\n")
    project(1, stack("leaving"))
    work.commit()
    work.monkeypatch.chdir(work / "infra")
    assert affected(work) == {}
    project(2, stack("joining"))
    assert affected(work) == {"follows": ["size"], "joining": "new"}
    assert "no longer in the project: leaving" in work.run("affected", "--since", "HEAD").err
    work.write("infra/two/extra.tf", "locals {}")
    assert affected(work, "other", "overrides") == {"other": ["module"]}
    (work / "infra/local.env").unlink()
    assert affected(work, "overrides") == {"overrides": "unknown"}
    assert 'no commit "--help"' in work.run("affected", "--since=--help", code=1).err
    assert work.git("diff", "--cached") == ""


def test_affected_with_a_submodule_and_with_manifests_that_were_broken(work):
    library = work.write("../library/main.tf", variables(size="default = 1")).parent
    work.commit(library)
    work.write("varsmith.yaml", "kind: [")
    work.commit()
    work.git("-c", "protocol.file.allow=always", "submodule", "add", str(library), "module")
    work.manifests(stack(module="module"))
    assert affected(work) == {"app": "unknown"}
    work.commit()
    assert affected(work) == {}
    work.write("module/main.tf", variables(size="default = 2"))
    assert affected(work) == {"app": ["size", "module"]}


def test_a_suspended_canary_is_no_evidence_for_production(work):
    def project(**canary):
        production = stack("prod", labels={"ring": "prod"}, vars={"size": 1}, targets=[{"file": {"path": "p.tfvars"}}])
        work.manifests(stack("canary", labels={"ring": "canary"}, **canary), production)

    project(suspend=True)
    assert "has tried nothing" in work.apply(*WAVES, code=1).err
    assert not (work / "p.tfvars").exists()
    work.apply("prod")
    work.apply(*WAVES)
