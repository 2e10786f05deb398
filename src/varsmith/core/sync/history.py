"""Writing a stack's history."""

from __future__ import annotations

import getpass
import socket
from contextlib import suppress
from typing import Any

from varsmith.core.stacks.session import Session
from varsmith.core.sync.guards import current_commit, is_dirty
from varsmith.core.versions.content import Content
from varsmith.core.versions.records import Event, now
from varsmith.core.versions.store import Store
from varsmith.language.problems import VarsmithError


def new_event(session: Session, action: str, **fields: Any) -> Event:
    who = _who(session).encode(errors="replace").decode()  # the system does not promise that a name is UTF-8
    return Event(time=now(), who=who, action=action, commit=current_commit(session), dirty=is_dirty(session), **fields)


def close_interrupted_run(owner: str, store: Store) -> None:
    """Logs a run whose process died. The caller holds the stack's lock, which a live run would hold itself."""
    state = store.state(owner)
    if event := state.running:
        state.running = None
        store.save(owner, state, event)


def notice_interrupted_run(owner: str, store: Store) -> None:
    """For a command that needs no lock of its own. The run may be alive, or the store read-only."""
    if store.state(owner).running:
        with suppress(VarsmithError), store.lock(owner):
            close_interrupted_run(owner, store)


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
