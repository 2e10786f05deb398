"""A question about one stack of a large project leaves the other stacks' files unread, until it needs them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from varsmith.language.places import Document
from varsmith.language.problems import Problem
from varsmith.language.regexes import lazy_regex
from varsmith.model.cache import Cache

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project, Stack

MOST_READ_ANYWAY = 200  # files. So few are read in a moment, and a fault in any of them is told

DOCUMENT_SEPARATOR = lazy_regex(r"(?m)^---")
_STACK = lazy_regex(r"(?m)^kind: VarStack *\r?$")
_ONLY_COMMENTS = lazy_regex(r"(?:\s|#.*)*+")
# Whoever takes a source's value under a name of their own bears on which of other stacks' values are secret.
_BEARS_ON_OTHERS = ("valueFrom", "varsKeys", "VarLayer")


def holds_only_other_stacks(text: str, name: str) -> bool:
    """As far as that is plain without parsing it."""
    if any(word in text for word in _BEARS_ON_OTHERS):
        return False
    if name in text and re.search(rf"\bname\W+{re.escape(name)}(?![\w.-])", text):
        return False
    return all(_STACK.search(each) or _ONLY_COMMENTS.fullmatch(each) for each in DOCUMENT_SEPARATOR.split(text))


class PartlyRead(Mapping[str, "Stack"]):
    """All of a project's stacks. Asking for one that is not at hand, or going through them, reads the rest."""

    def __init__(
        self, name: str, at_hand: Mapping[str, Stack], unread: Sequence[Document], read_whole: Callable[[], Project]
    ) -> None:
        """Every stack called `name` is `at_hand`."""
        self.name, self.at_hand, self.unread = name, at_hand, unread
        self._read_whole = read_whole
        self._whole: Cache[None, Project] = Cache()

    @property
    def whole(self) -> Project:
        def read() -> Project:
            project = self._read_whole()
            return project._replace(stacks={id: self.at_hand.get(id, each) for id, each in project.stacks.items()})

        return self._whole.get(None, read)

    @property
    def problems(self) -> Sequence[Problem]:
        """Those of the rest, if it has been read."""
        return self.whole.problems if None in self._whole else ()

    def __getitem__(self, id: str) -> Stack:
        is_at_hand = id in self.at_hand or id.rpartition("/")[2] == self.name
        return self.at_hand[id] if is_at_hand else self.whole.stacks[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole.stacks)

    def __len__(self) -> int:
        return len(self.whole.stacks)
