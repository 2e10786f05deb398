"""Finding a plug-in by its name. No other plug-in's code is imported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from traceback import extract_tb
from typing import Literal, Union

from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import VarsmithError, did_you_mean, failure
from varsmith.model.manifest.base import is_part
from varsmith.model.manifest.fields import Form, fields_of
from varsmith.plugins import Plugin, SourceSpec, TargetSpec, Value

_ROLES = {"source": SourceSpec, "target": TargetSpec}
Role = type[SourceSpec] | type[TargetSpec]


def find_plugin(role: Role, name: str, at: Location) -> Plugin:
    try:
        return _load("source" if role is SourceSpec else "target", name)
    except VarsmithError as cause:
        raise VarsmithError(*(problem._replace(location=at) for problem in cause.problems)) from None


@contextmanager
def blaming(name: str, at: Location, passing: type[Exception] = VarsmithError) -> Iterator[None]:
    """A plug-in's crash fails its own stacks only. The exception's text may hold a value, so it is never told."""
    try:
        yield
    except (VarsmithError, passing):
        raise
    except (Exception, SystemExit) as cause:
        frame = extract_tb(cause.__traceback__)[-1]
        place = f"{frame.name} ({'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno})"
        message = f'the plug-in "{name}" failed with {type(cause).__name__} in {place}'
        hint = "Report it to the plug-in's authors."
        if isinstance(cause, ModuleNotFoundError):
            hint = f"It needs the module {cause.name}, which is not installed."
        raise failure("plugin", message, at, hint) from None


@cache
def _load(noun: str, name: str) -> Plugin:
    role, installed = _ROLES[noun], entry_points(group=f"varsmith.{noun}s")
    found = list(installed.select(name=name))
    if not found:
        hint = did_you_mean(name, installed.names) or "Install its package into Varsmith's own environment."
        raise failure("plugin", f'no {noun} plug-in "{name}" is installed', hint=hint)
    if len(found) > 1:
        packages = " and ".join(sorted(each.dist.name for each in found if each.dist))
        raise failure("plugin", f'{packages} each add a {noun} "{name}"', hint="Keep one of them installed.")
    with blaming(name, NOWHERE):
        plugin = found[0].load()
        if not (isinstance(plugin, Plugin) and isinstance(plugin.spec, type) and issubclass(plugin.spec, role)):
            raise failure("plugin", f'the entry point of "{name}" must be a Plugin whose spec is a {role.__name__}')
        if not _can_be_written(Form(plugin.spec), set()):
            hint = "A field is a str, int, bool, Literal of strings, Value or Part, or a list, dict or Optional of one."
            raise failure("plugin", f'the plug-in "{name}" has a field that no manifest can fill', hint=hint)
    return plugin


def _can_be_written(form: Form, seen: set[type]) -> bool:
    if form.type is list:
        return len(form.inner) == 1 and _can_be_written(form.inner[0], seen)
    if form.type is dict:
        return len(form.inner) == 2 and form.inner[0].type is str and _can_be_written(form.inner[1], seen)
    if form.type is Union:
        return len(form.alternatives) == 1 and _can_be_written(form.alternatives[0], seen)
    if form.type is Literal:
        return all(isinstance(each, str) for each in form.choices)
    if is_part(form.type):
        if form.type in seen:
            return True
        seen.add(form.type)
        return all(_can_be_written(field.form, seen) for field in fields_of(form.type).values())
    return form.type in (str, int, bool, Value)
