"""Writing a stack's history."""

from __future__ import annotations

import getpass
import socket
from typing import Any

from varsmith.stacks.session import Session
from varsmith.sync.guards import current_commit
from varsmith.versions.content import Content
from varsmith.versions.records import Event, now


def new_event(session: Session, action: str, **fields: Any) -> Event:
    return Event(time=now(), who=_who(session), action=action, commit=current_commit(session), **fields)


def record_version(owner: str, content: Content, digest: str, session: Session) -> int:
    """The version's number, which is new only if the digest is. The caller holds the stack's lock."""
    store = session.store
    if known := store.numbers(owner, digest):
        return known[0]
    version = content.as_version(store.next_number(owner), session.keyring)
    store.add(owner, version)
    return version.number


def _who(session: Session) -> str:
    named = (session.environ.get(name) for name in ("VARSMITH_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN"))
    try:
        return next(filter(None, named), None) or f"{getpass.getuser()}@{socket.gethostname()}"
    except (KeyError, OSError):  # a container's user may have no name
        return socket.gethostname()
