"""Required variables with no local value: is each set somewhere else, set nowhere, or can we not tell?"""

from __future__ import annotations

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.session import Session
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, closest, error, warning
from varsmith.language.values.value import Value


def settle_missing(evaluation: Evaluation, resolver: Resolver, session: Session, request: Request) -> None:
    """Also ranks `evaluation.variables` with the remote values, where those are asked for and can be read."""
    targets = evaluation.stack.spec.targets if evaluation.stack else []
    in_workspace = evaluation.runs_remotely or any(target.workspace for target in targets)
    if request.remote and in_workspace:
        _in_workspaces(evaluation, resolver, session)
    elif request.remote and any(target.coder for target in targets) and _unset(evaluation.local):
        _in_coder(evaluation, resolver, session)
    else:
        unset = _unset(evaluation.local)
        if not request.shell and not any(target.job or target.coder for target in targets):
            # Whoever reads a file or a Secret later can still have a shell.
            unset = [each for each in unset if f"TF_VAR_{each.name}" not in session.environ]
        _report(evaluation, unset, "If the workspace sets it, pass --remote." if in_workspace else "")


def _unset(variables: dict[str, Resolved]) -> list[Resolved]:
    return [each for each in variables.values() if not each.offers]


def _report(evaluation: Evaluation, unset: list[Resolved], hint: str = "") -> None:
    if hold := evaluation.hold:
        hint = f"The stack is {'pinned to' if hold.pinned else 'going back to'} {hold.version.name}, which has none."
    if evaluation.complete:  # otherwise the source that failed is the likely cause
        for each in (each for each in unset if each.name not in evaluation.left_to_arguments):
            near = closest(each.name, (offer.name for offer in evaluation.dropped))
            advice = f'A value is given for "{near}". {hint}'.strip() if near else hint
            problem = error("missing", f'the required variable "{each.name}" has no value', each.variable.where, advice)
            evaluation.problems.append(problem)


def _unknown(evaluation: Evaluation, place: str, cause: VarsmithError) -> None:
    reason = cause.problems[0]
    unset = _unset(evaluation.local) if evaluation.complete else []
    for each in unset:
        message = f'"{each.name}" has no local value, and {place} could not be asked: {reason.message}'
        evaluation.problems.append(warning("unknown", message, each.variable.where, reason.hint))
    if not unset:
        evaluation.problems.append(Problem("note", "unknown", f"{place} could not be asked: {reason.message}"))


def _in_workspaces(evaluation: Evaluation, resolver: Resolver, session: Session) -> None:
    from varsmith.providers.hcp.ranking import rank, workspace_targets

    for target in reversed(workspace_targets(evaluation)):  # the first one's ranking is the one that stays
        try:
            ranking = rank(evaluation, target, session)
        except VarsmithError as cause:
            _unknown(evaluation, "the workspace", cause)
            continue
        workspace = ranking.workspace
        evaluation.executes_locally, evaluation.remote_environment = workspace.executes_locally, ranking.environment
        evaluation.variables = resolver.resolve(ranking.offers).variables
        evaluation.problems += ranking.problems
        for resolved in evaluation.variables.values():
            if resolved.winner and resolved.winner.tier == "remote":
                evaluation.problems += resolved.problems
        local = f"Workspace {workspace.name} executes locally, so its variables are not used."
        nowhere = f"It is not set in workspace {workspace.name} or its variable sets either."
        leaving = f"Workspace {workspace.name} has it now, but the next apply would delete it. See policy.exclude."
        for each in _unset(evaluation.variables):
            hint = local if workspace.executes_locally else leaving if each.name in ranking.leaving else nowhere
            _report(evaluation, [each], hint)


def _in_coder(evaluation: Evaluation, resolver: Resolver, session: Session) -> None:
    from varsmith.providers.hcp.connections import coder_client

    assert evaluation.stack
    unset = {each.name for each in _unset(evaluation.local)}
    for spec in filter(None, (target.coder for target in evaluation.stack.spec.targets)):
        try:
            client, organization = coder_client(session, evaluation.stack.namespace, spec)
            template = client.template(organization, spec.template)
            held = client.variables(template["active_version_id"]) if template else []
        except VarsmithError as cause:
            _unknown(evaluation, "Coder", cause)
            continue
        offers = []
        for variable in held:
            if variable["name"] in unset and variable.get("value"):
                secret = bool(variable.get("sensitive"))
                value = Value(None if secret else variable["value"], Location(label="its active version"))
                offer = Offer(
                    variable["name"],
                    value,
                    f"Coder template {spec.template}",
                    "remote",
                    decoding="engine",
                    sensitive=secret,
                )
                offer.unreadable = secret
                offers.append(offer)
        evaluation.variables = resolver.resolve([*offers, *evaluation.offers]).variables
        _report(evaluation, _unset(evaluation.variables), f"Coder template {spec.template} does not hold it either.")
