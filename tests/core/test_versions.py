"""Versions, `plan`, `apply`, `history`, `diff`, `promote` and `pin`, with the file target."""

import subprocess
import sys

import pytest

from tests.support import config_map, layer, stack, variables
from varsmith.providers.local.store import SqliteStore

OUT = {"file": {"path": "out/app.tfvars"}}
TOKEN = {"name": "token", "valueFrom": {"env": "TOKEN"}}
MODULE = variables(
    size="type = number;default = 1", names="type = list(string);default = []", token='sensitive = true;default = ""'
)


@pytest.fixture
def app(work):
    """Rewrites the manifest with the given values."""
    work.write("module/main.tf", MODULE)

    def write(token=None, spec=None, **values):
        work.setenv(TOKEN=token)
        entries = [{"name": name, "value": value} for name, value in values.items()] + [TOKEN] * bool(token)
        work.manifests(stack(**{"module": "module", "vars": entries, "targets": [OUT]} | (spec or {})))

    return write


def delivered(work):
    return (work / "out/app.tfvars").read_text().splitlines()[1:]


def versions(work):
    return [each["name"] + "*" * each["active"] for each in work.history()["versions"]]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_a_new_digest_makes_a_version(work, app):
    for names, expected in [(["a"], ["v1*"]), (["a"], ["v1*"]), (["a", "b"], ["v2*", "v1"]), (["a"], ["v2", "v1*"])]:
        app(names=names)
        work.apply()
        assert versions(work) == expected
    assert [each["version"] for each in work.history()["events"]] == ["v1", "v2", "v1"]


def test_what_is_and_is_not_part_of_a_version(work, app):
    def digest():
        return work.run("plan", "--format", "json").json["stacks"][0]["version"]["digest"]

    app(size=3)
    first = digest()
    work.write("module/size.yaml", "size: 3\n")
    sources = [{"kind": "ConfigMap", "name": "c"}, {"kind": "File", "path": "module/size.yaml"}]
    work.manifests(
        config_map("c", size="3"), layer("l", selector={}, varsFrom=sources), stack(module="module", targets=[OUT])
    )
    for name in ("terraform.tfstate", ".terraform/x", "old.tfvars", ".env"):
        work.write(f"module/{name}", "{}")
    work.setenv(TF_VAR_names='["from the shell"]')
    assert digest() == first
    seen = {first}
    changes = {
        "module/scripts/boot.sh": "true",
        "module/child.tf": 'module "m" {\n  source = "../common"\n}\n',
        "common/main.tf": "locals {}",
    }
    for name, text in changes.items():
        work.write(name, text)
        seen.add(digest())
    app(size=3, spec={"variables": [{"env": [{"name": "PROXY", "value": "x"}]}]})
    (work / "module/size.yaml").unlink()
    assert len(seen | {digest()}) == 5


def test_plan_and_the_other_readers_write_nothing(work, app):
    app(size=2, token="s3cret-one")
    for _ in ("with no store", "with one"):
        before = snapshot(work.folder.parent)
        for words in (["plan"], ["check"], ["explain"], ["resolve"], ["history", "app"], ["diff", "app", "app"]):
            work.run(*words)
        assert snapshot(work.folder.parent) == before
        work.apply()
    work.apply()
    assert snapshot(work.folder.parent) == before


def test_approval(work, app):
    app(size=2)
    assert "no terminal" in work.run("apply", code=1).err
    assert "not approved" in work.run("apply", typed="y\n", code=1).err
    assert not (work / "out").exists()
    assert not (work / ".varsmith").exists()
    work.run("plan", "--detailed-exitcode", code=2)
    work.run("apply", typed="yes\n")
    assert delivered(work) == ["size = 2"]
    work.run("plan", "--detailed-exitcode")
    assert "No changes" in work.run("apply").out


def test_expect_holds_apply_to_the_reviewed_plan_on_any_runner(work, app):
    app(size=2, token="first-secret")
    work.apply()
    app(size=3, token="first-secret")
    reviewed = work.run("plan", "--format", "json").json["digest"]
    work.setenv(TOKEN="second-secret")
    assert "not the expected" in work.run("apply", "--expect", reviewed, code=1).err
    assert "not the expected" in work.run("apply", "--expect", "", code=1).err
    work.setenv(TOKEN="first-secret")
    work.run("apply", "--expect", reviewed, "--store", "another.db")
    assert "size = 3" in delivered(work)


