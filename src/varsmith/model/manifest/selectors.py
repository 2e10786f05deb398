"""Kubernetes label selectors, as objects and as `-l` text."""

from __future__ import annotations

import re
from collections.abc import Mapping

from varsmith.language.problems import failure
from varsmith.model.manifest.schema import Requirement, Selector

_WORD = r"[-\w./]"
_TERM = re.compile(
    rf"\s*(?:(?P<not>!?)\s*(?P<key>{_WORD}+)"
    rf"(?:\s*(?P<sign>==|=|!=)\s*(?P<value>{_WORD}*)|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?)\s*(?:,|\Z)"
)


def matches(selector: Selector, labels: Mapping[str, str]) -> bool:
    if any(labels.get(key) != value for key, value in selector.match_labels.items()):
        return False
    for requirement in selector.match_expressions:
        by_value = requirement.operator in ("In", "NotIn")
        holds = labels.get(requirement.key) in requirement.values if by_value else requirement.key in labels
        if holds != (requirement.operator in ("In", "Exists")):
            return False
    return True


def parse_selector(text: str) -> Selector:
    requirements, position = [], 0
    while position < len(text):
        term = _TERM.match(text, position)
        if not term or (term["not"] and (term["sign"] or term["word"])):
            raise failure("usage", f'cannot read the selector "{text}"', hint="Examples: ring=prod, ring!=canary,eu")
        position = term.end()
        if term["sign"] or term["word"]:
            values = [term["value"]] if term["sign"] else [value.strip() for value in term["values"].split(",")]
            negated = term["sign"] == "!=" or term["word"] == "notin"
            requirements.append(Requirement(term["key"], "NotIn" if negated else "In", values))
        else:
            requirements.append(Requirement(term["key"], "DoesNotExist" if term["not"] else "Exists"))
    return Selector(match_expressions=requirements)
