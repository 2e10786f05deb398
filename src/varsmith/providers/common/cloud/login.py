"""Whose login a source in a cloud uses: this machine's, or the one in a Secret."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.language.problems import failure
from varsmith.providers.common.addresses import base_url


class Login:
    """A Secret's keys are named like the vendor's variables. Only those that a provider asks for have any effect."""

    def __init__(self, variables: Mapping[str, str], secret: str | None) -> None:
        self._variables = variables
        self.secret = secret  # None for this machine's environment

    def get(self, *names: str) -> str | None:
        """The first of them that is set."""
        return next(filter(None, (self._variables.get(name, "").strip() for name in names)), None)

    def require(self, *names: str) -> str:
        if found := self.get(*names):
            return found
        raise failure("token", f"Secret {self.secret} has no key {' or '.join(names)}")

    def address(self, *names: str) -> str | None:
        found = self.get(*names)
        return base_url(found) if found else None
