"""`exec` on the real engines, and what becomes of signals and of the private files."""

import json
import os
import pty
import signal
import sys
from decimal import Decimal

import pytest

from tests.servers.programs import require, wait_until
from tests.support import secret, stack, variables

PASSWORD = "plain-as-day-4821"
MODULE = """
variable "region" { type = string }
resource "terraform_data" "it" { input = var.region }
output "region" { value = terraform_data.it.output }
"""
# Notes each signal that it gets, and ends when told to.
LISTENER = """
import os, pathlib, signal, sys, time

def note(number, _):
    with open("signals", "a") as file:
        print(signal.Signals(number).name, file=file)

for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    if signal.getsignal(number) is not signal.SIG_IGN:
        signal.signal(number, note)
pathlib.Path("ready").touch()
deadline = time.monotonic() + 60
while not os.path.exists("stop") and time.monotonic() < deadline:
    time.sleep(0.01)
sys.exit(7)
"""


@pytest.fixture(params=["tofu", "terraform"])
def engine(request, work):
    require(request.param)
    work.setenv(VARSMITH_ENGINE=request.param)
    return request.param


def leftovers(work):
    return list(work.folder.parent.glob("tmp/varsmith-*"))


def outputs(path):
    return {name: each["value"] for name, each in json.loads(path.read_text(), parse_float=Decimal)["outputs"].items()}


def test_each_subcommand_gets_the_values(work, engine):
    work.write("the module/main.tf", MODULE)
    work.write("the module/terraform.tfvars", 'region = "weaker"')
    work.manifests(stack(module="the module", vars={"region": "north"}))
    awkward = work.folder.parent / "tmp/it's a $folder"
    awkward.mkdir()
    work.setenv(TMPDIR=awkward)

    def call(*words, **options):
        return work.run("exec", "--", engine, *words, **options).out

    call("init")
    assert '"north"' in call("plan", "-detailed-exitcode", code=2)
    assert '"typed"' in call("plan", "-var", "region=typed")
    call("import", "terraform_data.it", "an-id")
    assert call("state", "list") == "terraform_data.it\n"
    call("apply", "-auto-approve")
    assert call("output", "-raw", "region") == "north"
    with work.write("question", "upper(var.region)\n").open() as question:
        assert work.spawn("exec", "--", engine, "console", stdin=question).out == '"NORTH"\n'
    assert "1 destroyed" in call("destroy", "-auto-approve", "-input=false")
    assert not list(awkward.glob("varsmith-*"))
    assert not (work / ".varsmith").exists()


def test_a_saved_plan_keeps_its_own_values_and_gets_the_ephemeral_ones(work, engine):
    work.write("main.tf", MODULE + variables(token="type = string;ephemeral = true"))
    work.manifests(stack(module=".", vars={"region": "planned", "token": "first"}))
    work.run("exec", "--", engine, "plan", "-out=saved")
    work.manifests(stack(module=".", vars={"region": PASSWORD, "token": "second"}))
    assert PASSWORD not in work.run("exec", "--", engine, "apply", "-input=false", "saved").text
    assert outputs(work / "terraform.tfstate") == {"region": "planned"}


def test_values_that_lost_do_not_spoil_a_saved_plan(work, engine):
    work.write("main.tf", MODULE + variables(size="", count_of="type = number"))
    work.write("terraform.tfvars", 'size = "weaker"')
    work.setenv(TF_VAR_region="weaker")
    given = [{"env": [{"name": "TF_VAR_count_of", "value": "3"}]}]
    work.manifests(stack(module=".", vars={"region": "north", "size": "large"}, variables=given))
    work.run("exec", "--", engine, "plan", "-out=saved")
    work.run("exec", "--", engine, "apply", "saved")
    assert outputs(work / "terraform.tfstate") == {"region": "north"}


def test_a_saved_plan_needs_no_values_at_hand(work):
    work.write("m/main.tf", MODULE)
    work.run("exec", "m", "-var", "region=north", "--", "tofu", "-chdir=m", "plan", "-out=saved")
    work.run("exec", "m", "--", "tofu", "-chdir=m", "apply", "saved")
    assert outputs(work / "m/terraform.tfstate") == {"region": "north"}


def test_a_wrappers_last_word_is_not_taken_for_a_saved_plan(work):
    work.write("m/main.tf", MODULE)
    work.write("m/settings.yaml", "")
    work.write("deploy", '#!/bin/sh\ntofu "$1" -auto-approve -input=false\n').chmod(0o755)
    work.run("exec", "m", "-var", "region=north", "--", "./deploy", "apply", "settings.yaml")
    assert outputs(work / "m/terraform.tfstate") == {"region": "north"}


