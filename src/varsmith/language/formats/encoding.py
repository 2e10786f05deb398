"""From a file's bytes to text. It is UTF-8, but HCL and shells never look at the bytes of a comment."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Literal

from varsmith.language.hcl.scanner import Scanner
from varsmith.language.places import Document, Location, display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.regexes import lazy_regex

Form = Literal["text", "hcl", "dotenv"]

_STRAY_BYTES = lazy_regex("[\udc80-\udcff]+")
_HINT = "Save it as UTF-8; it may be UTF-16 or a Windows code page."


def decode(content: bytes, form: Form, source: Path | str, at: Location) -> str:
    """`source` is the file that holds the bytes, or words for where they come from."""
    # The engines take a NUL in a string or a comment. UTF-16 has one among its first characters.
    if b"\0" in (content[:4] if form == "hcl" else content):
        raise _not_text(source, ": it holds NUL bytes", at)
    if content.isascii():
        return content.decode()
    with suppress(UnicodeDecodeError):
        return content.decode("utf-8-sig")
    text = content.decode("utf-8-sig", errors="surrogateescape")
    start = 0
    for end, next_start in [*_comments(text, form), (len(text), len(text))]:
        if stray := _STRAY_BYTES.search(text, start, end):
            line = text.count("\n", 0, stray.start()) + 1
            raise _not_text(source, f" (line {line})", at)
        start = next_start
    return content.decode("utf-8-sig", errors="replace")


def _not_text(source: Path | str, detail: str, at: Location) -> VarsmithError:
    name = source if isinstance(source, str) else display_path(source)
    return failure("encoding", f"{name} is not UTF-8 text{detail}", at, _HINT)


def _comments(text: str, form: Form) -> list[tuple[int, int]]:
    """The start and end of each, as far as the text can be read."""
    if form == "text":
        return []
    if form == "dotenv":
        from varsmith.language.formats.dotenv import comment_spans

        return comment_spans(text)
    finder = _CommentFinder(Document(text))
    with suppress(VarsmithError):
        finder.skip_block(0)
    return finder.spans


class _CommentFinder(Scanner):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.spans: list[tuple[int, int]] = []

    def skipped_comment(self, start: int) -> None:
        self.spans.append((start, self.position))
