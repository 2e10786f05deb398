"""The private files through which the engine gets values and backend settings."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from varsmith.files import file_failure, write_atomically
from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_tfvars
from varsmith.language.values.value import Value
from varsmith.resolution.variable import Resolved
from varsmith.stacks.model import Evaluation
from varsmith.tasks.process import on_signals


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
    """A folder that is removed however we end."""
    with ExitStack() as cleanup:
        cleanup.enter_context(on_signals(_interrupt))
        try:
            folder = tempfile.TemporaryDirectory(prefix="varsmith-")
        except OSError as cause:
            raise file_failure("create", Path("a temporary folder"), cause) from None
        if os.name == "posix":
            cleanup.enter_context(_sweeper(folder.name))
        yield Handover(Path(cleanup.enter_context(folder)).absolute())


def _interrupt(_: int) -> None:
    raise KeyboardInterrupt


def _sweeper(folder: str) -> subprocess.Popen[bytes]:
    """Removes the folder once our end of its pipe is closed, which even SIGKILL does."""
    return subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _; [ ! -d "$1" ] || rm -rf -- "$1"', "varsmith", folder],
        env={"PATH": os.defpath},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def passed_values(evaluation: Evaluation) -> dict[str, Value]:
    """The winners that the engine would not find by itself."""
    return {
        name: each.value
        for name, each in evaluation.variables.items()
        if each.winner and each.value is not None and each.winner.tier in ("manifest", "flag", "remote", "variables")
    }


def values_beside_plan(
    evaluation: Evaluation, engine: str, environ: Mapping[str, str], *, wrapped: bool = False
) -> dict[str, Value]:
    """As few as will do: older engines refuse any, and Terraform prints one that differs from the plan's."""
    encrypts = evaluation.module and evaluation.module.encrypts  # the key may come from any variable

    def is_needed(resolved: Resolved, value: Value) -> bool:
        # OpenTofu also compares the plan with what it finds by itself, or what a wrapper gives it.
        contested = (
            environ.get(f"TF_VAR_{resolved.name}", value.data) != value.data
            or any(offer.tier == "module-file" for offer in resolved.offers)
            or (wrapped and not resolved.sensitive)
        )
        return resolved.variable.ephemeral or (engine == "tofu" and bool(encrypts or contested))

    passed = passed_values(evaluation)
    return {name: value for name, value in passed.items() if is_needed(evaluation.variables[name], value)}
