"""The operator's key, which a Secret in its namespace holds."""

from __future__ import annotations

import base64
from collections.abc import Mapping

from varsmith.core.versions.keys import Keyring, new_key, split_keys
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import OWN_SECRET_TYPE, SECRET, Json, KubernetesClient

KEY_SECRET = "varsmith-key"
_KEY_TYPE = f"{OWN_SECRET_TYPE}key"


class ClusterKeys(NamedTuple):
    current: str
    previous: str  # as in VARSMITH_PREVIOUS_KEYS


def cluster_keys(client: KubernetesClient, namespace: str, *, create: bool) -> ClusterKeys | None:
    secret = client.get(SECRET, namespace, KEY_SECRET)
    if secret is None and create:
        secret = _create_key(client, namespace)
    if secret is None:
        return None
    if secret.get("type") != _KEY_TYPE:
        # Only that type keeps a stack in the same namespace from reading it.
        raise failure("key", f"Secret {namespace}/{KEY_SECRET} must have the type {_KEY_TYPE}")
    return ClusterKeys(_text_in(secret, "key"), _text_in(secret, "previous"))


def operator_keyring(client: KubernetesClient, namespace: str, environ: Mapping[str, str]) -> Keyring:
    """The environment's keys, else those of the operator's Secret, which is made if need be."""
    keys = ClusterKeys(environ.get("VARSMITH_KEY", ""), "")
    if "VARSMITH_KEY" not in environ:
        keys = cluster_keys(client, namespace, create=True) or keys
    previous = split_keys(f"{keys.previous},{environ.get('VARSMITH_PREVIOUS_KEYS', '')}")
    return Keyring(lambda: keys.current, lambda: previous)


def _create_key(client: KubernetesClient, namespace: str) -> Json | None:
    body = {"metadata": {"name": KEY_SECRET}, "type": _KEY_TYPE, "stringData": {"key": new_key()}}
    try:
        return client.create(SECRET, namespace, body)
    except ApiError as cause:
        if cause.status != 409:
            raise
        return client.get(SECRET, namespace, KEY_SECRET)  # another replica was first


def _text_in(secret: Json, key: str) -> str:
    return base64.b64decode(secret.get("data", {}).get(key, "")).decode(errors="replace")
