"""The team's key. It keys digests, so that none can be guessed from, and encrypts stored secrets."""

from __future__ import annotations

import base64
import hmac
import os
import secrets
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from varsmith.language.problems import failure

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

MIN_LENGTH = 16


def new_key() -> str:
    return secrets.token_urlsafe(32)


def split_keys(text: str) -> list[str]:
    """The keys in VARSMITH_PREVIOUS_KEYS."""
    keys = [key.strip() for key in text.split(",") if key.strip()]
    if any(len(key) < MIN_LENGTH for key in keys):
        message = f"each key in VARSMITH_PREVIOUS_KEYS must have at least {MIN_LENGTH} characters"
        raise failure("key", message, hint="Commas separate them.")
    return keys


class Keyring:
    """The current key, and the previous ones, which still open history and own claims but write nothing.

    Keys are fetched on first use, so that work with no secrets needs none.
    """

    def __init__(self, fetch: Callable[[], str], fetch_previous: Callable[[], Sequence[str]] = tuple) -> None:
        self._fetch, self._fetch_previous = fetch, fetch_previous

    @cached_property
    def keys(self) -> dict[str, Keyring]:
        """Each key alone, by its fingerprint. The current one is first."""
        keys = {self.fingerprint: self}
        for text in self._fetch_previous():
            previous = Keyring(partial(str, text))
            keys.setdefault(previous.fingerprint, previous)
        return keys

    @cached_property
    def _key(self) -> bytes:
        key = self._fetch().strip()
        if len(key) < MIN_LENGTH:
            hint = "CI withholds secrets as empty values. Make a key with: openssl rand -base64 32"
            raise failure(
                "key", f"VARSMITH_KEY (or the key file) must have at least {MIN_LENGTH} characters", hint=hint
            )
        return os.fsencode(key)

    def _derived(self, purpose: str) -> bytes:
        return hmac.digest(self._key, f"varsmith/1/{purpose}".encode(), "sha256")

    @cached_property
    def fingerprint(self) -> str:
        return self._derived("fingerprint").hex()[:8]

    @cached_property
    def _cipher(self) -> AESGCM:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # slow to load, and only secrets need it

        return AESGCM(self._derived("seal"))

    @cached_property
    def _digester(self) -> hmac.HMAC:
        """To be copied. `hmac.digest` lets other threads run each time, which costs more than a short digest."""
        return hmac.new(self._derived("digest"), digestmod="sha256")

    def digest(self, *parts: str) -> str:
        digester = self._digester.copy()
        digester.update(b"".join(b"%d:%s" % (len(encoded), encoded) for encoded in map(str.encode, parts)))
        return digester.hexdigest()

    def seal(self, text: str) -> str:
        nonce = secrets.token_bytes(12)
        sealed = self._cipher.encrypt(nonce, text.encode(), None)
        return f"{self.fingerprint}:{base64.b64encode(nonce + sealed).decode()}"

    def unseal(self, sealed: str) -> str:
        from cryptography.exceptions import InvalidTag

        fingerprint, _, encoded = sealed.partition(":")
        key = self.require(fingerprint)
        try:
            raw = base64.b64decode(encoded)
            return key._cipher.decrypt(raw[:12], raw[12:], None).decode()
        except (InvalidTag, ValueError):
            raise failure("store", "a stored secret is damaged, and cannot be decrypted") from None

    def require(self, fingerprint: str, if_lost: str = "`promote --secrets current` needs no old secret") -> Keyring:
        if fingerprint in self.keys:
            return self.keys[fingerprint]
        message = f"the stored secrets are under key {fingerprint}, but the key here is {self.fingerprint}"
        hint = "Set VARSMITH_KEY to the team's key, or add that key to VARSMITH_PREVIOUS_KEYS if it has been replaced."
        raise failure("wrong-key", message, hint=f"{hint} If it is lost, {if_lost}.")
