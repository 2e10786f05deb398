"""Quick fixes: the name that a misspelt one is close to, and an entry for a variable that has no value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal

from lsprotocol import types

from varsmith.fronts.lsp.analysis import Checked
from varsmith.fronts.lsp.buffers import Buffers
from varsmith.fronts.lsp.candidates import candidates
from varsmith.fronts.lsp.choices import choices
from varsmith.fronts.lsp.completion import spelling
from varsmith.fronts.lsp.diagnostics import UNSET, Finding, diagnostic, findings_of, span_of
from varsmith.fronts.lsp.outline import KeyPath
from varsmith.fronts.lsp.page import Page
from varsmith.language.problems import VarsmithError, closest
from varsmith.language.values.types import STRING, Type
from varsmith.language.values.value import Data, Value, from_plain
from varsmith.model.edits.editor import Editor
from varsmith.model.edits.formats import MANIFEST, syntax_of
from varsmith.model.module.model import Module, Variable

_MISSPELT = ("undeclared", "unused-key", "unknown-attribute", "unknown-field")
_Fix = tuple[str, types.TextEdit]  # with its title


def quick_fixes(page: Page, asked: types.Range, buffers: Buffers) -> list[types.CodeAction]:
    """For the findings on the lines that are asked about."""
    text, actions = page.text, []
    first, last = text.line_start(text.offset(asked.start)), text.line_end(text.offset(asked.end))
    for finding, stacks in findings_of(page.analyses).get(text.path, {}).items():
        start, end = span_of(finding, text)
        if start > last or end < first:
            continue
        fixes = _respellings(page, start, end) if finding.problem.code in _MISSPELT else _entries(page, finding, stacks)
        for title, edit in fixes:
            fixed = [diagnostic(finding, stacks, text, buffers)]
            change = types.WorkspaceEdit({text.uri: [edit]})
            actions.append(types.CodeAction(title, types.CodeActionKind.QuickFix, fixed, edit=change))
    return list({action.title: action for action in actions}.values())


def _respellings(page: Page, start: int, end: int) -> Iterator[_Fix]:
    token = next((each for each in page.tokens if start <= each.start < end), None)
    if token is None:
        return
    known = {each.label: each for each in candidates(page, token) if each.label != token.text}
    if meant := closest(token.text, known):
        yield f'Change to "{meant}"', page.text.edit(token.start, token.end, spelling(known[meant], token, page.syntax))


def _entries(page: Page, finding: Finding, stacks: Sequence[Checked]) -> Iterator[_Fix]:
    """A secret gets none, since it does not belong in the clear."""
    for checked in stacks if finding.problem.code in UNSET else ():
        evaluation = checked.evaluation
        declared = {each.location for each in evaluation.problems if each.message == finding.problem.message}
        for variable in evaluation.module.variables.values() if evaluation.module else ():
            if variable.where not in declared or variable.secret:
                continue
            assert evaluation.module
            value = _starter(evaluation.module, variable, variable.type or STRING, ())
            try:
                edited = _with_entry(page, checked, variable.name, value)
            except VarsmithError:  # laid out in a way that cannot be edited safely
                continue
            if edited:
                yield f'Add "{variable.name}"', page.text.edit_to(edited)
                return


def _with_entry(page: Page, checked: Checked, name: str, value: Value) -> str | None:
    content, stack = page.text.content, checked.evaluation.stack
    if not page.is_manifest:
        syntax = syntax_of(page.text.path.name) if page.text.path == checked.own_file else None
        return Editor(syntax).put(content, [name], value) if syntax else None
    editor = Editor(MANIFEST)
    for index, document in enumerate(editor.read(content).parts):
        written = [part and part.text for part in (document.find(["kind"]), document.find(["metadata", "name"]))]
        if stack and written == ["VarStack", stack.name]:
            entries, entry = document.find(["spec", "vars"]), from_plain({"name": name, "value": value})
            if entries is None or document.find(["spec", "values"]):
                return editor.put(content, [index, "spec", "values", name], value)
            return editor.put(content, [index, "spec", "vars", len(entries.parts)], entry)
    return None


def _starter(module: Module, variable: Variable, wanted: Type, steps: KeyPath) -> Value:
    """The least that has the type, for the user to fill in."""
    if allowed := choices(module, variable, steps):
        return allowed[0]
    if wanted.kind in ("object", "tuple"):
        parts = {
            member.name or index: _starter(module, variable, member.type, (*steps, member.name or index))
            for index, member in enumerate(wanted.members)
            if not member.optional
        }
        return from_plain(parts if wanted.kind == "object" else list(parts.values()))
    empty: dict[str, Data] = {"number": Decimal(0), "bool": False, "list": [], "set": [], "map": {}}
    return Value(empty.get(wanted.kind, ""))
