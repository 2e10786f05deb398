"""Completion."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol import types
from lsprotocol.types import CompletionItemKind as Kind

from varsmith.fronts.lsp.candidates import Candidate, attributes, candidates
from varsmith.fronts.lsp.markdown import markup, prose
from varsmith.fronts.lsp.outline import Syntax, Token
from varsmith.fronts.lsp.page import Mention, Page, is_in_template, modules_of
from varsmith.language.formats.json import write_json
from varsmith.language.functions.catalog import IMPURE, function_names
from varsmith.language.hcl.write import write_key, write_value
from varsmith.language.values.value import Value

# Put at the cursor, so that there is a token even where nothing is typed yet. It is for private use in Unicode.
_CURSOR = "\ue000"
_SEPARATORS = {Syntax.HCL: " = ", Syntax.JSON: ": ", Syntax.YAML: ": ", Syntax.DOTENV: "="}
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z_][\w./-]*\Z")
_ROOTS = {"var": "a variable", "local": "a local", "label": "the stack's label", "stack": "the stack's name"}


def complete(page: Page, offset: int, engine: str) -> list[types.CompletionItem]:
    text = page.text
    marked = Page(text, page.analyses, text.content[:offset] + _CURSOR + text.content[offset:])
    token = next((each for each in marked.tokens if each.start <= offset < each.end), None)
    if token is None:
        return []
    before = text.content[token.start : offset]
    if marked.takes_templates(token) and is_in_template(before):
        *steps, begun = re.split(r"[^\w.-]", before)[-1].split(".")
        names = {each.label: each for each in _in_template(marked, token, steps, engine)}
        return [_item(each, text.edit(offset - len(begun), offset, each.label)) for each in names.values()]
    if "\n" in token.written:
        return []
    end = token.end - len(_CURSOR)
    has_separator = text.content[end : text.line_end(end)].lstrip().startswith(("=", ":"))
    items = []
    for candidate in candidates(marked, token):
        new = spelling(candidate, token, page.syntax)
        new += "" if candidate.value or has_separator else _SEPARATORS[page.syntax]
        items.append(_item(candidate, text.edit(token.start, end, new), token.quote))
    return items


def spelling(candidate: Candidate, token: Token, syntax: Syntax) -> str:
    """As it is written in this syntax, in place of this token."""
    value = candidate.value or Value(candidate.label)
    if syntax is Syntax.HCL:
        return write_value(value) if candidate.value or token.quote else write_key(candidate.label)
    if syntax is not Syntax.JSON and not token.quote and _PLAIN.match(candidate.label):
        return candidate.label
    return write_json(value)


def _item(candidate: Candidate, edit: types.TextEdit, quote: str = "") -> types.CompletionItem:
    """An editor matches the typed text, its quote included, against `filter_text`."""
    return types.CompletionItem(
        candidate.label,
        kind=candidate.kind,
        detail=f"{candidate.detail} (required)" if candidate.is_needed else candidate.detail or None,
        documentation=markup([prose(candidate.description)]) if candidate.description else None,
        sort_text=f"{0 if candidate.is_needed else 1}{candidate.label}",
        filter_text=quote + candidate.label,
        text_edit=edit,
    )


def _in_template(page: Page, token: Token, steps: list[str], engine: str) -> Iterator[Candidate]:
    """`steps` is what stands before the last dot."""
    evaluations = page.evaluations_at(token)
    match steps:
        case []:
            yield from (Candidate(root, Kind.Module, detail=meaning) for root, meaning in _ROOTS.items())
            yield from (Candidate(name, Kind.Function) for name in sorted(function_names(engine) - IMPURE))
        case ["var"]:
            offered = {offer.name for each in evaluations for offer in each.offers}
            yield from (Candidate(name, Kind.Variable) for name in sorted(offered))
            for variable in (each for module in modules_of(evaluations) for each in module.variables.values()):
                yield Candidate(variable.name, Kind.Variable, None, str(variable.type or "any"), variable.description)
        case ["var", name, *inner]:
            for attribute in attributes(Mention((name,), True, token.start, token.end, evaluations), tuple(inner)):
                yield attribute._replace(is_needed=False)
        case ["local"]:
            names = page.keys_in((*token.path[: -len(page.spec_path(token))], "locals"))
            names |= {name for each in evaluations for level in each.levels for name in level.spec.locals}
            yield from (Candidate(name, Kind.Variable) for name in sorted(names))
        case ["label"]:
            labels = {label for each in evaluations if each.stack for label in each.stack.labels}
            yield from (Candidate(label, Kind.Property) for label in sorted(labels) if "/" not in label)
        case ["stack"]:
            yield from (Candidate(name, Kind.Property) for name in ("name", "namespace"))
