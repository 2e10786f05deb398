"""Finding and calling Terraform or OpenTofu."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple

ENGINES = ("tofu", "terraform")


class Engine(NamedTuple):
    """`name` decides which files a module has, even where the program is not installed."""

    name: str
    program: str | None

    def require(self) -> str:
        if self.program is None:
            hint = "Install OpenTofu (opentofu.org/docs/intro/install) or Terraform, and choose with --engine."
            raise failure("missing-program", f"{self.name} is not on PATH", hint=hint)
        return self.program


def find_program(name: str, environ: Mapping[str, str]) -> str | None:
    """As `shutil.which` does. Every command looks for the engine, and shutil brings three compressors with it."""
    folders = [""] if os.sep in name else os.get_exec_path(environ)
    endings = [*environ.get("PATHEXT", "").split(";"), ""] if os.name == "nt" else [""]
    candidates = (f"{folder}{os.sep if folder else ''}{name}{ending}" for folder in folders for ending in endings)
    found = next((each for each in candidates if os.access(each, os.X_OK) and Path(each).is_file()), None)
    return found and os.path.abspath(found)  # noqa: PTH100 - the program may be run from another folder


def find_engine(choice: str | None, environ: Mapping[str, str]) -> Engine:
    choice = choice or environ.get("VARSMITH_ENGINE")
    if choice and choice not in ENGINES:
        raise failure("usage", f'the engine must be "tofu" or "terraform", not "{choice}"', hint="See VARSMITH_ENGINE.")
    engines = (Engine(name, find_program(name, environ)) for name in ([choice] if choice else ENGINES))
    return next((engine for engine in engines if engine.program), Engine(choice or ENGINES[0], None))
