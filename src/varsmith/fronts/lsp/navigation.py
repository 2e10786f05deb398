"""From a mention of a variable to its declaration, and to every place that gives it a value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lsprotocol import types

from varsmith.core.resolution.offers import Tier
from varsmith.fronts.lsp.buffers import Buffers
from varsmith.fronts.lsp.page import Mention, Page, declarations
from varsmith.language.places import Location


def definitions(page: Page, offset: int, buffers: Buffers) -> list[types.Location]:
    mention = page.mention_at(offset)
    return _located(_declared(mention), buffers) if mention else []


def references(page: Page, offset: int, buffers: Buffers, *, with_declaration: bool) -> list[types.Location]:
    mention = page.mention_at(offset)
    if mention is None:
        return []
    declared = _declared(mention) if with_declaration or mention.is_local else []
    return _located([*declared, *([] if mention.is_local else _givers(mention, page))], buffers)


def _declared(mention: Mention) -> list[Location]:
    if mention.is_local:
        specs = dict.fromkeys(level.spec for each in mention.evaluations for level in each.levels)
        return [found.key or found.where for spec in specs if (found := spec.locals.get(mention.name))]
    return [variable.where for variable in declarations(mention.evaluations, mention.name)]


def _givers(mention: Mention, page: Page) -> Iterator[Location]:
    """In all the stacks with the same module. Of an attribute, only the places that give that attribute."""
    modules = {each.module for each in mention.evaluations}
    steps = mention.path[1:] if mention.is_name else ()
    for evaluation in page.all_evaluations:
        if evaluation.module not in modules:
            continue
        for offer in evaluation.offers:
            if offer.name != mention.name or offer.tier is Tier.DEFAULT:
                continue
            if not steps:
                yield offer.where
            elif part := offer.value.find(steps):
                yield part.key or part.where


def _located(places: Iterable[Location], buffers: Buffers) -> list[types.Location]:
    located = filter(None, map(buffers.location, dict.fromkeys(places)))
    distinct = {(each.uri, each.range.start.line, each.range.start.character): each for each in located}
    return [distinct[key] for key in sorted(distinct)]
