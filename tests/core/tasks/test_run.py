"""`run` on the real engines: tasks, approval, masking and interruption."""

import json
import os
import pty
import signal

import pytest

from tests.running import MODULE, apply, env, events, leftovers, region, script
from tests.servers.programs import require, wait_until
from tests.support import KEY, config_map, layer, secret, stack, variables
from varsmith.model.manifest.schema import APPLY_TASKS

PASSWORD = "plain-as-day-4821"


@pytest.fixture(autouse=True)
def module(work):
    require("tofu")
    work.write("m/main.tf", MODULE)


# Tasks


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_plan_apply_and_destroy_are_logged_against_their_versions(work, engine):
    work.setenv(VARSMITH_ENGINE=engine, TF_VAR_region="weaker")
    work.manifests(stack(module="m", vars={"region": "west"}))
    planned = work.run("run", "app", "plan")
    assert '"west"' in planned.out
    assert "\x1b" not in planned.text
    assert not (work / "m/terraform.tfstate").exists()
    work.manifests(stack(module="m", vars={"region": "south"}))
    apply(work, "app")
    assert region(work) == "south"
    assert "1 destroyed" in apply(work, goal="destroy").out
    assert events(work) == [
        ("run plan", "succeeded", "v1"),
        ("run apply", "succeeded", "v2"),
        ("run destroy", "succeeded", "v2"),
    ]
    assert not leftovers(work)


def test_a_stack_adds_variables_and_keeps_the_layers_scripts_and_proxy(work):
    note = f'echo "$VARSMITH_TASK $TF_VAR_s3_bucket $TF_VAR_region $HTTPS_PROXY" >> {work / "seen"}\n'
    work.write("bin/tofu", f'#!/bin/sh\n{note}exec {require("tofu")} "$@"\n').chmod(0o755)
    work.setenv(PATH=f"{work / 'bin'}{os.pathsep}{os.environ['PATH']}")
    work.write("m/more.tf", variables(s3_bucket=""))
    hooks = [name for name in APPLY_TASKS if name.startswith(("pre", "post"))]
    options = [
        script("setup", f"{note}echo the platform sets up"),
        script("plan", "echo the platform plans\ntofu plan -input=false"),
        script(" ".join([*hooks, "setup-delete", *(f"{hook}-delete" for hook in hooks)]), note),
        {"for": ["*"], "env": env(HTTPS_PROXY="http://127.0.0.1:1")},
    ]
    added = [{"env": env(TF_VAR_s3_bucket="test-bucket")}, {"envFrom": [{"configMapRef": {"name": "values"}}]}]
    work.manifests(
        layer("platform", selector={}, taskOptions=options),
        stack(module="m", variables=added),
        config_map("values", TF_VAR_region="west"),
    )
    applied = apply(work).out
    assert "the platform sets up" in applied
    assert applied.count("the platform plans") == applied.count("Plan: 1 to add") == 1
    assert region(work) == "west"
    assert "the platform" not in apply(work, goal="destroy").out
    assert region(work) is None
    tasks = [*APPLY_TASKS, *(f"{name}-delete" for name in APPLY_TASKS)]
    assert (work / "seen").read_text().splitlines() == [f"{task} test-bucket west http://127.0.0.1:1" for task in tasks]


def test_options_add_up_and_the_last_script_and_entry_win(work):
    show = 'echo "$VARSMITH_TASK: $A $B $C ${P_ONE-} ${USER_KEY:+key} ${OTHER-unset}"'
    platform = layer(
        "platform",
        selector={},
        variables=[{"env": env(A="layer", B="layer")}],
        credentials=[{"secretNameRef": {"name": "cloud", "key": "USER_KEY"}}],
        taskOptions=[script("*", show, env=env(B="option", C="layer")), script("plan", "exit 1")],
    )
    options = [
        script("plan", show, env=env(C="plan"), envFrom=[{"configMapRef": {"name": "more"}, "prefix": "P_"}]),
        {"for": ["postplan"], "env": env(C="hook")},
    ]
    app = stack(module="m", variables=[{"env": env(A="stack")}], taskOptions=options)
    work.manifests(platform, app, secret("cloud", USER_KEY=PASSWORD, OTHER="other"), config_map("more", ONE="1"))
    assert work.run("run", "app", "plan").out.splitlines() == [
        "setup: stack option layer  key unset",
        "init: stack option layer  key unset",
        "plan: stack option plan 1 key unset",
        "postplan: stack option hook  key unset",
    ]


