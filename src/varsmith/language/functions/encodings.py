"""Base64, gzip, character sets and URLs."""

from __future__ import annotations

import base64
import gzip
import io
import re
import struct
import zlib
from contextlib import suppress
from urllib.parse import quote_plus, unquote_to_bytes

from varsmith.language.functions.charsets import codec_for, has_gap
from varsmith.language.functions.signature import CALL, TEXT, Call, CallError, function
from varsmith.language.functions.unicode import text_of
from varsmith.language.values.types import STRING

_BASE64 = re.compile(r"[A-Za-z0-9+/]*+={0,2}")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # no name, no time, no system
_LAST_BLOCK = b"\x01\0\0\xff\xff"  # empty and stored, as Go ends a stream


def to_base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def from_base64(text: str, argument: int) -> bytes:
    text = text.replace("\n", "").replace("\r", "")
    if len(text) % 4 or not _BASE64.fullmatch(text):
        raise CallError("is not Base64", argument)
    return base64.b64decode(text)


@function(TEXT, returns=STRING)
def base64encode(text: str) -> str:
    return to_base64(text.encode())


@function(TEXT, returns=STRING)
def base64decode(text: str) -> str:
    try:
        return from_base64(text, 0).decode()
    except UnicodeDecodeError:
        raise CallError("does not decode to UTF-8 text", 0) from None


@function(CALL, TEXT, returns=STRING)
def base64gzip(call: Call, text: str) -> str:
    raw = text.encode()
    call.spend(50 + len(raw) // 8)
    # Like Go's compressor, this strategy passes over the shortest repeats, so short texts come out the same.
    compressor = zlib.compressobj(6, zlib.DEFLATED, -zlib.MAX_WBITS, strategy=zlib.Z_FILTERED)
    body = compressor.compress(raw) + compressor.flush(zlib.Z_SYNC_FLUSH)
    return to_base64(_GZIP_HEADER + body + _LAST_BLOCK + struct.pack("<II", zlib.crc32(raw), len(raw)))


@function(CALL, TEXT, returns=STRING)
def base64gunzip(call: Call, text: str) -> str:
    packed = from_base64(text, 0)
    if not packed:
        raise CallError("is not gzip data", 0)
    call.spend(50 + len(packed) // 2)
    chunks = []
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            while chunk := stream.read(2**16):
                call.spend(len(chunk) // 16)
                chunks.append(chunk)
    except (OSError, EOFError, zlib.error):
        raise CallError("is not gzip data", 0) from None
    return text_of(b"".join(chunks))


def _codec(name: str) -> str:
    if (codec := codec_for(name)) is None:
        raise CallError("is not the IANA name of a character set that the engines have", 1)
    return codec


@function(CALL, TEXT, TEXT, returns=STRING)
def textencodebase64(call: Call, text: str, charset: str) -> str:
    codec = _codec(charset)
    call.spend(len(text) // 8)
    if codec == "utf-16":  # for which Python would take this machine's byte order
        codec, text = "utf-16-be", f"\ufeff{text}"
    with suppress(UnicodeEncodeError):
        if not has_gap(codec, text):
            return to_base64(text.encode(codec))
    raise CallError("has a character that the character set lacks", 0)


@function(CALL, TEXT, TEXT, returns=STRING)
def textdecodebase64(call: Call, encoded: str, charset: str) -> str:
    codec, raw = _codec(charset), from_base64(encoded, 0)
    call.spend(len(raw) // 8)
    if codec == "utf-16" and not raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        codec = "utf-16-be"
    text = raw.decode(codec, "replace")
    if "\ufffd" in text or has_gap(codec, text):
        raise CallError("has bytes that the character set lacks", 0)
    return text


@function(CALL, TEXT, returns=STRING)
def urlencode(call: Call, text: str) -> str:
    call.spend(len(text.encode()) // 8)
    return quote_plus(text)


@function(CALL, TEXT, returns=STRING)
def urldecode(call: Call, text: str) -> str:
    call.spend(text.count("%"))
    if _BAD_ESCAPE.search(text):
        raise CallError('has a "%" that two hexadecimal digits do not follow', 0)
    return text_of(unquote_to_bytes(text.replace("+", " ")))
