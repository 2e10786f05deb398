"""Var files in HCL."""

from __future__ import annotations

import re
from collections.abc import Iterator

from varsmith.language.hcl.evaluate import read_tfvars
from varsmith.language.hcl.parser import Parser
from varsmith.language.hcl.scanner import HEREDOC, IDENTIFIER
from varsmith.language.hcl.syntax import Name
from varsmith.language.hcl.write import quote, write_key, write_value
from varsmith.language.places import Document
from varsmith.language.values.value import Step, Value
from varsmith.model.edits import brackets
from varsmith.model.edits.hcl_alignment import aligned
from varsmith.model.edits.syntax import (
    Entry,
    Node,
    Spot,
    Syntax,
    indent_at,
    splice,
    starts_line,
    without_lines,
)

_SIGN = re.compile(r"[ \t]*[=:][ \t]*")


class Tfvars(Syntax):
    def __init__(self, *, heredocs: bool = True) -> None:
        """Turn `heredocs` off where their lines would be read with a carriage return."""
        self._heredocs = heredocs

    def read(self, text: str) -> Value:
        return Value(read_tfvars(Document(text)))

    def outline(self, text: str) -> Node:
        return _Outliner(Document(text)).file()

    def replace(self, text: str, spot: Spot, value: Value) -> Iterator[str]:
        old = spot.entry.value
        if self._heredocs and isinstance(value.data, str) and HEREDOC.match(text, old.start):
            yield splice(text, old.start, old.end, _heredoc_like(text[old.start : old.end], value.data))
        indent = indent_at(text, spot.entry.start) if starts_line(text, spot.entry.start) else None
        yield splice(text, old.start, old.end, write_value(value, indent))

    def add(self, text: str, holder: Node, step: Step, value: Value) -> Iterator[str]:
        entries = holder.entries or []
        if not holder.is_bracketed:
            yield f"{text}{step} = {write_value(value, '')}\n"
            return
        item = write_value(value, brackets.own_line_indent(text, holder))
        if holder.is_list:
            yield brackets.insert(text, holder, int(step), item)
            return
        key, sign = write_key(str(step)), " = "
        if entries:
            last = entries[-1]
            key = quote(str(step)) if all(text[each.start] == '"' for each in entries) else key
            found = _SIGN.fullmatch(text, last.key_end, last.value.start)
            sign = " : " if found and ":" in found[0] else sign
        yield brackets.insert(text, holder, len(entries), key + sign + item, needs_commas=False, padding=" ")

    def remove(self, text: str, spot: Spot) -> str:
        if spot.holder.is_bracketed:
            return brackets.delete(text, spot)
        return without_lines(text, spot.entry.start, spot.entry.value.end)

    def rename(self, text: str, spot: Spot, name: str) -> str:
        entry = spot.entry
        key = quote(name) if text[entry.start] == '"' else write_key(name) if spot.holder.is_bracketed else name
        return splice(text, entry.start, entry.key_end, key)

    def finish(self, before: str, after: str) -> str:
        """A file that was aligned as `fmt` aligns stays so. In any other, no other line is touched."""
        return aligned(after) if aligned(before) == before else after


def _heredoc_like(old: str, content: str) -> str:
    opener, *body, closer = old.split("\n")
    indent = ""
    if opener.startswith("<<-"):
        indents = [line[: len(line) - len(line.lstrip())] for line in body if line.strip()]
        indent = min(indents, key=len, default="")
    lines = content.replace("${", "$${").replace("%{", "%%{").split("\n")[:-1]
    return "\n".join([opener, *(indent + line if line.strip() else line for line in lines), closer])


class _Outliner(Parser):
    """For text that is known to parse."""

    def file(self) -> Node:
        entries = []
        while self.peek(over_lines=True):
            start, name = self.position, self.match(IDENTIFIER)
            assert name
            self.take("=")
            entries.append(Entry(name[0], start, name.end(), self.node()))
        return Node(0, len(self.text), entries)

    def node(self) -> Node:
        opener, start = self.peek(), self.position
        if opener in "[{" and (collection := self.collection(opener)):
            return collection
        self.position, self.values = start, 0  # it may have been counted already
        self.expression()
        return Node(start, self.position)

    def collection(self, opener: str) -> Node | None:
        """None if it is a loop, or only the start of a longer expression."""
        start, outer = self.position, self.multiline
        self.position, self.multiline = start + 1, True
        entries = None
        if not self.keyword("for"):
            self.multiline = opener == "["
            entries = self.elements() if opener == "[" else self.attributes()
        end = self.position = self.position + 1
        self.multiline = outer
        if entries is None or self.peek() not in ",\n]}":
            return None
        self.position = end
        return Node(start, end, entries, is_list=opener == "[", is_bracketed=True)

    def elements(self) -> list[Entry]:
        entries: list[Entry] = []
        while self.peek() != "]":
            entries.append(Entry(len(entries), self.position, self.position, self.node()))
            self.take(",")
        return entries

    def attributes(self) -> list[Entry] | None:
        """None if a key is computed."""
        entries = []
        while self.peek(over_lines=True) != "}":
            start, key, key_end = self.position, self.expression(), self.position
            if not isinstance(key, Name | Value):
                return None
            name = key.name if isinstance(key, Name) else key.text
            self.peek()
            self.position += 1
            entries.append(Entry("null" if name is None else name, start, key_end, self.node()))
            self.take(",")
        return entries
