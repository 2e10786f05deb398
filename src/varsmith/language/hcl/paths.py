"""A path into a value, as it is typed after a name: `.host`, `[0]`, `["a.b"]`."""

from __future__ import annotations

import json

from varsmith.language.regexes import lazy_regex
from varsmith.language.values.value import Step

_STEP = lazy_regex(r'\.([^.\[]+)|\[(\d{1,18}|"(?:[^"\\]|\\["\\])*")\]')


def read_path(text: str) -> list[Step] | None:
    """None if the text is no path."""
    steps = list(_STEP.finditer(text))
    if "".join(step[0] for step in steps) != text:
        return None
    return [step[1] or (int(step[2]) if step[2].isdecimal() else json.loads(step[2], strict=False)) for step in steps]
