"""A stack from a workspace's variables, such that its first plan changes no value.

What cannot be brought over as it is goes into `policy.exclude`, so that no policy or earlier claim can touch it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from varsmith.core.ownership.claims import untagged
from varsmith.core.resolution.offers import Decoding, Offer, Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import NOWHERE
from varsmith.language.problems import VarsmithError, has_errors
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import composed, from_plain
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.sources import EnvVar, Var
from varsmith.providers.common.importing.draft import Draft, Entry, as_globs, filled, variable_set_by
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.objects import RemoteVariable, Workspace
from varsmith.providers.hcp.values import remote_value


class _Obstacle(NamedTuple):
    """Why a variable cannot be brought over."""

    text: str
    is_secret: bool = False


_NAMESAKE = _Obstacle("it shares its name with one that is, and exclude goes by name.")


def import_workspace(draft: Draft, client: HcpClient, workspace: Workspace) -> None:
    if carry_variables(draft, client.variables(workspace)):
        draft.note(
            "To take a sensitive variable over, add its entry, give it its value, remove its name from policy.exclude "
            "and run apply --adopt once. That overwrites the value in the workspace."
        )
    if workspace.executes_locally:
        draft.note("The workspace executes locally, so its variables have no effect on its runs.")
    place = {"address": client.url, "organization": workspace.organization, "name": workspace.name}
    draft.add("targets", {"workspace": place})


def carry_variables(
    draft: Draft, variables: Sequence[RemoteVariable], *, briefly: bool = False, serves_any_module: bool = False
) -> bool:
    """Gives the draft its entries and its policy, and says whether a secret was left. `briefly` notes those in one."""
    listed = sorted(variables, key=lambda each: (each.category == "env", each.key))
    secrets = {_sets(each) for each in listed if each.sensitive} - {None}
    obstacles = {each: found for each in listed if (found := _obstacle(each, draft, secrets, serves_any_module))}
    excluded = {each.key for each in obstacles}
    environment, left_secrets = [], []
    for variable in listed:
        name = f"env {variable.key}" if variable.category == "env" else variable.key
        obstacle = obstacles.get(variable, _NAMESAKE)
        if obstacle.is_secret:
            left_secrets.append(name)
        if variable.key in excluded:
            if not (briefly and obstacle.is_secret):
                draft.note(f"{name} is left untouched: {obstacle.text}")
        elif variable.category == "env":
            environment.append(_entry(variable))
        else:
            draft.add("vars", _entry(variable))
    if environment:
        draft.add("variables", {"env": environment})
    if briefly and left_secrets:
        draft.note(f"Sensitive, and left untouched: {', '.join(left_secrets)}.")
    draft.spec["policy"] = filled(onDriftStrategy="tolerate", exclude=as_globs(excluded))
    return bool(left_secrets)


def _sets(variable: RemoteVariable) -> str | None:
    return variable_set_by(variable.key) if variable.category == "env" else variable.key


def _entry(variable: RemoteVariable) -> Entry:
    # An env entry has no description of its own, and the target keeps the one that is there.
    description = "" if variable.category == "env" else untagged(variable.description)[0]
    return {"name": variable.key, "value": remote_value(variable, NOWHERE)} | filled(description=description)


def _obstacle(
    variable: RemoteVariable, draft: Draft, secrets: set[str | None], serves_any_module: bool
) -> _Obstacle | None:
    is_env, name = variable.category == "env", _sets(variable)
    claim = untagged(variable.description)[1]
    if claim and claim.owner != draft.id:
        return _Obstacle(f"it belongs to the stack {claim.owner}.")
    if not (is_env or serves_any_module) and draft.lacks(variable.key):
        return _Obstacle("the module does not declare it.")
    if variable.sensitive or name in secrets or draft.marks_secret(name):
        why = "cannot be read" if variable.sensitive else "does not belong in a manifest"
        source = re.sub(r"\W", "_", variable.key.upper().removeprefix("TF_VAR_"))
        entry = f"{{name: {variable.key}, valueFrom: {{env: {source}}}, sensitive: true}}"
        field = "env" if is_env else "vars"
        return _Obstacle(f"it is sensitive, and {why}. Its entry in {field} would be: {entry}", is_secret=True)
    value = remote_value(variable, NOWHERE)
    if isinstance(value, Invalid):
        return _Obstacle("its HCL is not a literal value.")
    if not is_env and composed(variable.value or "") != variable.value:
        return _Obstacle("its text is not in Unicode's composed form, so it would be rewritten.")
    try:
        decode(from_plain(_entry(variable)), EnvVar if is_env else Var, Kinds(sources={}, targets={}))
    except VarsmithError:
        return _Obstacle("a manifest cannot hold its name or its text.")
    declared = draft.module.variables.get(name or "") if draft.module else None
    if declared:
        offer = Offer(declared.name, value, "workspace", Tier.MANIFEST, decoding=Decoding.ENGINE if is_env else None)
        if has_errors(Resolved(declared, [offer]).problems) or (value.data is None and not declared.nullable):
            return _Obstacle(f"its value does not fit the declaration at {declared.where}.")
    return None
