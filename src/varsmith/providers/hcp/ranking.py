"""Values that live in a workspace, ranked with ours as a remote run ranks them."""

from __future__ import annotations

from typing import NamedTuple

from varsmith.core.ownership.claims import untagged
from varsmith.core.ownership.rule import Rules
from varsmith.core.resolution.offers import Offer
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.gatherer import terraform_variables
from varsmith.core.stacks.session import Session
from varsmith.language.hcl.evaluate import Invalid, read_literal
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, error, warning
from varsmith.language.values.value import Value
from varsmith.model.manifest.targets import Target, WorkspaceTarget
from varsmith.providers.hcp.client import HcpClient, RemoteVariable, VariableSet, Workspace, applies
from varsmith.providers.hcp.workspaces import open_workspace, remote_backend

# 1 is the strongest. Priority sets take 1 to 5, and the other sets 9 to 13.
_FLAGS, _SHELL, _WORKSPACE, _FILES = 6, 7, 8, 14
_Rank = tuple[int, str]  # among equals, the name that sorts first wins


class Ranking(NamedTuple):
    workspace: Workspace
    offers: list[Offer]  # weakest first
    environment: dict[str, Offer]
    problems: list[Problem]
    leaving: frozenset[str] = frozenset()  # set today, but the next apply deletes or rewrites them


def workspace_targets(evaluation: Evaluation) -> list[Target | None]:
    """An entry for each workspace that runs the stack; None stands for the one in the module's backend block."""
    targets: list[Target | None] = [t for t in evaluation.stack.spec.targets if t.workspace] if evaluation.stack else []
    return targets or ([None] if remote_backend(evaluation.module) else [])


def rules_for(evaluation: Evaluation, target: Target, base: Rules) -> Rules:
    inner = target.workspace or target.variable_set or target.secret
    return base.under(
        *(holder.spec.policy for holder in evaluation.levels), target.policy, inner.policy if inner else None
    )


def multiline_environment(name: str, where: Location) -> Problem:
    message = f'HCP Terraform refuses a line break in the environment variable "{name}"'
    hint = "Remove it (in YAML, | ends with one and |- does not), encode the value, or move it to `vars`."
    return error("newline", message, where, hint)


def unfit_environment(evaluation: Evaluation) -> list[Problem]:
    """The entries of `variables` that a workspace or a set of the stack would refuse. No service is asked."""
    targets = evaluation.stack.spec.targets if evaluation.stack else []
    bounds = [rules_for(evaluation, each, Rules("", "")) for each in targets if each.workspace or each.variable_set]
    return [
        multiline_environment(name, entry.value.where)._replace(stack=evaluation.title)
        for name, entry in evaluation.environment.items()
        if "\n" in (entry.value.text or "") and any(rules.covers(name) for rules in bounds)
    ]


def remote_value(variable: RemoteVariable, where: Location) -> Value:
    if not variable.hcl or variable.value is None:
        return Value(variable.value, where)
    try:
        return read_literal(variable.value + "\n", where)
    except VarsmithError as cause:
        return Invalid(cause, where, where)


def set_rank(variable_set: VariableSet, workspace: Workspace) -> _Rank:
    owned = variable_set.owning_project is not None
    if variable_set.is_global:
        rank = 1 if variable_set.priority else 13
    elif variable_set.priority:
        rank = 2 + 2 * owned + (workspace.project not in variable_set.projects)
    else:
        rank = 11 - 2 * owned + (workspace.id not in variable_set.workspaces)
    return rank, variable_set.name


def rank(evaluation: Evaluation, target: Target | None, session: Session) -> Ranking:
    spec = target.workspace if target and target.workspace else WorkspaceTarget()
    client, workspace = open_workspace(spec, session, evaluation.module, evaluation.stack)
    if workspace.executes_locally:
        return Ranking(workspace, evaluation.offers, {}, [])
    sets = client.sets_of(workspace)
    ours, carrier = ((_WORKSPACE, ""), target) if target else _our_set(evaluation, client, workspace, sets)
    owner = evaluation.stack.owner if evaluation.stack else ""
    rules = rules_for(evaluation, carrier, Rules(owner, "")) if carrier else None
    ranked: dict[str, list[tuple[_Rank, Offer]]] = {"terraform": [], "env": []}
    holders: list[tuple[_Rank, Workspace | VariableSet]] = [(set_rank(each, workspace), each) for each in sets]
    leaving = set()
    for place, holder in [*holders, ((_WORKSPACE, ""), workspace)]:
        for variable in client.variables(holder):
            if rules and place == ours and _goes_or_is_rewritten(variable, rules):
                leaving.add(variable.key.removeprefix("TF_VAR_"))
            else:
                ranked[variable.category].append((place, _offer(variable, holder)))
    problems = _shadowed(evaluation, ranked, ours, rules) if rules else []
    offers = [
        *_weakest_first(_from_environment(evaluation, ranked["env"], ours, rules)),
        *_weakest_first([*ranked["terraform"], *_local_offers(evaluation, ours, rules)]),
    ]
    environment = {offer.name: offer for offer in _weakest_first(ranked["env"])}
    return Ranking(workspace, offers, environment, problems, frozenset(leaving))


