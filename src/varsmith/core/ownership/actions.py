"""What can be done to a target, and why. The actions' words are public: `plan --format json` prints them."""

from __future__ import annotations

from enum import Enum, StrEnum, auto

from varsmith.language.tuples import NamedTuple


class Action(StrEnum):
    # To a variable
    CREATE = auto()
    UPDATE = auto()
    REPLACE = auto()
    REVERT = auto()
    ADOPT = auto()
    DELETE = auto()
    RELEASE = auto()
    REKEY = auto()
    # To the target itself
    ATTACH = auto()
    DETACH = auto()
    ACTIVATE = auto()
    NOTIFY = auto()
    START = auto()
    FOLLOW = auto()
    STOP = auto()
    APPLY = auto()
    DESTROY = auto()
    # These only tell of something
    KEEP = auto()
    UNVERIFIED = auto()
    FOREIGN = auto()
    CONFLICT = auto()

    @property
    def writes(self) -> bool:
        return self not in (Action.KEEP, Action.UNVERIFIED, Action.FOREIGN, Action.CONFLICT)


class Reason(Enum):
    """Each value is the wording, with the fields of the claim and of `Remedies`, and `ours` for our key."""

    EDITED = "edited outside"
    REWRITTEN = "rewritten"
    DESCRIPTION = "description"
    UNCLAIMED = "nobody's"
    TAKEN = "taken from {owner}"
    UNREADABLE = (
        "is sensitive and not ours, so its value would be lost for good. Allow that with policy.adopt or {adopt}"
    )
    OTHER_OWNER = "belongs to {owner}. Remove it from one of the stacks, or take it with {adopt}"
    OTHER_KEY = (
        "is claimed by {owner} under another key ({fingerprint}; ours is {ours}). Either another team's stack has the "
        "same name (set spec.owner), or {lacks_key}. If that key has been replaced, add it to {previous_keys}. "
        "{adopt} takes it"
    )


class Remedies(NamedTuple):
    """What a conflict tells its reader to use. These are the command line's."""

    adopt: str = "--adopt"
    lacks_key: str = "this runner lacks the team's VARSMITH_KEY"
    previous_keys: str = "VARSMITH_PREVIOUS_KEYS"
