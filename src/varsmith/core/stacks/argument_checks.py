"""Counting the engine's own arguments in an evaluation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.engine_arguments import ArgumentReader, broken_finals, unseen_finals
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files
from varsmith.model.module.model import Folder


class Judgement(NamedTuple):
    problems: list[Problem]
    left_to_arguments: set[str]  # the variables that arguments set which were not ranked


class ArgumentCheck:
    """Ranks the flags of the engine call at hand, and checks that other subcommands' flags change no final value."""

    def __init__(
        self, evaluation: Evaluation, request: Request, shell: Mapping[str, str], files: Files, engine: str
    ) -> None:
        self.call = request.call
        path = self.call.folder(evaluation.module.folder if evaluation.module else None)
        folder = Folder(files, path) if path else None
        environ = shell if request.shell else {}
        self.reader = ArgumentReader(environ, evaluation.environment, folder, self.call.engine or engine)
        self.typed = self.reader.from_words(self.call.words, self.call.pipes) if self.call.words else []
        # A version holds the manifests' values, so there the stack's own TF_CLI_ARGS must not displace them.
        self.ranks = request.shell and self.call.subcommand is not None

    def ranked_offers(self) -> list[Offer]:
        return [*self.reader.from_environment(self.call.subcommand), *self.typed] if self.ranks else []

    def judge(self, variables: Mapping[str, Resolved]) -> Judgement:
        problems: list[Problem] = []
        unranked: set[str] = set()
        if not self.ranks:
            for subcommand in [None, *self.reader.subcommands()]:
                offers = [*self.reader.from_environment(subcommand), *self.typed]
                problems += broken_finals(variables, offers)
                unranked |= {offer.name for offer in offers}
        elif not self.call.is_certain:
            for subcommand in self.reader.subcommands():
                if subcommand != self.call.subcommand:
                    problems += self._differences(subcommand, variables)
        return Judgement([*problems, *self.reader.problems, *unseen_finals(variables, self.reader)], unranked)

    def _differences(self, subcommand: str, variables: Mapping[str, Resolved]) -> Iterator[Problem]:
        offers = self.reader.from_environment(subcommand)
        yield from (problem._replace(severity="warning") for problem in broken_finals(variables, offers))
        for name, offer in {offer.name: offer for offer in offers}.items():
            resolved = variables.get(name)
            if resolved and (resolved.value is None or resolved.differs([offer], resolved.value)):
                message = f'for {subcommand}, "{name}" gets another value from {offer.supplier}'
                yield Problem("note", "engine-arguments", message, offer.where)
