"""What the tests of outside sources share."""

import os

from tests.servers.programs import require
from tests.support import stack

PASSWORD = "plain-as-day-4821"


def source(work, **fields):
    work.manifests(stack(varsFrom=[fields]))


def stopped(work, *words):
    """The message of a stack that gives no values."""
    ran = work.run("resolve", *words, code=1)
    assert not ran.out
    assert PASSWORD not in ran.err
    return ran.err


def logged(work, program):
    """Puts a wrapper first on PATH, and returns the file that gets a line for each call."""
    log = work / "calls"
    work.write(f"bin/{program}", f'#!/bin/sh\necho "$@" >> {log}\nexec {require(program)} "$@"\n').chmod(0o755)
    work.setenv(PATH=f"{work / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return log
