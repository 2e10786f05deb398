"""`run plan --out` and `run apply --from`: the engine's plans, encrypted, with what each was made from."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import msgspec

from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.tasks.sites import Site
from varsmith.core.versions.keys import Keyring
from varsmith.language.formats.json import write_json
from varsmith.language.places import display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.reading import file_failure
from varsmith.model.files.writing import write_atomically
from varsmith.model.manifest.project import Stack

_INDEX = "index.varsmith.tfplan"  # named as a plan, so that no module counts it among its files
_AGAIN = "Plan again with --out, and review that."
_T = TypeVar("_T")


class Index(msgspec.Struct):
    """It ties a folder's plans together, so that one left there by an earlier command is never applied."""

    batch: str
    stacks: list[str]  # ids


class SavedPlan(msgspec.Struct):
    batch: str
    stack: str  # its id
    inputs: dict[str, str]  # a keyed digest of each, by what to call it
    plan: bytes | None  # None if it was made with mocks
    mocks: list[str]  # the stacks whose outputs were mocked
    partial: list[str]


class PlanFolder(NamedTuple):
    """Encryption also proves that a plan was made by someone who has the key, and is whole."""

    folder: Path
    listing: Index
    keyring: Keyring

    @staticmethod
    def create(folder: Path, stacks: Sequence[Stack], keyring: Keyring) -> PlanFolder:
        made = PlanFolder(folder, Index(secrets.token_hex(8), [stack.id for stack in stacks]), keyring)
        made._write(folder / _INDEX, made.listing)
        return made

    @staticmethod
    def open(folder: Path, keyring: Keyring) -> PlanFolder:
        index = _read(folder / _INDEX, Index, keyring)
        if index is None:
            hint = "`varsmith run ... plan --out DIR` writes them."
            raise failure("saved-plan", f"there are no saved plans in {display_path(folder)}", hint=hint)
        return PlanFolder(folder, index, keyring)

    def save(
        self, stack: Stack, inputs: dict[str, str], plan: bytes | None, mocks: Sequence[str], partial: Sequence[str]
    ) -> None:
        kept = None if mocks else plan
        self._write(
            self._path(stack), SavedPlan(self.listing.batch, stack.id, inputs, kept, list(mocks), list(partial))
        )

    def load(self, stack: Stack) -> SavedPlan:
        saved = _read(self._path(stack), SavedPlan, self.keyring)
        if saved is None or (saved.batch, saved.stack) != (self.listing.batch, stack.id):
            message = f"{display_path(self.folder)} holds no plan of stack {stack.title}"
            raise failure("saved-plan", message, hint=f"It was not chosen then, or its plan failed. {_AGAIN}")
        if saved.plan is None:
            message = f"the saved plan of {stack.title} was made with mocks for {', '.join(saved.mocks)}"
            raise failure("mock", message, hint=f"A mock is never applied. {_AGAIN}")
        return saved

    def _path(self, stack: Stack) -> Path:
        return self.folder / f"{quote(stack.title, safe='')}.tfplan"

    def _write(self, path: Path, record: msgspec.Struct) -> None:
        write_atomically(path, self.keyring.seal(msgspec.json.encode(record).decode()) + "\n", private=True)


def inputs_of(evaluation: Evaluation, site: Site, engine: str, contents: Contents, keyring: Keyring) -> dict[str, str]:
    """An ephemeral value is meant to change between plan and apply. The engine compares the lock file itself."""
    assert evaluation.module
    texts = {
        "the engine": engine,
        "the module": contents.digest_without_lock(evaluation.module),
        "the workspace": site.workspace or "",
        "backendConfig": write_json(evaluation.stack.spec.backend_config if evaluation.stack else {}),
    }
    for name, resolved in evaluation.variables.items():
        if resolved.value is not None and not resolved.variable.ephemeral:
            texts[f'"{name}"'] = write_json(resolved.value)
    for name, offer in evaluation.environment.items():
        if not name.startswith(PREFIX):
            texts[f"env {name}"] = offer.value.text or ""
    return {name: keyring.digest(name, text) for name, text in texts.items()}


def require_same_inputs(saved: SavedPlan, title: str, inputs: dict[str, str]) -> None:
    if changed := sorted(name for name in {*saved.inputs, *inputs} if saved.inputs.get(name) != inputs.get(name)):
        message = f"the inputs of {title} have changed since its plan was saved: {', '.join(changed)}"
        raise failure("stale-plan", message, hint=_AGAIN)


def _read(path: Path, record: type[_T], keyring: Keyring) -> _T | None:
    try:
        sealed = path.read_text(errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as cause:
        raise file_failure("read", path, cause) from None
    if sealed.partition(":")[0] != keyring.fingerprint:
        message = f"{display_path(path)} was not saved under the key here, {keyring.fingerprint}"
        raise failure("wrong-key", message, hint="Plan and apply need the same VARSMITH_KEY.")
    try:
        return msgspec.json.decode(keyring.unseal(sealed), type=record)
    except (VarsmithError, msgspec.DecodeError):
        raise failure("saved-plan", f"{display_path(path)} is damaged, or was changed", hint=_AGAIN) from None
