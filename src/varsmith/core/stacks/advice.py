"""What `check` adds to evaluation: things that work, but are probably not what anyone meant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from varsmith.core.resolution.offers import Offer
from varsmith.core.stacks.duplicate_keys import duplicate_key_warnings
from varsmith.core.stacks.environment import written_task_ties
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.file_keys import undeclared_file_keys
from varsmith.core.stacks.file_targets import shared_file, target_files
from varsmith.core.stacks.session import Session
from varsmith.language.places import Document, Location, real_path
from varsmith.language.problems import Problem, did_you_mean, warning
from varsmith.model.module.declarations import auto_var_files


def advise(evaluations: Sequence[Evaluation], session: Session, loaded: Set[Path], *, whole: bool) -> list[Problem]:
    """`whole` says that these are all the project's stacks, without which nothing shared can be judged."""
    whole = whole and all(each.complete and not each.hold for each in evaluations)
    problems = [problem for each in evaluations for problem in unmarked_secrets(each)]
    problems += half_marked_secrets(evaluations)
    flagged = {offer.where.document for each in evaluations for offer in each.offers if offer.tier == "flag"}
    loaded = {*loaded, *(real_path(document.path) for document in flagged if document and document.path)}
    problems += _unloaded_files(evaluations, session, loaded)
    problems += duplicate_key_warnings(evaluations)
    problems += undeclared_file_keys(evaluations, session)
    problems += [problem for each in evaluations for problem in _clashes(each, session)]
    problems += _idle_overrides(evaluations, whole)
    return problems + list(_unused_keys(evaluations, session)) if whole else problems


def unmarked_secrets(evaluation: Evaluation) -> Iterator[Problem]:
    for name, resolved in evaluation.local.items() if evaluation.module else ():
        if resolved.sensitive and not resolved.variable.secret and any(offer.sensitive for offer in resolved.winners):
            message = f'"{name}" gets a sensitive value, but the module does not mark it, so Terraform would print it'
            problem = warning("unmarked-secret", message, resolved.variable.where, "Add sensitive = true there.")
            yield problem._replace(stack=evaluation.title)


def half_marked_secrets(evaluations: Sequence[Evaluation]) -> Iterator[Problem]:
    """A value that only a module marks is no secret to a stack with another module."""
    chains = dict.fromkeys(resolved for each in evaluations for resolved in each.local.values())
    secrets = {
        offer.value.where: resolved.variable
        for resolved in chains
        if resolved.variable.secret
        for offer in resolved.offers
        if offer.tier in ("manifest", "variables") and not offer.sensitive
    }
    if not secrets:
        return
    shown = [offer for resolved in chains if not resolved.sensitive for offer in resolved.offers]
    shown += [entry for each in evaluations for entry in each.environment.values() if not each.is_secret(entry)]
    for where in dict.fromkeys(offer.value.where for offer in shown):
        if variable := secrets.get(where):
            message = f'"{variable.name}" is sensitive at {variable.where}, but other stacks get it unmarked'
            yield warning("unmarked-secret", message, where, "Add sensitive: true where the manifest gives it.")


def project_value_files(session: Session) -> frozenset[Path]:
    """Every file that any manifest reads values from or writes them to, and the manifests themselves."""

    def collect() -> frozenset[Path]:
        project = session.project
        if project is None:
            return frozenset()
        from varsmith.model.manifest.references import value_files

        specs = [*(stack.spec for stack in project.stacks.values()), *(layer.spec for layer in project.layers.values())]
        return frozenset([*project.files, *(path for spec in specs for path in value_files(spec))])

    return session.once("value files", collect)


def _unloaded_files(evaluations: Sequence[Evaluation], session: Session, loaded: Set[Path]) -> Iterator[Problem]:
    for module in dict.fromkeys(each.module for each in evaluations):
        if module and module.folder and not module.checkout:
            for name in sorted(set(module.names) - set(auto_var_files(module))):
                path = module.folder / name
                if name.endswith((".tfvars", ".tfvars.json")) and real_path(path) not in {
                    *loaded,
                    *project_value_files(session),
                }:
                    hint = "Name it in a File source or with -var-file, or rename it to end in .auto.tfvars."
                    yield warning("unloaded-file", f"nothing loads {name}", Location(Document("", path)), hint)


def _clashes(evaluation: Evaluation, session: Session) -> list[Problem]:
    """The errors that `apply` and `run` would meet only when they come to the targets and the tasks."""
    problems = list(written_task_ties(evaluation.levels, evaluation.environment))
    for path, at in target_files(evaluation.stack).items() if evaluation.stack else ():
        if conflict := shared_file(path, at, session):
            problems.append(conflict)
    if evaluation.stack and any(target.workspace or target.variable_set for target in evaluation.stack.spec.targets):
        from varsmith.providers.hcp.ranking import unfit_environment

        problems += unfit_environment(evaluation)
    return [problem._replace(stack=evaluation.title) for problem in problems]


def _idle_overrides(evaluations: Sequence[Evaluation], whole: bool) -> Iterator[Problem]:
    """A layer's override is idle only if it is so for every stack in which it wins."""
    verdicts: dict[Location, tuple[Offer, Offer] | None] = {}
    for resolved in dict.fromkeys(resolved for each in evaluations for resolved in each.local.values()):
        winner = resolved.winner
        if winner and winner.tier == "manifest" and (whole or not winner.shared) and verdicts.get(winner.where, True):
            below = resolved.idle_override()
            verdicts[winner.where] = (winner, below) if below else None
    for winner, below in filter(None, verdicts.values()):
        message = f'the override of "{winner.name}" in {winner.holder} changes nothing'
        yield warning("idle-override", message, winner.where, f"{below.holder.capitalize()} gives the same value.")


def _unused_keys(evaluations: Sequence[Evaluation], session: Session) -> Iterator[Problem]:
    unused = {
        (o.where, o.name): o
        for each in evaluations
        for o in each.dropped
        if o.tier == "manifest" and o.undeclared == "quiet" and not o.file_key and (o.asked_for or not o.foreign)
    }
    for evaluation in evaluations if unused else ():
        for offer in evaluation.offers:
            if offer.name in evaluation.local:
                unused.pop((offer.where, offer.name), None)
    declared = {name for module in {each.module for each in evaluations} if module for name in module.variables}
    for offer in unused.values():
        hint = did_you_mean(offer.name, declared - {offer.name})
        yield warning("unused-key", f'no stack uses "{offer.name}" from {offer.holder}', offer.where, hint)
    attached = {holder.spec for each in evaluations for holder in each.levels}
    for (_, name), layer in session.project.layers.items() if session.project else ():
        if layer.spec not in attached:
            yield warning("unused-layer", f"no stack takes layer {name}", layer.at(), "Check its selector.")
