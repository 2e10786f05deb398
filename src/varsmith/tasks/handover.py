"""The private files through which the engine gets values and backend settings."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from varsmith.files import file_failure, write_atomically
from varsmith.formats.json import write_json
from varsmith.hcl.write import write_tfvars
from varsmith.stacks.model import Evaluation
from varsmith.values.value import Value


class Handover:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, name: str, text: str) -> str:
        write_atomically(self.folder / name, text, private=True)
        return str(self.folder / name)

    def var_file(self, values: Mapping[str, Value]) -> str:
        """JSON keeps every type intact. No two variables share a line, since the engines' errors quote whole lines."""
        return self.write("values.tfvars.json", write_json(values, "") + "\n")

    def backend_file(self, evaluation: Evaluation) -> str | None:
        text = backend_settings(evaluation)
        return self.write("backend.hcl", text) if text else None


def backend_settings(evaluation: Evaluation) -> str:
    return write_tfvars(evaluation.stack.spec.backend_config) if evaluation.stack else ""


@contextmanager
def handover() -> Iterator[Handover]:
    try:
        folder = tempfile.TemporaryDirectory(prefix="varsmith-")
    except OSError as cause:
        raise file_failure("create", Path("a temporary folder"), cause) from None
    with folder:
        yield Handover(Path(folder.name))


def passed_values(evaluation: Evaluation) -> dict[str, Value]:
    """The winners that the engine would not find by itself."""
    return {
        name: each.value
        for name, each in evaluation.variables.items()
        if each.winner and each.value is not None and each.winner.tier in ("manifest", "flag", "remote", "variables")
    }
