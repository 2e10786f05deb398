"""What people watch while `run` works: one stack's own output, or many stacks' lines under their names."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from threading import Lock, RLock
from typing import TYPE_CHECKING, TextIO

from varsmith.core.sync.run_orders import RunOutcome, RunResult
from varsmith.core.tasks.interrupts import Interrupts
from varsmith.core.tasks.listing import Goal, Task
from varsmith.core.tasks.process import Output
from varsmith.fronts.cli.asking import confirm_in_thread
from varsmith.fronts.cli.output import confirm, has_color, paint, printable, report, tell
from varsmith.language.problems import Problem
from varsmith.model.manifest.project import Stack

if TYPE_CHECKING:
    from rich.live import Live

_STDOUT = 1
_LONGEST_LINE = 1 << 20  # bytes; a longer one is broken
_MOST_SHOWN = 10  # running stacks


def _question(stack: Stack, goal: Goal) -> str:
    return f"{goal.capitalize()} {stack.title} as planned above?"


class PlainWatcher:
    """For one stack, whose tasks write to our own streams."""

    @property
    def color(self) -> bool:
        return has_color(sys.stdout)

    def output(self, stack: Stack) -> Output | None:
        return None

    def begin(self, stack: Stack, task: Task) -> None:
        self.say(stack, task.name)

    def say(self, stack: Stack | None, text: str) -> None:
        tell(paint(printable(f"{stack.title}: {text}" if stack else text), "cyan", sys.stderr))

    def warn(self, stack: Stack, problems: Sequence[Problem]) -> None:
        report(problems, name_stacks=False)

    def approve(self, stack: Stack, goal: Goal) -> bool:
        return confirm(_question(stack, goal))

    def end(self, result: RunResult) -> None:
        pass


class _Lane:
    """One stack's, while it runs."""

    def __init__(self, *, is_held: bool) -> None:
        self.task, self.stage, self.began = "starting", "", time.monotonic()
        self.unfinished: dict[int, bytes] = {}  # by stream
        self.held: list[tuple[TextIO, str]] | None = [] if is_held else None


