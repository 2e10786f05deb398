"""From stacks or module folders to their values and problems."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.resolution.variable import Resolved
from varsmith.core.sources.modules import folder_module, stack_module
from varsmith.core.stacks.argument_checks import ArgumentCheck
from varsmith.core.stacks.engine_inputs import PREFIX, module_file_offers, shell_offers
from varsmith.core.stacks.environment import environment_ties
from varsmith.core.stacks.evaluation import Evaluation, PinnedValues, Request
from varsmith.core.stacks.missing import settle_missing
from varsmith.core.stacks.session import Session
from varsmith.language.places import display_path, real_path
from varsmith.language.problems import Problem, VarsmithError, error, warning
from varsmith.model.module.declarations import load_order
from varsmith.model.module.model import Module

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Stack


def evaluate_all(subjects: Sequence[Stack | Path], session: Session, request: Request) -> list[Evaluation]:
    """Never raises for one subject's faults: they are in its `problems`."""
    evaluations = session.each("reading", lambda subject: _evaluate(subject, session, request), subjects)
    if request.validate and not session.confined:
        _validate(evaluations, session)
    for evaluation in evaluations:
        title = evaluation.title if evaluation.stack else ""
        evaluation.problems = [problem._replace(stack=title) for problem in dict.fromkeys(evaluation.problems)]
    return evaluations


def evaluate(subject: Stack | Path, session: Session, request: Request) -> Evaluation:
    return evaluate_all([subject], session, request)[0]


def _evaluate(subject: Stack | Path, session: Session, request: Request) -> Evaluation:
    if isinstance(subject, Path):
        evaluation = Evaluation(display_path(subject), folder=subject)
    else:
        evaluation = Evaluation(subject.title, subject)
    try:
        _collect(evaluation, session, request)
    except VarsmithError as cause:
        evaluation.problems += cause.problems
        evaluation.complete = False
        return evaluation
    resolver = session.once(("resolver", evaluation.module), lambda: Resolver(evaluation.module))
    arguments = ArgumentCheck(
        evaluation, request, session.environ, session.engine.name, may_read_files=not session.confined
    )
    evaluation.offers += arguments.ranked_offers()
    evaluation.local, evaluation.dropped, problems = resolver.resolve(evaluation.offers)
    evaluation.variables = evaluation.local
    arguments.judge()
    evaluation.problems += [*problems, *_outranked_environment(evaluation), *_outranked_files(evaluation)]
    if evaluation.hold:
        from varsmith.core.stacks.pins import hold_warnings

        evaluation.problems += hold_warnings(evaluation.hold, evaluation, session)
    settle_missing(evaluation, resolver, session, request)
    return evaluation


def _collect(evaluation: Evaluation, session: Session, request: Request) -> None:
    """The offers, in the order of precedence."""
    stack = evaluation.stack
    from_environment: list[Offer] = []
    from_manifests: list[Offer] = []
    environments = []
    if stack:
        from varsmith.core.stacks.gatherer import gather

        assert session.project
        evaluation.levels = session.project.levels(stack)
        if session.confined:
            _refuse_local_references(evaluation)
        # A version's own secrets make it whole, so it can be brought back while a source is down.
        for holder in evaluation.levels if not (request.hold and request.hold.secrets == "old") else ():
            gathered = gather(holder, session, stack.namespace)
            from_environment += gathered.from_environment
            from_manifests += gathered.values
            entries = {offer.name: offer for offer in gathered.environment}
            environments.append((holder, entries))
            evaluation.environment |= entries
            evaluation.problems += gathered.problems
    module = stack_module(stack, session) if stack else folder_module(evaluation.folder or Path(), session)
    evaluation.module = module
    from_files: list[Offer] = []
    from_shell: list[Offer] = []
    if module:
        plain = stack is None
        from_files, problems = session.once((module, plain), lambda: module_file_offers(module, own_output=plain))
        evaluation.problems += problems
    if request.shell:
        from_shell = session.once("shell", lambda: shell_offers(session.environ))
    evaluation.complete = all(problem.severity == "note" for problem in evaluation.problems)
    evaluation.offers = [*from_shell, *from_environment, *from_files, *from_manifests, *request.flags]
    if stack and (request.hold or stack.spec.pin):
        from varsmith.core.stacks.pins import hold_at

        hold_at(request.hold or _pinned(stack, session), evaluation, session)
    for winner, problem in environment_ties(environments):
        # A TF_VAR_ entry that sets a variable is judged with that variable's other offers.
        is_value = winner.name.startswith(PREFIX) and (
            not module or winner.name.removeprefix(PREFIX) in module.variables
        )
        if evaluation.environment.get(winner.name) is winner and not is_value:
            evaluation.problems.append(problem)