def test_an_encrypted_state_gets_its_passphrase_in_every_subcommand(work):
    encryption = """
        terraform {
          encryption {
            key_provider "pbkdf2" "key" {
              passphrase = var.passphrase
              iterations = 200000
            }
            method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
            state { method = method.aes_gcm.method }
          }
        }
    """
    work.write("main.tf", MODULE + encryption + variables(passphrase="sensitive = true"))
    work.manifests(stack(module=".", workspace="prod", vars={"region": "north", "passphrase": PASSWORD}))
    work.run("run", "app", "apply", "--auto-approve")
    work.run("exec", "--", "tofu", "plan", "-replace=terraform_data.it", "-out=saved")
    work.run("exec", "--", "tofu", "apply", "-input=false", "saved")
    assert work.run("exec", "--", "tofu", "state", "list").out == "terraform_data.it\n"
    assert "north" not in (work / "terraform.tfstate.d/prod/terraform.tfstate").read_text()


AWKWARD = {
    "template": {"foo": "a ${b} %{c} d=e"},
    "policy": '{"Resource": "arn:${aws:username}\\n"}\n' * 30_000,
    "number": 123456789012345678901234567890,
    "nothing": None,
    "word": "null",
    "blank": "",
    "no_items": [],
    "no_keys": {},
    "unusual": "caf\u00e9 \U0001f600 \t\r\n $${x} 'q' \\",
}


@pytest.mark.parametrize(
    "words",
    [["exec", "--", "{}", "apply", "-auto-approve"], ["run", "app", "apply", "--auto-approve"]],
    ids=["exec", "run"],
)
def test_awkward_values_reach_the_engine_unchanged(work, engine, words):
    assert len(AWKWARD["policy"]) > 2**20
    seen = ", ".join(f"{name} = var.{name}" for name in AWKWARD)
    declared = variables(**dict.fromkeys(AWKWARD, 'default = "the default"'))
    work.write("main.tf", declared + f'output "seen" {{\nvalue = {{ {seen} }}\nsensitive = true\n}}\n')
    work.manifests(stack(module=".", vars=AWKWARD))
    work.run(*(word.format(engine) for word in words))
    assert outputs(work / "terraform.tfstate") == {"seen": AWKWARD}


def test_terragrunt_runs_each_subcommand_with_the_values(work, engine):
    work.setenv(TG_TF_PATH=require(engine), TG_NON_INTERACTIVE="true")
    work.write("m/main.tf", MODULE + variables(size="") + 'output "size" { value = var.size }\n')
    work.write(
        "live/terragrunt.hcl",
        f"""
        terraform {{ source = "../m" }}
        inputs = {{ region = "weaker", size = "small" }}
        remote_state {{
          backend  = "local"
          generate = {{ path = "backend.tf", if_exists = "overwrite" }}
          config   = {{ path = "{work / "live.tfstate"}" }}
        }}
        """,
    )
    work.manifests(stack(module="m", vars={"region": "north"}))
    work.monkeypatch.chdir(work / "live")

    def call(*words):
        return work.run("exec", "--", require("terragrunt"), *words).out

    call("import", "terraform_data.it", "an-id")
    assert '"north"' in call("plan", f"-out={work / 'saved'}")
    call("apply", work / "saved")
    assert outputs(work / "live.tfstate") == {"region": "north", "size": "small"}
    work.manifests(stack(module="m", vars={"region": "south"}))
    call("apply", "-auto-approve")
    assert outputs(work / "live.tfstate")["region"] == "south"
    with work.write("question", "upper(var.region)\n").open() as question:
        assert '"SOUTH"' in work.spawn("exec", "--", "terragrunt", "run", "--", "console", stdin=question).out
    assert "1 destroyed" in call("destroy", "-auto-approve")
    assert not leftovers(work)


def test_a_terragrunt_dependency_keeps_its_own_state(work):
    require("terragrunt")
    backend = 'terraform {{\nbackend "local" {{ path = "{}" }}\n}}\n'
    work.write("network/main.tf", backend.format(work / "network.tfstate") + 'output "id" { value = "net-1" }\n')
    work.write("network/terragrunt.hcl", "")
    work.write(
        "app/main.tf",
        backend.format(work / "app.tfstate") + MODULE + 'variable "id" {}\noutput "id" { value = var.id }',
    )
    unit = 'dependency "network" { config_path = "../network" }\ninputs = { id = dependency.network.outputs.id }\n'
    work.write("app/terragrunt.hcl", unit)
    work.manifests(stack(module="app", vars={"region": "north"}), stack("other", module="app", workspace="other"))
    work.run("exec", "./network", "--", "terragrunt", "apply", "-auto-approve")
    work.run("exec", "app", "--", "terragrunt", "apply", "-auto-approve")
    assert outputs(work / "app.tfstate") == {"id": "net-1", "region": "north"}


