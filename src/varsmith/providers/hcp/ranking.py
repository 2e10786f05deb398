"""Values that live in a workspace, ranked with ours as a remote run ranks them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from varsmith.core.ownership.claims import untagged
from varsmith.core.ownership.rule import Key, Rules, is_deleted_if_unwanted
from varsmith.core.resolution.offers import Offer, Tier, unreadable_value
from varsmith.core.stacks.engine_inputs import terraform_variables
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.remote import Ranking
from varsmith.language.places import Location
from varsmith.language.problems import Problem, warning
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.targets import TargetEntry
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.objects import RemoteVariable, VariableSet, Workspace, applies
from varsmith.providers.hcp.schema import VariableSetSpec
from varsmith.providers.hcp.set_layers import SetLayers
from varsmith.providers.hcp.values import remote_value


class _Rank(NamedTuple):
    """The lesser is the stronger. Priority sets take places 1 to 5, and the other sets 9 to 13."""

    place: int
    name: str = ""  # among sets of one place, the name that sorts first wins


_FLAGS, _SHELL, _WORKSPACE, _FILES = _Rank(6), _Rank(7), _Rank(8), _Rank(14)
_Ranked = list[tuple[_Rank, Offer]]


class _Ours(NamedTuple):
    """Where the stack's own values stand."""

    rank: _Rank
    rules: Rules | None  # of the target that carries them; None if they come as a file

    def carries(self, name: str) -> bool:
        return self.rules is None or self.rules.covers(name)

    def removes(self, rank: _Rank, variable: RemoteVariable) -> bool:
        """Whether the next apply deletes or rewrites it. Then it must not count as set."""
        if self.rules is None or rank != self.rank:
            return False
        claim = untagged(variable.description)[1]
        return is_deleted_if_unwanted(Key(variable.category, variable.key), claim, self.rules)


def rank_in_workspace(
    client: HcpClient, workspace: Workspace, entry: TargetEntry | None, evaluation: Evaluation
) -> Ranking:
    """`entry` is the stack's target for this workspace, if it has one."""
    if workspace.executes_locally:
        hint = f"Workspace {workspace.name} executes locally, so its variables are not used."
        return Ranking(evaluation.offers, hint, executes_locally=True)
    sets = client.sets_of(workspace)
    set_layers = SetLayers(evaluation, client, workspace)
    evaluation = _without_set_layers(evaluation, set_layers) if entry else evaluation
    ours = _Ours(_WORKSPACE, _rules(evaluation, entry)) if entry else _in_our_set(evaluation, client, workspace, sets)
    containers: list[tuple[_Rank, Workspace | VariableSet]] = [(set_rank(each, workspace), each) for each in sets]
    containers.append((_WORKSPACE, workspace))

    remote: dict[str, _Ranked] = {"terraform": [], "env": []}
    leaving = set()
    for rank, container in containers:
        for variable in client.variables(container):
            if ours.removes(rank, variable) and not (entry and set_layers.spares(Key(variable.category, variable.key))):
                leaving.add(variable.key.removeprefix("TF_VAR_"))
            else:
                remote[variable.category].append((rank, _offer(variable, container)))

    from_environment = _weakest_first(_from_environment(evaluation, remote["env"], ours))
    from_variables = _weakest_first([*remote["terraform"], *_local_offers(evaluation, ours)])
    would_delete = f"Workspace {workspace.name} has it now, but the next apply would delete it. See policy.exclude."
    return Ranking(
        offers=from_environment + from_variables,
        hint=f"It is not set in workspace {workspace.name} or its variable sets either.",
        hints=dict.fromkeys(leaving, would_delete),
        environment={offer.name: offer for offer in _weakest_first(remote["env"])},
        problems=[*_shadowed(evaluation, remote, ours), *(set_layers.problems() if entry else ())],
    )


def _without_set_layers(evaluation: Evaluation, set_layers: SetLayers) -> Evaluation:
    """The sets themselves are ranked in their place."""
    if not set_layers.exist:
        return evaluation
    return evaluation._replace(
        offers=[offer for offer in evaluation.offers if not set_layers.layer_of(offer)],
        environment={name: offer for name, offer in evaluation.environment.items() if not set_layers.layer_of(offer)},
        local={name: each for name, each in evaluation.local.items() if ("terraform", name) not in set_layers.winners},
    )


def _rules(evaluation: Evaluation, entry: TargetEntry) -> Rules:
    owner = evaluation.stack.owner if evaluation.stack else ""
    return Rules(owner, fingerprint="").for_target(evaluation.levels, entry)


