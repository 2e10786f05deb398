"""Which Terraform workspace a stack uses, and where Varsmith keeps the engine's data for it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document
from varsmith.model.module.model import Module

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Stack

DATA_FOLDER = "data"  # in a stack's home: its TF_DATA_DIR


def stack_home(root: Path, stack: Stack) -> Path:
    """By owner, so that a renamed stack keeps its folder, and with it any local state."""
    namespace, _, name = stack.owner.rpartition("/")
    return root.joinpath(".varsmith", "stacks", _folder_name(namespace), _folder_name(name))


def _folder_name(name: str) -> str:
    return name.replace("/", "%2F").replace(":", "%3A") if name.strip(".") else f"%{name}%"


def selected_workspace(
    files: Files, environ: Mapping[str, str], module: Module | None, stack: Stack | None
) -> str | None:
    """The stack's, else the one that plain Terraform would use in the module's folder."""
    if stack and stack.spec.workspace:
        return stack.spec.workspace
    if chosen := environ.get("TF_WORKSPACE"):
        return chosen
    data_folder = environ.get("TF_DATA_DIR") or ".terraform"
    return marked_workspace(files, module.folder / data_folder) if module and module.folder else None


def marked_workspace(files: Files, data_folder: Path) -> str | None:
    """The one that `workspace select` last chose."""
    marker = data_folder / "environment"
    return read_document(files, marker).text.strip() if files.is_file(marker) else None
