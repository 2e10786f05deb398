"""Who owns which key of a Secret.

Each stack is a field manager. An outside edit takes a key from its manager, so the claims also stand in an annotation.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

from varsmith.core.ownership.claims import Claim, read_claims
from varsmith.core.versions.keys import Keyring

ANNOTATION_PREFIX = "claims.varsmith.dev/"
MANAGER_PREFIX = "varsmith:"
_MAX_SPELLED_OWNER = 109  # a field manager's name has at most 128 characters


def annotation_of(owner: str) -> str:
    return ANNOTATION_PREFIX + _hashed(owner)


def manager_of(owner: str) -> str:
    return MANAGER_PREFIX + (owner if len(owner) <= _MAX_SPELLED_OWNER else _hashed(owner))


def key_digest(keyring: Keyring, name: str, encoded: str) -> str:
    return keyring.digest(name, encoded)[:20]


def claims_in(secret: Mapping[str, Any]) -> dict[str, Mapping[str, Claim]]:
    """By annotation, of which each stack has one, and then by key."""
    annotations = secret["metadata"].get("annotations") or {}
    return {name: read_claims(text) for name, text in annotations.items() if name.startswith(ANNOTATION_PREFIX)}


def is_as_written(secret: Mapping[str, Any], owner: str, keyring: Keyring) -> bool:
    """Whether the owner's claims all hold and no key is nobody's, so that a change to the Secret needs no look."""
    data, claims = secret.get("data") or {}, claims_in(secret)
    ours = claims.get(annotation_of(owner), {})
    holds = all(
        name in data and claim.digest == key_digest(keyring.keys.get(claim.fingerprint, keyring), name, data[name])
        for name, claim in ours.items()
    )
    return bool(ours) and holds and data.keys() <= {name for each in claims.values() for name in each}


def _hashed(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()[:16]
