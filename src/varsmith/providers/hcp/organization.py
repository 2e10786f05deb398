"""Reading an organization whole, for `import`: a request for each workspace and each set, and few besides."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from varsmith.core.ports.workers import Workers
from varsmith.language.problems import did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.objects import RemoteVariable, Tag, VariableSet, Workspace, applies
from varsmith.providers.hcp.tags import spellings

_T = TypeVar("_T")


class ReadWorkspace(NamedTuple):
    workspace: Workspace
    tags: Sequence[Tag]
    variables: Sequence[RemoteVariable]


class ReadSet(NamedTuple):
    variable_set: VariableSet
    variables: Sequence[RemoteVariable]
    serves_others: bool  # it applies, or may apply, to a workspace that stays outside the project


class Organization(NamedTuple):
    name: str
    address: str
    is_whole: bool  # no tag has narrowed it
    workspaces: Sequence[ReadWorkspace]
    sets: Sequence[ReadSet]
    projects: Mapping[str, str]  # their names, by id
    notes: Sequence[str]


def read_organization(
    client: HcpClient, name: str, tags: Sequence[str], known: Collection[str], workers: Workers
) -> Organization:
    """The workspaces that have all these tags, less those whose names are `known`, and the sets that apply to them."""
    listed = client.workspaces_with_tags(name)
    chosen = _with_tags(listed, tags, name)
    new = sorted((each for each in chosen if each.name not in known), key=lambda each: each.name)
    if not new:
        raise failure("import", "the project has a stack for each of these workspaces already")
    notes = []
    if len(new) < len(chosen):
        notes.append(f"Passed over, as the project has their stacks: {len(chosen) - len(new)} of the workspaces.")

    held = workers.each("reading", lambda each: _if_permitted(lambda: client.variables(each)), new)
    read = [ReadWorkspace(each, listed[each], own) for each, own in zip(new, held, strict=True) if own is not None]
    if not read:
        client.variables(new[0])  # raises what the service says
    if refused := [each.name for each, own in zip(new, held, strict=True) if own is None]:
        notes.append(f"Not imported, as the token may not read their variables: {', '.join(refused)}.")

    imported = [each.workspace for each in read]
    inside = {each.id for each in imported} | {each.id for each in listed if each.name in known}
    outside = [each for each in listed if each.id not in inside]
    sets, are_all = _sets(client, name, imported, workers)
    if tags:
        sets = [each for each in sets if any(applies(each, workspace) for workspace in imported)]
    read_sets = []
    held = workers.each("reading", lambda each: _if_permitted(lambda: client.variables(each)), sets)
    for variable_set, own in zip(sets, held, strict=True):
        serves_others = not variable_set.workspaces <= inside or any(applies(variable_set, each) for each in outside)
        if own is None:
            notes.append(f"Variable set {variable_set.name} has no layer: the token may not read its variables.")
        else:
            read_sets.append(ReadSet(variable_set, own, serves_others or not are_all))
    project_ids = _if_permitted(lambda: client.project_ids(name)) or {}
    projects = {id: project for project, id in project_ids.items()}
    return Organization(name, client.url, not tags, read, read_sets, projects, notes)


def _with_tags(listed: Mapping[Workspace, Sequence[Tag]], wanted: Sequence[str], organization: str) -> list[Workspace]:
    """Chosen here, since a server that does not know a filter ignores it."""
    if not listed:
        raise failure("import", f"organization {organization} has no workspace that the token may see")
    words = {workspace: {word for tag in tags for word in spellings(tag)} for workspace, tags in listed.items()}
    in_use = set().union(*words.values())
    for tag in wanted:
        if tag not in in_use:
            message = f'no workspace of {organization} has the tag "{tag}"'
            raise failure("import", message, hint=did_you_mean(tag, sorted(in_use)))
    chosen = [workspace for workspace, own in words.items() if own.issuperset(wanted)]
    if not chosen:
        raise failure("import", f"no workspace of {organization} has all of the tags {', '.join(wanted)}")
    return chosen


def _sets(
    client: HcpClient, organization: str, workspaces: Sequence[Workspace], workers: Workers
) -> tuple[list[VariableSet], bool]:
    """And whether those are all that the organization has. A team's token may see only its workspaces' sets."""
    found = _if_permitted(lambda: client.organization_sets(organization))
    are_all = found is not None
    if found is None:
        found = [each for own in workers.each("reading", client.workspace_sets, workspaces) for each in own]
    by_id = {each.id: each for each in found}
    return sorted(by_id.values(), key=lambda each: (each.name, each.id)), are_all


def _if_permitted(read: Callable[[], _T]) -> _T | None:
    try:
        return read()
    except ApiError as cause:
        if cause.status not in (403, 404):
            raise
        return None
