"""When a command with no manifest turns to discovery."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.fronts.cli.pairing_summary import nothing_found
from varsmith.fronts.wiring.discovery import build_evidence, with_discovered
from varsmith.fronts.wiring.reading import Readers
from varsmith.language.problems import VarsmithError
from varsmith.model.discovered import Discovery
from varsmith.model.discovery.focus import discover_around
from varsmith.model.module.filenames import auto_var_files, holds_module

_NEED_STACKS = ("list", "affected", "report", "set", "unset", "copy", "rename", "tidy")


def with_stacks_discovered(readers: Readers, args: Namespace, named: Sequence[str]) -> Readers:
    """The same readers, where the command is better off with plain folders or has nothing else."""
    files = readers.setup.files
    here = files.real(Path.cwd())
    folders = [files.real(here / name) for name in named if files.is_folder(here / name)]
    names = [name for name in named if not files.is_folder(here / name)]
    if names or not folders:
        folders.append(here)
    is_asked = args.discover or args.command in _NEED_STACKS or vars(args).get("selector")
    if not is_asked and args.command == "explain" and names and _declares(readers, here, names[0]):
        return readers
    if not is_asked and not names and not any(_is_unserved(folder, readers, args) for folder in folders):
        return readers

    found = discover_around(folders, here, build_evidence(readers))
    if args.discover or args.command == "list":
        if found.in_focus or args.command == "list":
            return with_discovered(readers, found)
        raise nothing_found(found)
    if not is_asked:
        found = found._replace(focus=tuple(each for each in folders if _is_better(found, each, names, readers, args)))
    if found.in_focus:
        return with_discovered(readers, found)
    if found.terragrunt_units and not holds_module(files, folders[0]):
        raise nothing_found(found._replace(focus=tuple(folders)))
    return readers


def _is_better(found: Discovery, folder: Path, names: Sequence[str], readers: Readers, args: Namespace) -> bool:
    """Than taking the folder for a plain module."""
    if not holds_module(readers.setup.files, folder):
        return True
    if any(stack.name in names for stack in found.stacks):
        return True
    wanted = _wanted(folder, readers, args)
    return any(stack.module == folder and stack.files and wanted - set(stack.unsupplied) for stack in found.stacks)


def _is_unserved(folder: Path, readers: Readers, args: Namespace) -> bool:
    return not holds_module(readers.setup.files, folder) or bool(_wanted(folder, readers, args))


def _wanted(folder: Path, readers: Readers, args: Namespace) -> set[str]:
    """The required variables that a plain `check` would call missing. With a -var-file, the caller has chosen."""
    flags = vars(args).get("values", ())
    if args.command not in ("check", "init") or any(flag == "-var-file" for flag, _ in flags):
        return set()
    evidence = build_evidence(readers)
    try:
        module = readers.modules.in_folder(folder)
        given = {key for name in auto_var_files(module.names) for key in evidence.values_in(folder / name)}
    except VarsmithError:
        return set()
    given |= {argument.partition("=")[0] for _, argument in flags}
    given |= {name.removeprefix(PREFIX) for name in readers.setup.shell if name.startswith(PREFIX)}
    return {name for name, variable in module.variables.items() if variable.default is None} - given


def _declares(readers: Readers, folder: Path, path: str) -> bool:
    try:
        return re.split(r"[.\[]", path)[0] in readers.modules.in_folder(folder).variables
    except VarsmithError:
        return False
