"""The installed program: the process around the command line."""

import gc
import os
import sys

_ONLY_READ = frozenset({"check", "eval", "explain", "list", "resolve"})


def command() -> None:
    # Imports and parsers make many objects, and little garbage. A command that only reads keeps nearly all to its end.
    only_reads = not _ONLY_READ.isdisjoint(sys.argv[1:2])
    gc.set_threshold(3_000_000 if only_reads else 50_000, 50, 100)
    import argparse
    import signal
    from contextlib import suppress

    vars(argparse)["_"] = str  # or it searches the disk for a translation of each message, and Python ships none
    _open_closed_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job must clean up as Ctrl-C does
    from varsmith.fronts.cli.main import main

    code = main()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # `main` has closed all that it opened, and taking every object apart would only cost time


def _open_closed_streams() -> None:
    """A stream that the caller closed leads nowhere, as in the engines. Otherwise our next file would become it."""
    for number, name, mode in ((0, "stdin", "r"), (1, "stdout", "w"), (2, "stderr", "w")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode, closefd=False))


if __name__ == "__main__":
    command()
