"""A workspace's tags, as `--tag` chooses by them and as labels."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from varsmith.language.tuples import NamedTuple
from varsmith.providers.hcp.objects import Tag

_MAX_LABEL = 63


class TagLabels(NamedTuple):
    labels: dict[str, str]
    notes: list[str]


def spellings(tag: Tag) -> set[str]:
    """What `--tag` may say to mean it. A flat `env:prod` counts as a key with a value."""
    key, value = _split(tag)
    return {str(tag), tag.key, key} | ({f"{key}={value}"} if value else set())


def label_text(text: str) -> str:
    """As Kubernetes takes it for a label's name or value. It may be empty."""
    return re.sub(r"[^-A-Za-z0-9_.]+", "-", text).strip("-_.")[:_MAX_LABEL].rstrip("-_.")


def labels_for(tags: Sequence[Tag]) -> TagLabels:
    distinct = {_split(tag): tag for tag in sorted(tags, key=lambda tag: (bool(tag.value), tag))}
    keys = Counter(key for key, _ in distinct)
    labels, notes = dict[str, str](), []
    # A key-value tag has the first claim to its key.
    for (key, value), tag in sorted(distinct.items(), key=lambda each: (not each[1].value, each[0])):
        if keys[key] > 1 and not tag.value:  # a label has one value, so team:a and team:b become two labels
            key, value = tag.key, ""
        name, text = label_text(key), label_text(value or "true")
        if not (name and text) or labels.setdefault(name, text) != text:
            notes.append(f"The tag {tag} has no label: it makes no valid one, or the same one as another tag.")
        elif (name, text) != (key, value or "true"):
            notes.append(f"The tag {tag} is the label {name}={text}.")
    return TagLabels(dict(sorted(labels.items())), notes)


def _split(tag: Tag) -> tuple[str, str]:
    key, _, value = tag.key.partition(":")
    return (key, value) if key and value and not tag.value else (tag.key, tag.value)
