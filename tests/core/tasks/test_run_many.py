"""`run` over many stacks on the real engines: order, approval, saved plans, signals, and what stacks share."""

import os
import platform
import pty
import re
import shutil
import signal
import sys
import zipfile

import pytest

from tests.chains import LINK, count_calls, link, outcomes, said, table
from tests.product.test_docs import follow
from tests.running import leftovers, script
from tests.servers.programs import require, wait_until
from tests.services import serving_hcp
from tests.support import REPOSITORY, stack
from varsmith.fronts.cli.board import Board

APPLY = ("apply", "--auto-approve")


@pytest.fixture(autouse=True)
def module(work):
    require("tofu")
    work.write("link/main.tf", LINK)


def quick(name, *more, **spec):
    """A stack whose tasks start no engine."""
    return link(name, taskOptions=[script("init plan apply", "true"), *more], **spec)


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_the_walk_through_the_example(work, engine):
    require(engine)
    work.setenv(VARSMITH_ENGINE=engine)
    shutil.rmtree(work / "link")
    unwanted = shutil.ignore_patterns(".*", "terraform.tfstate*")
    shutil.copytree(REPOSITORY / "examples/platform", work.folder, dirs_exist_ok=True, ignore=unwanted)
    follow(work, "docs/dependencies.md")
    assert not leftovers(work)


def test_a_mock_is_planned_with_but_never_recorded_or_applied(work):
    work.manifests(link("a"), link("b", "a", mock="a-mock"), link("c", "b"))
    rows = table(work, "--all", "plan", code=1)
    assert (rows["b"]["mocks"], rows["b"]["version"], rows["b"]["add"]) == (["a"], None, 1)
    assert rows["c"]["problems"][0]["hint"] == "Apply b first, or give the source a `mock` to plan with."
    assert "Apply a first." in work.run("run", "b", *APPLY, "--force", code=1).err
    assert work.history("b")["versions"] == []
    assert b"a-mock" not in (work / ".varsmith/state.db").read_bytes()


def test_a_mock_never_chooses_the_state(work):
    chosen = link("b", "a", mock="mocked")
    chosen["spec"]["workspace"] = "b-${var.given}"
    work.manifests(link("a"), chosen)
    assert "known after a is applied" in work.run("run", "b", "plan", code=1).err
    assert not (work / "link/terraform.tfstate.d").exists()


def test_a_second_run_repeats_no_init_and_no_apply(work):
    calls = count_calls(work)
    work.manifests(link("a"), link("b", "a"))
    assert outcomes(work, "b", "--with-dependencies", *APPLY) == {"a": "applied", "b": "applied"}
    assert said(work, "b") == "ab"
    calls()
    assert outcomes(work, "a", "--with-dependents", *APPLY) == {"a": "unchanged", "b": "unchanged"}
    assert calls() == ["plan", "plan"]
    work.run("run", "b", "plan", "--detailed-exitcode")
    work.write("link/more.tf", 'module "more" { source = "../more" }')
    work.write("more/main.tf", 'resource "terraform_data" "more" {}')
    work.run("run", "--all", "plan", "--detailed-exitcode", code=2)


def test_destroy_is_refused_under_dependents_and_never_uses_a_mock(work):
    work.manifests(link("a"), link("b", "a", mock="a-mock"))
    work.run("run", "--all", *APPLY)
    assert "depend on a still have state: b" in work.run("run", "a", "destroy", "--auto-approve", code=1).err
    work.run("run", "a", "destroy", "--auto-approve", "--force")
    assert "known after a is applied" in work.run("run", "b", "destroy", "--auto-approve", code=1).err
    work.run("run", "b@v1", "destroy", "--auto-approve")
    assert said(work, "b") is None


def test_a_faulty_stack_stops_a_destroy_only_if_it_may_be_a_dependent(work):
    work.manifests(quick("a"), quick("b", layers=["absent"]))
    work.run("run", "a", "destroy", "--auto-approve")
    work.manifests(quick("a"), quick("b", layers=["absent"], dependsOn=["a"]))
    assert "cannot tell what stack b depends on" in work.run("run", "a", "destroy", "--auto-approve", code=1).err


def test_each_plan_stands_above_its_own_question_and_a_no_holds_back_its_dependents(work):
    work.manifests(link("a"), link("b", "a"), link("c", "b"))
    ran = work.run("run", "--all", "apply", "--format", "json", typed="yes\nno\n", code=1)
    assert [row["outcome"] for row in ran.json["stacks"]] == ["applied", "declined", "skipped"]
    first, second, _ = re.split(r"Apply \w as planned above\?", ran.err)
    assert re.search(r'a \| .*input += "a"', first)
    assert re.search(r'b \| .*input += "ab"', second)
    assert said(work, "b") is None


