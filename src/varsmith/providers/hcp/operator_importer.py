"""The `Workspace` of HashiCorp's HCP Terraform operator."""

from __future__ import annotations

from varsmith.language.hcl.evaluate import read_literal
from varsmith.language.problems import VarsmithError, failure
from varsmith.providers.common.importing.draft import Draft, Entry, as_globs, filled, variable_set_by
from varsmith.providers.common.importing.entries import key_reference, withheld
from varsmith.providers.common.importing.fields import Fields
from varsmith.providers.common.importing.surroundings import ImportSettings

DEFAULTS = {"allowDestroyPlan": True, "applyMethod": "manual", "applyRunTrigger": "manual", "executionMode": "remote"}


def convert(spec: Fields, draft: Draft, around: ImportSettings) -> None:
    deletion = spec.text("deletionPolicy") or "retain"
    removal = (
        "Remove the Workspace resource before the first apply: the operator deletes every variable that it does not "
        "list."
    )
    if deletion != "retain":
        removal += ' Set its deletionPolicy to "retain" first, or the workspace goes with it.'
    draft.note(removal)
    draft.note(
        "reconcile with adopt does as the operator did: it deletes whatever is not listed here, sensitive or not. "
        "With tolerate, variables that others put in the workspace stay."
    )
    if deletion in ("destroy", "force"):
        draft.spec["deletionPolicy"] = "delete"
    if deletion != "retain":
        fate = "deletes its variables" if "deletionPolicy" in draft.spec else "leaves its variables"
        draft.note(f"Varsmith never destroys or deletes a workspace. Removing this stack {fate}.")
    excluded: list[str] = []
    draft.spec["vars"] = _variables(spec.parts("terraformVariables"), draft, excluded, is_env=False)
    if environment := _variables(spec.parts("environmentVariables"), draft, excluded, is_env=True):
        draft.add("variables", {"env": environment})
    for name in (entry["name"] for entry in (*draft.spec["vars"], *environment) if entry["name"] in excluded):
        draft.note(f"policy.exclude goes by name, so the other variable called {name} is not delivered either.")
    draft.spec["policy"] = filled(onDriftStrategy="reconcile", adopt=True, exclude=as_globs(excluded))
    if not around.address:
        draft.note("The resource names no host. For Terraform Enterprise, set the target's address before any plan.")
    target = filled(
        address=around.address,
        organization=spec.required("organization"),
        name=spec.required("name"),
        tokenFrom=key_reference(spec.part("token"), keep_optional=False),
    )
    draft.add("targets", {"workspace": target})


def _variables(listed: list[Fields], draft: Draft, excluded: list[str], *, is_env: bool) -> list[Entry]:
    entries, seen = [], set()
    for variable in listed:
        name = variable.required("name")
        if name in seen:
            raise failure("import", f'"{name}" is listed twice, which the operator refuses too', variable.where)
        seen.add(name)
        entry = _variable(variable, name, draft, is_env)
        if isinstance(entry, str):
            draft.note(f"{name} is left untouched, through policy.exclude: {entry}")
            excluded.append(name)
        else:
            entries.append(entry)
    return entries


def _variable(variable: Fields, name: str, draft: Draft, is_env: bool) -> Entry | str:
    """The entry, or why there can be none."""
    text, reference = variable.text("value"), key_reference(variable.part("valueFrom"), keep_optional=False)
    if bool(text) == bool(reference):
        raise failure("import", f'"{name}" needs exactly one of value and valueFrom', variable.where)
    hcl, description = variable.flag("hcl") and not is_env, variable.text("description")
    sensitive = variable.flag("sensitive") or draft.marks_secret(variable_set_by(name) if is_env else name)
    if not is_env and draft.lacks(name):
        return "the module does not declare it."
    if hcl and (reference or sensitive) and not _is_decoded(name, draft):
        return "its text is HCL, and only a declared type makes Varsmith read it so. Pass --module, with a type for it."
    if reference:
        entry: Entry = {"name": name, "valueFrom": reference}
        if "secretKeyRef" in reference:
            draft.note("The operator trimmed white space around a Secret's value. Varsmith delivers it as it stands.")
            if not sensitive:
                draft.note(f"{name} comes from a Secret, so it becomes sensitive in the workspace.")
    elif sensitive:
        entry = withheld(draft, name, env=is_env)
    else:
        try:
            entry = {"name": name, "value": read_literal(text + "\n", variable.where) if hcl else text}
        except VarsmithError:
            return "its HCL is not a literal value."
    return entry | filled(description=not is_env and description, sensitive=sensitive)


def _is_decoded(name: str, draft: Draft) -> bool:
    declared = draft.module.variables[name].type if draft.module else None
    return declared is not None and declared.kind not in ("string", "any")