def test_scripts_come_from_files_and_config_maps(work):
    work.write("my scripts/setup", b"\xef\xbb\xbf#!/usr/bin/env python3\r\nprint('from a file')\r\n")
    absent = {"name": "scripts", "key": "absent"}
    options = [
        {"for": ["setup"], "script": {"path": "my scripts/setup"}},
        {"for": ["init"], "script": {"configMapSelector": {"name": "scripts", "key": "init"}}},
        script("plan", "basename $PWD"),
        {"for": ["plan", "postplan"], "script": {"configMapSelector": absent | {"optional": True}}},
    ]
    scripts = config_map("scripts", init="echo from a ConfigMap")
    work.manifests(stack(module="m", taskOptions=options), scripts)
    assert work.run("run", "app", "plan").out == "from a file\nfrom a ConfigMap\nm\n"
    options[-1]["script"]["configMapSelector"] = absent
    work.manifests(stack(module="m", taskOptions=options), scripts)
    ran = work.run("run", "app", "plan", code=1)
    assert 'ConfigMap scripts has no key "absent"' in ran.err
    assert not ran.out


def test_a_failed_task_stops_the_rest(work):
    work.manifests(stack(module="m", taskOptions=[script("postinit", "(exit 3)\necho went on")]))
    ran = apply(work, code=1)
    assert "task postinit failed with exit code 3" in ran.err
    assert "went on" not in ran.out
    assert "Plan:" not in ran.out
    assert events(work) == [("run apply", "failed", "v1")]
    assert not leftovers(work)


def test_a_background_process_does_not_hold_up_the_run(work):
    waiter = f"(for n in $(seq 600); do [ -e {work / 'stop'} ] && break; sleep 0.1; done; touch ended) &"
    work.manifests(stack(module="m", taskOptions=[script("preinit", waiter)]))
    assert "Plan: 1 to add" in work.spawn("run", "app", "plan").out
    assert not (work / "m/ended").exists()
    (work / "stop").touch()


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_a_script_that_applies_during_destroy_creates_nothing(work, engine):
    work.manifests(
        stack(module="m", taskOptions=[script("apply apply-delete", "$VARSMITH_ENGINE apply -auto-approve")])
    )
    apply(work, "app", "--engine", engine)
    assert "1 destroyed" in apply(work, "app", "--engine", engine, goal="destroy").out


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_the_apply_gets_no_var_file_that_it_can_do_without(work, engine):
    """Older engines refuse one beside a saved plan."""
    work.write(f"bin/{engine}", '#!/bin/sh\n[ "$1" != apply ] || echo "flags: $TF_CLI_ARGS_apply"\n').chmod(0o755)
    work.setenv(PATH=f"{work / 'bin'}{os.pathsep}{os.environ['PATH']}")
    work.manifests(stack(module="m", variables=[{"env": env(TF_VAR_region="west")}]))
    assert apply(work, "app", "--engine", engine).out == "flags: -no-color\n"


def test_an_ephemeral_value_reaches_the_apply(work):
    work.write("m/more.tf", variables(token="type = string;ephemeral = true"))
    work.manifests(stack(module="m", vars={"token": PASSWORD}))
    apply(work, "app", "--engine", "terraform")
    assert region(work) == "north"


def test_a_stack_that_cannot_run_here_leaves_no_trace(work):
    work.manifests(stack())
    assert "has no module to run" in work.run("run", "app", "plan", code=1).err
    work.manifests(stack(module="m", backendConfig={"path": "x"}))
    assert "no backend block" in work.run("run", "app", "plan", code=1).err
    work.manifests(stack(module="m"))
    assert "--auto-approve" in work.run("run", "app", "apply", code=1).err
    work.setenv(PATH=work / "nothing")
    assert "tofu is not on PATH" in work.run("run", "app", "plan", code=1).err
    assert not (work / ".varsmith").exists()


# Approval


def test_nothing_is_applied_without_a_yes(work):
    work.manifests(stack(module="m", taskOptions=[script("preapply", "touch began")]))
    assert "Plan: 1 to add" in work.run("run", "app", "apply", typed="y\n", code=1).out
    assert [path.name for path in (work / "m").iterdir()] == ["main.tf"]
    work.run("run", "app", "apply", typed="yes\n")
    assert region(work) == "north"
    assert events(work) == [("run apply", "declined", "v1"), ("run apply", "succeeded", "v1")]


def test_the_plan_that_was_shown_is_the_one_applied(work):
    work.write("m/later.tf.txt", 'resource "terraform_data" "unseen" {}')
    work.manifests(stack(module="m", taskOptions=[script("preapply", "mv later.tf.txt later.tf")]))
    apply(work)
    assert [each["name"] for each in json.loads((work / "m/terraform.tfstate").read_text())["resources"]] == ["it"]


def test_a_plan_is_shown_even_if_its_script_saves_none(work):
    work.manifests(stack(module="m", taskOptions=[script("plan", "true")]))
    assert "Plan: 1 to add" in work.run("run", "app", "apply", typed="no\n", code=1).out


# Masking


def test_the_logins_of_the_shell_are_masked(work):
    work.setenv(VAULT_TOKEN="login-by-name", TF_TOKEN_example_com="login-by-prefix", TF_TOKENS="no-login")
    spill = 'echo "<$VAULT_TOKEN $TF_TOKEN_example_com $TF_TOKENS>"'
    work.manifests(stack(module="m", taskOptions=[script("setup", spill)]))
    assert "<(sensitive) (sensitive) no-login>" in work.run("run", "app", "plan").out


