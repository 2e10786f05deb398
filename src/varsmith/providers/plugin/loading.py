"""Finding a plug-in by its name. No other plug-in's code is imported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from traceback import extract_tb

from msgspec import inspect as types

from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import VarsmithError, did_you_mean, failure
from varsmith.plugins import Part, Plugin, SourceSpec, TargetSpec, Value

_GROUPS = {SourceSpec: "varsmith.sources", TargetSpec: "varsmith.targets"}
_NOUNS = {SourceSpec: "source", TargetSpec: "target"}
Role = type[SourceSpec] | type[TargetSpec]


def find_plugin(role: Role, name: str, at: Location) -> Plugin:
    try:
        return _load(role, name)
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
def _load(role: Role, name: str) -> Plugin:
    installed = entry_points(group=_GROUPS[role])
    found = list(installed.select(name=name))
    if not found:
        hint = did_you_mean(name, installed.names) or "Install its package into Varsmith's own environment."
        raise failure("plugin", f'no {_NOUNS[role]} plug-in "{name}" is installed', hint=hint)
    if len(found) > 1:
        packages = " and ".join(sorted(each.dist.name for each in found if each.dist))
        raise failure("plugin", f'{packages} each add a {_NOUNS[role]} "{name}"', hint="Keep one of them installed.")
    with blaming(name, NOWHERE):
        plugin = found[0].load()
        if not (isinstance(plugin, Plugin) and isinstance(plugin.spec, type) and issubclass(plugin.spec, role)):
            raise failure("plugin", f'the entry point of "{name}" must be a Plugin whose spec is a {role.__name__}')
        if not _can_be_written(types.type_info(plugin.spec), set()):
            hint = "A field is a str, int, bool, Literal of strings, Value or Part, or a list, dict or Optional of one."
            raise failure("plugin", f'the plug-in "{name}" has a field that no manifest can fill', hint=hint)
    return plugin


def _can_be_written(wanted: types.Type, seen: set[type]) -> bool:
    match wanted:
        case types.Metadata(type=inner) | types.ListType(item_type=inner):
            return _can_be_written(inner, seen)
        case types.DictType(key_type=types.StrType(), value_type=inner):
            return _can_be_written(inner, seen)
        case types.UnionType(types=options):
            present = [each for each in options if not isinstance(each, types.NoneType)]
            return len(present) == 1 and _can_be_written(present[0], seen)
        case types.StructType(cls=part, fields=fields) if issubclass(part, Part):
            if part in seen:
                return True
            seen.add(part)
            return all(_can_be_written(field.type, seen) for field in fields)
        case types.LiteralType(values=values):
            return all(isinstance(each, str) for each in values)
        case types.CustomType(cls=custom):
            return custom is Value
    return isinstance(wanted, types.StrType | types.IntType | types.BoolType)
