"""Whether a repository's own files say where a discovered stack's state is. If not, a pipeline does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.model.discovered import DiscoveredStack
from varsmith.model.discovery import words
from varsmith.model.discovery.pairing import Evidence
from varsmith.model.module.backends import PLACES
from varsmith.model.module.model import with_workspaces_flattened


class State(NamedTuple):
    is_known: bool
    lacking: tuple[str, ...] = ()  # the settings that no file gives, where that is why it is not known
    in_workspace: bool = False  # it lies in the workspace that is named after the environment
    has_backend: bool = True  # and its files of settings can be read


def states_of(stacks: Sequence[DiscoveredStack], evidence: Evidence) -> list[State]:
    found = [_state_and_place(stack, evidence) for stack in stacks]
    users = Counter(place for _, place in found)
    # Stacks that seem to share a state are told apart by something that we cannot see.
    return [state if users[place] == 1 else state._replace(is_known=False) for state, place in found]


def _state_and_place(stack: DiscoveredStack, evidence: Evidence) -> tuple[State, Hashable]:
    try:
        backend = evidence.module_in(stack.module).backend
        settings = dict(backend.settings) if backend else {}
        for path in stack.backend_files if backend else ():
            settings |= with_workspaces_flattened(dict(evidence.values_in(path)))
    except VarsmithError:
        return State(is_known=False, has_backend=False), stack.name
    texts = {name: value.text for name, value in settings.items()}
    if backend is None or backend.kind == "local":
        return _local_state(stack, texts, evidence, has_backend=backend is not None)

    needed = PLACES.get(backend.kind, ("address",))  # the http backend's, which may hold a login
    lacking = tuple(name for name in needed if not texts.get(name))
    if backend.kind == "gcs" and stack.backend_files and lacking == ("prefix",):
        lacking = ()  # it is optional, and the file that would give it does not
    place = (backend.kind, tuple(texts.get(name) for name in needed))
    is_known = not lacking and _is_its_own(stack, [texts.get(name) or "" for name in needed])
    return State(is_known, lacking), place


def _local_state(
    stack: DiscoveredStack, texts: dict[str, str | None], evidence: Evidence, *, has_backend: bool
) -> tuple[State, Hashable]:
    environment = stack.labels.get("env")
    workspaces = stack.module / (texts.get("workspace_dir") or "terraform.tfstate.d")
    if environment and evidence.files.is_file(workspaces / environment / "terraform.tfstate"):
        return State(True, in_workspace=True, has_backend=has_backend), workspaces / environment
    path = evidence.files.real(stack.module / (texts.get("path") or "terraform.tfstate"))
    if texts.get("path"):
        is_known = _is_its_own(stack, [texts["path"] or ""])
    else:
        # A pipeline that picks a var file, or has backend settings, may write the backend block too.
        is_known = evidence.files.is_file(path) or not (stack.backend_files or (stack.files and environment))
    return State(is_known, has_backend=has_backend), path


def _is_its_own(stack: DiscoveredStack, place: list[str]) -> bool:
    """A backend block is the same for every var file, so a pipeline that picks the file may pick a workspace too."""
    environment = words.tokens(stack.labels.get("env", ""))
    if not stack.files or not environment:
        return True
    named = words.all_tokens(part for text in (*place, stack.module.name) for part in text.split("/"))
    has_own_file = any(set(environment) & {*words.all_tokens(path.parts[-3:])} for path in stack.backend_files)
    return has_own_file or set(environment) <= set(named)
