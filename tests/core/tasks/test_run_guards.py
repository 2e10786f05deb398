"""`run` on a shared store and state: what it refuses, what it makes active, and what a kill leaves."""

import json
import random
import signal
import time

import pytest

from tests.running import MODULE, apply, backend, events, leftovers, region, script
from tests.servers.programs import require, wait_until
from tests.services import hidden
from tests.support import KEY, stack, variables

TOKEN = "plain-as-day-4821"
OTHER_KEY = "another-key-than-the-teams"


@pytest.fixture(autouse=True)
def module(work):
    require("tofu")
    work.write("m/main.tf", MODULE + variables(token='default = ""'))


def quick(**spec):
    """A stack whose tasks are only noted."""
    return stack(module="m", taskOptions=[script("*", 'echo "$VARSMITH_TASK" >> ../../tasks')], **spec)


def tasks_begun(work):
    path = work.folder.parent / "tasks"
    begun = path.exists()
    path.unlink(missing_ok=True)
    return begun


def active(work):
    return [each["name"] for each in work.history()["versions"] if each["active"]]


def test_a_clone_that_is_behind_cannot_undo_an_apply(work, tmp_path):
    work.setenv(VARSMITH_STORE=tmp_path / "shared.db")
    work.write("m/backend.tf", backend(body=f'path = "{tmp_path}/shared.tfstate"'))
    work.manifests(stack(module="m", vars={"region": "west"}))
    work.commit()
    work.git("clone", "--quiet", str(work.folder), str(tmp_path / "behind"))
    work.manifests(stack(module="m", vars={"region": "south"}))
    work.commit()
    apply(work)
    work.monkeypatch.chdir(tmp_path / "behind")
    for goal in ("apply", "destroy"):
        refused = apply(work, goal=goal, code=1)
        assert ("behind the last apply" in refused.err, refused.out) == (True, "")
    assert "warning: this checkout is behind" in work.run("run", "app", "plan").err
    assert region(work, tmp_path / "shared.tfstate") == "south"
    apply(work, "app", "--force")
    assert region(work, tmp_path / "shared.tfstate") == "west"


def test_another_key_runs_nothing_and_calls_no_secret_changed(work):
    work.manifests(quick(vars=[hidden("token", TOKEN)]))
    apply(work)
    assert tasks_begun(work)
    work.manifests(quick(vars=[hidden("token", TOKEN)], targets=[{"file": {"path": "out.tfvars"}}]))
    work.setenv(VARSMITH_KEY=OTHER_KEY)
    commands = ["run app apply --auto-approve", "run app plan", "diff app@v1 app", "promote app v1 --auto-approve"]
    for command in commands:
        ran = work.run(*command.split(), code=1)
        assert "the stored secrets are under key" in ran.err
        assert "token" not in ran.text
    assert (tasks_begun(work), events(work)) == (False, [("run apply", "succeeded", "v1")])
    apply(work, "app", "--adopt")
    assert "under key" in work.run("diff", "app@v1", "app@v2", code=1).err
    work.setenv(VARSMITH_PREVIOUS_KEYS=KEY)
    assert "No differences" in work.run("diff", "app@v1", "app@v2").out


def test_a_damaged_store_stops_the_run_before_its_first_task(work):
    work.manifests(quick())
    apply(work)
    assert tasks_begun(work)
    work.write(".varsmith/state.db", (work / ".varsmith/state.db").read_bytes()[:5000])
    assert "state.db is damaged" in apply(work, code=1).err
    assert not tasks_begun(work)


def test_only_a_successful_apply_makes_a_version_active(work):
    work.manifests(quick(vars={"region": "west"}))
    work.run("run", "app", "plan")
    assert active(work) == []
    apply(work)
    assert (active(work), "No changes" in work.run("plan").out) == (["v1"], True)
    work.manifests(stack(module="m", vars={"region": "south"}, taskOptions=[script("apply", "false")]))
    apply(work, code=1)
    assert active(work) == ["v1"]
    work.manifests(quick(vars={"region": "south"}))
    apply(work, goal="destroy")
    assert active(work) == []


def test_a_run_leaves_it_to_the_targets_to_say_what_is_active(work):
    work.manifests(quick(targets=[{"file": {"path": "out.tfvars"}}]))
    apply(work)
    assert active(work) == []


def test_promote_and_waves_claim_nothing_for_a_stack_with_no_target(work):
    def write(value):
        production = stack("prod", {"ring": "prod"}, vars={"region": value}, targets=[{"file": {"path": "p.tfvars"}}])
        work.manifests(quick(labels={"ring": "canary"}, vars={"region": value}), production)

    write("west")
    apply(work)
    write("south")
    waves = ("--waves", "ring=canary,prod")
    assert "varsmith run app apply" in work.apply(*waves, code=1).err
    assert (active(work), (work / "p.tfvars").exists()) == (["v1"], False)
    apply(work)
    work.apply(*waves)
    assert "south" in (work / "p.tfvars").read_text()
    assert "would deliver nothing" in work.run("promote", "app", "v1", "--auto-approve", code=1).err
    assert active(work) == ["v2"]