class Board:
    """For many. Where a person is asked, a plan is kept back until its own question, so that it stands above it."""

    def __init__(
        self, stacks: Sequence[Stack], interrupts: Interrupts, *, asks: bool, keeps_plans: bool, stdout_is_free: bool
    ) -> None:
        self._total, self._interrupts, self._asks = len(stacks), interrupts, asks
        self._width = max((len(stack.title) for stack in stacks), default=0)
        self._out = sys.stdout if stdout_is_free else sys.stderr
        self._keeps_plans = keeps_plans
        self.plans: dict[str, list[str]] = {}  # what each stack's plan printed, by title
        self._lanes: dict[str, _Lane] = {}
        self._ended: list[RunOutcome] = []
        self._writing, self._asking = RLock(), Lock()
        self._during_question: list[tuple[TextIO, str]] | None = None
        self._live = self._start_live()

    @property
    def color(self) -> bool:
        return has_color(self._out) and not self._keeps_plans

    def output(self, stack: Stack) -> Output:
        return partial(self._take, stack.title)

    def begin(self, stack: Stack, task: Task) -> None:
        self._finish_lines(stack.title)
        lane = self._lane(stack.title)
        lane.task, lane.stage = task.name, task.stage
        if task.stage == "plan":
            self.plans.pop(stack.title, None)
        if task.script or task.commands:
            self._put(stack.title, sys.stderr, [paint(f"-- {task.name}", "dim", sys.stderr)])

    def say(self, stack: Stack | None, text: str) -> None:
        line = paint(printable(text), "cyan", sys.stderr)
        self._write([(sys.stderr, self._named(stack.title, sys.stderr, [line]) if stack else f"{line}\n")])

    def warn(self, stack: Stack, problems: Sequence[Problem]) -> None:
        self._put(stack.title, sys.stderr, [printable(f"{problem.severity}: {problem}") for problem in problems])

    def approve(self, stack: Stack, goal: Goal) -> bool:
        self._finish_lines(stack.title)
        lane = self._lane(stack.title)
        lane.task = "waits for approval"
        with self._asking:
            if self._interrupts.received:
                return False
            with self._writing:
                self._stop_live()
                self._release(lane)
                self._during_question = []
            try:
                return confirm_in_thread(_question(stack, goal), lambda: bool(self._interrupts.received))
            finally:
                with self._writing:
                    waiting, self._during_question = self._during_question, None
                    self._write([(sys.stderr, "\n"), *waiting])
                    self._live = self._start_live()

    def end(self, result: RunResult) -> None:
        title = result.stack.title
        self._finish_lines(title)
        self._release(self._lane(title))
        del self._lanes[title]
        self._ended.append(result.outcome)
        self.say(result.stack, ": ".join(filter(None, [result.outcome, result.detail])))

    def close(self) -> None:
        self._stop_live()

    def _lane(self, title: str) -> _Lane:
        return self._lanes.get(title) or self._lanes.setdefault(title, _Lane(is_held=self._asks))

    def _take(self, title: str, stream: int, text: bytes) -> None:
        lane = self._lane(title)
        *lines, rest = (lane.unfinished.pop(stream, b"") + text).split(b"\n")
        if len(rest) > _LONGEST_LINE:
            lines.append(rest)
        elif rest:
            lane.unfinished[stream] = rest
        # After a carriage return, the rest of a line would cover the stack's name.
        texts = [part for line in lines for part in line.decode(errors="replace").rstrip("\r").split("\r")]
        if self._keeps_plans and lane.stage == "plan":
            self.plans.setdefault(title, []).extend(texts)
        self._put(title, self._out if stream == _STDOUT else sys.stderr, texts)

    def _finish_lines(self, title: str) -> None:
        for stream in list(self._lane(title).unfinished):
            self._take(title, stream, b"\n")

    def _put(self, title: str, stream: TextIO, lines: Sequence[str]) -> None:
        lane = self._lane(title)
        if lines and lane.held is None:
            self._write([(stream, self._named(title, stream, lines))])
        elif lines and lane.held is not None:
            lane.held.append((stream, self._named(title, stream, lines)))

    def _named(self, title: str, stream: TextIO, lines: Sequence[str]) -> str:
        name = paint(f"{title.ljust(self._width)} |", "cyan", stream)
        return "".join(f"{name} {line}\n" if line else f"{name}\n" for line in lines)

    def _release(self, lane: _Lane) -> None:
        held, lane.held = lane.held, None
        self._write(held or [])

    def _write(self, pieces: Sequence[tuple[TextIO, str]]) -> None:
        with self._writing:
            if self._during_question is not None:
                self._during_question += pieces
                return
            for stream, text in pieces:
                with suppress(OSError):  # with our output closed, the engines must still be able to finish
                    if self._live and stream.isatty():
                        self._print_above(self._live, text)
                    else:
                        stream.write(text)
                        stream.flush()

    def _start_live(self) -> Live | None:
        if not has_color(sys.stderr):
            return None
        from rich.console import Console
        from rich.live import Live

        live = Live(
            console=Console(stderr=True, markup=False, highlight=False, emoji=False),
            get_renderable=self._status,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        live.start()
        return live

    def _stop_live(self) -> None:
        if self._live:
            with suppress(OSError):
                self._live.stop()
        self._live = None

    @staticmethod
    def _print_above(live: Live, text: str) -> None:
        from rich.segment import Segment, Segments

        live.console.print(Segments([Segment(text)]), end="", crop=False)

    def _status(self) -> str:
        lanes, now = list(self._lanes.items()), time.monotonic()
        rows = [f"  {title.ljust(self._width)}  {lane.task}  {now - lane.began:.0f} s" for title, lane in lanes]
        setbacks = sum(not outcome.is_success for outcome in self._ended)
        heading = f"{len(self._ended)} of {self._total} stacks ended, {len(lanes)} running"
        if setbacks:
            heading += f", {setbacks} did not succeed"
        if self._interrupts.received:
            heading += ". Interrupted: waiting for the engines to save their state"
        return "\n".join(["", heading, *rows[:_MOST_SHOWN]])
