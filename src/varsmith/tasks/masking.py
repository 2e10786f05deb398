"""Masking secrets in a stream, however it is cut into chunks."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from varsmith.hcl.write import quote
from varsmith.values.value import MASKED, Value

MIN_LENGTH = 3  # masking shorter text would garble everything, and give the text away by where it falls
_MIN_WORD = 8


def secret_texts(value: Value) -> Iterator[str]:
    data = value.data
    if isinstance(data, list | dict):
        for item in data if isinstance(data, list) else data.values():
            yield from secret_texts(item)
    elif data is not None and not isinstance(data, bool):
        yield value.text or ""


def _forms(secret: str) -> Iterator[str]:
    """The engines escape strings, indent each line of a heredoc, and wrap their errors between words."""
    yield from (secret, secret.strip(), quote(secret)[1:-1], json.dumps(secret)[1:-1])
    yield (
        json.dumps(secret, ensure_ascii=False)[1:-1]
        .replace("<", r"\u003c")
        .replace(">", r"\u003e")
        .replace("&", r"\u0026")
    )
    yield from (line.strip() for line in secret.splitlines())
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


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = {form.encode() for secret in secrets for form in _forms(secret) if len(form) >= MIN_LENGTH}
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        """What can be shown now. An ending that could begin a secret waits for the next chunk."""
        text = self._held + chunk
        cut = min((_unfinished_start(text, secret) for secret in self._secrets), default=len(text))
        spans = self._spans(text)
        cut = next((start for start, end in spans if start < cut < end), cut)
        self._held = text[cut:]
        return _masked(text[:cut], [span for span in spans if span[0] < cut])

    def flush(self) -> bytes:
        text, self._held = self._held, b""
        return _masked(text, self._spans(text))

    def _spans(self, text: bytes) -> list[tuple[int, int]]:
        """Where secrets lie, with overlapping ones joined so that no piece of either shows."""
        found = []
        for secret in self._secrets:
            start = -1
            while (start := text.find(secret, start + 1)) >= 0:
                found.append((start, start + len(secret)))
        spans: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if spans and start < spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return spans


def _unfinished_start(text: bytes, secret: bytes) -> int:
    start = max(0, len(text) - len(secret) + 1)
    while (start := text.find(secret[:1], start)) >= 0:
        if secret.startswith(text[start : start + 16]) and secret.startswith(text[start:]):
            return start
        start += 1
    return len(text)


def _masked(text: bytes, spans: list[tuple[int, int]]) -> bytes:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return MASKED.encode().join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
