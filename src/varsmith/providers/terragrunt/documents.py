"""Stacks and layers, as the documents of a manifest."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from varsmith.language.limits import MAX_STACKS
from varsmith.model.discovery.naming import distinct, plain_name
from varsmith.model.drafts import Draft, as_template, label_template
from varsmith.model.sets.combinations import Labels, every_combination, exclusions
from varsmith.providers.common.importing.layering import Key, Layer
from varsmith.providers.terragrunt import marks
from varsmith.providers.terragrunt.labels import DEPTH
from varsmith.providers.terragrunt.marks import FromExpression, FromLabel

_ORDER = (
    *("selector", "priority", "module", "backendType", "backendConfig", "stateFromPipeline"),
    *("values", "computed", "vars", "varsFrom", "dependsOn", "variables"),
)


def stack_names(labels: Sequence[Labels]) -> list[str]:
    """Without the labels that all of the stacks have."""
    return distinct([plain_name(tuple(own[label] for label in _naming(own, labels))) for own in labels])


def stack_drafts(labels: Sequence[Labels], names: Sequence[str], title: str) -> Iterator[Draft]:
    """A matrix names them, and no pattern of paths, since the units' folders are about to go."""
    alike: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, own in enumerate(labels):
        alike[tuple(own)].append(index)
    for keys, group in alike.items():
        wanted = [labels[index] for index in group]
        naming = _naming(wanted[0], labels)
        matrix = {label: sorted({own[label] for own in wanted}) for label in keys}
        is_regular = all(names[index] == "-".join(labels[index][label] for label in naming) for index in group)
        if len(group) > 1 and is_regular and math.prod(map(len, matrix.values())) <= MAX_STACKS:
            excluded = exclusions(wanted, every_combination(matrix))
            if len(excluded) <= 2 * len(group):
                spec = {"matrix": matrix, "exclude": excluded, "name": "-".join(map(label_template, naming))}
                name = title if len(alike) == 1 else f"{title}-{len(keys) - 1}"
                yield Draft("VarStackSet", name, {field: value for field, value in spec.items() if value})
                continue
        yield from (Draft("VarStack", names[index], {}, labels[index]) for index in group)


def layer_drafts(layers: Sequence[Layer], title: str) -> list[Draft]:
    reaches = sorted({layer.reach for layer in layers}, reverse=True)
    drafts = []
    for layer in layers:
        name = plain_name(tuple(value for _, value in layer.selector)) or title
        selector = {"matchLabels": dict(layer.selector)} if layer.selector else {}
        entries = dict(layer.entries)
        var_files = entries.pop(Key("varFiles"), None)
        if entries:
            spec = {"selector": selector, **_fields(entries)}
            if priority := reaches.index(layer.reach):
                spec["priority"] = priority
            drafts.append(Draft("VarLayer", name, {field: spec[field] for field in _ORDER if field in spec}))
        if var_files:
            spec = {"selector": selector, "priority": len(reaches), "varsFrom": _setting(var_files)}
            drafts.append(Draft("VarLayer", f"{name}-files", spec))
    names = distinct([draft.name for draft in drafts])
    return [draft._replace(name=name) for draft, name in zip(drafts, names, strict=True)]


def _naming(own: Labels, everyone: Sequence[Labels]) -> list[str]:
    folders = [label for label in own if label != DEPTH]
    return [label for label in folders if any(other.get(label) != own[label] for other in everyone)] or folders[-1:]


def _fields(entries: Mapping[Key, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for (field, name), data in entries.items():
        if field == "input" and any(marks.marks_in(data)):
            fields.setdefault("computed", {})[name] = marks.with_texts_changed(data, _template)
        elif field == "input":
            fields.setdefault("values", {})[name] = data
        elif field == "backendConfig":
            fields.setdefault(field, {})[name] = _setting(data)
        elif field == "varsFrom":
            _add_source(fields.setdefault(field, []), _setting(data))
        elif field == "variables":
            fields.setdefault(field, [{"env": []}])[0]["env"].append(data)
        elif field == "dependsOn":
            fields.setdefault(field, []).append(_setting(data))
        elif field == "vars":
            fields.setdefault(field, []).append(data)
        else:
            fields[field] = _setting(data)
    return fields


def _add_source(sources: list[dict[str, Any]], source: dict[str, Any]) -> None:
    for earlier in sources:
        if "path" in source and earlier.get("path") == source["path"]:
            earlier["varsKeys"] += source["varsKeys"]
            return
    sources.append(source)


def _setting(data: Any) -> Any:
    """A setting's text is a template only where it refers to something."""
    return marks.with_texts_changed(data, lambda text: _template(text) if any(marks.marks_in(text)) else text)


def _template(text: str) -> str:
    parts: list[str] = []
    for piece in marks.pieces(text):
        if isinstance(piece, str):
            parts.append(as_template(piece))
            continue
        if parts and parts[-1].endswith("$"):  # it would escape the interpolation that follows
            bare = parts[-1].rstrip("$")
            parts[-1] = f'{bare}${{"{parts[-1][len(bare) :]}"}}'
        assert isinstance(piece, FromLabel | FromExpression)
        parts.append(label_template(piece.label) if isinstance(piece, FromLabel) else f"${{{piece.text}}}")
    return "".join(parts)
