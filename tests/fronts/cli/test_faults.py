"""A full disk, a read-only folder, a damaged store, a closed pipe and Ctrl-C: a clear message, and nothing lost."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers.hcp import HcpServer
from tests.servers.programs import require
from tests.support import COMMAND, stack


@pytest.fixture
def applied(work):
    """A stack at v1, whose manifest has since changed."""

    def write(size):
        work.manifests(
            stack(vars={"size": size, "bulk": str(size) * 200_000}, targets=[{"file": {"path": "out/app.tfvars"}}])
        )

    write(1)
    work.apply()
    write(2)
    return (work / "out/app.tfvars").read_bytes()


def sandboxed(work, mounts, script):
    """Runs a shell script in which "$@" is the command, with mounts that even root must obey."""
    command = [require("bwrap"), "--dev-bind", "/", "/", *map(str, mounts), "sh", "-c", script, "sh", *COMMAND]
    return subprocess.run(command, cwd=work.folder, capture_output=True, text=True, check=False)


def assert_whole_and_recovers(work, before):
    assert (work / "out/app.tfvars").read_bytes() == before
    assert [path.name for path in (work / "out").iterdir()] == ["app.tfvars"]
    work.apply()
    assert [each["name"] for each in work.history()["versions"]] == ["v2", "v1"]


@pytest.mark.parametrize(("folder", "told"), [("out", "No space left on device"), (".varsmith", "disk is full")])
def test_a_full_disk(work, applied, folder, told):
    # The folder is copied to a disk with room for little more, and copied back to be looked at.
    script = f'cp -a ../saved/. {folder}/; "$@" apply --auto-approve >/dev/null; code=$?;'
    script += f" cp -a {folder}/. ../saved/; exit $code"
    saved = (work / folder).rename(work.folder.parent / "saved")
    done = sandboxed(work, ["--size", 320_000, "--tmpfs", work / folder], script)
    (work / folder).rmdir()
    saved.rename(work / folder)
    assert (done.returncode, told in done.stderr) == (1, True), done.stderr
    assert_whole_and_recovers(work, applied)


@pytest.mark.parametrize("folder", ["out", ".varsmith"])
def test_a_read_only_folder(work, applied, folder):
    done = sandboxed(
        work, ["--ro-bind", work / folder, work / folder], '"$@" plan >/dev/null || exit 7; "$@" apply --auto-approve'
    )
    assert done.returncode == 1
    assert "read-only" in done.stderr.lower().replace("readonly", "read-only"), done.stderr
    assert_whole_and_recovers(work, applied)


@pytest.mark.parametrize("damage", [lambda content: b"not a database" * 100, lambda content: content[:5000]])
def test_a_damaged_store_is_named_and_left_as_it_is(work, applied, damage):
    damaged = damage((work / ".varsmith/state.db").read_bytes())
    work.write(".varsmith/state.db", damaged)
    for words in (["plan"], ["apply", "--auto-approve"], ["history", "app"], ["promote", "app", "v1"]):
        assert "state.db is damaged" in work.run(*words, code=1).err
    assert ((work / ".varsmith/state.db").read_bytes(), (work / "out/app.tfvars").read_bytes()) == (damaged, applied)


@pytest.mark.parametrize("words", [["resolve"], ["check"], ["apply", "--auto-approve"]])
def test_a_closed_pipe(work, applied, words):
    reader, writer = os.pipe()
    os.close(reader)
    ran = work.spawn(*words, stdout=writer, code=1)
    os.close(writer)
    assert ran.err == "error: standard output was closed before everything was written\n"
    assert_whole_and_recovers(work, applied)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk(work, applied):
    with Path("/dev/full").open("w") as full:
        assert "standard output: No space left" in work.spawn("resolve", stdout=full, code=1).err


@pytest.mark.parametrize(("stacks", "sent"), [(1, signal.SIGINT), (3, signal.SIGINT), (3, signal.SIGTERM)])
def test_an_interruption_in_mid_delivery(work, stacks, sent):
    names = [f"s{n}" for n in range(stacks)]
    values = {f"v{n}": "x" for n in range(24)}
    work.manifests(
        *(stack(name, vars=values, targets=[{"workspace": {"organization": "acme", "name": name}}]) for name in names)
    )
    with HcpServer(latency=0.02) as hcp:
        work.setenv(TFE_ADDRESS=hcp.url, TFE_TOKEN=hcp.token)
        for name in names:
            hcp.add_workspace(name)
        hcp.fault("POST", "/vars", lambda request: process.send_signal(sent))
        with work.start("apply", "--auto-approve") as process:
            _, err = process.communicate(timeout=60)
        assert (process.returncode, "error: interrupted" in err, "Traceback" in err) == (1, True, False), err
        assert len(hcp.writes) < len(values) * stacks
        work.apply()
        assert [hcp.values(name) for name in names] == [values] * stacks
        assert len(work.history("s0")["versions"]) == 1
