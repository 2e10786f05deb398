"""A caller may close any standard stream."""

import subprocess

import pytest

from tests.support import COMMAND, stack, variables


def closing(redirections, *words):
    return subprocess.run(["sh", "-c", f'exec "$@" {redirections}', "sh", *COMMAND, *words], capture_output=True)


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", "<&- >&- 2>&-"])
def test_the_exit_code_still_tells(work, closed):
    work.write("m/main.tf", variables(a=""))
    work.manifests(stack(module="m", vars={"a": "1"}, targets=[{"file": {"path": "out.tfvars"}}]))
    for words in (["check"], ["apply", "--auto-approve"], ["exec", "--", "sh", "-c", "cat && echo 1 && echo 2 >&2"]):
        done = closing(f"</dev/null {closed}", *words)
        assert done.returncode == 0, done.stderr
    assert len(work.history()["versions"]) == 1
    work.manifests(stack(module="m"))
    done = closing(closed, "check")
    assert (done.returncode, b"unexpected" in done.stderr, b"Traceback" in done.stderr) == (1, False, False)
