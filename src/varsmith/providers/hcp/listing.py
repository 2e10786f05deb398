"""An organization's list of workspaces, read no further than saves requests."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from threading import Lock

from varsmith.providers.common.addresses import ApiError
from varsmith.providers.hcp.objects import Workspace

_FEW = 5  # past this many workspaces of one organization, listing them takes fewer requests


class WorkspaceListing:
    def __init__(self, unread: Iterator[Workspace], page_size: int) -> None:
        self._unread, self._page_size = unread, page_size
        self._known: dict[str, Workspace] = {}
        self._times_asked = 0
        self._turn = Lock()

    @property
    def is_worth_reading(self) -> bool:
        return self._times_asked > _FEW

    def find(self, name: str) -> Workspace | None:
        """None means: ask by name. Each unknown name reads one more page at most, however long the list is."""
        with self._turn, suppress(ApiError):  # asking by name tells what is wrong, if anything is
            self._times_asked += 1
            if self.is_worth_reading and name not in self._known:
                self._known |= {each.name: each for each in islice(self._unread, self._page_size)}
        return self._known.get(name)
