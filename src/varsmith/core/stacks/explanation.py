"""Why a variable, or one part of it, has its value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import Type
from varsmith.language.values.value import Step, Value, format_path

if TYPE_CHECKING:
    from varsmith.language.functions.templates import Input, Template
    from varsmith.model.manifest.project import Stack


class Standing(StrEnum):
    WINS = auto()
    MERGED = auto()
    SHADOWED = auto()


class Link(NamedTuple):
    status: Standing
    value: Value | None  # None if it cannot be read
    supplier: str
    where: Location
    final: bool = False
    template: Template | None = None
    inputs: Sequence[Input] = ()
    is_computed: bool = True  # False for a template that was not needed, or failed
    stack: Stack | None = None  # whose labels the template read


class Explanation(NamedTuple):
    name: str
    value: Value | None
    type: Type | None
    sensitive: bool
    unreadable: bool
    chain: list[Link]  # from the winner down
    keys: dict[str, Link]  # for a merged value, where each key comes from


def explain(evaluation: Evaluation, resolved: Resolved, path: Sequence[Step] = ()) -> Explanation:
    priorities = {level.label: level.priority for level in evaluation.levels if level.is_layer and level.priority}

    def link(status: Standing, offer: Offer, value: Value | None, written: Value) -> Link:
        priority = f" (priority {priorities[offer.supplier]})" if offer.supplier in priorities else ""
        is_computed = not (offer.template and isinstance(offer.value, Invalid))
        return Link(
            status,
            value,
            offer.supplier + priority,
            written.key or written.where,
            offer.final,
            offer.template,
            offer.inputs,
            is_computed,
            evaluation.stack,
        )

    final = resolved.value and resolved.value.find(path)
    chain: list[Link] = []
    contributors: list[tuple[Offer, Value]] = []
    for offer in reversed(resolved.offers):
        written = _written(offer, resolved).find(path)
        if written is None:
            continue
        merges = all(isinstance(value.data, dict) for value in (written, *(value for _, value in contributors)))
        counts = offer in resolved.winners and (not chain or (merges and chain[-1].status is not Standing.SHADOWED))
        status = Standing.SHADOWED
        if counts:
            status = Standing.MERGED if chain else Standing.WINS
            contributors.append((offer, written))
        converted = None if isinstance(written.data, dict) else resolved.value_from([offer])
        shown = None if offer.unreadable else (converted and converted.find(path)) or written
        chain.append(link(status, offer, shown, written))
    strongest = contributors[0][1] if contributors else None
    if final is not None and (strongest is None or (strongest.null and not final.null)):
        # No source gave this: it is an optional attribute's default, or the default that replaces a null.
        chain = [
            Link(Standing.WINS, final, "module default", final.where),
            *(each._replace(status=Standing.SHADOWED) for each in chain),
        ]
    keys = {}
    if final is not None and len(contributors) > 1:
        for steps, leaf in _leaves(final, ()):
            found = ((offer, written.find(steps)) for offer, written in contributors)
            origin = next((link(Standing.WINS, offer, leaf, part) for offer, part in found if part), None)
            keys[format_path("", steps)] = origin or Link(Standing.WINS, leaf, "module default", leaf.where)
    declared = resolved.variable.type if not path else None
    unreadable = bool(resolved.winner and resolved.winner.unreadable)
    name = format_path(resolved.name, path)
    return Explanation(
        name, final, declared or (final.type if final else None), resolved.sensitive, unreadable, chain, keys
    )


def _written(offer: Offer, resolved: Resolved) -> Value:
    try:
        return offer.decoded(resolved.variable.type)
    except VarsmithError:
        return offer.value


def _leaves(value: Value, path: tuple[Step, ...]) -> Iterator[tuple[tuple[Step, ...], Value]]:
    if isinstance(value.data, dict) and value.data:
        for name in sorted(value.data):
            yield from _leaves(value.data[name], (*path, name))
    elif path:
        yield path, value
