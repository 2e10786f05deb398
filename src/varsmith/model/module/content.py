"""The files that make up a module's version: everything but state, saved plans, dot-folders, values and manifests."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Set
from pathlib import Path

from varsmith.language.limits import MAX_MODULE_BYTES
from varsmith.language.places import display_path
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import FileKind, Files
from varsmith.model.files.reading import file_failure
from varsmith.model.module.filenames import CONFIG_NAME
from varsmith.model.module.model import Module
from varsmith.model.module.saved_plans import is_saved_plan

_MOST_LISTED = 500
_NOT_CONTENT = (".tfvars", ".tfvars.json", ".tfplan", ".varsmith.yaml")
_FIXTURE_FOLDERS = frozenset({"test", "tests", "testdata", "fixtures", "examples", "docs"})


class ModuleFile(NamedTuple):
    name: str
    content: bytes
    executable: bool = False


def is_content(name: str) -> bool:
    if name.startswith("."):
        return name == ".terraform.lock.hcl"
    return not (name.endswith(_NOT_CONTENT) or ".tfstate" in name or name in ("varsmith.yaml", "tfplan"))


def module_files(module: Module, leave_out: Set[Path]) -> list[ModuleFile]:
    """Sorted by name. `leave_out` holds the resolved paths of value sources and of our own output."""
    if module.home is None:
        return [ModuleFile(name, module.inline[name].encode()) for name in module.names if is_content(name)]
    files, folder = module.home
    kept, plans, size = [], [], 0
    for path in _walk(files, folder, leave_out, ()):
        try:
            status = files.status(path)
            size += status.size
            if size > MAX_MODULE_BYTES:
                message = f"{display_path(folder)} holds more than {MAX_MODULE_BYTES >> 20} MiB"
                raise failure("limit", message, hint="Keep the module in a folder of its own.")
            relative = path.relative_to(folder)
            file = ModuleFile(relative.as_posix(), files.read(path, MAX_MODULE_BYTES), status.executable)
            if not module.checkout and _may_be_plan(relative) and is_saved_plan(files, path, file.content):
                plans.append(file)
            else:
                kept.append(file)
        except OSError as cause:
            _refuse_unless_ignored(files, path, cause)
    return sorted([*kept, *(plan for plan in plans if _is_mentioned(plan.name, kept))])


def _may_be_plan(relative: Path) -> bool:
    """Among tests and examples, a plan is there on purpose."""
    return not CONFIG_NAME.match(relative.name) and _FIXTURE_FOLDERS.isdisjoint(relative.parts[:-1])


def _is_mentioned(name: str, files: list[ModuleFile]) -> bool:
    """Whether the configuration names the file, as in file("${path.module}/plan.json")."""
    base = os.fsencode(name.rpartition("/")[2])
    return any(
        b'"%s"' % base in file.content or b'/%s"' % base in file.content
        for file in files
        if "." in name and CONFIG_NAME.match(file.name)
    )


def _refuse_unless_ignored(files: Files, path: Path, cause: OSError) -> None:
    if not files.is_ignored(path):
        raise file_failure("read", path, cause) from None


def digest_files(files: list[ModuleFile]) -> tuple[str, dict[str, str]]:
    """The digest of them all, and a short one of each if they are few enough to list."""
    whole, each = hashlib.sha256(), {}
    for file in files:
        name, digest = os.fsencode(file.name), hashlib.sha256(file.content)
        whole.update(b"%s\0%d\0%s" % (name, file.executable, digest.digest()))
        each[name.decode(errors="replace")] = digest.hexdigest()[:4] + "x" * file.executable
    return whole.hexdigest(), each if len(files) <= _MOST_LISTED else {}


def _walk(files: Files, folder: Path, leave_out: Set[Path], ancestors: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, since shared files are often linked into a module, but never round a loop."""
    real = files.real(folder)
    if any(ancestor.is_relative_to(real) for ancestor in ancestors):
        return
    try:
        entries = [entry for entry in files.entries(folder) if is_content(entry.name)]
    except OSError as cause:
        _refuse_unless_ignored(files, folder, cause)
        return
    for name, kind, is_link in entries:
        path = folder / name
        if (files.real(path) if is_link else real / name) in leave_out:
            continue
        if kind is FileKind.FOLDER:
            yield from _walk(files, path, leave_out, (*ancestors, real))
        elif kind is FileKind.FILE:  # and not a pipe, or a link that leads nowhere
            yield path
