"""Where a front hears how the work is going."""

from __future__ import annotations


class Progress:
    """This one is silent."""

    def advance(self, activity: str, done: int, total: int) -> None:
        pass

    def say(self, stack: str, text: str) -> None:
        pass

    def announce(self, text: str) -> None:
        """For what concerns no one stack."""
        self.say("", text)
