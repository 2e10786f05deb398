"""Counting the engine's own arguments in an evaluation."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from varsmith.core.resolution.offers import Offer
from varsmith.core.stacks.engine_arguments import ArgumentReader, broken_finals, unseen_finals
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.language.problems import Problem


class ArgumentCheck:
    """Those of the call at hand are ranked. Those of any other call that may be made must keep to the final values."""

    def __init__(
        self, evaluation: Evaluation, request: Request, environ: Mapping[str, str], engine: str, *, may_read_files: bool
    ) -> None:
        self.evaluation, self.call = evaluation, request.call
        folder: Path | None = None
        if may_read_files:
            folder = self.call.folder(evaluation.module.folder if evaluation.module else None)
        self.reader = ArgumentReader(
            environ if request.shell else {}, evaluation.environment, folder, self.call.engine or engine
        )
        self.typed = self.reader.from_words(self.call.words, self.call.pipes) if self.call.words else []
        # A version holds the manifests' values, so there the stack's own TF_CLI_ARGS must not displace them.
        self.ranks = request.shell and self.call.subcommand is not None

    def ranked_offers(self) -> list[Offer]:
        return [*self.reader.from_environment(self.call.subcommand), *self.typed] if self.ranks else []

    def judge(self) -> None:
        """Call once the evaluation's offers are resolved."""
        evaluation = self.evaluation
        if not self.ranks:
            for subcommand in [None, *self.reader.subcommands()]:
                offers = [*self.reader.from_environment(subcommand), *self.typed]
                evaluation.problems += broken_finals(evaluation.local, offers)
                evaluation.left_to_arguments |= {offer.name for offer in offers}
        elif not self.call.is_certain:
            for subcommand in self.reader.subcommands():
                if subcommand != self.call.subcommand:
                    self._tell_of(subcommand)
        evaluation.problems += [*self.reader.problems, *unseen_finals(evaluation.local, self.reader)]

    def _tell_of(self, subcommand: str) -> None:
        variables = self.evaluation.local
        offers = self.reader.from_environment(subcommand)
        broken = broken_finals(variables, offers)
        self.evaluation.problems += [problem._replace(severity="warning") for problem in broken]
        for name, offer in {offer.name: offer for offer in offers}.items():
            resolved = variables.get(name)
            if resolved and (resolved.value is None or resolved.differs([offer], resolved.value)):
                message = f'for {subcommand}, "{name}" gets another value from {offer.holder}'
                self.evaluation.problems.append(Problem("note", "engine-arguments", message, offer.where))
