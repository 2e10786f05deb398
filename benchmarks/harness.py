"""Timing whole processes, and stating figures beside their goals."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(__file__).resolve().parent.parent / ".tools" / "bin"
VARSMITH = str(Path(sys.executable).with_name("varsmith"))


class Figure(NamedTuple):
    what: str
    measured: str
    goal: str = ""
    met: bool | None = None


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def environment(home, **more):
    """None of the machine's logins or settings."""
    path = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "HOME": str(home), "CHECKPOINT_DISABLE": "1", "VARSMITH_KEY": "a-key-for-benchmarks"} | more


def measure(command, folder, env, typed=""):
    """Wall time, and the peak memory of the largest process. A failure ends the benchmark."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as usage:
        # Through GNU time, since a child's peak memory otherwise starts at this process's own.
        timed = [str(TOOLS / "time"), "--format=%M", f"--output={usage.name}", *map(str, command)]
        began = time.perf_counter()
        done = subprocess.run(timed, cwd=folder, env=env, input=typed.encode(), stdout=output, stderr=output)
        seconds = time.perf_counter() - began
        if done.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-2000:]}")
        return Cost(seconds, int(usage.read()) / 1024)


def medians(runs, *measurements):
    """The median cost of each."""
    return [_median(costs) for costs in _in_turns(runs, measurements)]


def beside(runs, ours, *peers):
    """Our median cost, then how many times as long as each peer we take: the median of each turn's own ratio."""
    mine, *theirs = _in_turns(runs, [ours, *peers])
    ratios = ([one.seconds / other.seconds for one, other in zip(mine, costs, strict=True)] for costs in theirs)
    return _median(mine), *map(statistics.median, ratios)


def _in_turns(runs, measurements):
    """The costs of each. They take turns, so that a slow moment falls on all alike; one warm-up is dropped."""
    return list(zip(*[[each() for each in measurements] for _ in range(runs + 1)][1:], strict=True))


def _median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
