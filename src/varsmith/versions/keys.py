"""The team's key. It keys digests, so that none can be guessed from, and encrypts stored secrets."""

from __future__ import annotations

import base64
import hmac
import os
import secrets
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from varsmith.files import file_failure, read_document, write_atomically
from varsmith.language.problems import VarsmithError, failure

MIN_LENGTH = 16


def new_key() -> str:
    return secrets.token_urlsafe(32)


def key_file(environ: Mapping[str, str]) -> Path:
    from platformdirs import user_config_path

    return (
        Path(environ["XDG_CONFIG_HOME"], "varsmith") if environ.get("XDG_CONFIG_HOME") else user_config_path("varsmith")
    ) / "key"


def local_key(environ: Mapping[str, str]) -> str:
    """VARSMITH_KEY, else the key file, which is made on first need."""
    if "VARSMITH_KEY" in environ:
        return environ["VARSMITH_KEY"]
    path = key_file(environ)
    if not path.exists():
        draft = path.with_name(f"key.{secrets.token_hex(4)}")
        write_atomically(draft, new_key() + "\n", private=True)
        try:
            os.link(draft, path)  # unlike a rename, this lets the first of two processes win
        except FileExistsError:
            pass
        except OSError as cause:
            raise file_failure("write", path, cause) from None
        finally:
            draft.unlink()
    return read_document(path).text


class Keyring:
    """The key is fetched on first use, so that work with no secrets needs none."""

    def __init__(self, fetch: Callable[[], str]) -> None:
        self._fetch = fetch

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

    def digest(self, *parts: str) -> str:
        message = b"".join(b"%d:%s" % (len(encoded), encoded) for encoded in map(str.encode, parts))
        return hmac.digest(self._derived("digest"), message, "sha256").hex()

    def seal(self, text: str) -> str:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = secrets.token_bytes(12)
        sealed = AESGCM(self._derived("seal")).encrypt(nonce, text.encode(), None)
        return f"{self.fingerprint}:{base64.b64encode(nonce + sealed).decode()}"

    def unseal(self, sealed: str) -> str:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        fingerprint, _, encoded = sealed.partition(":")
        if fingerprint != self.fingerprint:
            raise self.mismatch(fingerprint, "If it is lost, `promote --secrets current` needs no old secret.")
        try:
            raw = base64.b64decode(encoded)
            return AESGCM(self._derived("seal")).decrypt(raw[:12], raw[12:], None).decode()
        except (InvalidTag, ValueError):
            raise failure("store", "a stored secret is damaged, and cannot be decrypted") from None

    def mismatch(self, fingerprint: str, otherwise: str) -> VarsmithError:
        message = f"the stored secrets are under key {fingerprint}, but the key here is {self.fingerprint}"
        return failure("wrong-key", message, hint=f"Set VARSMITH_KEY to the team's key. {otherwise}")
