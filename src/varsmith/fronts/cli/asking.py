"""A question from a thread that is not the main one."""

from __future__ import annotations

import select
import sys
from collections.abc import Callable
from contextlib import suppress

from varsmith.fronts.cli.output import require_terminal
from varsmith.language.problems import failure


def confirm_in_thread(question: str, is_interrupted: Callable[[], bool]) -> bool:
    """A signal does not end a read there, so the read begins only when there is an answer."""
    require_terminal("Pass --auto-approve.")
    sys.stdout.flush()
    sys.stderr.write(f'\n{question} Only "yes" goes ahead: ')
    sys.stderr.flush()
    with suppress(OSError):  # an input that cannot be waited for
        while not is_interrupted() and not select.select([sys.stdin], [], [], 0.1)[0]:
            pass
    if is_interrupted():
        raise failure("declined", "interrupted before the plan was approved, and nothing was applied")
    return sys.stdin.readline().strip() == "yes"
