"""Values that lose where their writer would expect them to win."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem, warning
from varsmith.model.module.filenames import load_order


def outranked_environment(evaluation: Evaluation) -> Iterator[Problem]:
    """Any `vars` entry beats any TF_VAR_, which surprises whoever set the TF_VAR_ in a stronger place."""
    for name, entry in evaluation.environment.items():
        resolved = evaluation.local.get(name.removeprefix(PREFIX)) if name.startswith(PREFIX) else None
        if not (resolved and (winner := resolved.winner)):
            continue
        strength = {level.label: index for index, level in enumerate(evaluation.levels)}
        if strength.get(winner.supplier, len(strength)) < strength.get(entry.supplier, 0):
            message = f"{name} in {entry.supplier} loses to the value in the weaker {winner.supplier}"
            yield warning("outranked", message, entry.where, f"That is at {winner.where}. To win, move it to `vars`.")


def outranked_files(evaluation: Evaluation) -> Iterator[Problem]:
    """A file that a target writes into the module's folder is just one more of its tfvars files to the engine."""
    folder = evaluation.module.folder if evaluation.module else None
    for entry in evaluation.targets:
        written = entry.spec.value_file()
        if not (written and written.parent == folder and load_order(written.name)):
            continue
        for offer in (offer for offer in evaluation.offers if offer.tier is Tier.MODULE_FILE):
            resolved, rival = evaluation.local.get(offer.name), Path(offer.where.file or "").name
            if resolved and load_order(rival) > load_order(written.name) and _beaten_by_manifest(offer, resolved):
                message = f'the engine loads {rival} after the target {written.name}, so its "{offer.name}" wins there'
                yield warning("outranked", message, offer.where, "Remove it, or give the target a later name.")


def _beaten_by_manifest(offer: Offer, resolved: Resolved) -> bool:
    return bool(resolved.winner and resolved.winner.tier is Tier.MANIFEST) and resolved.differs([offer], resolved.value)
