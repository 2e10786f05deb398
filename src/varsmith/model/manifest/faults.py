"""Which stacks a faulty document may bear on. Their values may be wrong without it, and their secrets unmarked."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from varsmith.language.problems import Problem, VarsmithError
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.schema import Selector
from varsmith.model.manifest.selectors import matches

_SHARED_KIND = lazy_regex(r"varlayer|^(- )?\W?kind\W+(configmap|secret|\w*list)", re.IGNORECASE | re.MULTILINE)


class Doubt(NamedTuple):
    """A faulty document that may be a layer, a ConfigMap or a Secret."""

    problems: Sequence[Problem]
    selector: Selector | None = None  # None if it may bear on any stack

    def bears_on(self, labels: Mapping[str, str]) -> bool:
        return self.selector is None or matches(self.selector, labels)


def doubt_of_file(problems: Sequence[Problem]) -> Doubt | None:
    """For a file that is no YAML. If it could not be read as text either, it may hold anything."""
    source = problems[0].location.document
    return Doubt(problems) if not (source and source.text) or _SHARED_KIND.search(source.text) else None


def doubt_of_document(document: Value, problems: Sequence[Problem], kinds: Kinds) -> Doubt | None:
    kind_node, selector_node = document.find(["kind"]), document.find(["spec", "selector"])
    kind = (kind_node and kind_node.text) or ""
    if kind.startswith("VarStack") and not kind.endswith("List"):
        return None
    if kind != "VarLayer" or selector_node is None:  # the fault may be a misspelt kind or selector
        return Doubt(problems)
    try:
        return Doubt(problems, decode(selector_node, Selector, kinds))
    except VarsmithError:
        return Doubt(problems)
