"""Offers from the places that the engines themselves read: the shell, the module's tfvars files, and flags."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from varsmith.core.resolution.offers import Offer, Tier, Undeclared
from varsmith.language.formats.generated import read_header
from varsmith.language.formats.varfile import engine_form, environment_value, read_engine_file
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Document, Location
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.model.files.writing import read_document
from varsmith.model.module.declarations import auto_var_files, module_document
from varsmith.model.module.model import Module

PREFIX = "TF_VAR_"


def shell_offers(environ: Mapping[str, str]) -> list[Offer]:
    offers = []
    for name, text in environ.items():
        if name.startswith(PREFIX):
            where = Location(label=f"${name}")
            try:
                value = environment_value(name, text, where)
            except VarsmithError as cause:
                value = Invalid(cause, where, where)
            offers.append(Offer(name.removeprefix(PREFIX), value, "shell", "shell", decoding="engine"))
    return offers


def module_file_offers(module: Module, *, own_output: bool) -> tuple[list[Offer], list[Problem]]:
    """A stack never reads back a file that Varsmith wrote. A plain folder does, as the engine would."""
    offers, problems = [], list[Problem]()
    for filename in auto_var_files(module):
        try:
            document = module_document(module, filename)
            if own_output or not read_header(document.text):
                offers += file_offers(document, filename, "module tfvars", "module-file")
        except VarsmithError as cause:
            problems += cause.problems
    return offers, problems


def flag_offers(flags: Iterable[tuple[str, str]], engine: str = "tofu") -> list[Offer]:
    """From ("-var", "name=value") and ("-var-file", path) pairs, in the order typed. A pipe is read once."""
    offers = []
    for flag, argument in flags:
        if flag == "-var":
            offers.append(assignment_offer(argument, "command line", None, "error"))
        else:
            document = read_document(Path(argument).absolute(), form=engine_form(argument))
            offers += file_offers(document, argument, "-var-file", "flag", engine)
    return offers


def assignment_offer(argument: str, holder: str, where: Location | None, undeclared: Undeclared) -> Offer:
    """From the NAME=VALUE of a `-var`."""
    name, equals, text = argument.partition("=")
    if not equals:
        raise failure("usage", "-var takes NAME=VALUE, and this one has no equals sign")
    value = environment_value(name, text, where or Location(label=f"-var {name}"))
    return Offer(name, value, holder, "flag", decoding="engine", undeclared=undeclared)


def file_offers(document: Document, filename: str, holder: str, tier: Tier, engine: str = "tofu") -> list[Offer]:
    header = read_header(document.text)
    secrets = header.sensitive if header else frozenset()
    values = read_engine_file(document, filename, engine)
    return [Offer(name, values[name], holder, tier, sensitive=name in secrets, undeclared="warning") for name in values]
