"""One walk over a repository, for the folders that hold configuration or var files."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path

from varsmith.language.tuples import NamedTuple
from varsmith.model.discovered import Reason
from varsmith.model.discovery import words
from varsmith.model.discovery.ignoring import checkout_of, rules_above, with_git_file
from varsmith.model.discovery.words import Parts
from varsmith.model.files.ignore_rules import IgnoreRules
from varsmith.model.files.port import Entry, FileKind, Files
from varsmith.model.manifest.discover import ROOT_FILE
from varsmith.model.module.filenames import CONFIG_NAME

VALUE_SUFFIXES = (".tfvars.json", ".tfvars")
# A file of these kinds counts only if its name or its folder's says that it configures a backend.
LOOSE_SUFFIXES = (".hcl", ".conf", ".config", ".cfg")

_YAML = (".yaml", ".yml")
_ENDINGS = (".tf", ".tofu", ".json", ".tfvars", ".tfbackend", ".gitignore", *LOOSE_SUFFIXES, *_YAML)
_NEVER_ENTERED = frozenset(
    (".git", ".terraform", ".terragrunt-cache", ".terragrunt-stack", ".varsmith", ".venv", "node_modules")
)


class Folder(NamedTuple):
    parts: Parts
    configs: Parts  # the names of its .tf files
    var_files: Parts  # those of values and those of backend settings
    aside: Reason | None  # why nothing in it makes a stack


class Survey(NamedTuple):
    folders: list[Folder]
    linked: set[Path]  # the real files that links among them lead to
    terragrunt_units: list[Parts]
    unreadable: list[Parts]
    pipelines: list[Path]


def survey(root: Path, files: Files, tracked_in: Callable[[Path], Container[Path]]) -> Survey:
    """Links to folders are not followed: what they lead to is either met elsewhere, or outside the repository."""
    found = Survey([], set(), [], [], [])
    checkout = checkout_of(root, files)
    waiting: list[tuple[Parts, IgnoreRules, Reason | None]] = [((), rules_above(root, files), None)]
    while waiting:
        parts, rules, aside = waiting.pop()
        path = root.joinpath(*parts)
        try:
            entries = files.entries(path, _ENDINGS)
        except OSError:
            found.unreadable.append(parts)
            continue
        names = {entry.name for entry in entries}
        if ".gitignore" in names:
            rules = with_git_file(rules, files, path / ".gitignore", path)
        if parts and ROOT_FILE in names:
            aside = aside or Reason.OTHER_PROJECT
        is_unit = "terragrunt.hcl" in names and not aside
        if is_unit:
            found.terragrunt_units.append(parts)
        if not aside:
            found.pipelines.extend(path / entry.name for entry in entries if _is_pipeline(parts, entry))

        kept = [
            entry
            for entry in _of_interest(entries, path.name)
            if not rules.ignores(path / entry.name, is_folder=entry.kind is FileKind.FOLDER)
            or (checkout and path / entry.name in tracked_in(checkout))  # git ignores nothing that it tracks
        ]
        subfolders = [entry.name for entry in kept if entry.kind is FileKind.FOLDER]
        for name in reversed(subfolders):
            waiting.append(((*parts, name), rules, aside or _why_aside(name, path.name, subfolders)))
        own = [entry for entry in kept if entry.kind is FileKind.FILE]
        found.linked.update(files.real(path / entry.name) for entry in own if entry.is_link)
        if own:
            configs = tuple(entry.name for entry in own if CONFIG_NAME.match(entry.name))
            var_files = tuple(entry.name for entry in own if not CONFIG_NAME.match(entry.name))
            found.folders.append(Folder(parts, configs, var_files, Reason.TERRAGRUNT if is_unit else aside))
    return found


def _of_interest(entries: list[Entry], folder: str) -> Iterator[Entry]:
    for entry in entries:
        name = entry.name
        if entry.kind is FileKind.FOLDER:
            if name not in _NEVER_ENTERED and not entry.is_link:
                yield entry
        elif entry.kind is FileKind.FILE and not name.startswith("."):
            may_be_backend = name.endswith(LOOSE_SUFFIXES) and words.BACKEND & {*words.all_tokens([folder, name])}
            if CONFIG_NAME.match(name) or name.endswith((*VALUE_SUFFIXES, ".tfbackend")) or may_be_backend:
                yield entry


def _is_pipeline(folder: Parts, entry: Entry) -> bool:
    is_yaml = entry.kind is FileKind.FILE and entry.name.endswith(_YAML)
    return is_yaml and not words.PIPELINES.isdisjoint(words.all_tokens([*folder, entry.name]))


def _why_aside(name: str, parent: str, siblings: Sequence[str]) -> Reason | None:
    tokens = words.tokens(name)
    if not tokens:
        return None
    if tokens[-1] in words.EXAMPLES and (len(tokens) == 1 or tokens[-1].startswith(("example", "sample"))):
        return Reason.EXAMPLE
    if tokens[-1] in ("fixture", "fixtures") or "".join(tokens) in words.FIXTURES:
        return Reason.FIXTURE
    if tokens in (("test",), ("testing",)) and not _is_among_environments(name, parent, siblings):
        return Reason.FIXTURE
    return None


def _is_among_environments(name: str, parent: str, siblings: Sequence[str]) -> bool:
    if words.is_made_of(parent, words.CONTAINERS - words.PLAIN_FOLDERS - {"main"}):
        return True
    return any(sibling != name and words.is_environment(sibling) for sibling in siblings)
