"""The state of a Job whose module has no backend, which the engine keeps in a Secret."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Sequence

from varsmith.core.sources.state import NO_STATE, StackState, read_state
from varsmith.language.problems import failure
from varsmith.model.manifest.project import Stack
from varsmith.providers.kubernetes.client import SECRET, KubernetesClient
from varsmith.providers.kubernetes.store import object_name

_MAX_BYTES = 128 * 2**20


def state_suffix(stack: Stack) -> str:
    return f"{object_name(stack.owner)}-state"


def read_job_state(client: KubernetesClient, stack: Stack) -> StackState:
    """Terraform cuts a large state into parts, each in a Secret of its own."""
    namespace = stack.namespace or client.namespace
    name = f"tfstate-{stack.spec.workspace or 'default'}-{state_suffix(stack)}"
    parts: list[str] = []
    while secret := client.get(SECRET, namespace, f"{name}-part-{len(parts)}" if parts else name):
        parts.append((secret.get("data") or {}).get("tfstate") or "")
    if not any(parts):
        return NO_STATE
    state = state_in(parts)
    if state is None:
        raise failure("source", f"Secret {namespace}/{name} holds no state that can be read, or an encrypted one")
    return state


def state_in(parts: Sequence[str]) -> StackState | None:
    content = unpacked(parts)
    return None if content is None else read_state(content)


def unpacked(parts: Sequence[str]) -> bytes | None:
    """Gzipped data, from the keys of Secrets. None if it is damaged, or swells beyond any state's size."""
    unpacker = zlib.decompressobj(wbits=31)
    try:
        content = unpacker.decompress(b"".join(map(base64.b64decode, parts)), _MAX_BYTES)
    except (ValueError, zlib.error):
        return None
    return content if unpacker.eof else None
