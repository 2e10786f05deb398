"""Values that reach the engine past us: `-var` and `-var-file` in TF_CLI_ARGS, or typed after `exec --`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.engine_inputs import assignment_offer, file_offers
from varsmith.language.formats.arguments import split_arguments, value_flags
from varsmith.language.formats.varfile import engine_form
from varsmith.language.places import Document, Location
from varsmith.language.problems import Problem, VarsmithError, error, warning
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.reading import read_document
from varsmith.model.module.model import Folder

ARGUMENTS = "TF_CLI_ARGS"
_OUTER_FILE = "VARSMITH_VAR_FILE"
TYPED = "the engine's command line"


class EngineCall(NamedTuple):
    """The call of the engine that values are wanted for."""

    subcommand: str | None = "plan"  # None under a wrapper, which may run any
    words: Sequence[str] = ()
    engine: str | None = None  # if it is not the chosen one
    folder: Callable[[Path | None], Path | None] = lambda module_folder: module_folder  # where it runs
    is_certain: bool = False  # it is about to be made, and no other
    pipes: dict[str, Document] | None = None  # is given each typed pipe's text, since a pipe can be read only once


def bearing_on_arguments(environ: Mapping[str, str]) -> dict[str, str]:
    """All that `ArgumentReader` takes from an environment, which in a pipeline has hundreds of entries."""
    return {name: text for name, text in environ.items() if name.startswith(ARGUMENTS) or name == _OUTER_FILE}


class ArgumentReader:
    """With no `folder` to be read here, var files are passed over: the engine runs on another machine."""

    def __init__(
        self, environ: Mapping[str, str], stack_environment: Mapping[str, Offer], folder: Folder | None, engine: str
    ) -> None:
        self.texts = {name: text for name, text in environ.items() if name.startswith(ARGUMENTS)}
        own = {name: entry for name, entry in stack_environment.items() if name.startswith(ARGUMENTS)}
        self.texts |= {name: entry.value.text or "" for name, entry in own.items()}
        self.entries, self.folder, self.engine = own, folder, engine
        self.outer_file = environ.get(_OUTER_FILE)  # an enclosing `exec` or `run` is for another stack
        self.problems: list[Problem] = []
        self.unseen: list[Problem] = []  # for each pipe that is left to the engine

    def subcommands(self) -> list[str]:
        """Those with arguments of their own."""
        return sorted(name.removeprefix(f"{ARGUMENTS}_") for name in self.texts if name.startswith(f"{ARGUMENTS}_"))

    def from_environment(self, subcommand: str | None) -> list[Offer]:
        """Weakest first: the engines put the subcommand's own before those that are for all."""
        return [*self._from_entry(f"{ARGUMENTS}_{subcommand}"), *self._from_entry(ARGUMENTS)]

    def from_words(self, words: Sequence[str], pipes: dict[str, Document] | None) -> list[Offer]:
        return self._offers(words, TYPED, Location(label=TYPED), pipes)

    def _from_entry(self, name: str) -> list[Offer]:
        if not self.texts.get(name):
            return []

        entry = self.entries.get(name)
        supplier = f"{name} of {entry.supplier}" if entry else f"${name}"
        where = entry.value.where if entry else Location(label=supplier)
        words = split_arguments(self.texts[name])
        if words is None:
            hint = "Close each quote, and quote any parenthesis."
            self.problems.append(warning("engine-arguments", f"the engine cannot read {supplier}", where, hint))
        offers = self._offers(words or (), supplier, where, None)
        if entry and entry.sensitive:
            return [offer._replace(value=offer.value.as_sensitive()) for offer in offers]
        return offers

    def _offers(
        self, words: Sequence[str], supplier: str, where: Location, pipes: dict[str, Document] | None
    ) -> list[Offer]:

        offers = []
        for flag, argument in value_flags(words):
            try:
                if flag == "-var":
                    offers.append(assignment_offer(argument, supplier, where if where.document else None, "warning"))
                elif self.folder and self.folder.files.is_folder(self.folder.path) and argument != self.outer_file:
                    offers += self._from_file(self.folder, argument, supplier, where, pipes)
            except VarsmithError as cause:
                # The engine will say the same, unless a hook or a wrapper puts it right first.
                message = f"what {flag} in {supplier} sets is not checked: {cause.problems[0].message}"
                self.problems.append(warning("engine-arguments", message, cause.problems[0].location))
        return offers

    def _from_file(
        self, folder: Folder, argument: str, supplier: str, where: Location, pipes: dict[str, Document] | None
    ) -> list[Offer]:
        files, path = folder.files, folder.path / argument
        if not files.is_special(path):
            document = read_document(files, path, where, engine_form(argument))
        elif pipes is not None:
            if argument not in pipes:
                pipes[argument] = read_document(files, path, where, engine_form(argument))
            document = pipes[argument]
        else:
            message = f"-var-file in {supplier} is a pipe, so it cannot be held against the final values"
            self.unseen.append(
                error("final", message, where, "Save it as a file, or give it to varsmith's own -var-file.")
            )
            return []
        return file_offers(document, argument, f"-var-file in {supplier}", Tier.FLAG, self.engine)


def broken_finals(variables: Mapping[str, Resolved], offers: Iterable[Offer]) -> list[Problem]:
    """The final values that would be changed if these offers stood above all others."""
    problems = []
    for name, offer in {offer.name: offer for offer in offers}.items():
        resolved = variables.get(name)
        if resolved and any(each.final for each in resolved.offers):
            beaten = Resolved(resolved.variable, [*resolved.offers, offer])
            problems += [problem for problem in beaten.problems if problem.code == "final"]
    return problems


def unseen_finals(variables: Mapping[str, Resolved], reader: ArgumentReader) -> list[Problem]:
    offers = (offer for resolved in variables.values() for offer in resolved.offers)
    return reader.unseen if reader.unseen and any(offer.final for offer in offers) else []