def test_the_plan_reads_like_terraforms(work):
    def project(**values):
        work.manifests(
            stack(vars=[{"name": k, "value": v, "sensitive": k == "key"} for k, v in values.items()], targets=[OUT])
        )

    project(gone=1, key="old-secret", pool={"max": 3, "min": 1, "zones": ["a", "b"]})
    work.apply()
    project(added="```@x", key="new-secret", pool={"max": 5, "min": 1, "zones": ["a", "c", "b"]})
    lines = [line.partition("   # stack app, varsmith.yaml:")[0] for line in work.run("plan").out.splitlines()]
    assert lines[0].startswith("app: v1 -> v2 (new, ")
    assert lines[1:-2] == [
        "  file out/app.tfvars",
        '    + added = "```@x"',
        "    - gone = 1",
        "    ~ key = (sensitive)",
        "    ~ pool = {",
        "      ~ max = 3 -> 5",
        "      ~ zones = [",
        '        + "c"',
        "          # 2 unchanged",
        "        ]",
        "        # 1 unchanged",
        "      }",
    ]
    assert lines[-1].endswith("1 to add, 2 to change, 1 to delete, in 1 stack.")
    assert "````diff\n" in work.run("plan", "--format", "markdown").out
    assert '"old-secret" -> "new-secret"' in work.run("plan", "--show-sensitive").out


def test_one_failure_hides_no_other_result_and_the_next_apply_finishes(work):
    work.write("main.tf", variables(size="type = number"))
    work.write("theirs.tfvars", "size = 9\n")
    targets = [{"file": {"path": name}} for name in ("theirs.tfvars", "out/partial.tfvars")]
    work.manifests(
        stack("bad", module=".", vars={"size": "x"}, targets=[{"file": {"path": "out/bad.tfvars"}}]),
        stack("good", module=".", vars={"size": 1}, targets=[{"file": {"path": "out/good.tfvars"}}]),
        stack("partial", module=".", vars={"size": 2}, targets=targets),
        stack("resting", module=".", suspend=True, targets=[{"file": {"path": "out/resting.tfvars"}}]),
    )
    ran = work.apply("--format", "json", code=1)
    assert [each["outcome"] for each in ran.json["stacks"]] == ["failed", "applied", "failed", "suspended"]
    assert "lacks Varsmith's header" in ran.err
    assert (work / "theirs.tfvars").read_text() == "size = 9\n"
    assert sorted(path.name for path in (work / "out").iterdir()) == ["good.tfvars", "partial.tfvars"]
    assert work.history("bad")["versions"] == []
    (work / "theirs.tfvars").unlink()
    (result,) = work.apply("partial", "--format", "json").json["stacks"]
    assert [each["outcome"] for each in result["targets"]] == ["applied", "unchanged"]
    assert [(each["outcome"], each["version"]) for each in work.history("partial")["events"]] == [
        ("succeeded", "v1"),
        ("failed", "v1"),
    ]


@pytest.mark.parametrize("name", ["app.auto.tfvars", "app.auto.tfvars.json"])
def test_the_file_is_private_reverted_and_never_read_back(work, app, name):
    spec, path = {"targets": [{"file": {"path": f"module/{name}"}}]}, work / "module" / name
    app(size=2, token="s3cret-one", spec=spec)
    work.apply()
    assert path.stat().st_mode & 0o777 == 0o600
    assert work.values("./module") == {"size": 2, "names": [], "token": "s3cret-one"}
    written = path.read_text()
    path.write_text(written.replace(" 2", " 7"))
    assert "size = 7 -> 2" in work.apply().out
    assert path.read_text() == written
    app(spec=spec)
    assert "s3cret-one" not in work.apply().text
    assert work.values("./module") == {"size": 1, "names": [], "token": ""}
    app(spec={"varsFrom": [{"kind": "File", "path": f"module/{name}"}]})
    assert "own output" in work.run("resolve", code=1).err


def test_two_stacks_cannot_take_turns_at_one_file(work):
    work.manifests(stack("a", vars={"x": 1}, targets=[OUT]), stack("b", vars={"x": 2}, targets=[OUT]))
    for chosen in ([], ["a"], ["b", "--adopt"]):
        assert "stacks a and b both write out/app.tfvars" in work.apply(*chosen, code=1).err
    assert not (work / "out").exists()
    work.manifests(stack("a", vars={"x": 1}, targets=[OUT]))
    work.apply()
    work.manifests(stack("b", vars={"x": 2}, targets=[OUT]))
    assert "belongs to default/a" in work.apply(code=1).err
    assert delivered(work) == ["x = 1"]


