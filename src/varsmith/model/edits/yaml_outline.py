"""Where the values of a YAML file stand, and which of them are anchors or aliases."""

from __future__ import annotations

import re
from typing import Any

import yaml

from varsmith.language.tuples import NamedTuple
from varsmith.model.edits.syntax import Entry, Node

_GAP = r"(?:\s|#[^\n]*)*+"
_PROPERTIES = re.compile(rf"(?:[&!][^\s,\[\]{{}}]*{_GAP})*")
_DASH = re.compile(rf"{_GAP}-")


class Anchor(NamedTuple):
    name: str
    start: int  # of its `&`
    node: Node
    aliases: list[Node]


class Outline:
    """For text that is known to parse. A node's span leaves out its anchor, unless it is empty."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._next: Any = yaml.CSafeLoader(text).get_event
        self._named: dict[str, Anchor] = {}
        self.anchors: list[Anchor] = []
        self.documents: list[Node] = []  # but for the empty ones
        self.quotes: list[str] = []  # the style of each scalar
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(self._next())
                if text[node.start : node.end] not in ("", "~", "null", "Null", "NULL"):
                    self.documents.append(node)

    def _node(self, event: Any) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            self._named[str(event.anchor)].aliases.append(Node(start, end))
            return Node(start, end)
        properties = _PROPERTIES.match(self._text, start)
        assert properties
        content = properties.end() if event.anchor or event.tag else start
        if isinstance(event, yaml.ScalarEvent):
            self.quotes.append(event.style or "")
            content = min(content, end)
            if event.style in ("|", ">") and not event.value.endswith("\n\n"):
                end = content + len(re.sub(r"(?:\n *)+\Z", "", self._text[content:end]))
            elif event.style in ("|", ">"):
                end -= 1
            node = Node(start if event.tag and not event.anchor else content, end)
        else:
            node = self._collection(event, content)
        if event.anchor:
            anchor = Anchor(event.anchor, self._text.index(f"&{event.anchor}", start), node, [])
            self._named[event.anchor] = anchor
            self.anchors.append(anchor)
        return node

    def _collection(self, opening: Any, start: int) -> Node:
        is_list = isinstance(opening, yaml.SequenceStartEvent)
        entries: list[Entry] = []
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            first = event.start_mark.index
            if not is_list:
                entries.append(Entry(event.value, first, event.end_mark.index, self._node(self._next())))
            elif opening.flow_style:
                entries.append(Entry(len(entries), first, first, self._node(event)))
            else:
                dash = _DASH.match(self._text, entries[-1].value.end if entries else start)
                assert dash
                entries.append(Entry(len(entries), dash.end() - 1, dash.end(), self._node(event)))
        if not opening.flow_style:
            return Node(start, entries[-1].value.end, entries, is_list)
        if self._text[start] not in "[{":  # a lone pair in a list, as in [a: 1]
            return Node(start, entries[-1].value.end)
        assert event.end_mark
        return Node(start, event.end_mark.index, entries, is_list, is_bracketed=True)