def _from_environment(
    evaluation: Evaluation, entries: list[tuple[_Rank, Offer]], ours: _Rank, rules: Rules | None
) -> list[tuple[_Rank, Offer]]:
    """A run's TF_VAR_ entries, which rank among themselves as any variables do, and below every file."""
    ranked = [(place, offer) for place, entry in entries for offer in terraform_variables([entry])]
    for _, offer in ranked:
        offer.tier, offer.unreadable = "remote", offer.sensitive
    return ranked + [
        (ours, offer)
        for offer in evaluation.offers
        if offer.tier == "variables" and (rules is None or rules.covers(f"TF_VAR_{offer.name}"))
    ]


def _weakest_first(ranked: list[tuple[_Rank, Offer]]) -> list[Offer]:
    return [offer for _, offer in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _our_set(
    evaluation: Evaluation, client: HcpClient, workspace: Workspace, sets: list[VariableSet]
) -> tuple[_Rank, Target | None]:
    """Where the stack's values stand if a variable set, which may not exist yet, carries them."""
    for target in evaluation.stack.spec.targets if evaluation.stack else ():
        if spec := target.variable_set:
            blank = VariableSet("", spec.name, False, False, None, frozenset(), frozenset())
            now = next((each for each in sets if each.name == spec.name), blank)
            planned = now._replace(
                is_global=now.is_global if spec.is_global is None else spec.is_global,
                priority=now.priority if spec.priority is None else spec.priority,
                workspaces=now.workspaces | ({workspace.id} if workspace.name in spec.workspaces else set()),
                projects=now.projects | {client.project_id(workspace.organization, name) for name in spec.projects},
            )
            if applies(planned, workspace):
                return set_rank(planned, workspace), target
    return (_FILES, ""), None


def _goes_or_is_rewritten(variable: RemoteVariable, rules: Rules) -> bool:
    """What the next apply deletes must not count as set."""
    claim = untagged(variable.description)[1]
    managed = claim.owner == rules.owner if claim else rules.strategy == "reconcile"
    return managed and rules.prune and rules.covers(variable.key)


def _offer(variable: RemoteVariable, holder: Workspace | VariableSet) -> Offer:
    kind = "workspace" if isinstance(holder, Workspace) else "priority set" if holder.priority else "variable set"
    where = Location(label=f"{variable.category} variable {variable.key}")
    offer = Offer(
        variable.key, remote_value(variable, where), f"{kind} {holder.name}", "remote", sensitive=variable.sensitive
    )
    offer.unreadable = variable.sensitive
    return offer


def _local_offers(evaluation: Evaluation, ours: _Rank, rules: Rules | None) -> list[tuple[_Rank, Offer]]:
    backend = remote_backend(evaluation.module)
    in_files = {offer.name for offer in evaluation.offers if offer.tier == "module-file"}
    ranked = []
    for offer in evaluation.offers:
        if offer.tier == "module-file":
            ranked.append(((_FILES, ""), offer))
        elif offer.tier == "manifest" and (rules is None or rules.covers(offer.name)):
            ranked.append((ours, offer))
        elif offer.tier == "flag":
            ranked.append(((_FLAGS, ""), offer))
        # Only a cloud block forwards the shell's values, and only those that no local file beats.
        elif offer.tier == "shell" and backend and backend.kind == "cloud" and offer.name not in in_files:
            ranked.append(((_SHELL, ""), offer))
    return ranked


def _shadowed(
    evaluation: Evaluation, ranked: dict[str, list[tuple[_Rank, Offer]]], ours: _Rank, rules: Rules
) -> list[Problem]:
    winners = {
        name: each.winner for name, each in evaluation.local.items() if each.winner and each.winner.tier == "manifest"
    }
    return [
        warning(
            "shadowed", f'{offer.holder} shadows "{offer.name}", so runs will not see our value', mine[offer.name].where
        )
        for category, mine in (("terraform", winners), ("env", evaluation.environment))
        for place, offer in ranked[category]
        if place < ours and offer.name in mine and rules.covers(offer.name)
    ]
