"""A value with one of its parts changed."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.language.problems import failure
from varsmith.language.values.value import Step, Value, format_path


def with_part(whole: Value | None, path: Sequence[Step], part: Value) -> Value:
    """Maps are made on the way as needed. The index after a list's last adds an element."""
    if not path:
        return part
    step, rest = path[0], path[1:]
    data = whole.data if whole else None
    if data is None:
        data = [] if isinstance(step, int) else {}
    if isinstance(data, dict):
        return Value(data | {str(step): with_part(data.get(str(step)), rest, part)})
    if not isinstance(data, list) or not str(step).isdecimal():
        raise failure("edit", f"{Value(data).noun} has no {format_path('', [step])}")
    index = int(step)
    if index > len(data):
        raise failure("edit", f"the list has no [{index}]", hint=f"[{len(data)}] adds an element at its end.")
    changed = with_part(data[index] if index < len(data) else None, rest, part)
    return Value([*data[:index], changed, *data[index + 1 :]])


def without_part(whole: Value, path: Sequence[Step]) -> Value:
    """The part must exist."""
    holder = whole.find(path[:-1])
    assert holder and isinstance(holder.data, dict | list)
    if isinstance(holder.data, dict):
        rest = Value({name: item for name, item in holder.data.items() if name != str(path[-1])})
    else:
        rest = Value([item for index, item in enumerate(holder.data) if index != int(path[-1])])
    return with_part(whole, path[:-1], rest)
