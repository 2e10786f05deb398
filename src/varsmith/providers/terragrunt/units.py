"""What a Terragrunt unit says, from its two renderings."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from varsmith.language.hcl.parser import parse_file
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import from_plain
from varsmith.model.module.backends import block_settings
from varsmith.providers.terragrunt.ciphertexts import Ciphertexts
from varsmith.providers.terragrunt.marks import FromEnv, Lost, mark_text, marks_in, pieces, with_texts_changed
from varsmith.providers.terragrunt.rendering import Rendered
from varsmith.providers.terragrunt.rewriting import LOST_KEYS

_EXACT_BELOW = 2**53  # `render` passes numbers through a float


class Dependency(NamedTuple):
    name: str | None  # None for an entry of `dependencies`, which only orders
    unit: Path
    mock: Mapping[str, Any] | None = None


class Settings(NamedTuple):
    """Plain data, in which text may hold marks."""

    marked: Mapping[str, Any]
    plain: Mapping[str, Any]  # the same while the environment is empty; outputs and secrets are still marks
    lost: Mapping[str, str]  # those that do not carry over, each with what it comes from


class Unit(NamedTuple):
    folder: Path
    source: str | None
    inputs: Settings
    backend_type: str | None
    backend: Settings
    environment: Settings
    var_files: tuple[Path, ...]  # from extra_arguments
    optional_var_files: tuple[Path, ...]
    dependencies: tuple[Dependency, ...]
    notes: tuple[str, ...]


def read_unit(folder: Path, rendered: Rendered, ciphertexts: Ciphertexts) -> Unit:
    marked, plain = (with_texts_changed(each, ciphertexts.marked) for each in (rendered.marked, rendered.plain))
    terraform = plain.get("terraform") or {}
    extras = _extra_arguments(plain)
    backend_type, backend = _backend(plain)
    return Unit(
        folder,
        terraform.get("source"),
        _settings(_inputs(marked), _inputs(plain)),
        backend_type,
        _settings(_backend(marked)[1], backend),
        _settings(_environment(marked), _environment(plain)),
        tuple(_inside(folder, path) for each in extras for path in each.get("required_var_files") or ()),
        tuple(_inside(folder, path) for each in extras for path in each.get("optional_var_files") or ()),
        tuple(_dependencies(folder, plain)),
        tuple(_notes(marked, plain, rendered.pinned)),
    )


def _settings(marked: Mapping[str, Any], plain: Mapping[str, Any]) -> Settings:
    lost = {}
    for name in {**marked, **plain}:
        causes = [mark.cause for mark in marks_in([name, marked.get(name)]) if isinstance(mark, Lost)]
        if causes:
            lost["some that are merged in" if name == LOST_KEYS else name] = causes[0]
        elif name not in marked or name not in plain or not _same(_unset(marked[name]), plain[name]):
            lost[name] = "a calculation on the environment or a secret"
        elif _may_be_rounded(plain[name]):
            lost[name] = "a number too long for `terragrunt render` to print"
    kept = [name for name in marked if name not in lost and name != LOST_KEYS]
    return Settings({name: marked[name] for name in kept}, {name: plain[name] for name in kept}, lost)


def _unset(data: Any) -> Any:
    """What marked data comes to while the environment is empty."""

    def filled(text: str) -> Any:
        found = pieces(text)
        if len(found) == 1 and isinstance(found[0], FromEnv):
            return found[0].value
        texts = []
        for piece in found:
            if isinstance(piece, FromEnv):
                texts.append(from_plain(piece.value).text or "")
            else:
                texts.append(piece if isinstance(piece, str) else mark_text(piece))
        return "".join(texts)

    return with_texts_changed(data, filled)


def _same(left: Any, right: Any) -> bool:
    return from_plain(left).same(from_plain(right))


def _may_be_rounded(data: Any) -> bool:
    if isinstance(data, list | dict):
        return any(map(_may_be_rounded, data.values() if isinstance(data, dict) else data))
    return isinstance(data, int | Decimal) and abs(Decimal(data)) > _EXACT_BELOW


def _inputs(rendered: Mapping[str, Any]) -> dict[str, Any]:
    inputs = dict(rendered.get("inputs") or {})
    if isinstance(inputs.get("sops"), dict) and "mac" in inputs["sops"]:
        del inputs["sops"]  # of a file that was merged in whole; decrypting would have dropped it
    return inputs


def _extra_arguments(rendered: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Those that reach a plan or an apply."""
    blocks = ((rendered.get("terraform") or {}).get("extra_arguments") or {}).values()
    return [block for block in blocks if {"plan", "apply"}.intersection(block.get("commands") or ())]


def _environment(rendered: Mapping[str, Any]) -> dict[str, Any]:
    return {name: text for each in _extra_arguments(rendered) for name, text in (each.get("env_vars") or {}).items()}


def _backend(rendered: Mapping[str, Any]) -> tuple[str | None, dict[str, Any]]:
    if state := rendered.get("remote_state"):
        return state["backend"], state.get("config") or {}
    for block in _generated(rendered).values():
        if found := _backend_in(block.get("contents") or ""):
            return found
    return None, {}


def _generated(rendered: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    return {name: block for name, block in (rendered.get("generate") or {}).items() if not block.get("disable")}


def _backend_in(contents: str) -> tuple[str, dict[str, Any]] | None:
    try:
        body = parse_file(Document(contents + "\n"), {"terraform": "parse"})
        for block in (inner for outer in body.blocks for inner in outer.body.blocks):
            if block.type == "backend" and block.labels:
                return block.labels[0], {name: each.plain() for name, each in block_settings(block.body).items()}
    except VarsmithError:
        return None
    return None


def _dependencies(folder: Path, rendered: Mapping[str, Any]) -> Iterator[Dependency]:
    named = [
        Dependency(name, _inside(folder, block["config_path"]), block.get("mock_outputs"))
        for name, block in (rendered.get("dependency") or {}).items()
        if block.get("enabled") is not False
    ]
    yield from named
    listed = dict.fromkeys(_inside(folder, path) for path in (rendered.get("dependencies") or {}).get("paths") or ())
    yield from (Dependency(None, unit) for unit in listed if unit not in {each.unit for each in named})


def _inside(folder: Path, path: str) -> Path:
    return Path(os.path.normpath(folder / path))


def _notes(marked: Mapping[str, Any], plain: Mapping[str, Any], pinned: tuple[str, ...]) -> Iterator[str]:
    terraform = plain.get("terraform") or {}
    for name, block in _generated(plain).items():
        if not _backend_in(block.get("contents") or ""):
            yield f'generate "{name}" does not carry over: put its {block.get("path")} into the module'
    for kind in ("before_hook", "after_hook", "error_hook"):
        for name in terraform.get(kind) or ():
            yield f'{kind} "{name}" does not carry over: taskOptions can run a script'
    for name, block in (terraform.get("extra_arguments") or {}).items():
        if block.get("arguments"):
            yield f'the arguments of extra_arguments "{name}" do not carry over'
    if (plain.get("remote_state") or {}).get("encryption"):
        yield "the encryption of remote_state does not carry over: put it into the module"
    if plain.get("prevent_destroy"):
        yield "prevent_destroy does not carry over"
    if (marked.get("terraform") or {}).get("source") != terraform.get("source"):
        yield "the source depends on the environment, and is taken as its default makes it"
    for name in pinned:
        yield f"no reference can stand for the environment variable {name}, so its default is taken"
