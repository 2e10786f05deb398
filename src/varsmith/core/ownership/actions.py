"""What can be done to a target, and why. The actions' words are public: `plan --format json` prints them."""

from __future__ import annotations

from enum import Enum, StrEnum, auto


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
    """Each value is the wording, with the fields of the claim that is there and `ours` for our key."""

    EDITED = "edited outside"
    REWRITTEN = "rewritten"
    DESCRIPTION = "description"
    UNCLAIMED = "nobody's"
    TAKEN = "taken from {owner}"
    UNREADABLE = (
        "is sensitive and not ours, so its value would be lost for good. Allow that with policy.adopt or --adopt"
    )
    OTHER_OWNER = "belongs to {owner}. Remove it from one of the stacks, or take it with --adopt"
    OTHER_KEY = (
        "is claimed by {owner} under another key ({fingerprint}; ours is {ours}). Either another team's stack has the "
        "same name (set spec.owner), or this runner lacks the team's VARSMITH_KEY. If that key has been replaced, add "
        "it to VARSMITH_PREVIOUS_KEYS. --adopt takes it"
    )
