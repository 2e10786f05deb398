"""Which of a folder's files the engines load, and in what order."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from varsmith.model.files.port import Files

CONFIG_NAME = re.compile(r"([^.].*)\.(tf|tofu)(\.json)?\Z")


def holds_module(files: Files, folder: Path) -> bool:
    try:
        return any(CONFIG_NAME.match(entry.name) for entry in files.entries(folder))
    except OSError:  # no folder, or one that whoever opens it will report
        return False


def auto_var_files(names: Sequence[str]) -> list[str]:
    """The var files that the engines load unasked, weakest first."""
    return sorted(filter(load_order, names), key=load_order)


def load_order(name: str) -> tuple[object, ...]:
    """Empty for a file that the engines do not load unasked."""
    if name in ("terraform.tfvars", "terraform.tfvars.json"):
        return (1, name)
    return (2, name) if name.endswith((".auto.tfvars", ".auto.tfvars.json")) else ()


def config_files(names: Sequence[str], engine: str) -> list[tuple[bool, str]]:
    """Each file with whether it is an override, in loading order."""
    found = []
    for match in filter(None, map(CONFIG_NAME.match, names)):
        stem, family, json = match.groups("")
        hidden = engine == "tofu" and family == "tf" and f"{stem}.tofu{json}" in names
        if not hidden and (engine == "tofu" or family == "tf"):
            found.append((stem == "override" or stem.endswith("_override"), match[0]))
    return sorted(found)
