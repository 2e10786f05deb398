"""What discovery found. Paths are absolute."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from pathlib import Path

from varsmith.language.tuples import NamedTuple


class Reason(Enum):
    """Why a file is in no stack."""

    EXAMPLE = "it is an example or a template"
    FIXTURE = "it belongs to a test"
    OTHER_PROJECT = "it belongs to a project with a manifest of its own"
    TERRAGRUNT = "it belongs to a Terragrunt unit"
    CALLED = "its module is called by another"
    NO_MODULE = "no root module is near it"
    FOREIGN_KEYS = "no root module near it declares enough of its keys"
    AMBIGUOUS = "its name fits several modules equally well"
    ORPHAN = "the files around it are named for modules, and it is named for none"
    FRAGMENT = "it sets other variables than the environments around it, and nothing says which it adds to"
    NO_ENVIRONMENT = "it is shared, but by no environment"
    BACKEND = "it holds backend settings, and nothing says for which stack"
    UNDEPLOYED = "no module is deployed to its environment"
    PASSED_OVER = "the pipeline gives its module another environment's file"
    UNREADABLE = "it cannot be read"

    @property
    def word(self) -> str:
        """Its public name."""
        return self.name.lower().replace("_", "-")


class DiscoveredStack(NamedTuple):
    name: str
    labels: Mapping[str, str]
    module: Path
    files: tuple[Path, ...] = ()  # what a pipeline would give to -var-file, weakest first
    backend_files: tuple[Path, ...] = ()  # and to -backend-config
    unsupplied: tuple[str, ...] = ()  # required variables that no file of the module's stacks sets


class Unpaired(NamedTuple):
    path: Path
    reason: Reason


class Undeployed(NamedTuple):
    """A shared environment that makes no stack with a module."""

    module: Path
    file: Path
    lacking: tuple[str, ...] = ()  # what only a few others give it. With none, the pipelines leave the pair out


class Discovery(NamedTuple):
    root: Path
    focus: tuple[Path, ...]  # the folders that were asked about; the rest of the root only bears on them
    stacks: tuple[DiscoveredStack, ...]
    unpaired: tuple[Unpaired, ...]
    undeployed: tuple[Undeployed, ...] = ()
    terragrunt_units: tuple[Path, ...] = ()
    title: tuple[str, ...] = ()  # of the module that the root itself may be

    def holds(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self.focus)

    @property
    def in_focus(self) -> list[DiscoveredStack]:
        return [stack for stack in self.stacks if any(map(self.holds, (stack.module, *stack.files[-1:])))]

    @property
    def unpaired_in_focus(self) -> list[Unpaired]:
        return [each for each in self.unpaired if self.holds(each.path)]
