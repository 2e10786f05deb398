"""Secrets that something downstream would show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter

from varsmith.core.resolution.offers import Tier
from varsmith.core.resolution.variable import distinct_variables
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem, warning


def unmarked_secrets(evaluation: Evaluation) -> Iterator[Problem]:
    if evaluation.module is None:
        return
    for resolved in filter(attrgetter("sensitive"), evaluation.local.values()):
        if not resolved.variable.secret and any(offer.sensitive for offer in resolved.winners):
            name = resolved.name
            message = f'"{name}" gets a sensitive value, but the module does not mark it, so Terraform would print it'
            problem = warning("unmarked-secret", message, resolved.variable.where, "Add sensitive = true there.")
            yield problem._replace(stack=evaluation.title)


def half_marked_secrets(evaluations: Sequence[Evaluation]) -> Iterator[Problem]:
    """A value that only a module marks is no secret to a stack with another module."""
    chains = distinct_variables(each.local for each in evaluations)
    secrets = {
        offer.value.where: resolved.variable
        for resolved in chains
        if resolved.variable.secret
        for offer in resolved.offers
        if offer.tier in (Tier.MANIFEST, Tier.VARIABLES) and not offer.sensitive
    }
    if not secrets:
        return
    shown = [offer for resolved in chains if not resolved.sensitive for offer in resolved.offers]
    shown += [entry for each in evaluations for entry in each.environment.values() if not each.is_secret(entry)]
    for where in dict.fromkeys(offer.value.where for offer in shown):
        if variable := secrets.get(where):
            message = f'"{variable.name}" is sensitive at {variable.where}, but other stacks get it unmarked'
            yield warning("unmarked-secret", message, where, "Add sensitive: true where the manifest gives it.")
