"""What a command says of the stacks that were discovered."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.fronts.cli.output import count, printable
from varsmith.language.places import display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.discovered import Discovery, Reason

_EXPECTED = (Reason.EXAMPLE, Reason.FIXTURE, Reason.OTHER_PROJECT)  # nobody misses these files
_NAMED = 3


def nothing_found(found: Discovery) -> VarsmithError:
    hint = "`varsmith list` says why each var file is left out." if found.unpaired else ""
    if found.terragrunt_units:
        hint = "It holds Terragrunt units. `varsmith import --terragrunt DIR` turns them into stacks."
    return failure("no-module", f"{display_path(found.focus[0])} holds no root module", hint=hint)


def describe_pairing(found: Discovery) -> str:
    stacks = found.in_focus
    modules = {stack.module for stack in stacks}
    files = {path for stack in stacks for path in stack.files}
    sample = some_names([stack.name for stack in stacks])
    text = f"No manifest: paired {count(len(modules), 'root module')} with {count(len(files), 'var file')}"
    text += f", as {count(len(stacks), 'stack')} ({sample})."
    left = [each for each in found.unpaired_in_focus if each.reason not in _EXPECTED]
    omitted = [each for each in found.undeployed if found.holds(each.module)]
    remarks = [f"{count(len(left), 'file')} could not be paired."] if left else []
    if omitted:
        remarks.append(f"Left out as not deployed: {count(len(omitted), 'pair')}.")
    if remarks:
        text += f"\n{' '.join(remarks)} `varsmith list` says why."
    return printable(text)


def some_names(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMED], "..."] if len(names) > _NAMED else names)