@pytest.mark.parametrize("command", [["apply"], ["run", "app", "apply"]])
@pytest.mark.parametrize(
    ("name", "text", "dirty"),
    [
        ("m/main.tf", MODULE, True),
        ("m/new.tf", "", True),
        ("more.varsmith.yaml", "", True),
        ("notes.txt", "not read by anything", False),
        ("out.tfvars", "# Written by Varsmith for default/app; edits will be lost.\n", False),
    ],
)
def test_a_dirty_checkout_is_recorded_as_such(work, command, name, text, dirty):
    work.manifests(quick(vars={"region": "west"}, targets=[{"file": {"path": "out.tfvars"}}]))
    commit = work.commit()
    work.write(name, text)
    work.run(*command, "--auto-approve")
    (event,) = work.history()["events"]
    assert (event["commit"], event["dirty"]) == (commit, dirty)
    assert (f"{commit[:7]}-dirty" in work.run("history", "app").out) == dirty


def test_the_clean_commit_is_warned_before_it_undoes_a_dirty_apply(work):
    work.manifests(quick(vars={"region": "west"}))
    work.commit()
    work.manifests(quick(vars={"region": "south"}))
    apply(work)
    work.git("checkout", "--", ".")
    assert "may undo them" in apply(work).err


def test_an_actor_whose_name_is_not_utf8(work):
    work.setenv(VARSMITH_ACTOR="ren\udce9")
    work.manifests(quick())
    apply(work)
    assert work.history()["events"][0]["who"] == "ren?"


SLOW = """
resource "terraform_data" "slow" {
  depends_on = [terraform_data.it]
  provisioner "local-exec" { command = "touch began; sleep 60" }
}
"""


@pytest.mark.parametrize("first", [None, signal.SIGINT])
def test_a_killed_varsmith_leaves_the_engine_to_save_its_state(work, first):
    work.write("m/slow.tf", SLOW)
    farewell = (
        'trap \'sleep 1; echo "leaving $(cat "$VARSMITH_VAR_FILE")"\' INT\ntofu apply "$VARSMITH_PLAN_FILE" || true'
    )
    work.manifests(stack(module="m", vars=[hidden("token", TOKEN)], taskOptions=[script("apply", farewell)]))
    with work.start("run", "app", "apply", "--auto-approve", start_new_session=True) as process:
        wait_until((work / "m/began").exists, timeout=90)
        assert work.history()["events"] == []  # it is alive
        if first:
            process.send_signal(first)
            time.sleep(0.2)
        process.kill()
        text = "".join(process.communicate(timeout=50))
    assert (text.count("Interrupt received"), "Two interrupts" in text) == (1, False)
    assert ('"token": "(sensitive)"' in text, TOKEN in text) == (True, False)
    assert "north" in (work / "m/terraform.tfstate").read_text()
    assert not (work / "m/.terraform.tfstate.lock.info").exists()
    wait_until(lambda: not leftovers(work))
    for _ in range(2):
        logged = [(each["action"], each["outcome"], each["detail"]) for each in work.history()["events"]]
        assert logged == [("run apply", "failed", "interrupted")]
    assert active(work) == []


@pytest.mark.parametrize("seed", range(3))
def test_signals_at_random_moments_lose_no_state_and_no_run(work, seed):
    chance = random.Random(seed)
    work.write("m/more.tf", 'resource "terraform_data" "many" {\ncount = 20\ninput = var.region\n}\n')
    state = work / "m/terraform.tfstate"
    work.manifests(stack(module="m", vars={"region": "first"}))
    apply(work)
    for turn in range(4):
        work.manifests(stack(module="m", vars={"region": f"turn-{turn}"}))
        with work.start("run", "app", "apply", "--auto-approve", start_new_session=True) as process:
            task = chance.choice(["setup", "init", "plan", "apply", "apply"])
            next(line for line in process.stderr if line == f"app: {task}\n")
            time.sleep(chance.uniform(0, 0.15))
            process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP]))
            process.communicate(timeout=60)
        assert sum(len(each["instances"]) for each in json.loads(state.read_text())["resources"]) == 21
        assert len(events(work)) == turn + 2
        if active(work) == [f"v{turn + 2}"]:
            assert region(work) == f"turn-{turn}"
    apply(work)
    assert (region(work), active(work)) == ("turn-3", ["v5"])
    wait_until(lambda: not leftovers(work))
