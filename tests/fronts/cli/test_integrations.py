"""Shell completion in real bash, the pre-commit hook, and the steps of the CI recipe."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from tests.servers.hcp import HcpServer
from tests.servers.programs import require
from tests.support import KEY, REPOSITORY, layer, secret, stack, variables


@pytest.fixture(autouse=True)
def installed(work):
    work.setenv(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


# Completion


def completed(work, *lines):
    """Each line after a press of Tab, through bash's own line editor."""
    script = work.write("../completion.bash", work.run("completion", "bash").out.encode())
    keys = f"source {shlex.quote(str(script))}\n" + "".join(f"{line}\t\x01echo \n" for line in lines)
    shell = [require("bash"), "--norc", "--noprofile", "-i"]
    environment = os.environ | {"INPUTRC": os.devnull, "TERM": "dumb"}
    done = subprocess.run(shell, input=keys, env=environment, capture_output=True, text=True, start_new_session=True)
    assert "error" not in done.stderr
    return done.stdout.splitlines()


def test_completion_in_bash(work):
    work.manifests(stack("prod-eu"), stack("canary", namespace="team"))
    work.write("modules/cluster/main.tf", "")
    work.write("values.tfvars", "")
    expected = {
        "varsmith expl": "varsmith explain",
        "varsmith copy-": "varsmith copy-store",
        "varsmith apply --auto": "varsmith apply --auto-approve",
        "varsmith plan --format mar": "varsmith plan --format markdown",
        "varsmith history pr": "varsmith history prod-eu",
        "varsmith plan prod-eu te": "varsmith plan prod-eu team/canary",
        "varsmith run prod-eu des": "varsmith run prod-eu destroy",
        "varsmith resolve -var-file val": "varsmith resolve -var-file values.tfvars",
        "varsmith init mod": "varsmith init modules/",
        "varsmith check modules/cl": "varsmith check modules/cluster/",
    }
    assert completed(work, *expected) == list(expected.values())


def test_completion_is_silent_about_a_broken_manifest(work):
    work.write("varsmith.yaml", "kind: [")
    assert completed(work, "varsmith history pr") == ["varsmith history pr"]


@pytest.mark.parametrize("shell", ["zsh", "fish", "tcsh"])
def test_the_other_shells_scripts_know_the_commands(work, shell):
    script = work.run("completion", shell).out
    assert [word for word in ("promote", "auto-approve", "completion stacks") if word not in script] == []


# pre-commit


def test_the_hook_stops_a_commit_that_breaks_a_stack(work):
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    assert (hook["always_run"], hook["pass_filenames"]) == (True, False)
    work.write("infra/m/main.tf", variables(size="type = number", remote=""))
    with HcpServer() as hcp:
        work.setenv(TFE_ADDRESS=hcp.url, TFE_TOKEN=hcp.token, VARSMITH_KEY=None)
        targets = [{"workspace": {"organization": "acme", "name": "app"}}]
        work.commit()
        work.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {hook['entry']} -f infra\n").chmod(0o755)

        work.manifests(stack(module="m", vars={"size": 3}, targets=targets), name="infra/varsmith.yaml")
        good = work.commit()
        work.manifests(stack(module="m", vars={"size": "many"}, targets=targets), name="infra/varsmith.yaml")
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            work.commit()
    assert re.search(r"error: size .*number.*\n  infra/varsmith.yaml:10", refusal.value.stderr)
    assert work.git("rev-parse", "HEAD") == good
    assert hcp.requests == []


# The CI recipe


class Job(NamedTuple):
    ran: dict  # each step's name, and its exit code
    log: str


