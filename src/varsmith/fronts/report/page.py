"""The page. Its policy lets the one style sheet and the one script run, and nothing load."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from varsmith.language.problems import Problem
from varsmith.version import VERSION

# They share one scope, and each uses only those before it.
_SCRIPTS = ("data", "elements", "choices", "comparing", "filtering", "grid", "graph", "details", "controls", "main")
_STYLES = ("page", "grid", "graph", "details")


def render(table: dict[str, object], *, title: str, facts: list[str], faults: Sequence[Problem]) -> str:
    """`faults` are those of the manifests that could not be read."""
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    policy = [
        "default-src 'none'",
        f"style-src {_hash_source(style)}",
        f"script-src {_hash_source(script)}",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    environment = Environment(autoescape=True, undefined=StrictUndefined, keep_trailing_newline=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    parts = {"style": style, "script": script, "policy": "; ".join(policy), "version": VERSION}
    return environment.from_string(_asset("page.html")).render(
        parts, table=table, title=title, facts=facts, faults=faults
    )


def _asset(name: str) -> str:
    return files("varsmith.fronts.report").joinpath("assets", name).read_text("utf-8")


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
