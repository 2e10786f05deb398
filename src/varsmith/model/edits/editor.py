"""Edits by path, in any format. Each step is read back, and one that does not give the intended values is refused."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache

from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Step, Value
from varsmith.model.edits.line_ends import dressed_like, plain
from varsmith.model.edits.parts import with_part, without_part
from varsmith.model.edits.syntax import Node, Spot, Syntax

Path = Sequence[Step]
_Run = tuple[int, int, int, int]  # the start and end of some elements in the old list, and in the new
# Each step reads the file again, so a collection with more changes than this is written anew.
_MOST_STEPS = 200


class Editor:
    """Each method takes a file's whole text, and gives its whole new text."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        # On the way down to a nested change, every step looks at the same text.
        self._read = lru_cache(maxsize=2)(syntax.read)
        self._outline = lru_cache(maxsize=1)(syntax.outline)

    def read(self, text: str) -> Value:
        return self._read(plain(text))

    def put(self, text: str, path: Path, value: Value) -> str:
        """Within a map or list, only what differs is rewritten, so the comments on the rest stay."""
        wanted = with_part(self.read(text), path, value)
        return self._finished(text, self._put(_ended(text), path, value), wanted)

    def remove(self, text: str, path: Path) -> str:
        whole = self.read(text)
        if whole.find(path) is None:
            return text
        return self._finished(text, self._remove(_ended(text), path), without_part(whole, path))

    def rename(self, text: str, path: Path, name: str) -> str:
        """Gives a key another name. Whatever repeats its map through an alias follows."""
        whole, ended = self.read(text), _ended(text)
        if whole.find([*path[:-1], name]):
            raise failure("edit", f'"{name}" is there already')
        value = whole.find(path)
        spots = _spots(self._outline(ended), path)
        if len(spots) < len(path):
            spot = _spot_of_key(self._outline(ended), value.key.start) if value and value.key else None
        else:
            spot = spots[-1]
        if value is None or spot is None:
            raise _unwritable()
        edited = self._syntax.rename(ended, spot, name)
        renamed = self._read(edited)
        if renamed.find(path) or not (moved := renamed.find([*path[:-1], name])) or not moved.same(value):
            raise _unwritable()
        return self._finished(text, edited, renamed)

    def _finished(self, original: str, edited: str, wanted: Value) -> str:
        before = _ended(original)
        if edited == before:
            return original
        edited = self._syntax.finish(before, edited)
        ways = [edited] if before == plain(original) else [edited.removesuffix("\n"), edited]
        return dressed_like(original, self._first_right(ways, wanted))

    def _first_right(self, ways: Iterable[str], wanted: Value) -> str:
        for text in ways:
            with suppress(VarsmithError):
                if self._read(text).same(wanted):
                    return text
        raise _unwritable()

    def _put(self, text: str, path: Path, value: Value) -> str:
        syntax = self._syntax
        whole = self._read(text)
        old = whole.find(path)
        if old and old.same(value) and not value.null:
            return text
        text = syntax.detach(text, path)
        root, wanted = self._outline(text), with_part(whole, path, value)
        spots = _spots(root, path)
        node = spots[-1].entry.value if spots else root
        if node.entries is not None and len(spots) < len(path):
            added = wanted.find(path[: len(spots) + 1])
            assert added
            return self._first_right(syntax.add(text, node, path[len(spots)], added), wanted)
        if node.entries is not None and old and (piecewise := self._put_parts(text, path, node, old, value)):
            return piecewise
        replacement = wanted.find(path[: len(spots)])
        assert replacement
        return self._first_right(syntax.replace(text, spots[-1], replacement), wanted)

    def _put_parts(self, text: str, path: Path, node: Node, old: Value, new: Value) -> str | None:
        """None if the two have too little in common."""
        if isinstance(old.data, list) and isinstance(new.data, list):
            return self._put_elements(text, path, old.data, new.data)
        if not (isinstance(old.data, dict) and isinstance(new.data, dict)):
            return None
        changed = [name for name, item in new.data.items() if name not in old.data or not old.data[name].same(item)]
        gone = [name for name in old.data if name not in new.data]
        if len(changed) + len(gone) > _MOST_STEPS or not all(map(node.entry, gone)):
            return None
        for name in changed:
            text = self._put(text, [*path, name], new.data[name])
        for name in gone:
            text = self._remove(text, [*path, name])
        return text

    def _put_elements(self, text: str, path: Path, old: list[Value], new: list[Value]) -> str | None:
        runs = _differing_runs(old, new)
        if _steps(runs) > _MOST_STEPS:
            return None
        for old_start, old_end, start, end in runs:
            paired_end = min(end, start + old_end - old_start)
            for index in range(start, paired_end):
                text = self._put(text, [*path, index], new[index])
            for index in range(paired_end, end):
                text = self._insert(text, path, index, new[index])
            for _ in range((old_end - old_start) - (end - start)):
                text = self._remove(text, [*path, end])
        return text

    def _insert(self, text: str, path: Path, index: int, value: Value) -> str:
        whole = self._read(text)
        holder = whole.find(path)
        assert holder and isinstance(holder.data, list)
        wanted = with_part(whole, path, Value([*holder.data[:index], value, *holder.data[index:]]))
        node = _spots(self._outline(text), path)[-1].entry.value
        return self._first_right(self._syntax.add(text, node, index, value), wanted)

    def _remove(self, text: str, path: Path) -> str:
        syntax = self._syntax
        wanted = without_part(self._read(text), path)
        text = syntax.detach(text, path)
        spots = _spots(self._outline(text), path)
        while len(spots) == len(path):
            text = syntax.remove(text, spots[-1])
            if self._read(text).same(wanted):
                return text
            if spots[-1].holder.is_list:
                raise _unwritable()
            spots = _spots(self._outline(text), path)  # a repeated or inherited key has come to light
        if not spots:
            raise _unwritable()
        rest = wanted.find(path[: len(spots)])
        assert rest
        return self._first_right(syntax.replace(text, spots[-1], rest), wanted)


def _differing_runs(old: list[Value], new: list[Value]) -> list[_Run]:
    """Matched by content or by position, whichever needs fewer steps."""
    matcher = SequenceMatcher(None, [item.identity() for item in old], [item.identity() for item in new])
    by_content = [run[1:] for run in matcher.get_opcodes() if run[0] != "equal"]
    shared = min(len(old), len(new))
    by_position = [(n, n + 1, n, n + 1) for n in range(shared) if not old[n].same(new[n])]
    return min(by_content, [*by_position, (shared, len(old), shared, len(new))], key=_steps)


def _steps(runs: list[_Run]) -> int:
    return sum(max(old_end - old_start, end - start) for old_start, old_end, start, end in runs)


def _ended(text: str) -> str:
    text = plain(text)
    return text if not text or text.endswith("\n") else text + "\n"


def _spots(root: Node, path: Path) -> list[Spot]:
    """As far along the path as it is written out."""
    spots, node = [], root
    for step in path:
        if (entry := node.entry(step)) is None:
            break
        spots.append(Spot(node, entry))
        node = entry.value
    return spots


def _spot_of_key(node: Node, position: int) -> Spot | None:
    for entry in node.entries or ():
        if entry.start == position and not node.is_list:
            return Spot(node, entry)
        if entry.value.start <= position < entry.value.end:
            return _spot_of_key(entry.value, position)
    return None


def _unwritable() -> VarsmithError:
    return failure("edit", "it is written in a way that cannot be changed safely", hint="Change it by hand.")
