"""Progress on standard error: a bar at a terminal, and otherwise only what targets have to say."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from varsmith.core.ports.progress import Progress
from varsmith.fronts.cli.output import paint, printable, tell

if TYPE_CHECKING:
    import rich.progress

_PATIENCE = 0.7  # seconds; quicker work needs no bar


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._began = time.monotonic()

    def advance(self, activity: str, done: int, total: int) -> None:
        if done == total:
            self.close()
        elif self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done)
        elif sys.stderr.isatty() and time.monotonic() - self._began > _PATIENCE:
            from rich import console, progress

            parts = (activity, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
            self._bar = progress.Progress(
                *parts, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(activity, total=total, completed=done)
            self._bar.start()

    def say(self, stack: str, text: str) -> None:
        tell(paint(printable(f"{stack}: {text}" if stack else text), "cyan", sys.stderr))

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._began = None, time.monotonic()
