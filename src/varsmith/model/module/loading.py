"""Reading a module from the files that the chosen engine would read."""

from __future__ import annotations

import codecs
from collections.abc import Mapping, Sequence

from varsmith.language.formats.encoding import decode
from varsmith.language.places import NOWHERE, Document, Location, display_path
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.model.files.port import FileKind
from varsmith.model.files.reading import file_failure, read_bytes, refuse_special
from varsmith.model.module.config import read_config
from varsmith.model.module.declarations import Declarations
from varsmith.model.module.filenames import config_files
from varsmith.model.module.model import Checkout, Folder, Module


def load_module(home: Folder, engine: str, at: Location = NOWHERE, checkout: Checkout | None = None) -> Module:
    try:
        names = [entry.name for entry in home.files.entries(home.path) if entry.kind is not FileKind.FOLDER]
    except OSError as cause:
        raise file_failure("read", home.path, cause, at) from None
    _require_configuration(names, engine, display_path(home.path), at)
    return _read(home, {}, checkout, names, engine)


def load_inline_module(files: Mapping[str, str], engine: str, label: str, at: Location) -> Module:
    _require_configuration(sorted(files), engine, label, at)
    return _read(None, files, None, sorted(files), engine)


def module_document(module: Module, name: str) -> Document:
    return _document(module.home, module.inline, name)


def _require_configuration(names: Sequence[str], engine: str, label: str, at: Location) -> None:
    if not config_files(names, engine):
        raise failure("no-module", f"{label} holds no Terraform files", at, "Name a module's folder, or a stack.")


def _read(
    home: Folder | None, inline: Mapping[str, str], checkout: Checkout | None, names: Sequence[str], engine: str
) -> Module:
    found = Declarations()
    problems: list[Problem] = []
    for is_override, name in config_files(names, engine):
        try:
            problems += found.read(read_config(_document(home, inline, name), name), is_override=is_override)
        except VarsmithError as cause:
            problems += cause.problems
    if problems:
        raise VarsmithError(*problems)
    return Module(
        home,
        inline,
        checkout,
        names,
        found.variables,
        found.locals,
        found.children,
        found.early_expressions,
        found.backend,
        found.encrypts,
        found.partly_read,
    )


def _document(home: Folder | None, inline: Mapping[str, str], name: str) -> Document:
    if home is None:
        document = Document(inline[name].removeprefix("\ufeff"))
        document.name = name
        return document
    path = home.path / name
    refuse_special(home.files, path)
    content = read_bytes(home.files, path)
    if not path.name.endswith(".json"):
        return Document(decode(content, "hcl", path, NOWHERE), path)
    if content.startswith(codecs.BOM_UTF8):
        message = f"{display_path(path)} starts with a byte order mark, which the engines refuse in JSON"
        raise failure("encoding", message, Document("", path).at(0, 0), "Save it as UTF-8 without a BOM.")
    if path.name.endswith(".tfvars.json"):
        return Document(decode(content, "text", path, NOWHERE), path)
    return Document(content.decode(errors="replace"), path)  # as the engines do
