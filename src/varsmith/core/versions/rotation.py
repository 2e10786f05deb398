"""Versions across a change of key. A version keeps its digest, since pins, approvals and Coder name it by that."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import structs

from varsmith.core.versions.content import Content, identity, stored_content, unseal
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import Event, State, StoredValue, Version
from varsmith.core.versions.store import Store

_ALIAS_LENGTH = 32


def version_digest(content: Content, owner: str, state: State, store: Store, keyring: Keyring) -> str:
    """The digest of the version that holds this content, under whichever key it was recorded, or else a new one."""
    current = content.digest(keyring)
    if not content.has_secrets or not (state.aliases or len(keyring.keys) > 1):
        return current
    known = []
    for digest in map(content.digest, keyring.keys.values()):
        number = state.aliases.get(digest[:_ALIAS_LENGTH])
        if number and (version := store.numbered(owner, number)):
            known.append(version.digest)
        if store.numbers(owner, digest):
            known.append(digest)
    return state.active if state.active in known else next(iter(known), current)


def under_current_key(version: Version, keyring: Keyring) -> Version:
    """With the secrets of previous keys sealed anew. Those of a key that is not here stay as they are."""
    return structs.replace(version, values=_resealed(version.values, keyring), env=_resealed(version.env, keyring))


def event_under_current_key(event: Event, keyring: Keyring) -> Event:
    return structs.replace(event, replaced=_resealed(event.replaced, keyring))


def alias_of(version: Version, keyring: Keyring) -> str | None:
    """None where the version's own digest is the one that the current key gives."""
    digest = stored_content(version, keyring).digest(keyring)
    return None if digest == version.digest else digest[:_ALIAS_LENGTH]


def _resealed(stored: Mapping[str, StoredValue], keyring: Keyring) -> dict[str, StoredValue]:
    result = dict(stored)
    for name, each in stored.items():
        if each.sealed and each.key != keyring.fingerprint and each.key in keyring.keys:
            item = unseal({name: each}, keyring)[name]
            sealed = keyring.seal(keyring.unseal(each.sealed))
            result[name] = structs.replace(each, sealed=sealed, digest=identity(name, item, keyring))
    return result
