"""Hashes, and decryption."""

from __future__ import annotations

import hashlib
import re
import uuid
from collections.abc import Callable

from varsmith.language.functions.encodings import from_base64, to_base64
from varsmith.language.functions.signature import CALL, TEXT, Call, CallError, Function, function
from varsmith.language.functions.unicode import text_of
from varsmith.language.values.types import STRING

_NAMESPACES = {"dns": uuid.NAMESPACE_DNS, "url": uuid.NAMESPACE_URL, "oid": uuid.NAMESPACE_OID}
_NAMESPACES["x500"] = uuid.NAMESPACE_X500
_DASHED = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_UUID = re.compile(rf"(?:urn:uuid:)?({_DASHED})|[\0-\x7f]({_DASHED})[\0-\x7f]|([0-9a-f]{{32}})", re.I | re.A)


def digest(algorithm: str, raw: bytes) -> bytes:
    return hashlib.new(algorithm, raw, usedforsecurity=False).digest()


def _hash(algorithm: str, spell: Callable[[bytes], str]) -> Function:
    return function(TEXT, returns=STRING)(lambda text: spell(digest(algorithm, text.encode())))


md5 = _hash("md5", bytes.hex)
sha1 = _hash("sha1", bytes.hex)
sha256 = _hash("sha256", bytes.hex)
sha512 = _hash("sha512", bytes.hex)
base64sha256 = _hash("sha256", to_base64)
base64sha512 = _hash("sha512", to_base64)


@function(TEXT, TEXT, returns=STRING)
def uuidv5(namespace: str, name: str) -> str:
    if namespace in _NAMESPACES:
        return str(uuid.uuid5(_NAMESPACES[namespace], name))
    if not (found := _UUID.fullmatch(namespace)):
        raise CallError('must be "dns", "url", "oid", "x500" or a UUID', 0)
    return str(uuid.uuid5(uuid.UUID(found[1] or found[2] or found[3]), name))


@function(CALL, TEXT, TEXT, returns=STRING)
def rsadecrypt(call: Call, ciphertext: str, key_text: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

    raw = from_base64(ciphertext, 0)
    call.spend(100 + len(key_text) ** 3 // 100_000)  # loading a key tests its primes
    load = serialization.load_ssh_private_key if "OPENSSH PRIVATE" in key_text else serialization.load_pem_private_key
    try:
        key = load(key_text.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise CallError("needs an RSA private key that is not encrypted")
    # OpenSSL hides bad padding by giving random bytes, which would pass for a value, so the padding is read here.
    numbers, size = key.private_numbers(), (key.key_size + 7) // 8
    number, modulus = int.from_bytes(raw), numbers.public_numbers.n
    padded = pow(number, numbers.d, modulus).to_bytes(size) if number < modulus else b""
    start = padded.find(b"\0", 2)
    if not padded.startswith(b"\0\2") or start < 10:
        raise CallError("cannot be decrypted with that key", 0)
    return text_of(padded[start + 1 :])
