"""How `explain` and the report show a template, and each of its inputs with its own origin."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from varsmith.language.formats.json import write_json
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import MASKED, Value

if TYPE_CHECKING:
    from varsmith.core.stacks.explanation import Link
    from varsmith.language.functions.templates import Input, Template
    from varsmith.model.manifest.project import Stack


class Step(NamedTuple):
    """One input, with nothing left in it that may not be shown."""

    depth: int
    reference: str
    value: Value
    supplier: str
    input: Input
    template: Value | None


def shown_template(template: Template, *, hidden: bool) -> Value:
    """The text of a secret's template may hold part of the secret."""
    return Value(MASKED) if hidden else template.source


def template_text(template: Value) -> str:
    return MASKED if template.data == MASKED else write_json(template, sort=False)


def steps(link: Link, *, hidden: bool, reveal: bool) -> list[Step]:
    """Each input followed by its own. One that is read again is not opened again, as that could double at each step."""
    opened: set[Template] = set()

    def walk(inputs: Sequence[Input], depth: int, within_secret: bool) -> Iterator[Step]:
        for each in (_placed_in(link.stack, each) for each in inputs):
            is_hidden = within_secret or (each.value.holds_sensitive and not reveal)
            value = Value(MASKED) if is_hidden else each.value.masked(reveal=True)
            template = each.template and shown_template(each.template, hidden=is_hidden)
            yield Step(depth, each.reference, value, each.supplier, each, template)
            if each.template and each.template not in opened:
                opened.add(each.template)
                yield from walk(each.inputs, depth + 1, is_hidden)

    return list(walk(link.inputs, 0, hidden))


def _placed_in(stack: Stack | None, read: Input) -> Input:
    if not (stack and read.fact):
        return read
    metadata = stack.spec.metadata
    return read._replace(supplier=f"stack {stack.title}", where=(metadata.find(read.fact) or metadata).where)


def steps_data(found: Sequence[Step]) -> list[dict[str, object]]:
    """The same, nested."""
    lists: list[list[dict[str, object]]] = [[]]
    for step in found:
        inner: list[dict[str, object]] = []
        data = {"name": step.reference, "value": step.value, "source": step.supplier} | step.input.where.data()
        lists[step.depth].append(data | ({"template": step.template, "inputs": inner} if step.template else {}))
        lists[step.depth + 1 :] = [inner]
    return lists[0]
