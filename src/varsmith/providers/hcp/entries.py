"""Imported variables by key, so that they can move between a stack and its layers."""

from __future__ import annotations

from typing import Any

from varsmith.language.values.value import composed, from_plain
from varsmith.model.drafts import as_template
from varsmith.model.manifest.templates import refers_to_root, texts_in
from varsmith.providers.common.importing.draft import Draft, Entry, filled
from varsmith.providers.common.importing.layering import Key

Entries = dict[Key, Entry]  # a key's field is the variable's category


def entries_of(draft: Draft) -> Entries:
    env = (entry for group in draft.spec.get("variables", ()) for entry in group["env"])
    listed = [*(("terraform", entry) for entry in draft.spec.get("vars", ())), *(("env", entry) for entry in env)]
    return {
        Key(category, entry["name"]): entry | {"value": from_plain(entry["value"]).plain()}
        for category, entry in listed
    }


def fields_for(entries: Entries) -> Entry:
    """Those of a layer or a stack, each entry in its shortest form."""
    values, described, env = {}, [], []
    for (category, name), entry in sorted(entries.items()):
        entry = {"name": name} | _without_lookalikes(entry["value"]) | filled(description=entry.get("description"))
        if category == "env":
            env.append(entry)
        elif entry.keys() == {"name", "value"}:
            values[name] = entry["value"]
        else:
            described.append(entry)
    return filled(values=values, vars=described, variables=env and [{"env": env}])


def _without_lookalikes(data: Any) -> Entry:
    """Text such as ${var.x} stays text in a plain value too, but `check` would ask whether that is meant."""
    texts = list(texts_in(from_plain(data)))
    # A template would also compose the text's accents.
    if not any(map(refers_to_root, texts)) or any(composed(each.text or "") != each.text for each in texts):
        return {"value": data}
    return {"computed": _escaped(data)}


def _escaped(data: Any) -> Any:
    if isinstance(data, dict):
        return {as_template(key): _escaped(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(_escaped, data))
    return as_template(data) if isinstance(data, str) else data