def test_secrets_are_masked_in_the_output_of_engines_and_scripts(work):
    phrase, key = "my dog has six legs and a hat " * 4, "first-line-of-key\nsecond-line-of-key\n"
    rule = """
        output "wrapped" {
          value = 1
          precondition {
            condition     = var.region == ""
            error_message = "No ${var.phrase}"
          }
        }
    """
    work.write("m/more.tf", variables(phrase="", key="") + 'output "key" { value = var.key }\n')
    spill = 'printf "%.6s" "$TOKEN"; sleep 0.1; printf "%s\\n" "${TOKEN#??????}"; env >&2; cat "$VARSMITH_VAR_FILE"'
    work.manifests(
        stack(
            module="m",
            varsFrom=[{"kind": "Secret", "name": "values"}],
            credentials=[{"secretNameRef": {"name": "cloud"}}],
            taskOptions=[script("setup", spill)],
        ),
        secret("values", region=PASSWORD, phrase=phrase, key=key),
        secret("cloud", TOKEN="token-of-the-cloud"),
    )
    applied = apply(work)
    assert applied.out.startswith("(sensitive)\n")
    assert region(work) == PASSWORD
    work.write("m/rule.tf", rule)
    failed = apply(work, code=1)
    assert "No (sensitive)" in failed.err
    everything = applied.text + failed.text + work.run("history", "app").text
    for text in (PASSWORD, "dog", "legs", "line-of-key", "of-the-cloud", KEY):
        assert text not in everything


def test_output_streams_and_a_closed_pipe_does_not_stop_the_run(work):
    wait = f"echo waiting; for n in $(seq 600); do [ -e {work / 'go'} ] && break; sleep 0.1; done"
    work.manifests(stack(module="m", taskOptions=[script("setup", wait)]))
    with work.start("run", "app", "apply", "--auto-approve") as process:
        assert process.stdout.readline() == "waiting\n"
        assert "another process is changing" in work.run("run", "app", "plan", code=1).err
        process.stdout.close()
        (work / "go").touch()
        assert "Traceback" not in process.stderr.read()
    assert region(work) == "north"


# Interruption

SLOW = """
resource "terraform_data" "slow" {
  depends_on = [terraform_data.it]
  provisioner "local-exec" { command = "touch began; sleep 60" }
}
"""


@pytest.mark.parametrize(
    ("name", "options"),
    [("SIGINT", []), ("SIGHUP", []), ("SIGTERM", [script("apply", 'tofu apply "$VARSMITH_PLAN_FILE"\ntrue')])],
)
def test_an_interrupted_engine_saves_its_state_and_releases_its_lock(work, name, options):
    work.write("m/slow.tf", SLOW)
    work.manifests(stack(module="m", taskOptions=[*options, script("postapply", "touch ended")]))
    with work.start("run", "app", "apply", "--auto-approve", start_new_session=True) as process:
        wait_until((work / "m/began").exists, timeout=90)
        assert (work / "m/.terraform.tfstate.lock.info").exists()
        os.killpg(process.pid, signal.Signals[name])
        out, err = process.communicate(timeout=50)
    assert process.returncode == 1
    assert (out + err).count("Interrupt received") == 1
    assert "Two interrupts" not in out + err
    assert "task apply was interrupted" in err
    assert "north" in (work / "m/terraform.tfstate").read_text()
    assert not (work / "m/.terraform.tfstate.lock.info").exists()
    assert not (work / "m/ended").exists()
    assert events(work) == [("run apply", "failed", "v1")]
    assert not leftovers(work)


def test_a_slow_shutdown_is_waited_for_although_its_shell_has_died(work):
    engine = """
        import pathlib, time
        try:
            pathlib.Path("began").touch()
            time.sleep(60)
        except KeyboardInterrupt:
            time.sleep(1.5)
            print("state saved")
    """
    work.write("m/engine.py", engine)
    work.manifests(stack(module="m", taskOptions=[script("setup", "python3 engine.py\ntrue")]))
    with work.start("run", "app", "plan", start_new_session=True) as process:
        wait_until((work / "m/began").exists)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=50)[0] == "state saved\n"


def test_a_run_that_is_refused_leaves_no_escort_and_no_private_files(work):
    work.manifests(stack(module="m"))
    # An escort that outlived it would hold its output open, and `spawn` would time out.
    assert "nope" in work.spawn("run", "nope", "plan", code=1).err
    assert not leftovers(work)


def test_a_signal_at_the_question_removes_the_private_files(work):
    work.manifests(stack(module="m"))
    keyboard, terminal = pty.openpty()
    with work.start("run", "app", "apply", stdin=terminal, start_new_session=True) as process:
        asked = ""
        while not asked.endswith("goes ahead:"):
            asked += process.stderr.read(1) or pytest.fail(asked)
        assert leftovers(work)
        process.terminate()
        assert "interrupted" in process.communicate(timeout=50)[1]
    os.close(keyboard)
    os.close(terminal)
    assert not leftovers(work)
    assert events(work) == [("run apply", "failed", "v1")]