def test_a_plan_is_made_again_if_its_upstream_changed_while_it_waited(work):
    work.manifests(link("a"), link("b", "a"))
    work.run("run", "a", *APPLY)
    state, approve, asked = work / "link/terraform.tfstate.d/a/terraform.tfstate", Board.approve, []

    def slowly(self, *words):
        asked.append(state.write_text(state.read_text().replace('"value":"a"', '"value":"z"')))
        return approve(self, *words)

    work.monkeypatch.setattr(Board, "approve", slowly)
    assert outcomes(work, "b", "apply", typed="yes\nyes\n") == {"b": "applied"}
    assert (len(asked), said(work, "b")) == (2, "zb")


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_saved_plans_are_applied_exactly_or_refused(work, engine):
    work.setenv(VARSMITH_ENGINE=engine)
    work.manifests(link("a", word="a-plain-word"), link("b", "a", mock="a-mock"), link("c"))
    work.run("run", "--all", "plan", "--out", "plans")
    assert not any(re.search(rb"PK\x03\x04|a-plain-word", path.read_bytes()) for path in (work / "plans").iterdir())
    work.manifests(link("a", word="a-plain-word"), link("b", "a", mock="a-mock"), link("c", word="later"))
    shutil.rmtree(work / ".varsmith")  # as in another job
    calls = count_calls(work, engine)
    rows = table(work, "apply", "--from", "plans", code=1)
    assert "plan" not in calls()
    assert (rows["a"]["outcome"], said(work, "a")) == ("applied", "a-plain-word")
    assert "was made with mocks for a" in rows["b"]["detail"]
    assert 'have changed since its plan was saved: "word"' in rows["c"]["detail"]
    assert (said(work, "b"), said(work, "c")) == (None, None)
    assert outcomes(work, "a", "apply", "--from", "plans") == {"a": "unchanged"}


def test_a_saved_plan_must_be_whole_of_its_folder_and_under_the_key(work):
    saves = script("plan", 'echo plan > "$VARSMITH_PLAN_FILE"')
    work.manifests(quick("a", saves), quick("b", saves))
    work.run("run", "--all", "plan", "--out", "plans")
    work.run("run", "a", "plan", "--out", "plans")
    assert "holds no plan of stack b" in work.run("run", "b", "apply", "--from", "plans", code=1).err
    path = work / "plans/a.tfplan"
    path.write_text(path.read_text()[:-9])
    assert "is damaged" in work.run("run", "apply", "--from", "plans", code=1).err
    work.setenv(VARSMITH_KEY="another-key-altogether")
    assert "same VARSMITH_KEY" in work.run("run", "apply", "--from", "plans", code=1).err
    assert "no saved plans" in work.run("run", "apply", "--from", "nowhere", code=1).err


def test_a_stack_that_runs_in_its_workspace_is_ignored_with_saved_plans_too(work):
    work.write("far/main.tf", 'terraform {\ncloud {\norganization = "acme"\nworkspaces { name = "prod" }\n}\n}')
    work.manifests(stack("far", module="far"))
    with serving_hcp(work):
        assert outcomes(work, "--all", "plan", "--out", "plans") == {"far": "ignored"}
        assert outcomes(work, "apply", "--from", "plans") == {"far": "ignored"}


def test_var_and_target_are_marked_and_activate_nothing_and_an_old_version_runs(work):
    def active():
        return [each["name"] for each in work.history("a")["versions"] if each["active"]]

    work.manifests(link("a"), quick("b", dependsOn=["a"]))
    work.run("run", "a", *APPLY)
    work.manifests(link("a", word="new"), quick("b", dependsOn=["a"]))
    assert "a has changes that are not applied" in work.run("run", "b", *APPLY, code=1).err
    work.run("run", "a", *APPLY, "-var", "given=typed-", "--", "-target", "terraform_data.it")
    assert (said(work, "a"), active()) == ("typed-new", ["v1"])
    assert work.history("a")["events"][0]["partial"] == ["-var", "-target"]
    assert b"typed-" not in (work / ".varsmith/state.db").read_bytes()
    assert "a was last run with -var, -target" in work.run("run", "b", *APPLY, code=1).err
    work.run("run", "a@v1", *APPLY)
    assert (said(work, "a"), active()) == ("a", ["v1"])


def test_waves_soak_and_since(work):
    fails = script("postapply", f"test ! -e {work / 'broken'}")

    def write(soak, word="w"):
        canary = [{"selector": {"matchLabels": {"ring": "canary"}}, "soak": soak}]
        work.manifests(
            quick("a", fails, labels={"ring": "canary"}, word=word),
            quick("b", labels={"ring": "prod"}, dependsOn=canary),
            quick("c", labels={"ring": "prod"}),
            link("d", suspend=True),
        )

    write("1s")
    work.write("broken", "")
    waves = ("--all", "--waves", "ring=canary,prod", *APPLY)
    assert outcomes(work, *waves, code=1) == {"a": "failed", "b": "skipped", "c": "skipped", "d": "skipped"}
    assert "whose wave comes later" in work.run("run", "--all", "--waves", "ring=prod,canary", *APPLY, code=1).err
    (work / "broken").unlink()
    ran = work.run("run", "--all", *APPLY)
    assert re.search(r"b \| waits \d s for its dependencies to soak", ran.err)
    assert "d | ignored: it is suspended" in ran.err
    write("1h")
    assert "a has yet to soak for another" in work.run("run", "b", *APPLY, code=1).err
    work.run("run", "b", *APPLY, "--force")
    work.commit()
    assert outcomes(work, "--since", "HEAD", "plan") == {}
    write("1h", "changed")
    assert list(outcomes(work, "--since", "HEAD", "plan")) == ["a", "b"]