def test_a_removed_file_target_stays_unless_the_policy_deletes(work):
    other = {"file": {"path": "out/other.tfvars"}}
    work.manifests(stack(vars={"x": 1}, targets=[OUT, other]))
    work.apply()
    work.manifests(stack(vars={"x": 1}, targets=[OUT]))
    work.apply()
    work.manifests(stack(vars={"x": 1}, deletionPolicy="delete"))
    work.apply()
    assert [path.name for path in (work / "out").iterdir()] == ["other.tfvars"]


def test_promote_and_pin(work, app):
    app(size=1, names=["a"], token="first-secret")
    work.apply()
    app(size=2, token="first-secret")
    work.apply()
    first = work.history()["versions"][-1]["digest"]
    ran = work.run("promote", "app", first[:8], "--auto-approve")
    assert delivered(work) == ['names = ["a"]', "size = 1", 'token = "first-secret"']
    assert versions(work) == ["v2", "v1*"]
    assert f'pin: "{first[:12]}"' in ran.out
    app(size=2, token="first-secret", spec={"pin": first[:12]})
    assert "No changes" in work.apply().out
    work.setenv(TOKEN="second-secret")
    work.apply()
    assert delivered(work) == ['names = ["a"]', "size = 1", 'token = "second-secret"']
    assert work.values()["size"] == 1
    app(size=2, token="first-secret")
    work.apply()
    assert versions(work) == ["v3", "v2*", "v1"]
    app(spec={"pin": "abcdef0"})
    assert 'no version "abcdef0"' in work.apply(code=1).err


def test_promote_asks_about_a_changed_secret_and_checks_todays_module(work, app):
    for size, token in ((1, "first-secret"), (2, "second-secret")):
        app(size=size, token=token)
        work.apply()
    assert "--secrets old or --secrets current" in work.run("promote", "app", "v1", "--auto-approve", code=1).err
    work.run("promote", "app", "v1", typed="current\nyes\n")
    assert delivered(work) == ["size = 1", 'token = "second-secret"']
    work.setenv(TOKEN=None)
    work.run("promote", "app", "v1", "--auto-approve", "--secrets", "old")
    assert delivered(work) == ["size = 1", 'token = "first-secret"']
    work.write("module/main.tf", MODULE.replace("number\ndefault = 1", "bool"))
    assert "must be true or false" in work.run("promote", "app", "v2", "--auto-approve", "--secrets", "old", code=1).err


def test_promote_brings_back_the_environment(work, app):
    for size in ("5", "6"):
        app(spec={"variables": [{"env": [{"name": "TF_VAR_size", "value": size}]}]})
        work.apply()
    work.run("promote", "app", "v1", "--auto-approve")
    assert (delivered(work), versions(work)) == (["size = 5"], ["v2", "v1*"])


def test_diff(work, app):
    app(size=1, token="first-secret")
    work.apply()
    assert work.run("diff", "app@v1", "app").out == "No differences.\n"
    app(size=2, token="second-secret")
    changes = work.run("diff", "app@v1", "app", "--format", "json", "--detailed-exitcode", code=2).json["changes"]
    assert [(c["name"], c["before"], c["after"]) for c in changes] == [
        ("size", 1, 2),
        ("token", "(sensitive)", "(sensitive)"),
    ]
    assert '"first-secret" -> "second-secret"' in work.run("diff", "app@v1", "app", "--show-sensitive").out


def test_a_wrong_or_lost_key_is_told_and_harms_nothing(work, app):
    app(size=1, token="s3cret-one")
    work.apply()
    assert not any(b"s3cret-one" in content for content in snapshot(work / ".varsmith").values())
    before = snapshot(work.folder)
    work.setenv(VARSMITH_KEY="some-other-key-altogether")
    for words in (["apply", "--auto-approve"], ["promote", "app", "v1", "--secrets", "old", "--auto-approve"]):
        assert "VARSMITH_KEY" in work.run(*words, code=1).err
    work.setenv(VARSMITH_KEY="")
    assert "at least 16 characters" in work.apply(code=1).err
    assert (versions(work), snapshot(work.folder)) == (["v1*"], before)
    work.setenv(VARSMITH_KEY="some-other-key-altogether")
    work.apply("--adopt")
    assert "No changes" in work.apply().out


def test_the_key_file_is_made_on_first_need(work, app):
    work.setenv(VARSMITH_KEY=None, XDG_CONFIG_HOME=work.folder.parent / "config")
    key = work.folder.parent / "config/varsmith/key"
    app(size=2)
    work.apply()
    assert not key.exists()
    app(token="s3cret-one")
    work.apply()
    assert (key.stat().st_mode & 0o777, list(key.parent.iterdir())) == (0o600, [key])
    work.setenv(VARSMITH_KEY=key.read_text().strip())
    assert "No changes" in work.apply().out


