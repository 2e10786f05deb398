"""A version's content: what is delivered, its digest, and its stored form."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping

from varsmith.core.resolution.offers import Tier
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import StoredValue, Version
from varsmith.language.formats.json import read_json, write_json
from varsmith.language.places import Document, Location
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value

SHORT = 12


class Item(NamedTuple):
    value: Value
    origin: str = ""
    description: str = ""
    route: Tier = Tier.MANIFEST

    @property
    def sensitive(self) -> bool:
        return self.value.sensitive

    def as_sensitive(self, sensitive: bool = True) -> Item:
        return self._replace(value=self.value.as_sensitive(sensitive))


class Content(NamedTuple):
    values: dict[str, Item]
    env: dict[str, Item]
    module: str = ""
    module_commit: str | None = None
    files: Mapping[str, str] = {}

    @property
    def has_secrets(self) -> bool:
        return any(item.sensitive for items in (self.values, self.env) for item in items.values())

    def routed(self, *routes: Tier) -> dict[str, Item]:
        return {name: item for name, item in self.values.items() if item.route in routes}

    def digest(self, keyring: Keyring) -> str:
        """Origins and descriptions are left out: moving a value between layers makes no version."""
        sections = [
            [[name, item.route, item.sensitive, identity(name, item, keyring)] for name, item in sorted(items.items())]
            for items in (self.values, self.env)
        ]
        return hashlib.sha256(json.dumps([1, self.module, *sections]).encode()).hexdigest()

    def as_version(self, number: int, created: str, keyring: Keyring) -> Version:
        values, env = (
            {name: seal(name, item, keyring) for name, item in each.items()} for each in (self.values, self.env)
        )
        return Version(
            number=number,
            digest=self.digest(keyring),
            created=created,
            module=self.module,
            module_commit=self.module_commit,
            files=dict(self.files),
            values=values,
            env=env,
        )


def stored_content(version: Version, keyring: Keyring | None) -> Content:
    """With no keyring, each secret stands in as its keyed digest."""
    values, env = unseal(version.values, keyring), unseal(version.env, keyring)
    return Content(values, env, version.module, version.module_commit, version.files)


def identity(name: str, item: Item, keyring: Keyring) -> str:
    text = write_json(item.value)
    return keyring.digest(name, text) if item.sensitive else text


def seal(name: str, item: Item, keyring: Keyring) -> StoredValue:
    stored = StoredValue(route=item.route, origin=item.origin, description=item.description)
    if item.sensitive:
        stored.sealed, stored.digest = keyring.seal(write_json(item.value)), identity(name, item, keyring)
    else:
        stored.json = write_json(item.value)
    return stored


def unseal(stored: Mapping[str, StoredValue], keyring: Keyring | None) -> dict[str, Item]:
    """With no keyring, a secret's value is its keyed digest, which can be compared but must stay masked."""
    items = {}
    for name, each in stored.items():
        text = each.json or (keyring.unseal(each.sealed or "") if keyring else json.dumps(each.digest))
        value = read_json(Document(text, inside=Location(label=each.origin)))
        items[name] = Item(value.as_sensitive(each.sealed is not None), each.origin, each.description, each.route)
    return items