def set_rank(variable_set: VariableSet, workspace: Workspace) -> _Rank:
    """Among priority sets the wider owner and scope win, and among the others the narrower."""
    of_project = variable_set.owning_project is not None
    if variable_set.is_global:
        place = 1 if variable_set.priority else 13
    elif variable_set.priority:
        place = 4 if of_project else 2
        if workspace.project not in variable_set.projects:
            place += 1
    else:
        place = 9 if of_project else 11
        if workspace.id not in variable_set.workspaces:
            place += 1
    return _Rank(place, variable_set.name)


def _in_our_set(evaluation: Evaluation, client: HcpClient, workspace: Workspace, sets: list[VariableSet]) -> _Ours:
    """The stack's first variable set that will apply to the workspace carries its values. With none, a file does."""
    for entry in evaluation.targets:
        if isinstance(entry.spec, VariableSetSpec):
            planned = _after_apply(entry.spec, client, workspace, sets)
            if applies(planned, workspace):
                return _Ours(set_rank(planned, workspace), _rules(evaluation, entry))
    return _Ours(_FILES, None)


def _after_apply(
    spec: VariableSetSpec, client: HcpClient, workspace: Workspace, sets: list[VariableSet]
) -> VariableSet:
    """The set as this workspace will see it. It may not exist yet."""
    blank = VariableSet("", spec.name, False, False, None, frozenset(), frozenset())
    now = next((each for each in sets if each.name == spec.name), blank)
    return now._replace(
        is_global=now.is_global if spec.is_global is None else spec.is_global,
        priority=now.priority if spec.priority is None else spec.priority,
        workspaces=now.workspaces | {workspace.id} if workspace.name in spec.workspaces else now.workspaces,
        projects=now.projects | {client.project_id(workspace.organization, name) for name in spec.projects},
    )


def _offer(variable: RemoteVariable, container: Workspace | VariableSet) -> Offer:
    if isinstance(container, Workspace):
        kind = "workspace"
    elif container.priority:
        kind = "priority set"
    else:
        kind = "variable set"
    where = Location(label=f"{variable.category} variable {variable.key}")
    value = unreadable_value(where) if variable.sensitive else remote_value(variable, where)
    return Offer(variable.key, value, f"{kind} {container.name}", Tier.REMOTE)


def _weakest_first(ranked: _Ranked) -> list[Offer]:
    return [offer for _, offer in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _from_environment(evaluation: Evaluation, entries: _Ranked, ours: _Ours) -> _Ranked:
    """A run's TF_VAR_ entries, which rank among themselves as any variables do, and below every file."""
    ranked = []
    for rank, entry in entries:
        ranked += [(rank, offer._replace(tier=Tier.REMOTE)) for offer in terraform_variables([entry])]
    for offer in evaluation.offers:
        if offer.tier is Tier.VARIABLES and ours.carries(f"TF_VAR_{offer.name}"):
            ranked.append((ours.rank, offer))
    return ranked


def _local_offers(evaluation: Evaluation, ours: _Ours) -> _Ranked:
    backend = evaluation.module.remote_backend if evaluation.module else None
    # Only a cloud block forwards the shell's values, and only those that no local file beats.
    forwards_shell = backend is not None and backend.kind == "cloud"
    in_files = {offer.name for offer in evaluation.offers if offer.tier is Tier.MODULE_FILE}
    ranked = []
    for offer in evaluation.offers:
        if offer.tier is Tier.MODULE_FILE:
            ranked.append((_FILES, offer))
        elif offer.tier is Tier.MANIFEST and ours.carries(offer.name):
            ranked.append((ours.rank, offer))
        elif offer.tier is Tier.FLAG:
            ranked.append((_FLAGS, offer))
        elif offer.tier is Tier.SHELL and forwards_shell and offer.name not in in_files:
            ranked.append((_SHELL, offer))
    return ranked


def _shadowed(evaluation: Evaluation, remote: Mapping[str, _Ranked], ours: _Ours) -> Iterator[Problem]:
    if ours.rules is None:
        return
    winners = {}
    for name, resolved in evaluation.local.items():
        if resolved.winner and resolved.winner.tier is Tier.MANIFEST:
            winners[name] = resolved.winner
    for category, delivered in (("terraform", winners), ("env", evaluation.environment)):
        for rank, offer in remote[category]:
            if rank < ours.rank and offer.name in delivered and ours.carries(offer.name):
                message = f'{offer.supplier} shadows "{offer.name}", so runs will not see our value'
                yield warning("shadowed", message, delivered[offer.name].where)
