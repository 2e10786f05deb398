"""The files that make up a module's version. Only their digests are kept, so that many modules fit in memory."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Sequence, Set
from pathlib import Path

from varsmith.language.limits import MAX_MODULE_BYTES
from varsmith.language.places import display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.reading import file_failure
from varsmith.model.module.filenames import CONFIG_NAME
from varsmith.model.module.model import Module
from varsmith.model.module.saved_plans import is_saved_plan
from varsmith.model.module.walking import IGNORE_FILE, ModuleWalk, is_content, refuse_unless_git_ignores

_MOST_LISTED = 500
_FIXTURE_FOLDERS = frozenset({"test", "tests", "testdata", "fixtures", "examples", "docs"})


class FileDigest(NamedTuple):
    name: str
    sha256: bytes
    executable: bool = False


class ModuleFile(NamedTuple):
    name: str
    content: bytes
    executable: bool = False


class Listing(NamedTuple):
    files: list[FileDigest]  # sorted by name
    ignored_folders: Sequence[Path] = ()  # by a .varsmithignore


def list_module(module: Module, leave_out: Set[Path]) -> Listing:
    """`leave_out` holds the resolved paths of value sources and of our own output."""
    if module.home is None:
        names = filter(is_content, module.names)
        return Listing([FileDigest(name, _sha256(module.inline[name].encode())) for name in names])
    files, folder = module.home
    walk = ModuleWalk(module.home, module.checkout, leave_out)
    kept, plans, configuration = [], [], []
    sizes: Counter[str] = Counter()  # by the names in the module's own folder
    total = 0
    for path in walk.paths():
        relative = path.relative_to(folder)
        try:
            status = files.status(path)
            sizes[relative.parts[0]] += status.size
            total += status.size
            if total > MAX_MODULE_BYTES:
                raise _too_large(folder, sizes)
            content = files.read(path, MAX_MODULE_BYTES)
            is_plan = not module.checkout and _may_be_plan(relative) and is_saved_plan(files, path, content)
        except OSError as cause:
            refuse_unless_git_ignores(files, path, cause)
            continue
        file = FileDigest(relative.as_posix(), _sha256(content), status.executable)
        if is_plan:
            plans.append(file)
        else:
            kept.append(file)
        if CONFIG_NAME.match(file.name):
            configuration.append(content)
    kept += [plan for plan in plans if _is_mentioned(plan.name, configuration)]
    return Listing(sorted(kept), walk.ignored_folders)


def read_listed(module: Module, listed: FileDigest) -> ModuleFile:
    """Refuses a file that has changed since, for it would be delivered under another content's digest."""
    if module.home is None:
        return ModuleFile(listed.name, module.inline[listed.name].encode())
    path = module.home.path / listed.name
    try:
        content = module.home.files.read(path, MAX_MODULE_BYTES)
    except OSError as cause:
        raise file_failure("read", path, cause) from None
    if _sha256(content) != listed.sha256:
        raise failure(
            "changed", f"{display_path(path)} changed while the module was being read", hint="Run the command again."
        )
    return ModuleFile(listed.name, content, listed.executable)


def digest_files(files: list[FileDigest]) -> tuple[str, dict[str, str]]:
    """The digest of them all, and a short one of each if they are few enough to list."""
    whole, each = hashlib.sha256(), {}
    for file in files:
        name = os.fsencode(file.name)
        whole.update(b"%s\0%d\0%s" % (name, file.executable, file.sha256))
        each[name.decode(errors="replace")] = file.sha256.hex()[:4] + "x" * file.executable
    return whole.hexdigest(), each if len(files) <= _MOST_LISTED else {}


def _sha256(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _too_large(folder: Path, sizes: Counter[str]) -> VarsmithError:
    [(largest, _)] = sizes.most_common(1)
    message = f"{display_path(folder)} holds more than {MAX_MODULE_BYTES >> 20} MiB"
    hint = f"If {largest} is no part of the module, name it in {display_path(folder / IGNORE_FILE)}."
    return failure("limit", message, hint=hint)


def _may_be_plan(relative: Path) -> bool:
    """Among tests and examples, a plan is there on purpose."""
    return not CONFIG_NAME.match(relative.name) and _FIXTURE_FOLDERS.isdisjoint(relative.parts[:-1])


def _is_mentioned(name: str, configuration: list[bytes]) -> bool:
    """Whether the configuration names the file, as in file("${path.module}/plan.json")."""
    base = os.fsencode(name.rpartition("/")[2])
    return "." in name and any(b'"%s"' % base in text or b'/%s"' % base in text for text in configuration)
