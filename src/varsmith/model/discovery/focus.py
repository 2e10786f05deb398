"""Discovering for some folders, whose var files may lie outside them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from varsmith.model.discovered import Discovery
from varsmith.model.discovery.ignoring import checkout_of
from varsmith.model.discovery.pairing import Evidence, discover

_NEAR = 3  # outside a checkout, a working folder further above than this may be a whole disk


def discover_around(folders: Sequence[Path], here: Path, evidence: Evidence) -> Discovery:
    """The folders are resolved. If their own files leave a module wanting, the repository around them is asked."""
    start = Path(os.path.commonpath(folders))

    def within(root: Path) -> Discovery:
        # Seen from outside, a module's stacks are app-prod and not just prod.
        title = () if here.is_relative_to(root) else (root.name,)
        return discover(root, evidence, title)._replace(focus=tuple(folders))

    narrow = within(start)
    wider = checkout_of(start, evidence.files) or (here if here in start.parents[:_NEAR] else start)
    is_served = narrow.stacks and all(stack.files and not stack.unsupplied for stack in narrow.in_focus)
    if wider == start or is_served:
        return narrow
    return max(narrow, within(wider), key=lambda found: sum(len(stack.files) for stack in found.in_focus))