def _pinned(stack: Stack, session: Session) -> PinnedValues:
    try:
        return PinnedValues(session.store.named(stack.owner, stack.spec.pin or ""), "current", pinned=True)
    except VarsmithError as cause:
        raise VarsmithError(*(problem._replace(location=stack.spec.at("pin")) for problem in cause.problems)) from None


def _refuse_local_references(evaluation: Evaluation) -> None:
    from varsmith.model.manifest.references import local_references

    problems = [
        error(
            "refused",
            f"{holder.label} uses {type(part).__name__}.{field}, but the operator lends no files or environment",
        )
        for holder in evaluation.levels
        for part, field in local_references(holder.spec)
    ]
    stack = evaluation.stack
    if stack and not stack.owner.startswith(f"{stack.namespace}/"):
        problems.append(error("refused", f'in a cluster, the owner must start with "{stack.namespace}/"'))
    if problems:
        raise VarsmithError(*problems)


def _outranked_environment(evaluation: Evaluation) -> Iterator[Problem]:
    """Any `vars` entry beats any TF_VAR_, which surprises whoever set the TF_VAR_ in a stronger place."""
    strength = {holder.label: index for index, holder in enumerate(evaluation.levels)}
    for name, entry in evaluation.environment.items():
        resolved = evaluation.local.get(name.removeprefix("TF_VAR_")) if name.startswith("TF_VAR_") else None
        winner = resolved and resolved.winner
        if winner and strength.get(winner.holder, len(strength)) < strength.get(entry.holder, 0):
            message = f"{name} in {entry.holder} loses to the value in the weaker {winner.holder}"
            yield warning("outranked", message, entry.where, f"That is at {winner.where}. To win, move it to `vars`.")


def _outranked_files(evaluation: Evaluation) -> Iterator[Problem]:
    """A file target in the module's folder is just one more of its tfvars files to the engine."""
    folder = evaluation.module and evaluation.module.folder
    for file in (target.file for target in evaluation.stack.spec.targets) if evaluation.stack else ():
        if file and load_order(name := Path(file.path).name) and real_path(file.local_path(file.path)).parent == folder:
            for offer in (offer for offer in evaluation.offers if offer.tier == "module-file"):
                resolved, rival = evaluation.local.get(offer.name), Path(offer.where.file or "").name
                if resolved and load_order(rival) > load_order(name) and _beaten_by_manifest(offer, resolved):
                    message = f'the engine loads {rival} after the target {name}, so its "{offer.name}" wins there'
                    yield warning("outranked", message, offer.where, "Remove it, or give the target a later name.")


def _beaten_by_manifest(offer: Offer, resolved: Resolved) -> bool:
    return bool(resolved.winner and resolved.winner.tier == "manifest") and resolved.differs([offer], resolved.value)


def _validate(evaluations: list[Evaluation], session: Session) -> None:
    by_module: dict[Module, list[Evaluation]] = {}
    for evaluation in evaluations:
        if evaluation.module and evaluation.variables:
            by_module.setdefault(evaluation.module, []).append(evaluation)

    def run(module: Module) -> None:
        from varsmith.core.stacks.validation import Case, validate
        from varsmith.model.module.rule_faults import rule_faults

        group = by_module[module]
        for evaluation in group:
            evaluation.problems += session.once(("rule faults", module), lambda: rule_faults(module))
        cases = [Case(each.values(), frozenset(n for n, r in each.variables.items() if r.sensitive)) for each in group]
        for evaluation, problems in zip(group, validate(module, cases, session.engine, session.environ), strict=True):
            evaluation.problems += problems

    session.each("validating", run, [m for m in by_module if any(variable.rules for variable in m.variables.values())])