def test_the_command_gets_the_stacks_environment_and_a_private_file(work):
    work.write("main.tf", variables(password="sensitive = true"))
    spec = {
        "vars": {"password": PASSWORD},
        "variables": [{"env": [{"name": "SHARED", "value": "$(x) y"}]}],
        "credentials": [{"secretNameRef": {"name": "cloud"}}],
        "taskOptions": [{"for": ["*"], "env": [{"name": "ONLY_TASKS", "value": "1"}]}],
    }
    work.manifests(stack(module=".", **spec), secret("cloud", ACCESS_KEY="the-key"))
    probe = """
        import json, os
        path = os.environ["VARSMITH_VAR_FILE"]
        modes = os.stat(path).st_mode, os.stat(os.path.dirname(path)).st_mode
        print(json.dumps([dict(os.environ), *modes, open(path).read()]))
    """
    environ, *modes, content = work.run("exec", "--", sys.executable, work.write("probe.py", probe)).json
    assert [mode & 0o777 for mode in modes] == [0o600, 0o700]
    assert json.loads(content) == {"password": PASSWORD}
    assert (environ["SHARED"], environ["ACCESS_KEY"], environ.get("ONLY_TASKS")) == ("$(x) y", "the-key", None)
    assert PASSWORD not in str(environ)
    assert not leftovers(work)


def test_the_exit_code_is_the_commands(work):
    work.write("main.tf", variables(region='default = "north"'))
    work.run("exec", "--", "sh", "-c", "exit 42", code=42)
    work.run("exec", "--", "sh", "-c", "kill -KILL $$", code=137)
    assert "cannot run tofy: No such file" in work.run("exec", "--", "tofy", code=1).err
    assert not leftovers(work)


def test_the_command_does_not_run_without_its_values(work):
    work.write("main.tf", MODULE)
    assert '"region" has no value' in work.run("exec", "--", "touch", "ran", code=1).err
    work.setenv(VAULT_ADDR="http://127.0.0.1:1")
    work.manifests(stack(module=".", vars={"region": "north"}, varsFrom=[{"kind": "Vault", "path": "app"}]))
    assert "error: the command was not run" in work.run("exec", "--offline", "--", "touch", "ran", code=1).err
    work.manifests(stack(module=".", variables=[{"env": [{"name": "TF_VAR_region", "value": "x" * 2**21}]}]))
    assert "TF_VAR_region may be too large" in work.run("exec", "--", "touch", "ran", code=1).err
    assert not (work / "ran").exists()


@pytest.fixture
def listening(work):
    """Starts `exec` in a session of its own, on a command that notes signals."""
    work.write("main.tf", variables(region='default = "north"'))
    work.write("listener.py", LISTENER)

    def start(*wrapper, **options):
        process = work.start("exec", "--", *wrapper, sys.executable, "listener.py", start_new_session=True, **options)
        wait_until((work / "ready").exists)
        return process

    yield start
    (work / "stop").touch()


def heard(work, process):
    """The signals, once the first has arrived and the command has been stopped."""
    wait_until((work / "signals").exists)
    (work / "stop").touch()
    process.communicate(timeout=60)
    assert not leftovers(work)
    return (work / "signals").read_text().split()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_to_our_group_reaches_the_command_once(work, listening, name):
    process = listening()
    os.killpg(process.pid, signal.Signals[name])
    assert heard(work, process) == [name]
    assert process.returncode == 7


def test_ctrl_c_at_a_terminal_reaches_the_command_once(work, listening):
    keyboard, terminal = pty.openpty()
    # Opening a terminal makes it the controlling one of a new session.
    process = listening(preexec_fn=lambda: os.open(os.ttyname(terminal), os.O_RDWR))
    os.write(keyboard, b"\x03")
    assert heard(work, process) == ["SIGINT"]
    assert process.returncode == 7
    os.close(keyboard)
    os.close(terminal)


def test_an_engine_is_interrupted_when_its_wrapper_dies_of_a_signal(work, listening):
    process = listening("sh", "-c", '"$@"; true', "sh")
    process.terminate()
    assert heard(work, process) == ["SIGINT"]
    assert process.returncode == 128 + signal.SIGTERM


def test_a_hang_up_stays_ignored_under_nohup(work, listening):
    process = listening(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    process.terminate()
    assert heard(work, process) == ["SIGTERM"]


def test_the_private_file_is_removed_even_after_sigkill(work, listening):
    with listening() as process:
        assert leftovers(work)
        os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not leftovers(work))
