"""`typing.NamedTuple`, quicker to define.

The original runs the compiler on every field's annotation, and once more for the constructor. Our frozen data is over
a hundred such classes, so that would be a tenth of a short command's time. Type checkers see the original.
"""

from __future__ import annotations

from collections import namedtuple
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class _Named(tuple):
        __slots__ = ()

        @classmethod
        def _make(cls, items):
            return cls(*items)

        def _replace(self, /, **changes):
            items, positions = [*self], self._positions
            try:
                for name in changes:
                    items[positions[name]] = changes[name]
            except KeyError:
                raise TypeError(f"{type(self).__name__} has no field {name}") from None
            return tuple.__new__(type(self), items)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            fields = (f"{name}={item!r}" for name, item in self._asdict().items())
            return f"{type(self).__name__}({', '.join(fields)})"

    _MOST_FIELDS = 32
    _POSITIONAL = namedtuple("Positional", [f"field{index}" for index in range(_MOST_FIELDS)])
    _GETTERS = [getattr(_POSITIONAL, field) for field in _POSITIONAL._fields]  # every class borrows them

    @cache
    def _template(size):
        """All classes of one size borrow this constructor, under their own fields' names."""
        fields = "".join(f"{field}, " for field in _POSITIONAL._fields[:size])
        return eval(f"lambda _cls, {fields}: new(_cls, ({fields}))", {"new": tuple.__new__})

    def _constructor(name, fields, defaults):
        original = _template(len(fields))
        code = original.__code__.replace(co_varnames=("_cls", *fields), co_name="__new__", co_qualname=name)
        return FunctionType(code, original.__globals__, argdefs=tuple(defaults))

    class _AsNamedTuple(type):
        def __new__(cls, name, bases, body):
            fields = tuple(body.get("__annotations__", ()))
            defaults = {field: body[field] for field in fields if field in body}
            getters = dict(zip(fields, _GETTERS[: len(fields)], strict=True))
            members = {
                "__slots__": (),
                "__new__": _constructor(name, fields, defaults.values()),
                "__match_args__": fields,
                "_fields": fields,
                "_positions": {field: position for position, field in enumerate(fields)},
                "_field_defaults": defaults,
            }
            return type(name, (_Named,), body | getters | members)

    NamedTuple = type.__new__(_AsNamedTuple, "NamedTuple", (), {})