def test_the_store_ignores_itself_and_logs_who_and_which_commit(work, app):
    app(size=2, spec={"targets": []})
    commit = work.commit()
    work.setenv(VARSMITH_ACTOR="release-pipeline")
    work.apply()
    assert work.git("status", "--porcelain") == ""
    (event,) = work.history()["events"]
    assert (event["who"], event["commit"]) == ("release-pipeline", commit)


def test_two_processes_cannot_apply_one_stack(work, app):
    app(size=2)
    with SqliteStore(work / ".varsmith/state.db").lock("default/app"):
        assert "another process" in work.spawn("apply", "--auto-approve", code=1).err
    assert not (work / "out").exists()
    work.apply()


def test_a_renamed_stack_keeps_its_history_through_owner(work):
    work.manifests(stack("old", vars={"x": 1}, targets=[OUT]))
    work.apply()
    work.manifests(stack("app", owner="default/old", vars={"x": 1}, targets=[OUT]))
    assert "No changes" in work.apply().out
    assert versions(work) == ["v1*"]


# Dies, with no clean-up, at the Nth thing that it does to a file or a database.
DYING = """
import os, sqlite3, sys
from varsmith.fronts.cli.main import main
import varsmith.fronts.cli.sync, varsmith.providers.local.file_target, varsmith.providers.local.store
left = int(sys.argv[1])
def step(*_):
    global left
    left -= 1
    if not left:
        os._exit(9)
def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    connection.set_trace_callback(lambda sql: sql.startswith("SELECT") or step())
    return connection
sqlite3.connect = connect
writes = lambda event, arguments: event in ("os.rename", "os.mkdir") or (event == "open" and arguments[2] & os.O_CREAT)
sys.addaudithook(lambda event, arguments: writes(event, arguments) and "__pycache__" not in str(arguments) and step())
sys.exit(main(["apply", "--auto-approve", "--store", sys.argv[2]]))
"""


def test_killed_at_any_step_the_next_apply_converges(work):
    for step in range(1, 100):
        work.manifests(stack(vars={"x": step}, targets=[OUT]))
        store = f"{step}/.varsmith/state.db"
        killed = subprocess.run([sys.executable, "-c", DYING, str(step), store], capture_output=True, check=False)
        assert killed.returncode in (0, 9), killed.stderr
        if step > 1:
            assert delivered(work) in ([f"x = {step - 1}"], [f"x = {step}"])
        work.apply("--store", store)
        assert [(each["name"], each["active"]) for each in work.history("app", "--store", store)["versions"]] == [
            ("v1", True)
        ]
        assert [path.name for path in (work / "out").iterdir()] == ["app.tfvars"]
        if killed.returncode == 0:
            break
    assert 15 < step < 99


def test_the_plan_names_the_modules_changed_files(work, app):
    app()
    work.apply()
    work.write("module/notes.txt", "new")
    work.write("module/main.tf", MODULE + "locals {}\n")
    assert "update the module's files   # main.tf, notes.txt" in work.run("plan").out


def test_a_name_that_hcl_cannot_spell_is_refused(work):
    work.manifests(
        config_map("c", **{"app.properties": "x"}), stack(varsFrom=[{"kind": "ConfigMap", "name": "c"}], targets=[OUT])
    )
    for ran in (work.apply(code=1), work.run("resolve", code=1)):
        assert '"app.properties" is not a name that HCL allows' in ran.err
    assert work.values() == {"app.properties": "x"}


def test_a_target_that_a_later_auto_file_outranks_is_pointed_out(work, app):
    work.write("module/m.auto.tfvars", "size = 9\n")
    app(size=2, spec={"targets": [{"file": {"path": "module/a.auto.tfvars"}}]})
    assert "loads m.auto.tfvars after the target a.auto.tfvars" in work.run("check", "--strict", code=1).err
    app(size=2, spec={"targets": [{"file": {"path": "module/z.auto.tfvars"}}]})
    work.run("check", "--strict")


@pytest.mark.parametrize("spec", [{"varsFrom": [{"kind": "File", "path": "l.tfvars"}]}, {"module": "l.tfvars"}])
def test_a_loop_of_links_is_named(work, spec):
    (work / "l.tfvars").symlink_to("l.tfvars")
    work.manifests(stack(**spec))
    assert "l.tfvars: Too many levels of symbolic links" in work.apply(code=1).err
