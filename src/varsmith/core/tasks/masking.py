"""Masking secrets in a stream, however it is cut into chunks or broken into lines."""

from __future__ import annotations

import base64
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from urllib.parse import quote_plus

from varsmith.language.hcl.write import quote
from varsmith.language.values.value import MASKED, Value

MIN_LENGTH = 3  # masking shorter text would garble everything, and give the text away by where it falls
_MIN_WORD = 8
# What the engines put between two words when they indent or wrap: blanks, colours, and the bar beside an error.
_GAP = re.compile(rb"(?:\s|\xe2\x94\x82|\x1b\[[0-9;]{0,16}m)+")
_HALF_A_GAP = re.compile(rb"(?:\xe2\x94?|\x1b(?:\[[0-9;]{0,16})?)\Z")
_GO_ESCAPES = str.maketrans({character: f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"})

_Span = tuple[int, int]


def secret_texts(value: Value) -> Iterator[str]:
    data = value.data
    if isinstance(data, list | dict):
        for item in data if isinstance(data, list) else data.values():
            yield from secret_texts(item)
    elif data is not None and not isinstance(data, bool):
        yield value.text or ""


def _forms(secret: str) -> Iterator[str]:
    """As it stands, as the engines and their functions escape it, and the parts that can be printed alone."""
    if len(secret.strip()) < MIN_LENGTH:
        return
    as_json = json.dumps(secret, ensure_ascii=False)[1:-1]
    yield from (secret, quote(secret)[1:-1], json.dumps(secret)[1:-1], as_json, as_json.translate(_GO_ESCAPES))
    raw = secret.encode(errors="replace")
    yield from (base64.b64encode(raw).decode().rstrip("="), quote_plus(raw))
    yield from secret.splitlines()
    yield from (word for word in secret.split() if len(word) >= _MIN_WORD)
    try:
        document = json.loads(secret) if secret.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return
    pending = [document]  # a plan shows a JSON string as its decoded parts
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, str) and len(item) >= _MIN_WORD:
            yield from _forms(item)


class _Folded:
    """Text with each gap as one space, and the way back from its positions to the original's."""

    def __init__(self, original: bytes) -> None:
        self.text = _GAP.sub(b" ", original)
        self._after, self._lost = [0], [0]
        for gap in _GAP.finditer(original):
            if (extra := len(gap[0]) - 1) > 0:
                self._lost.append(self._lost[-1] + extra)
                self._after.append(gap.end() - self._lost[-1])

    def original(self, position: int) -> int:
        return position + self._lost[bisect_right(self._after, position) - 1]


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in set(secrets) for form in _forms(secret)}
        folded = (_GAP.sub(b" ", form.encode(errors="replace")).strip() for form in forms)
        self._secrets = {form for form in folded if len(form) >= MIN_LENGTH}
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        """What can be shown now. An ending that could begin a secret waits for the next chunk."""
        if not self._secrets:
            return chunk
        text = self._held + chunk
        half = _HALF_A_GAP.search(text, max(0, len(text) - 18))
        folded = _Folded(text[: half.start()] if half else text)
        cut = folded.original(min(_unfinished_start(folded.text, secret) for secret in self._secrets))
        spans = self._spans(folded)
        cut = next((start for start, end in spans if start < cut < end), cut)
        self._held = text[cut:]
        return _masked(text[:cut], [span for span in spans if span[0] < cut])

    def flush(self) -> bytes:
        text, self._held = self._held, b""
        return _masked(text, self._spans(_Folded(text)))

    def _spans(self, folded: _Folded) -> list[_Span]:
        """Where secrets lie, with overlapping ones joined so that no piece of either shows."""
        found = []
        for secret in self._secrets:
            start = -1
            while (start := folded.text.find(secret, start + 1)) >= 0:
                found.append((start, start + len(secret)))
        spans: list[_Span] = []
        for start, end in sorted(found):
            if spans and start < spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return [(folded.original(start), folded.original(end)) for start, end in spans]


def _unfinished_start(text: bytes, secret: bytes) -> int:
    start = max(0, len(text) - len(secret) + 1)
    while (start := text.find(secret[:1], start)) >= 0:
        if secret.startswith(text[start : start + 16]) and secret.startswith(text[start:]):
            return start
        start += 1
    return len(text)


def _masked(text: bytes, spans: list[_Span]) -> bytes:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return MASKED.encode().join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
