"""A module's regular expressions, compiled when first used.

Compiling one costs as much as importing a small module, and a short command uses few of them.
"""

from __future__ import annotations

import re
import sys
from importlib import import_module
from typing import AnyStr, cast


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Call its methods: the functions of `re` would not know it for a pattern."""
    return cast("re.Pattern[AnyStr]", _Deferred(pattern, flags))


def import_with_lazy_regexes(name: str) -> None:
    """For a library that compiles patterns which we seldom use. No other thread may be running."""
    if name in sys.modules:
        return
    original = re.compile
    vars(re)["compile"] = lazy_regex
    try:
        import_module(name)
    finally:
        vars(re)["compile"] = original


class _Deferred:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        member = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, member)
        return member
