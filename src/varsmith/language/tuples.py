"""`typing.NamedTuple`, quicker to define.

The original compiles the annotation of every field. Our frozen data is over a hundred such classes, so that would be
a twentieth of a short command's time. Type checkers see the original.
"""

from __future__ import annotations

from collections import namedtuple
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class _AsNamedTuple(type):
        def __new__(cls, name, bases, body):
            fields = list(body.get("__annotations__", ()))
            defaults = [body[field] for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults)
            for key, member in body.items():
                if key not in fields:
                    setattr(made, key, member)
            return made

    NamedTuple = type.__new__(_AsNamedTuple, "NamedTuple", (), {})
