"""Making sure that a paged list ends."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from varsmith.providers.common.addresses import ApiError

MAX_PAGES = 1000
_MAX_BARREN_PAGES = 5  # in a row; a filter may rightly leave a page empty


class PageGuard:
    """A list that does not end is an error, never a shorter list: what is missing from one gets created or deleted."""

    def __init__(self, service: str, path: str) -> None:
        self._list = f"the list that {service} gives for {path}"
        self._seen: set[Hashable] = set()
        self._pages = 0
        self._barren = 0

    def before_next_page(self, identities: Iterable[Hashable]) -> None:
        """Takes the identities of the items on the page just read."""
        known = len(self._seen)
        self._seen.update(identities)
        self._pages += 1
        self._barren = self._barren + 1 if len(self._seen) == known else 0
        if self._barren >= _MAX_BARREN_PAGES:
            raise ApiError(502, f"{self._list} does not end: {self._barren} pages in a row held nothing new")
        if self._pages >= MAX_PAGES:
            raise ApiError(502, f"{self._list} does not end within {MAX_PAGES:,} pages")
