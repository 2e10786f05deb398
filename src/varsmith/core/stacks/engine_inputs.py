"""Offers from the places that the engines themselves read: the shell, the module's tfvars files, and flags."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from varsmith.core.resolution.offers import Decoding, Offer, Tier, Undeclared
from varsmith.language.formats.generated import read_header
from varsmith.language.formats.varfile import engine_form, environment_value, read_engine_file
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Document, Location
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document
from varsmith.model.module.filenames import auto_var_files
from varsmith.model.module.loading import module_document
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
            offers.append(Offer(name.removeprefix(PREFIX), value, "shell", Tier.SHELL, decoding=Decoding.ENGINE))
    return offers


def module_file_offers(module: Module, *, own_output: bool) -> tuple[list[Offer], list[Problem]]:
    """A stack never reads back a file that Varsmith wrote. A plain folder does, as the engine would."""
    offers, problems = [], list[Problem]()
    for filename in auto_var_files(module.names):
        try:
            document = module_document(module, filename)
            if own_output or not read_header(document.text):
                offers += file_offers(document, filename, "module tfvars", Tier.MODULE_FILE)
        except VarsmithError as cause:
            problems += cause.problems
    return offers, problems


def flag_offers(flags: Iterable[tuple[str, str]], files: Files, engine: str) -> list[Offer]:
    """From ("-var", "name=value") and ("-var-file", path) pairs, in the order typed. A pipe is read once."""
    offers = []
    for flag, argument in flags:
        if flag == "-var":
            offers.append(assignment_offer(argument, "command line", None, "error"))
        else:
            document = read_document(files, Path(argument).absolute(), form=engine_form(argument))
            offers += file_offers(document, argument, "-var-file", Tier.FLAG, engine)
    return offers


def assignment_offer(argument: str, supplier: str, where: Location | None, undeclared: Undeclared) -> Offer:
    """From the NAME=VALUE of a `-var`."""
    name, equals, text = argument.partition("=")
    if not equals:
        raise failure("usage", "-var takes NAME=VALUE, and this one has no equals sign")
    value = environment_value(name, text, where or Location(label=f"-var {name}"))
    return Offer(name, value, supplier, Tier.FLAG, decoding=Decoding.ENGINE, undeclared=undeclared)


def file_offers(document: Document, filename: str, supplier: str, tier: Tier, engine: str = "tofu") -> list[Offer]:
    header = read_header(document.text)
    secrets = header.sensitive if header else frozenset()
    values = read_engine_file(document, filename, engine)
    return [
        Offer(name, value.as_sensitive(name in secrets), supplier, tier, undeclared="warning")
        for name, value in values.items()
    ]


def terraform_variables(environment: Iterable[Offer]) -> list[Offer]:
    """What the `TF_VAR_` entries of an environment offer."""
    return [
        Offer(
            entry.name.removeprefix(PREFIX),
            entry.value,
            entry.supplier,
            Tier.VARIABLES,
            entry.where,
            Decoding.ENGINE,
            from_environment=entry.from_environment,
            tie=entry.tie,
            template=entry.template,
        )
        for entry in environment
        if entry.name.startswith(PREFIX)
    ]
