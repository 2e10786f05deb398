"""Kubernetes label selectors, as objects and as `-l` text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from varsmith.language.problems import failure
from varsmith.language.regexes import lazy_regex
from varsmith.model.manifest.schema import Requirement, Selector

_WORD = r"[-\w./]"
_TERM = lazy_regex(
    rf"\s*(?:(?P<not>!?)\s*(?P<key>{_WORD}+)"
    rf"(?:\s*(?P<sign>==|=|!=)\s*(?P<value>{_WORD}*)|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?)\s*(?:,|\Z)"
)


def matches(selector: Selector, labels: Mapping[str, str]) -> bool:
    if not selector.match_labels.items() <= labels.items():
        return False
    for requirement in selector.match_expressions:
        by_value = requirement.operator in ("In", "NotIn")
        holds = labels.get(requirement.key) in requirement.values if by_value else requirement.key in labels
        if holds != (requirement.operator in ("In", "Exists")):
            return False
    return True


_Label = tuple[str, str | None]  # a key and its value; None stands for any value


class SelectorIndex:
    """Finds the selectors that match some labels without trying them all: each is filed under its rarest need."""

    def __init__(self, selectors: Mapping[str, Selector]) -> None:
        self._selectors = selectors
        self._by_label: dict[_Label, list[str]] = {}
        self._unfiled: list[str] = []  # they need no label
        needs = {name: _needs(selector) for name, selector in selectors.items()}
        counts = Counter(label for each in needs.values() for need in each for label in need)
        for name, each in needs.items():
            if not each:
                self._unfiled.append(name)
            for label in min(each, key=lambda need: sum(counts[label] for label in need), default=()):
                self._by_label.setdefault(label, []).append(name)

    def matching(self, labels: Mapping[str, str]) -> list[str]:
        """Their names, sorted."""
        candidates = set(self._unfiled)
        for key, value in labels.items():
            candidates.update(self._by_label.get((key, value), ()), self._by_label.get((key, None), ()))
        return [name for name in sorted(candidates) if matches(self._selectors[name], labels)]


def _needs(selector: Selector) -> list[list[_Label]]:
    """What it matches has one label of each of these lists."""
    needs: list[list[_Label]] = [[label] for label in selector.match_labels.items()]
    for requirement in selector.match_expressions:
        if requirement.operator == "In":
            needs.append([(requirement.key, value) for value in requirement.values])
        elif requirement.operator == "Exists":
            needs.append([(requirement.key, None)])
    return needs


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
            requirements.append(Requirement(key=term["key"], operator="NotIn" if negated else "In", values=values))
        else:
            requirements.append(Requirement(key=term["key"], operator="DoesNotExist" if term["not"] else "Exists"))
    return Selector(match_expressions=requirements)
