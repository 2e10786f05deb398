"""What a stack's tasks need while they run: a private folder, and an escort."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Lock

from varsmith.core.tasks.handover import Handover
from varsmith.core.tasks.interrupts import Interrupts
from varsmith.core.tasks.process import Escorted, escorted
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.scratch import Scratch, scratch_folder


class Bench(NamedTuple):
    files: Handover
    escort: Escorted


class Benches:
    """An escort takes as long to start as a small plan, so one stack after another uses it."""

    def __init__(self, interrupts: Interrupts) -> None:
        self._interrupts = interrupts
        self._cleanup = ExitStack()
        self._guard = Lock()
        self._idle: list[tuple[Scratch, Escorted]] = []

    def start_one(self) -> None:
        """Ahead of need, so that its escort starts while the caller does other work."""
        self._idle.append(self._take())

    @contextmanager
    def borrow(self) -> Iterator[Bench]:
        scratch, escort = self._take()
        folder = Path(tempfile.mkdtemp(dir=scratch.folder))
        is_busy = False
        try:
            yield Bench(Handover(Scratch(folder, scratch.keepers)), escort)
        except KeyboardInterrupt:
            is_busy = True  # its task may still need the files, which go when the escort has ended
            raise
        finally:
            if not is_busy:
                shutil.rmtree(folder, ignore_errors=True)
            if not is_busy and escort.is_alive:
                self._idle.append((scratch, escort))

    def close(self) -> None:
        """Waits for each escort, which first interrupts any task that it still has."""
        self._cleanup.close()

    def _take(self) -> tuple[Scratch, Escorted]:
        with self._guard:
            if self._idle:
                return self._idle.pop()
            scratch = self._cleanup.enter_context(scratch_folder())
            return scratch, self._cleanup.enter_context(escorted(scratch.keepers, self._interrupts))