def test_lines_are_never_mixed_and_markdown_keeps_text_in_code(work):
    def chatter(name):
        return script(
            "plan", f"for n in $(seq 100); do printf {name}; printf {name}; echo {name}; done; printf '```@x'"
        )

    work.manifests(*(quick(name, chatter(name)) for name in "abcd"))
    lines = work.run("run", "--all", "plan").out.partition("\n\n")[0].splitlines()
    assert sorted(lines) == sorted(f"{name} | {text}" for name in "abcd" for text in [*[name * 3] * 100, "```@x"])
    markdown = work.run("run", "a", "plan", "--format", "markdown").out
    assert markdown.startswith("### Varsmith run plan")
    assert "aaa\n```@x\n````\n" in markdown


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["plan"], "name a stack"),
        (["a", "--all", "plan"], "--all takes no"),
        (["a", *APPLY, "--out", "x"], "--out is for"),
        (["a", "plan", "--", "-destroy"], "Use the goal `destroy`"),
        (["a", "plan", "--", "half-a-secret"], "must be a flag"),
        (["--all", "plan", "-var", "wrod=1"], 'Did you mean "word"?'),
        (["a@v9", "plan"], 'no version "v9"'),
        (["--all", "apply"], "no terminal"),
    ],
)
def test_misuse_runs_nothing(work, words, told):
    work.manifests(link("a"), link("b"))
    assert told in work.run("run", *words, code=1).err
    assert not (work / ".varsmith/stacks").exists()


LISTENER = """#!{python}
import os, pathlib, signal, time
heard = pathlib.Path("{folder}", os.environ["TF_WORKSPACE"])
signal.signal(signal.SIGINT, lambda *_: heard.write_text(heard.read_text() + "!"))
heard.write_text("")
while not heard.read_text():
    time.sleep(0.02)
time.sleep(0.7)
print("saved")
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_reaches_each_task_once_and_starts_nothing_new(work, number):
    (work / "heard").mkdir()
    listens = script("plan", LISTENER.format(python=sys.executable, folder=work / "heard"))
    work.manifests(*(quick(name, listens) for name in "abc"))
    with work.start("run", "--all", "plan", "--parallelism", "2", start_new_session=True) as process:
        wait_until(lambda: len(list((work / "heard").iterdir())) == 2)
        os.killpg(process.pid, number)
        out, _ = process.communicate(timeout=60)
    assert {path.name: path.read_text() for path in (work / "heard").iterdir()} == {"a": "!", "b": "!"}
    assert out.count("saved") == 2
    if number == signal.SIGINT:
        assert process.returncode == 1
        assert re.search(r"c +skipped .* interrupted", out)
    wait_until(lambda: not leftovers(work))


def test_a_terminal_shows_progress_and_ctrl_c_ends_a_question(work):
    work.setenv(TERM="xterm", NO_COLOR=None)
    work.manifests(quick("a", script("plan", "sleep 0.6")), quick("b", dependsOn=["a"]))
    ours, theirs = pty.openpty()
    shown = b""
    with work.start("run", "--all", "apply", stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        while b"goes ahead" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=60)
    os.close(ours)
    assert b"0 of 2 stacks ended, 1 running" in shown
    assert "1 declined, 1 skipped" in out


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_a_provider_is_fetched_once_for_all_stacks_and_modules(work, engine):
    """Only init runs, so the provider need not be a program."""
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    package = work.write(
        f"mirror/example.com/acme/thing/terraform-provider-thing_1.0.0_{sys.platform}_{machine}.zip", b""
    )
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("terraform-provider-thing_v1.0.0", "not a program")
    config = work.write(
        "cli.tfrc", f'provider_installation {{\nfilesystem_mirror {{ path = "{work / "mirror"}" }}\n}}\n'
    )
    work.setenv(VARSMITH_ENGINE=engine, TF_CLI_CONFIG_FILE=config)
    work.write(
        "link/needs.tf", 'terraform {\nrequired_providers {\nthing = { source = "example.com/acme/thing" }\n}\n}'
    )
    shutil.copytree(work / "link", work / "other")
    spoils = script("plan", f"echo spoiled > {package}")  # so a second fetch would fail
    stacks = [link(name, taskOptions=[spoils]) for name in "abc"]
    stacks.append(link("d", taskOptions=[spoils], dependsOn=["a"]))
    stacks[3]["spec"]["module"] = {"path": "other"}
    work.manifests(*stacks)
    work.run("run", "--all", "plan")
    programs = list((work / ".varsmith/stacks").glob("*/*/data/providers/*/*/*/*/*/terraform-*"))
    assert (len(programs), len({path.resolve() for path in programs})) == (4, 1)
