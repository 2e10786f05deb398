"""The private files through which the engine gets values and backend settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from varsmith.core.resolution.offers import Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_tfvars
from varsmith.language.values.value import Value
from varsmith.model.files.scratch import Scratch, scratch_folder
from varsmith.model.files.writing import write_atomically
from varsmith.model.manifest.project import Stack


class Handover:
    def __init__(self, scratch: Scratch) -> None:
        self.folder, self.keepers = scratch

    def write(self, name: str, text: str) -> str:
        write_atomically(self.folder / name, text, private=True)
        return str(self.folder / name)

    def var_file(self, values: Mapping[str, Value]) -> str:
        """JSON keeps every type intact. No two variables share a line, since the engines' errors quote whole lines."""
        return self.write("values.tfvars.json", write_json(values, "") + "\n")

    def backend_file(self, evaluation: Evaluation) -> str | None:
        """A discovered stack's state is the caller's to choose."""
        stack = evaluation.stack
        text = backend_settings(stack) if stack and not stack.discovered else ""
        return self.write("backend.hcl", text) if text else None


def backend_settings(stack: Stack) -> str:
    return write_tfvars(stack.spec.backend_config)


@contextmanager
def handover() -> Iterator[Handover]:
    """A folder that is removed however we end."""
    with scratch_folder() as scratch:
        yield Handover(scratch)


def passed_values(evaluation: Evaluation) -> dict[str, Value]:
    """The winners that the engine would not find by itself."""
    return {
        name: each.value
        for name, each in evaluation.variables.items()
        if each.winner
        and each.value is not None
        and each.winner.tier in (Tier.MANIFEST, Tier.FLAG, Tier.REMOTE, Tier.VARIABLES)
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
            or any(offer.tier is Tier.MODULE_FILE for offer in resolved.offers)
            or (wrapped and not resolved.sensitive)
        )
        return resolved.variable.ephemeral or (engine == "tofu" and bool(encrypts or contested))

    passed = passed_values(evaluation)
    return {name: value for name, value in passed.items() if is_needed(evaluation.variables[name], value)}
