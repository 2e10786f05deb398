"""From the path that a person asks about to its explanation, and that as data. Secrets stay out unless revealed."""

from __future__ import annotations

import re

from varsmith.core.stacks.computations import shown_template, steps, steps_data
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.explanation import Explanation, Link, explain
from varsmith.language.hcl.paths import read_path
from varsmith.language.problems import did_you_mean, failure
from varsmith.language.values.value import MASKED


def explain_path(evaluation: Evaluation, asked: str, reveal: bool) -> Explanation:
    name = asked if asked in evaluation.variables else re.split(r"[.\[]", asked)[0]
    if name not in evaluation.variables:
        raise failure(
            "usage", f'{evaluation.title} has no variable "{name}"', hint=did_you_mean(name, evaluation.variables)
        )
    path = read_path(asked[len(name) :])
    if path is None:
        raise failure("usage", f'cannot read the path "{asked}"', hint='Examples: tags.team, zones[0], tags["a.b"]')
    resolved = evaluation.variables[name]
    if resolved.sensitive and not reveal:  # which keys it has is secret too
        return explain(evaluation, resolved)._replace(keys={}, type=resolved.variable.type)
    explanation = explain(evaluation, resolved, path)
    if path and not explanation.chain:
        parent = resolved.value and resolved.value.find(path[:-1])
        keys = parent.data if parent and isinstance(parent.data, dict) else {}
        raise failure("usage", f"no source gives {explanation.name}", hint=did_you_mean(str(path[-1]), keys))
    return explanation


def explanation_data(explanation: Explanation, reveal: bool) -> dict[str, object]:
    """This shape is public: add keys, and change none."""
    hidden = explanation.sensitive and not reveal

    def link_data(link: Link) -> dict[str, object]:
        value = MASKED if hidden or link.value is None else link.value.masked(reveal=True)
        data = {"status": link.status.value, "value": value, "source": link.supplier, "final": link.final}
        computation: dict[str, object] = {}
        if link.template:
            computation["template"] = shown_template(link.template, hidden=hidden)
            computation["inputs"] = steps_data(steps(link, hidden=hidden, reveal=reveal))
        return data | link.where.data() | computation

    shown = explanation.value and explanation.value.masked(reveal=True)
    known = explanation.value is not None or explanation.unreadable
    return {
        "name": explanation.name,
        "type": str(explanation.type) if explanation.type else None,
        "set": bool(explanation.chain),
        "sensitive": explanation.sensitive,
        "unreadable": explanation.unreadable,
        **({"value": MASKED if hidden or explanation.unreadable else shown} if known else {}),
        "sources": list(map(link_data, explanation.chain)),
        "keys": {key.removeprefix("."): link_data(link) for key, link in explanation.keys.items()},
    }
