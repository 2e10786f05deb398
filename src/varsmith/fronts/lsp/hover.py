"""Hover: a variable's type and description, the value that wins and those it shadows, and how stacks differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol import types

from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.explanation import Link, explain
from varsmith.fronts.lsp.choices import choices
from varsmith.fronts.lsp.diagnostics import name_stacks
from varsmith.fronts.lsp.fields import description, schemas_at
from varsmith.fronts.lsp.markdown import block, markup, prose
from varsmith.fronts.lsp.outline import Role
from varsmith.fronts.lsp.page import Mention, Page, declarations, modules_of, type_at
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.hcl.write import write_value
from varsmith.language.values.types import Type
from varsmith.language.values.value import MASKED, Value, format_path

_CELL_WIDTH = 48
_MOST_CHAINS = 3
_MOST_VALUES = 8


def hover(page: Page, offset: int) -> types.Hover | None:
    mention = page.mention_at(offset)
    if mention and not mention.is_local:
        paragraphs, start, end = list(_of_variable(mention, page)), mention.start, mention.end
    elif page.is_manifest and (token := page.token_at(offset)) and token.role is Role.KEY:
        paragraphs, start, end = [prose(description(schemas_at(token.path, page.scalars)))], token.start, token.end
    else:
        return None
    return types.Hover(markup(paragraphs), page.text.range(start, end)) if any(paragraphs) else None


def _of_variable(mention: Mention, page: Page) -> Iterator[str]:
    name, every = mention.name, page.all_evaluations
    having = [each for each in mention.evaluations if name in each.variables]
    if not having:
        return
    # What is a secret to one stack may be the very text that another takes unmarked.
    is_secret = any(_is_secret(each.variables[name]) for each in every if name in each.variables)
    is_secret = is_secret or _is_withheld(having, name, page)
    if is_secret:  # which keys it has is secret too
        mention = mention._replace(path=(name,))
    yield from _declaration(mention, is_secret)
    sure = {id(each.evaluation) for analysis in page.analyses for each in analysis.reported()}
    if not all(id(each) in sure for each in having):  # the faulty document may be what marks it sensitive
        yield "Values are not shown while a manifest that bears on them has an error."
        return
    chains: dict[Resolved, list[Evaluation]] = {}
    for evaluation in having:
        chains.setdefault(evaluation.variables[name], []).append(evaluation)
    for sharing in sorted(chains.values(), key=len, reverse=True)[:_MOST_CHAINS]:
        if titles := [each.title for each in sharing if each.stack]:
            yield prose(f"In {name_stacks(titles)}:")
        yield block(_chain(sharing[0], mention, is_secret))
    if not all(each.complete for each in having):
        yield "Not every source was read, so another value may win."
    modules = {each.module for each in having}
    peers = [each for each in every if each.module in modules and name in each.variables and id(each) in sure]
    if len(peers) > 1 and not is_secret:
        yield from _differences(peers, mention)


def _is_secret(resolved: Resolved) -> bool:
    return resolved.sensitive or bool(resolved.value and resolved.value.holds_sensitive)


def _is_withheld(having: Sequence[Evaluation], name: str, page: Page) -> bool:
    return any(analysis.withholds(each, name) for analysis in page.analyses for each in having)


def _declaration(mention: Mention, is_secret: bool) -> Iterator[str]:
    steps = mention.path[1:]
    for variable in declarations(mention.evaluations, mention.name)[:1]:
        wanted = type_at(variable, steps)
        traits = ["required"] if variable.default is None and not steps else []
        traits += ["sensitive"] if is_secret else []
        heading = f"{format_path(variable.name, steps)}: {spread(wanted) if wanted else 'not declared'}"
        yield block(f"{heading}  # {', '.join(traits)}" if traits else heading, "hcl")
        yield prose(variable.description)
        module = next(each for each in modules_of(mention.evaluations) if variable.name in each.variables)
        if not is_secret and (allowed := choices(module, variable, steps)):
            yield prose(f"One of {', '.join(map(write_value, allowed))}.")


def spread(wanted: Type, indent: str = "") -> str:
    """A type, over several lines if it is long."""
    if len(str(wanted)) <= _CELL_WIDTH or not (wanted.element or wanted.kind == "object"):
        return str(wanted)
    if wanted.element:
        return f"{wanted.kind}({spread(wanted.element, indent)})"
    lines = []
    for member in wanted.members:
        written = spread(member.type, indent + "  ")
        lines.append(f"{indent}  {member.name} = " + (f"optional({written})" if member.optional else written))
    return "\n".join(["object({", *lines, f"{indent}}})"])


def _chain(evaluation: Evaluation, mention: Mention, is_secret: bool) -> str:
    chain = explain(evaluation, evaluation.variables[mention.name], mention.path[1:]).chain
    rows = [[link.status, MASKED if is_secret else _cell(link), link.supplier, str(link.where)] for link in chain]
    return _columns(rows) or "(not set)"


def _differences(peers: Sequence[Evaluation], mention: Mention) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    written: dict[Resolved, str] = {}
    for evaluation in peers:
        resolved = evaluation.variables[mention.name]
        if resolved not in written:
            value = resolved.value and resolved.value.find(mention.path[1:])
            is_wrong = resolved.value is None and resolved.offers
            written[resolved] = _written(value) if value or is_wrong else "(not set)"
        groups.setdefault(written[resolved], []).append(evaluation.title)
    if len(groups) == 1:
        yield f"The same in all {len(peers)} stacks."
        return
    ranked = sorted(groups, key=lambda value: -len(groups[value]))
    yield f"{len(groups)} values among {len(peers)} stacks:"
    rows = [[_shortened(value), name_stacks(groups[value])] for value in ranked[:_MOST_VALUES]]
    yield block(_columns(rows) + ("\n..." if len(ranked) > _MOST_VALUES else ""))


def _written(value: Value | None) -> str:
    if value is None or isinstance(value, Invalid):
        return "(invalid)"
    return f"({value.reason})" if value.unknown else write_value(value.masked())


def _cell(link: Link) -> str:
    return _shortened(_written(link.value)) if link.is_computed else "(not computed)"


def _shortened(text: str) -> str:
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."


def _columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
