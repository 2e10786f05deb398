"""`.env` files. Quotes are read as a shell reads them. Nothing is expanded: a `$` stays a `$`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from varsmith.language.limits import MAX_VALUES, TOO_MANY
from varsmith.language.places import Document
from varsmith.language.problems import failure
from varsmith.language.values.value import Value

_BLANK = r"[^\S\r\n]"
_SINGLE = r"'[^']*+'"
_DOUBLE = r'"(?:[^"\\]++|\\.)*+"'
_PIECE = rf"""{_SINGLE}|{_DOUBLE}|\\.|[^\s'"\\]++"""
_QUOTED = rf"""(?=['"])(?:{_PIECE})++"""
# A value that starts with no quote is the rest of the line as it stands, such as C:\data or ["a", "b"].
_BARE = rf"""(?!['"])(?:\S++|{_BLANK}++(?=[^\s\#]))*+"""
_NAME = r"""'[^'\r\n]++'|[^\s=\#']++"""
_LINE = re.compile(
    rf"""\s*+
    (?P<entry>
        (?:export{_BLANK}++(?!=))? (?P<name>{_NAME}) {_BLANK}*+ =
        (?:{_BLANK}++(?!\#))? (?:(?P<quoted>{_QUOTED})|(?P<bare>{_BARE}))
    )?
    {_BLANK}*+ (?P<comment>\#[^\r\n]*+)? (?:[\r\n]|\Z)""",
    re.VERBOSE | re.DOTALL,
)
# The last three are no shell's, but are how .env files spell a key or a certificate on one line.
_ESCAPES = {"\\": "\\", '"': '"', "$": "$", "`": "`", "\n": "", "n": "\n", "r": "\r", "t": "\t"}


def read_dotenv(document: Document) -> dict[str, Value]:
    if document.text.count("\n") > MAX_VALUES:
        raise failure("limit", TOO_MANY, document.at(0, 0))
    document = Document(document.text.replace("\r\n", "\n"), document.path, document.inside)
    values: dict[str, Value] = {}
    end = 0
    for line in _lines(document.text):
        end = line.end()
        if line["entry"]:
            name, where = line["name"].strip("'"), document.at(*line.span("entry"))
            if name in values:
                raise failure("syntax", "duplicate key", where, f"It is also set at {values[name].where}.")
            values[name] = Value(_unquoted(line["quoted"]) if line["quoted"] else line["bare"], where)
    if rest := document.text[end:].lstrip():
        start = len(document.text) - len(rest)
        hint = "Check that each quote is closed. Between single quotes, a backslash escapes nothing."
        raise failure("syntax", "expected NAME=value", document.at(start, start + 1), hint)
    return values


def comment_spans(text: str) -> list[tuple[int, int]]:
    return [line.span("comment") for line in _lines(text) if line["comment"]]


def _lines(text: str) -> Iterator[re.Match[str]]:
    """Up to the first that cannot be read."""
    position = 0
    while position < len(text) and (line := _LINE.match(text, position)):
        yield line
        position = line.end()


def _unquoted(word: str) -> str:
    texts = []
    for piece in re.findall(_PIECE, word, re.DOTALL):
        if piece.startswith("'"):
            texts.append(piece[1:-1])
        elif piece.startswith('"'):
            texts.append(re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), piece[1:-1], flags=re.DOTALL))
        elif piece != "\\\n":
            texts.append(piece.removeprefix("\\"))
    return "".join(texts)
