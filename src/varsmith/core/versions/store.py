"""What every store does. Everything in one is filed under its stack's owner."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import msgspec

from varsmith.core.versions.records import FORMAT, Event, Record, State, Version
from varsmith.language.problems import VarsmithError, failure

_R = TypeVar("_R", bound=Record)


class Store(ABC):
    """Making one connects to nothing. Reading never creates anything. Writers hold the stack's lock."""

    is_service = False  # asking it needs the network

    @property
    @abstractmethod
    def label(self) -> str: ...

    def own_files(self) -> frozenset[Path]:
        """Those on this machine, which are no part of any module."""
        return frozenset()

    @abstractmethod
    def owners(self) -> list[str]: ...

    @abstractmethod
    def lock(self, owner: str) -> AbstractContextManager[None]:
        """Fails at once if another process holds it. A process that dies lets go."""

    @abstractmethod
    def state(self, owner: str) -> State: ...

    @abstractmethod
    def save(self, owner: str, state: State, *events: Event) -> None:
        """The state and the events, together or not at all."""

    @abstractmethod
    def events(self, owner: str, limit: int | None = None) -> list[Event]:
        """Newest first."""

    @abstractmethod
    def add(self, owner: str, version: Version) -> None: ...

    @abstractmethod
    def replace(self, owner: str, version: Version) -> None:
        """Store a version again, with the same number and digest."""

    @abstractmethod
    def rewrite_events(self, owner: str, rewrite: Callable[[Event], Event]) -> None:
        """All of them, or none."""

    @abstractmethod
    def numbered(self, owner: str, number: int) -> Version | None: ...

    @abstractmethod
    def numbers(self, owner: str, digest_prefix: str = "", limit: int | None = None) -> list[int]:
        """Newest first."""

    @abstractmethod
    def close(self) -> None: ...

    def has_dropped_events(self, owner: str) -> bool:
        """Whether its history may once have been longer."""
        return False

    def next_number(self, owner: str) -> int:
        return max(self.numbers(owner, limit=1), default=0) + 1

    def with_digest(self, owner: str, digest: str | None) -> Version | None:
        numbers = self.numbers(owner, digest) if digest else []
        return self.numbered(owner, numbers[0]) if numbers else None

    def named(self, owner: str, name: str) -> Version:
        """By `v3`, or by a prefix of the digest."""
        if re.fullmatch(r"v[0-9]{1,9}", name):
            numbers = [int(name[1:])]
        else:
            numbers = self.numbers(owner, name) if re.fullmatch(r"[0-9a-f]{4,64}", name) else []
        if len(numbers) > 1:
            raise failure(
                "version", f'several versions of {owner} start with "{name}"', hint="Give more of the digest."
            )
        if numbers and (version := self.numbered(owner, numbers[0])):
            return version
        raise failure(
            "version", f'{self.label} has no version "{name}" of {owner}', hint="`varsmith history` lists them."
        )

    def decode(self, content: str | bytes, record: type[_R]) -> _R:
        try:
            return msgspec.json.decode(content, type=record)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise self.damaged("a record cannot be read") from None

    def damaged(self, cause: str) -> VarsmithError:
        hint = "Restore it from a backup, or move it aside: ownership lives in the targets, so only history is lost."
        return failure("store", f"{self.label} is damaged: {cause}", hint=hint)

    def check_format(self, found: int) -> None:
        if found > FORMAT:
            message = f"{self.label} has format {found}, and this Varsmith reads up to {FORMAT}"
            raise failure("format", message, hint="Upgrade Varsmith.")


def locked_elsewhere(owner: str) -> VarsmithError:
    return failure("locked", f"another process is changing {owner}", hint="Try again when it has finished.")


def copy_store(source: Store, destination: Store) -> dict[str, int]:
    """How many versions of each stack were copied. It can be run again after a failure, and overwrites no history."""
    copied = {}
    for owner in source.owners():
        with source.lock(owner), destination.lock(owner):
            present = set(destination.numbers(owner))
            events, theirs = source.events(owner)[::-1], destination.events(owner)[::-1]
            versions = [
                version for number in source.numbers(owner)[::-1] if (version := source.numbered(owner, number))
            ]
            shared = {version.number for version in versions if destination.numbered(owner, version.number) == version}
            if present != shared or any(event not in events for event in theirs[-1:]):
                raise failure("store", f"{destination.label} already has a different history of {owner}")
            for version in versions:
                if version.number not in present:
                    destination.add(owner, version)
            known = len(events) - events[::-1].index(theirs[-1]) if theirs else 0
            destination.save(owner, source.state(owner), *events[known:])
            copied[owner] = len(versions) - len(present)
    return copied
