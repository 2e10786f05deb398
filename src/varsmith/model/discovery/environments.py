"""One module's files, sorted into environments: which stand alone, which go together, and which lie beneath others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from varsmith.language.tuples import NamedTuple
from varsmith.model.discovery import words
from varsmith.model.discovery.roots import Root
from varsmith.model.discovery.varfiles import VarFile
from varsmith.model.discovery.words import Parts


class Member(NamedTuple):
    """A file of a module. A weaker one lies beneath each environment whose parts include its own."""

    file: VarFile
    parts: Parts
    is_weaker: bool = False
    is_shared: bool = False


class Environment(NamedTuple):
    parts: Parts
    files: tuple[VarFile, ...]  # weakest first
    is_shared: bool = False

    @property
    def keys(self) -> frozenset[str]:
        return keys_of(self.files)


def keys_of(files: Iterable[VarFile]) -> frozenset[str]:
    return frozenset().union(*(file.keys for file in files))


def as_member(file: VarFile, parts: Parts, *, is_shared: bool = False) -> Member:
    """`common`, `envs/prod/common` and `common-prod` are weaker files, but `shared-services` is an environment."""
    scope: list[str] = []
    is_weaker = not parts
    for part in parts:
        rest = [token for token in words.tokens(part) if token not in words.COMMON]
        rest_says_little = all(token in words.CONTAINERS or words.is_environment(token) for token in rest)
        if len(rest) < len(words.tokens(part)) and rest_says_little:
            is_weaker = True
            scope += words.telling_parts(rest)
        else:
            scope.append(part)
    return Member(file, tuple(scope), is_weaker, is_shared)


def sort_into_environments(root: Root, members: Sequence[Member]) -> tuple[list[Environment], list[VarFile]]:
    """The environments, and the fragments that belong to none."""
    environments = _joined(root, [member for member in members if not member.is_weaker])
    environments, fragments = _without_fragments(root, _on_their_bases(environments))
    weaker: dict[Parts, list[Member]] = defaultdict(list)
    for member in members:
        if member.is_weaker:
            weaker[member.parts].append(member)
    if not environments and weaker:
        scopes = [scope for scope in weaker if scope and not weaker[scope][0].is_shared]
        environments = [Environment(scope, ()) for scope in scopes or [()]]
    layered = [each._replace(files=(*_beneath(each.parts, weaker), *each.files)) for each in environments]
    return [each for each in layered if each.files], fragments


def _joined(root: Root, members: Sequence[Member]) -> list[Environment]:
    """Files of one folder that name the same environment, and share no key, are the pieces of one."""
    groups: dict[tuple[Parts, Parts], list[Member]] = defaultdict(list)
    for member in members:
        groups[member.file.folder, words.environment_words(member.parts)].append(member)
    environments = []
    for (_, named), group in groups.items():
        files = [member.file for member in group]
        are_pieces = all(file.keys or _is_topic([file.stem]) for file in files)
        are_disjoint = are_pieces and sum(len(file.keys) for file in files) == len(keys_of(files))
        need_each_other = sum(1 for file in files if file.keys & root.required) > 1
        has_main_file = any(file.stem == "terraform" for file in files)
        if len(group) > 1 and are_disjoint and (named or need_each_other or has_main_file):
            group.sort(key=lambda member: (len(words.all_tokens(member.parts)), member.file.name))
            parts = _shared_start([member.parts for member in group]) or named
            environments.append(Environment(parts, tuple(member.file for member in group), group[0].is_shared))
        else:
            environments += [Environment(member.parts, (member.file,), member.is_shared) for member in group]
    return environments


def _on_their_bases(environments: list[Environment]) -> list[Environment]:
    """`prod` lies beneath `prod/eu` and `prod/us` if they mostly set other variables, and is then no stack itself."""
    by_parts = {each.parts: each for each in environments}
    above: dict[Parts, list[Environment]] = defaultdict(list)
    layered = []
    for each in environments:
        files = each.files
        for length in reversed(range(1, len(each.parts))):
            base = by_parts.get(each.parts[:length])
            if base and 2 * len(base.keys & each.keys) < len(base.keys):
                above[base.parts].append(each)
                files = (*base.files, *files)
        layered.append(each._replace(files=files))
    # A single file beside its base only adds to it, and takes its name.
    renamed = {
        tops[0].parts: parts
        for parts, tops in above.items()
        if len(tops) == 1 and tops[0].files[-1].folder == by_parts[parts].files[-1].folder
    }
    return [each._replace(parts=renamed.get(each.parts, each.parts)) for each in layered if each.parts not in above]


def _without_fragments(root: Root, environments: list[Environment]) -> tuple[list[Environment], list[VarFile]]:
    """Beside `dev` and `prod`, a `secrets` that shares no key with them is no third environment."""
    named = [each for each in environments if words.environment_words(each.parts)]
    surest = [each for each in named if _says_only_environment(each.parts)]
    usual = keys_of(file for each in surest or named for file in each.files)
    kept: list[Environment] = []
    fragments: list[VarFile] = []
    for each in environments:
        is_apart = bool(usual and each.keys) and usual.isdisjoint(each.keys)
        # Where all variables are optional, environments may well set different ones.
        if is_apart and (_is_topic(each.parts) or (usual | each.keys) & root.required):
            fragments += each.files
        else:
            kept.append(each)
    return kept, fragments


def _says_only_environment(parts: Parts) -> bool:
    """As `prod` does, and `env_north_prod`; `group_prod` says something else."""
    return all(map(words.is_environment, parts)) or "env" in words.all_tokens(parts)


def _is_topic(parts: Iterable[str]) -> bool:
    return not words.TOPICS.isdisjoint(words.all_tokens(parts))


def _beneath(parts: Parts, weaker: dict[Parts, list[Member]]) -> list[VarFile]:
    starts = [parts[:length] for length in range(len(parts) + 1)]
    singles = [(each,) for each in (*parts, *words.environment_words(parts))]
    members = [member for scope in dict.fromkeys([*starts, *singles]) for member in weaker.get(scope, ())]
    return [member.file for member in sorted(members, key=_strength)]


def _strength(member: Member) -> tuple[int, bool, int, int, str]:
    file = member.file
    ranks = [words.COMMON.index(token) for token in words.tokens(file.stem) if token in words.COMMON]
    return len(member.parts), not member.is_shared, len(file.folder), max(ranks, default=len(words.COMMON)), file.name


def _shared_start(paths: Sequence[Parts]) -> Parts:
    shared = []
    for column in zip(*paths, strict=False):
        if len(set(column)) > 1:
            break
        shared.append(column[0])
    return tuple(shared)
