"""The `Command` source."""

import signal
from pathlib import Path

import pytest

from tests.reading import PASSWORD, source, stopped
from tests.servers.programs import wait_until
from tests.support import stack


def script(text, **more):
    return {"kind": "Command", "command": ["sh", "-c", text], **more}


def has_ended(pid_file):
    try:
        return ") Z " in Path(f"/proc/{pid_file.read_text().strip()}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize(
    ("form", "printed"), [("json", '{"a": "b"}'), ("yaml", "a: b"), ("env", "TF_VAR_a=b"), ("tfvars", 'a = "b"')]
)
def test_each_format(work, form, printed):
    source(work, kind="Command", command=["echo", printed], format=form)
    assert work.values() == {"a": "b"}


def test_it_is_sensitive_unless_it_says_otherwise(work):
    command = ["echo", f'{{"a": "{PASSWORD}"}}']
    open_one = stack("open", varsFrom=[{"kind": "Command", "command": command, "sensitive": False}])
    work.manifests(stack(varsFrom=[{"kind": "Command", "command": command}]), open_one)
    assert PASSWORD not in work.run("explain", "app", "--verbose").text
    assert PASSWORD in work.run("explain", "open").out


def test_no_shell_reads_the_arguments_and_the_final_newline_goes(work):
    command = {"kind": "Command", "command": ["echo", "$HOME; * `id`", "${label.env}"]}
    work.manifests(stack(labels={"env": "prod"}, vars=[{"name": "a", "valueFrom": {"source": command}}]))
    assert work.values() == {"a": "$HOME; * `id` prod"}


def test_it_runs_once_beside_its_manifest_and_without_our_key(work):
    work.write("team/get", '#!/bin/sh\necho x >> calls\necho "a=$GIVEN$VARSMITH_KEY"\n').chmod(0o755)
    work.setenv(GIVEN="given")
    taken = [{"kind": "Command", "command": ["./get"], "format": "env"}]
    work.manifests(*(stack(f"s{n}", varsFrom=list(taken)) for n in range(20)), name="team/a.varsmith.yaml")
    work.manifests(stack())
    work.run("check")
    assert (work / "team/calls").read_text() == "x\n"
    assert work.values("s0") == {"a": "given"}


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        (script(f"echo '{{}}'; echo {PASSWORD} >&2; exit 3"), "exited with 3"),
        (script("echo '{}'; kill -9 $$"), "signal 9"),
        (script("true", format="env"), "printed nothing"),
        (script(f"echo {PASSWORD}"), "not a JSON object"),
        (script(f"echo a = {PASSWORD}", format="tfvars"), "not a var file"),
        (script("printf '\\377'"), "not UTF-8"),
        (script("yes"), "16 MiB"),
        ({"command": ["no-such-program"]}, "not on PATH"),
        ({"command": [f"echo {PASSWORD}"]}, "list each argument"),
        ({"command": ["./varsmith.yaml"]}, "cannot be started"),
        ({"command": []}, "must start with a program"),
        ({"command": "echo a"}, "must be a list"),
        (script("true", timeout="soon"), "such as 30s"),
    ],
)
def test_a_failure_is_never_absence(work, fields, told):
    source(work, **{"kind": "Command", "optional": True, **fields})
    message = stopped(work)
    assert told in message
    assert "varsmith.yaml:" in message


@pytest.mark.parametrize("before", ["", "exec >&-;"])
def test_a_time_out_ends_all_that_it_started(work, before):
    source(work, **script(f"{before} trap '' TERM; sleep 60 & echo $! > pid; wait", timeout=1, optional=True))
    assert "more than 1 s" in stopped(work)
    wait_until(lambda: has_ended(work / "pid"))


def test_an_interruption_ends_it(work):
    source(work, **script("sleep 60 & echo $! > next; mv next pid; wait"))
    with work.start("check") as process:
        wait_until((work / "pid").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) != 0
    wait_until(lambda: has_ended(work / "pid"))


def test_offline_does_not_run_it(work):
    source(work, **script("touch ran"))
    assert "not run, because of --offline" in work.run("check", "--offline").text
    work.run("resolve", "--offline", code=1)
    assert not (work / "ran").exists()
