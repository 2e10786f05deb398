"""Problems as diagnostics: in which file each is shown, and what has changed since the editor was last told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from lsprotocol import types

from varsmith.core.stacks import shared_findings
from varsmith.fronts.lsp.analysis import Analysis, Checked
from varsmith.fronts.lsp.buffers import Buffers, file_of
from varsmith.fronts.lsp.text import Text
from varsmith.fronts.wiring.editor import WITHHELD
from varsmith.language.places import NOWHERE, Document, Location
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
UNSET = ("missing", "unsupplied")
_NOT_KNOWN_HERE = ("unknown", "unknown-setting", "unknown-value", "mock", "not-checked")
_NAMED_STACKS = 3
_UNREAD = "This is not read in the editor, so some findings may be missing. `varsmith check` reads it."


class Finding(NamedTuple):
    problem: Problem  # with no stack
    where: Location  # where it is shown; NOWHERE for the file's first line


Findings = dict[Path, dict[Finding, list[Checked]]]  # by file, each with the stacks that have it


def findings_of(analyses: Sequence[Analysis]) -> Findings:
    findings: Findings = {}
    files: dict[Document | None, Path | None] = {}

    def show(problem: Problem, where: Location, fallback: Path | None, checked: Checked | None) -> None:
        if where.document not in files:
            files[where.document] = file_of(where)
        has_place = files[where.document] and where.end
        finding = Finding(problem._replace(stack=""), where if has_place else NOWHERE)
        if path := files[where.document] or fallback:
            stacks = findings.setdefault(path, {}).setdefault(finding, [])
            if checked and not (stacks and stacks[-1] is checked):
                stacks.append(checked)

    for analysis in analyses:
        first_manifest = next(iter(analysis.project.files), None) if analysis.project else None
        for problem in (*analysis.faults, *analysis.advice):
            show(problem, problem.location, first_manifest, None)
        faulty = {each.evaluation.title: each for each in analysis.reported() if each.evaluation.problems}
        for problem in shared_findings.findings_of([each.evaluation for each in faulty.values()]):
            checked = faulty[problem.stack or next(iter(faulty))]  # that of a lone file names no stack
            for where in _places(problem, checked):
                show(problem, where, checked.own_file, checked)
    return findings


def _places(problem: Problem, checked: Checked) -> list[Location]:
    """A missing value is shown at the declaration, as `check` does, and also where the value would be written."""
    stack = checked.evaluation.stack
    home = (stack.spec.node.key or stack.spec.at()) if stack else NOWHERE
    document = problem.location.document
    if document is None or document.path is None:
        return [] if problem.code == "unknown" else [home]  # that a service is not asked goes without saying
    if problem.code in UNSET:
        return [problem.location, NOWHERE if checked.own_file else home]
    return [problem.location]


def span_of(finding: Finding, text: Text) -> tuple[int, int]:
    """No more than a line, so that a finding about a whole map does not hide those within it."""
    start, end = text.span(finding.where) if finding.where.document else (0, 0)
    line_end = text.line_end(start)
    return start, end if start < end < line_end else line_end


def diagnostic(finding: Finding, stacks: Sequence[Checked], text: Text, buffers: Buffers) -> types.Diagnostic:
    problem, at = finding.problem, text.range(*span_of(finding, text))
    if problem.code in WITHHELD:
        return types.Diagnostic(at, _UNREAD, types.DiagnosticSeverity.Hint, "unread", source="varsmith")
    titles = [each.evaluation.title for each in stacks if each.evaluation.stack]
    message = problem.message + (f" ({name_stacks(titles)})" if titles else "")
    is_elsewhere = problem.location.end and problem.location != finding.where
    origin = buffers.location(problem.location) if is_elsewhere else None
    return types.Diagnostic(
        at,
        f"{message}\n{problem.hint}".strip(),
        types.DiagnosticSeverity.Hint if problem.code in _NOT_KNOWN_HERE else _SEVERITIES[problem.severity],
        problem.code,
        source="varsmith",
        related_information=[types.DiagnosticRelatedInformation(origin, "declared here")] if origin else None,
    )


def name_stacks(titles: Sequence[str]) -> str:
    named = ", ".join(titles[:_NAMED_STACKS])
    if len(titles) > _NAMED_STACKS:
        named += f" and {len(titles) - _NAMED_STACKS} more"
    return f"stack {named}" if len(titles) == 1 else f"stacks {named}"


class _Published(NamedTuple):
    uri: str
    text: Text | None  # if the file was open
    findings: list[tuple[Finding, list[str]]]


class Publisher:
    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._published: dict[Path, _Published] = {}

    def updates(self, findings: Findings) -> Iterator[types.PublishDiagnosticsParams]:
        """One for each file that has been edited or whose findings have changed. The open ones come first."""
        for path in dict.fromkeys([*self._buffers.open, *self._published, *findings]):
            found, text = findings.get(path, {}), self._buffers.open.get(path)
            titled = [(finding, [each.evaluation.title for each in stacks]) for finding, stacks in found.items()]
            now = _Published(text.uri if text else path.as_uri(), text, titled)
            before = self._published.pop(path, None)
            if found or text:
                self._published[path] = now
            if before and before.uri != now.uri:
                yield types.PublishDiagnosticsParams(before.uri, [])
            if now != before:
                yield types.PublishDiagnosticsParams(now.uri, self._diagnostics(path, found))

    def _diagnostics(self, path: Path, found: dict[Finding, list[Checked]]) -> list[types.Diagnostic]:
        text = self._buffers.open.get(path)
        if text is None:
            read = (finding.where.document.text for finding in found if finding.where.document)
            text = self._buffers.unopened(path, next(filter(None, read), ""))
        made = [diagnostic(finding, stacks, text, self._buffers) for finding, stacks in found.items()]
        # Two analyses may have read one file.
        return list({(repr(each.range), each.code, each.message): each for each in made}.values())
