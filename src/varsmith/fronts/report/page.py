"""The page. Its policy lets the one style sheet and the one script run, and nothing load."""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from varsmith.version import VERSION


def render(table: dict[str, object], *, title: str, facts: list[str]) -> str:
    template, style, script = (
        files("varsmith.fronts.report").joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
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
    return environment.from_string(template).render(
        table=table, title=title, facts=facts, style=style, script=script, policy="; ".join(policy), version=VERSION
    )


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
