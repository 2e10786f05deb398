"""YAML: a file of values, or a file of manifests."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from varsmith.language.formats.yaml import read_yaml
from varsmith.language.places import Document
from varsmith.language.values.value import Step, Value
from varsmith.model.edits import brackets, yaml_text
from varsmith.model.edits.syntax import (
    Entry,
    Node,
    Spot,
    Syntax,
    line_end,
    line_start,
    splice,
    starts_line,
    without_lines,
)
from varsmith.model.edits.yaml_outline import Anchor, Outline

_TRUTHS = [("yes", "no"), ("on", "off"), ("true", "false")]
_BOOLEAN_PAIRS = {
    case(word): (case(true), case(false))
    for true, false in _TRUTHS
    for word in (true, false)
    for case in (str.lower, str.title, str.upper)
}


class Yaml(Syntax):
    """One document, which is a map."""

    def read(self, text: str) -> Value:
        documents = read_yaml(Document(text))
        return documents[0] if documents else Value({})

    def outline(self, text: str) -> Node:
        documents = Outline(text).documents
        return documents[0] if documents else Node(len(text), len(text), [])

    def replace(self, text: str, spot: Spot, value: Value) -> Iterator[str]:
        holder, entry = spot
        old, in_flow = entry.value, holder.is_bracketed
        written = text[old.start : old.end]
        if old.entries is not None and not old.is_bracketed:
            yield _without_block(text, spot, yaml_text.inline(value, in_flow=False))
            return
        if isinstance(value.data, str):
            ways = _spellings(text, spot, value.data)
        elif isinstance(value.data, bool) and written in _BOOLEAN_PAIRS:
            true, false = _BOOLEAN_PAIRS[written]
            ways = [true if value.data else false]
        else:
            ways = [yaml_text.inline(value, in_flow=in_flow)]
        for way in ways:
            yield splice(text, old.start, old.end, way if written or text[old.start - 1] == " " else f" {way}")

    def add(self, text: str, holder: Node, step: Step, value: Value) -> Iterator[str]:
        entries = holder.entries or []
        index = int(step) if holder.is_list else len(entries)
        if holder.is_bracketed:
            item = yaml_text.inline(value, in_flow=True) if holder.is_list else yaml_text.flow_entry(str(step), value)
            yield brackets.insert(text, holder, index, item)
            return
        if not entries:
            yield f"{text}{yaml_text.block_entry(str(step), value, '')}\n"
            return
        indent, last = _column(text, entries[0]), entries[-1].value
        if holder.is_list:
            item = yaml_text.block_item(value, indent, spread=bool(last.entries) and not last.is_bracketed)
        else:
            item = yaml_text.block_entry(str(step), value, indent)
        if index == 0:
            yield splice(text, entries[0].start, entries[0].start, f"{item}\n{indent}")
        else:
            at = line_end(text, entries[index - 1].value.end)
            yield splice(text, at, at, f"\n{indent}{item}")

    def remove(self, text: str, spot: Spot) -> str:
        holder, entry = spot
        entries = holder.entries or []
        if holder.is_bracketed:
            return brackets.delete(text, spot)
        if len(entries) == 1 and (outer := _spot_of(self.outline(text), holder)):
            return _without_block(text, outer, "[]" if holder.is_list else "{}")
        if starts_line(text, entry.start):
            return without_lines(text, entry.start, entry.value.end)
        return splice(text, entry.start, entries[1].start, "")  # it shares its line with a dash

    def rename(self, text: str, spot: Spot, name: str) -> str:
        entry = spot.entry
        quotes = {'"': yaml_text.double_quoted(name), "'": yaml_text.single_quoted(name)}
        key = quotes.get(text[entry.start]) or yaml_text.inline(Value(name), in_flow=spot.holder.is_bracketed)
        return splice(text, entry.start, entry.key_end, key)

    def detach(self, text: str, path: Sequence[Step]) -> str:
        """An anchor at, around or within the path moves to its first alias, which takes the value as it is now."""
        while "&" in text and (anchor := self._anchor_in_the_way(text, path)):
            alias = anchor.aliases[0]
            value = self.read(text).find(_path_to(self.outline(text), anchor.node) or ())
            assert value
            text = splice(text, alias.start, alias.end, f"&{anchor.name} {yaml_text.inline(value, in_flow=True)}")
            start, end = anchor.start, anchor.start + 1 + len(anchor.name)
            text = splice(text, start, end + 1, "") if text[end] == " " else splice(text, start - 1, end, "")
        return text

    def _anchor_in_the_way(self, text: str, path: Sequence[Step]) -> Anchor | None:
        around = [self.outline(text)]
        for step in path:
            if (entry := around[-1].entry(step)) is None:
                break
            around.append(entry.value)
        target = around[-1] if len(around) > len(path) else Node(0, 0)
        for anchor in Outline(text).anchors:
            is_within = target.start <= anchor.node.start < target.end
            if anchor.aliases and (is_within or anchor.node in around):
                return anchor
        return None


class YamlStream(Yaml):
    """Several documents. A path starts with a document's index, where empty ones do not count."""

    def read(self, text: str) -> Value:
        return Value(read_yaml(Document(text)))

    def outline(self, text: str) -> Node:
        entries = [Entry(index, node.start, node.start, node) for index, node in enumerate(Outline(text).documents)]
        return Node(0, len(text), entries, is_list=True)


def _spellings(text: str, spot: Spot, new: str) -> list[str]:
    """In the old value's style, if that can hold the new one."""
    old, in_flow = spot.entry.value, spot.holder.is_bracketed
    written = text[old.start : old.end]
    style, double = written[:1], yaml_text.double_quoted(new)
    if style == '"':
        return [double]
    if style in ("|", ">"):
        indent = _column(text, spot.entry) + "  "
        return [*(yaml_text.block_scalar_like(written, new, each, indent) for each in (style, "|")), double]
    is_plain = yaml_text.can_be_plain(new, in_flow=in_flow)
    single = [] if "\n" in new else [yaml_text.single_quoted(new)]
    single_quotes = Outline(text).quotes.count("'")
    if style == "'":
        # Single quotes that the old value needed, and that the file has nowhere else, are no choice of style.
        were_forced = single_quotes == 1 and not yaml_text.can_be_plain(written[1:-1], in_flow=in_flow)
        return [new] if were_forced and is_plain else [*single, double]
    # A date or an address that was left bare may be followed by another.
    is_alike = re.sub(r"\d", "0", written) == re.sub(r"\d", "0", new)
    return [*([new] if is_plain or is_alike else []), *single, double]


def _without_block(text: str, spot: Spot, new: str) -> str:
    """With `new` in place of a map or list in block style. The comments before its first entry stay."""
    holder, entry = spot
    old = entry.value
    if holder.is_list or not starts_line(text, old.start):
        return splice(text, old.start, old.end, new)
    after_colon = text.index(":", entry.key_end) + 1
    return splice(without_lines(text, old.start, old.end), after_colon, after_colon, f" {new}")


def _column(text: str, entry: Entry) -> str:
    return " " * (entry.start - line_start(text, entry.start))


def _path_to(root: Node, node: Node) -> list[Step] | None:
    if root == node:
        return []
    for entry in root.entries or ():
        if entry.value.start <= node.start <= entry.value.end and (rest := _path_to(entry.value, node)) is not None:
            return [entry.step, *rest]
    return None


def _spot_of(root: Node, node: Node) -> Spot | None:
    """None for the root itself."""
    spot, holder = None, root
    for step in _path_to(root, node) or ():
        entry = holder.entry(step)
        assert entry
        spot, holder = Spot(holder, entry), entry.value
    return spot
