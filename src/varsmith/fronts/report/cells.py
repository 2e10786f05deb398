"""One variable of one stack: its value, where that comes from, and how it was computed."""

from __future__ import annotations

from enum import StrEnum, auto

from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.computations import shown_template, steps, template_text
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.explanation import Explanation, Link, explain
from varsmith.fronts.report.pools import Pool, written
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import MASKED

UNDECLARED = -1


class _Kind(StrEnum):
    """The page's script and style sheet know these words."""

    VALUE = auto()
    SENSITIVE = auto()
    UNSET = auto()
    INVALID = auto()
    UNKNOWN = auto()
    MOCKED = auto()
    REMOVED = auto()


class _Cell(NamedTuple):
    """Each number is an index into the texts, or in a tuple, into the links. data.js has the same order."""

    kind: _Kind
    value: int
    spread: int  # on several lines
    type: int
    description: int
    remark: int
    chain: tuple[int, ...] = ()
    keys: tuple[int, ...] = ()  # of a merged value


class Cells:
    def __init__(self, texts: Pool) -> None:
        self._texts = texts
        self.links, self.cells = Pool(), Pool()
        self._indexes: dict[tuple[Resolved, str], int] = {}

    def removed(self) -> int:
        text, nothing = self._texts["(removed)"], self._texts[""]
        return self.cells[_Cell(_Kind.REMOVED, text, text, nothing, nothing, nothing)]

    def of(self, shown: Evaluation, name: str, mocked: Evaluation | None) -> int:
        """Both evaluations are as they may be shown."""
        resolved = shown.variables.get(name)
        if resolved is None:
            return UNDECLARED
        unknown = resolved.value and resolved.value.first_unknown()
        stand_in = mocked.local.get(name) if mocked and unknown else None
        if unknown and stand_in and stand_in.value and not stand_in.value.holds_unknown:
            remark = f"This is a mock, for check and run plan only. The value is {unknown.reason}."
            return self.cells[self._describe(shown, stand_in, remark)._replace(kind=_Kind.MOCKED)]
        remark = f"Masked, since {shown.withheld[name]}." if name in shown.withheld else ""
        if (resolved, remark) not in self._indexes:
            self._indexes[resolved, remark] = self.cells[self._describe(shown, resolved, remark)]
        return self._indexes[resolved, remark]

    def _describe(self, evaluation: Evaluation, resolved: Resolved, remark: str) -> _Cell:
        explanation, texts = explain(evaluation, resolved), self._texts
        kind, hidden = _kind(explanation), explanation.sensitive
        placeholder = {_Kind.UNSET: "(not set)", _Kind.INVALID: "(invalid)"}.get(kind)
        if kind is _Kind.UNKNOWN and hidden and resolved.value and (unknown := resolved.value.first_unknown()):
            placeholder = f"({unknown.reason})"
        return _Cell(
            kind,
            texts[placeholder or written(resolved.value)],
            texts[placeholder or written(resolved.value, "")],
            texts[str(resolved.variable.type or "")],
            texts[resolved.variable.description],
            texts[remark],
            tuple(self._link(each.status, each, hidden=hidden, computes=True) for each in explanation.chain),
            () if hidden else tuple(self._link(key, each, hidden=False) for key, each in explanation.keys.items()),
        )

    def _link(self, heading: str, link: Link, *, hidden: bool, computes: bool = False) -> int:
        """Heading, value, supplier, place and template, and then the template's inputs."""
        value = "(not computed)" if not link.is_computed else MASKED if hidden else written(link.value)
        supplier = f"{link.supplier}, final" if link.final else link.supplier
        template = template_text(shown_template(link.template, hidden=hidden)) if link.template and computes else ""
        inputs = []
        for step in steps(link, hidden=hidden, reveal=False) if computes else ():
            is_hidden, given = step.value.data == MASKED, step.input.value
            own_template = template_text(step.template) if step.template else ""
            shown = MASKED if is_hidden else written(given)
            parts = self._indexed(step.reference, shown, step.supplier, str(step.input.where), own_template)
            inputs.append((step.depth, self.links[*parts, ()]))
        return self.links[*self._indexed(str(heading), value, supplier, str(link.where), template), tuple(inputs)]

    def _indexed(self, *texts: str) -> list[int]:
        return [self._texts[text] for text in texts]


def _kind(explanation: Explanation) -> _Kind:
    if explanation.value is None and not explanation.unreadable:
        return _Kind.INVALID if explanation.chain else _Kind.UNSET
    if explanation.value and explanation.value.holds_unknown:
        return _Kind.UNKNOWN
    return _Kind.SENSITIVE if explanation.sensitive else _Kind.VALUE
