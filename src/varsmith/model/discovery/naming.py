"""The names and labels of discovered stacks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

from varsmith.model.discovery import words
from varsmith.model.discovery.placing import own_name_index
from varsmith.model.discovery.words import Parts

_MAX_NAME = 240  # leaves room for a number, within what a manifest allows


def module_titles(modules: Collection[Parts]) -> dict[Parts, Parts]:
    """The end of each module's path that tells it from the others. Siblings get as much of it, so that they match."""
    trimmed = {parts: parts[: own_name_index(parts) + 1] for parts in modules}
    twins = Counter(trimmed.values())
    paths = {parts: short if twins[short] == 1 else parts for parts, short in trimmed.items()}
    lengths = {path[:-1]: 1 for path in paths.values()}
    while True:
        titles = {parts: path[-lengths[path[:-1]] :] for parts, path in paths.items()}
        counts = Counter(titles.values())
        clashing = {path[:-1] for parts, path in paths.items() if counts[titles[parts]] > 1 and titles[parts] != path}
        if not clashing:
            return titles
        for parent in clashing:
            lengths[parent] += 1


def environment_titles(environments: Sequence[Parts]) -> list[Parts]:
    """Without the folders that all of them lie in: `clusters/north` and `clusters/south` are north and south."""
    titles = list(environments)
    while titles and all(len(title) > 1 and title[0] == titles[0][0] for title in titles):
        if words.is_environment(titles[0][0]):
            break
        titles = [title[1:] for title in titles]
    return titles


def labels_of(module: Parts, environment: Parts) -> dict[str, str]:
    """A module that lies in an environment's folder, or is one, has that environment."""
    if not environment:
        environment = tuple(part for part in module if words.is_environment(part))[-1:]
        module = tuple(part for part in module if part not in environment)
    labels = {"group": module[:-1], "component": module[-1:], "env": environment}
    return {label: plain_name(parts) for label, parts in labels.items() if plain_name(parts)}


def plain_name(parts: Parts) -> str:
    return re.sub(r"[^-A-Za-z0-9_.]+", "-", "-".join(parts))[:_MAX_NAME].strip("-_.")


def distinct(names: Sequence[str]) -> list[str]:
    """A repeated name gets a number."""
    taken = set(names)
    numbers: Counter[str] = Counter()
    result = []
    for name in names:
        numbers[name] += 1
        if numbers[name] > 1:
            while f"{name}-{numbers[name]}" in taken:
                numbers[name] += 1
            name = f"{name}-{numbers[name]}"
            taken.add(name)
        result.append(name)
    return result
