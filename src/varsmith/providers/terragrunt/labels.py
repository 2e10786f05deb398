"""A unit's folders, as its stack's labels and name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from varsmith.model.discovery import words
from varsmith.model.discovery.naming import plain_name

DEPTH = "depth"  # tells units of different depths apart, so that a selector can take any one alone

_REGION = re.compile(r"[a-z]{2,}-[a-z]+-?[0-9]|(east|west|north|south|central|uk)[a-z]+[0-9]?|_?global")
_LEVEL_FILES = {
    "account": "account",
    "subscription": "subscription",
    "project": "project",
    "region": "region",
    "env": "env",
    "environment": "env",
}


def labels_of(units: Sequence[Path], top: Path) -> dict[Path, dict[str, str]]:
    """Each folder between `top` and the unit is a label. The last is `component`, unless it is an environment."""
    by_depth: dict[int, list[Path]] = defaultdict(list)
    for unit in units:
        by_depth[max(len(unit.relative_to(top).parts), 1)].append(unit)
    labels: dict[Path, dict[str, str]] = {unit: {} for unit in units}
    for depth, group in by_depth.items():
        names: list[str] = []
        for level in range(depth):
            folders = [[unit, *unit.parents][depth - 1 - level] for unit in group]
            name = _level_name(set(folders), is_last=level == depth - 1)
            if name is None or name in names:
                name = "component" if level == depth - 1 else f"level{level + 1}"
            names.append(name)
            for unit, folder in zip(group, folders, strict=True):
                labels[unit][name] = plain_name((folder.name,)) or "unit"
        if len(by_depth) > 1:
            for unit in group:
                labels[unit][DEPTH] = str(depth)
    return labels


def _level_name(folders: set[Path], *, is_last: bool) -> str | None:
    """By the file that such folders hold, as account.hcl, or else by what they are called."""
    for stem, name in _LEVEL_FILES.items():
        if not is_last and all(any(folder.glob(f"{stem}.*")) for folder in folders):
            return name
    names = {folder.name for folder in folders}
    if 2 * sum(map(words.is_environment, names)) > len(names):
        return "env"
    return "region" if not is_last and all(map(_REGION.fullmatch, names)) else None
