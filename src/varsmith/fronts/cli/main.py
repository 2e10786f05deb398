"""A command line, carried out. Whatever goes wrong ends here as a message and exit code 1."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module

from varsmith.fronts.cli.arguments import parse
from varsmith.fronts.cli.commands import COMMANDS
from varsmith.fronts.cli.output import report
from varsmith.language.frames import with_room_for_calls
from varsmith.language.problems import Problem, VarsmithError, error, unexpected


@with_room_for_calls
def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        args = parse(list(sys.argv[1:] if argv is None else argv))
        module, _, function = COMMANDS[args.command].handler.partition(":")
        with _logging_requests() if getattr(args, "verbose", False) else nullcontext():
            code = int(getattr(import_module(f"varsmith.fronts.cli.{module}"), function)(args))
        sys.stdout.flush()
    except VarsmithError as cause:
        return _fail(*cause.problems)
    except KeyboardInterrupt:
        return _fail(error("interrupted", "interrupted", hint="Running it again finishes whatever was left."))
    except BrokenPipeError:
        return _fail(error("output", "standard output was closed before everything was written"))
    except OSError as cause:
        return _fail(error("file", f"{cause.filename or 'standard output'}: {cause.strerror}"))
    except Exception as cause:
        return _fail(unexpected(cause))
    return code


def _fail(*problems: Problem) -> int:
    try:
        sys.stdout.flush()
    except OSError:  # or Python would try again on its way out, and print a traceback
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    try:
        report(problems)
    except OSError:  # nobody can be told, so the exit code must do
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    return 1


@contextmanager
def _logging_requests() -> Iterator[None]:
    """Only our own loggers, which never see a body: the libraries' would print headers."""
    import logging

    logger, handler = logging.getLogger("varsmith"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
