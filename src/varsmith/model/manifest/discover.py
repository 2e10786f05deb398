"""Finding a project's manifests, without the cost of importing the schema."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from varsmith.model.files.port import SCRATCH_SUFFIX, FileKind, Files
from varsmith.model.files.reading import file_failure, refuse_special

ROOT_FILE = "varsmith.yaml"
_OF_INTEREST = (ROOT_FILE, SCRATCH_SUFFIX)


def find_root(files: Files, start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if files.is_file(folder / ROOT_FILE)), None)


def manifest_files(files: Files, root: Path, enters: Callable[[Path], bool] | None = None) -> Iterator[Path]:
    return (file for file, _ in manifests_and_links(files, root, enters))


def manifests_and_links(
    files: Files, root: Path, enters: Callable[[Path], bool] | None = None
) -> Iterator[tuple[Path, bool]]:
    """Each manifest, and whether it is a link. The walk follows no link to a folder.

    It passes over dot-folders, node_modules, and a folder with a varsmith.yaml, which is another project.
    """
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        try:
            entries = files.entries(folder, _OF_INTEREST)
        except OSError as cause:
            if files.is_ignored(folder) or (folder is not root and files.kind(folder / ROOT_FILE)):
                continue
            raise file_failure("read", folder, cause) from None  # a layer in there must not count as removed
        if not entries or (folder is not root and any(entry.name == ROOT_FILE and entry.kind for entry in entries)):
            continue
        subfolders = []
        for name, kind, is_link in entries:
            if name.startswith("."):
                if name.endswith(SCRATCH_SUFFIX) and name != SCRATCH_SUFFIX:
                    # Every command walks the project, so the next one tidies up after a killed one.
                    files.sweep_unfinished_write(folder / name[1:].removesuffix(SCRATCH_SUFFIX))
            elif kind is FileKind.FOLDER:
                if not is_link and name != "node_modules":
                    subfolders.append(folder / name)
            elif name == ROOT_FILE or name.endswith(f".{ROOT_FILE}"):
                if kind is FileKind.SPECIAL:
                    refuse_special(files, folder / name)
                yield folder / name, is_link
        waiting += filter(enters, reversed(subfolders))


def manifest_files_again(files: Files, root: Path, found: Iterable[Path], changed: Collection[Path]) -> list[Path]:
    """What `manifest_files` gives, without a second walk of the whole tree.

    It has `found` those in files that differ from these only at the paths that are `changed`.
    """
    ways = {folder for path in (*found, *changed) for folder in path.parents}
    # What was another project has not been looked into.
    unseen = [path.parent for path in changed if path.name == ROOT_FILE and root in path.parent.parents]
    return list(manifest_files(files, root, lambda folder: folder in ways or any(map(folder.is_relative_to, unseen))))