class Workflow:
    """Runs the recipe's own steps, all but those that install. Each job gets a fresh clone and an empty home."""

    def __init__(self, work, event, secrets):
        self.work, self.folder = work, work.folder.parent / f"{event}-{len(list(work.folder.parent.iterdir()))}"
        self.recipe = yaml.safe_load((REPOSITORY / "examples/ci/github.yml").read_text())
        self.context = {"github.event_name": event, "github.event.pull_request.html_url": "https://example.com/pull/1"}
        self.context |= {f"secrets.{name}": text for name, text in secrets.items()}
        self.summary, self.comment = self.folder / "summary.md", self.folder / "comment.md"
        gh = self.folder / "bin/gh"
        gh.parent.mkdir(parents=True)
        gh.write_text(f'#!/bin/sh\n{{ echo "$*"; cat; }} >{shlex.quote(str(self.comment))}\n')
        gh.chmod(0o755)

    def evaluate(self, expression):
        expression = expression.removeprefix("${{").removesuffix("}}").replace("!cancelled()", "True")
        expression = re.sub(r"\w+(\.\w+)+", lambda name: repr(self.context.get(name[0], "")), expression)
        return eval(expression.replace("&&", "and").replace("||", "or").strip())

    def expand(self, mapping):
        values = {name: self.evaluate(text) for name, text in mapping.items()}
        return {name: str(value).lower() if isinstance(value, bool) else value for name, value in values.items()}

    def run(self, name):
        job, home, ran, log = self.recipe["jobs"][name], self.folder / name, {}, ""
        if not self.evaluate(job.get("if", "True")):
            return None
        self.work.git("clone", "--quiet", ".", str(home / "clone"))
        environment = self.expand(self.recipe["env"] | job.get("env", {}))
        self.context |= {f"env.{name}": text for name, text in environment.items()}
        environment |= {
            "HOME": str(home),
            "PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(home),
            "GITHUB_OUTPUT": str(home / "output"),
            "GITHUB_STEP_SUMMARY": str(self.summary),
        }
        for step in (each for each in job["steps"] if "run" in each and each["name"] != "Install"):
            condition, outcome = step.get("if", "True"), "skipped"
            if (not any(ran.values()) or "cancelled()" in condition) and self.evaluate(condition):
                (home / "output").write_text("")
                done = subprocess.run(
                    [require("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                    cwd=home / "clone",
                    env=os.environ | environment | self.expand(step.get("env", {})),
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                )
                ran[step["name"]], log = done.returncode, log + done.stdout + done.stderr
                outcome = "failure" if done.returncode else "success"
                for key, text in re.findall(r"(\w+)=(.*)", (home / "output").read_text()):
                    self.context[f"steps.{step['id']}.outputs.{key}"] = text
            self.context[f"steps.{step.get('id')}.outcome"] = outcome
        self.context |= {f"needs.{name}.outputs.{k}": text for k, text in self.expand(job.get("outputs", {})).items()}
        return Job(ran, log)


@pytest.fixture
def hcp(work):
    with HcpServer() as server:
        server.add_workspace("app")
        work.setenv(TFE_ADDRESS=server.url)
        server.secrets = {"VARSMITH_KEY": KEY, "TFE_TOKEN": server.token}
        yield server


def push(work, **values):
    work.write("m/main.tf", variables(size="type = number", note='default = ""', password="sensitive = true"))
    targets = [{"workspace": {"organization": "acme", "name": "app"}}]
    work.manifests(
        stack(module="m", vars=values, targets=targets),
        layer("global", selector={}, varsFrom=[{"kind": "Secret", "name": "database"}]),
        secret("database", password="hunter2"),
    )
    work.commit()


def test_from_a_pull_request_to_the_workspace(work, hcp):
    push(work, size=3, note="Plan 0000: $(touch made) @team")
    review = Workflow(work, "pull_request", hcp.secrets)
    job = review.run("plan")
    assert job.ran == {"Check": 0, "Plan": 0, "Comment": 0}
    comment = review.comment.read_text()
    assert comment.startswith("pr comment https://example.com/pull/1 --body-file -\n### Varsmith plan")
    assert "size = 3" in comment
    assert "hunter2" not in comment + job.log
    assert review.run("apply") is None
    assert not hcp.writes

    merge = Workflow(work, "push", hcp.secrets)
    assert merge.run("plan").ran == {"Check": 0, "Plan": 0}
    assert f"Plan {merge.context['needs.plan.outputs.digest']}: 3 to add" in merge.summary.read_text()
    assert merge.run("apply").ran == {"Apply": 0}
    assert hcp.values("app") == {"size": "3", "note": "Plan 0000: $(touch made) @team", "password": "hunter2"}

    idle = Workflow(work, "push", hcp.secrets)
    assert idle.run("plan").ran == {"Check": 0, "Plan": 0}
    assert idle.run("apply") is None


def test_a_plan_that_has_changed_since_its_review_is_not_applied(work, hcp):
    push(work, size=3)
    merge = Workflow(work, "push", hcp.secrets)
    merge.run("plan")
    hcp.set_variable("app", "size", "5")
    job = merge.run("apply")
    assert job.ran == {"Apply": 1}
    assert "not the expected" in job.log
    assert not hcp.writes


def test_a_fork_gets_annotations_without_secrets(work, hcp):
    push(work, size="many")
    job = Workflow(work, "pull_request", {}).run("plan")
    assert job.ran == {"Check without secrets": 1}
    assert re.match(r"::error file=varsmith.yaml,line=10,col=\d+,title=varsmith type::size ", job.log)
    push(work, size=3)
    assert Workflow(work, "pull_request", {}).run("plan").ran == {"Check without secrets": 0}
    assert hcp.requests == []


def test_main_without_the_key_fails(work, hcp):
    push(work, size=3)
    job = Workflow(work, "push", {}).run("plan")
    assert job.ran == {"Check": 1}
    assert "VARSMITH_KEY: Add it" in job.log


def test_a_failed_plan_is_posted_too_and_a_long_one_is_cut(work, hcp):
    push(work, size=3, note="x" * 70_000)
    hcp.set_variable("app", "password", "someone's", sensitive=True)
    review = Workflow(work, "pull_request", hcp.secrets)
    assert review.run("plan").ran == {"Check": 0, "Plan": 1, "Comment": 0}
    assert "1 stack cannot be applied" in review.comment.read_text()
    assert review.comment.stat().st_size < 1000 < 70_000 < review.summary.stat().st_size
