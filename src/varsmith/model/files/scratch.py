"""A private temporary folder that is removed however we end."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from varsmith.language.tuples import NamedTuple
from varsmith.model.files.reading import file_failure


class Scratch(NamedTuple):
    folder: Path
    keepers: tuple[int, ...]  # a child that inherits these descriptors keeps the folder, should we be killed


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    with ExitStack() as cleanup:
        try:
            folder = tempfile.TemporaryDirectory(prefix="varsmith-")
        except OSError as cause:
            raise file_failure("create", Path("a temporary folder"), cause) from None
        keepers: tuple[int, ...] = ()
        if os.name == "posix":
            pipe = cleanup.enter_context(_sweeper(folder.name)).stdin
            assert pipe
            keepers = (pipe.fileno(),)
        yield Scratch(Path(cleanup.enter_context(folder)).absolute(), keepers)


def _sweeper(folder: str) -> subprocess.Popen[bytes]:
    """Removes the folder once our end of its pipe is closed, which even SIGKILL does."""
    return subprocess.Popen(
        # An engine that has outlived us may still be writing there, so a first attempt can fail.
        [
            "/bin/sh",
            "-c",
            'read -r _; [ ! -d "$1" ] || rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }',
            "varsmith",
            folder,
        ],
        env={"PATH": os.defpath},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
