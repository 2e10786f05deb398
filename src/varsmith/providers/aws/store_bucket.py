"""The objects under one prefix of a bucket. Every write is conditional."""

from __future__ import annotations

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from email.utils import parsedate_to_datetime
from typing import Any

from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.providers.aws.clients import FAILURES, error_code, error_status, explain, make_client
from varsmith.providers.common.cloud.logs import unlogged

MAX_BYTES = 256 * 2**20
_ADDRESS = re.compile(r"s3://([A-Za-z0-9][-A-Za-z0-9_.]{1,254})((?:/(?!\.+(?:/|$))[-\w.=+@]+)*)/?", re.ASCII)
_MAX_PREFIX = 200
_PROBE = "probe"
_TRIES = 4
_HINTS = {
    "NoSuchBucket": "Varsmith makes no bucket. Check its name, or create it.",
    "AccessDenied": "It needs s3:ListBucket on the bucket, and s3:GetObject, PutObject and DeleteObject in the prefix.",
}


class Stored(NamedTuple):
    content: bytes
    etag: str
    age: float  # in whole seconds by the server's clock, which is the only one that all runners share


class Bucket:
    def __init__(self, address: str) -> None:
        found = _ADDRESS.fullmatch(address)
        if not found or len(found[2]) > _MAX_PREFIX:  # the address is not quoted, as it may hold a login
            hint = (
                f"PREFIX has up to {_MAX_PREFIX} letters, digits and /-_.=+@. "
                "Set the region in AWS_REGION, and another server in AWS_ENDPOINT_URL_S3."
            )
            raise failure("usage", "an S3 store is written s3://BUCKET/PREFIX", hint=hint)
        self.label = f"the store s3://{found[1]}{found[2]}"
        self._name, self._prefix = found[1], f"{found[2]}/".lstrip("/")
        self._clients: Cache[None, Any] = Cache()
        self._probed: Cache[None, None] = Cache()
        self._connected: list[Any] = []

    def get(self, key: str) -> Stored | None:
        with self._asking() as client:
            try:
                reply = client.get_object(Bucket=self._name, Key=self._prefix + key)
            except FAILURES as cause:
                if error_code(cause) == "NoSuchKey":
                    return None
                raise
            with closing(reply["Body"]) as body:
                if reply.get("ContentLength", 0) > MAX_BYTES:
                    raise self._too_large(key)
                return Stored(body.read(), reply["ETag"], _age(reply))

    def put(self, key: str, content: bytes, etag: str | None) -> str | None:
        """Writes it over the object with `etag`, or with None where there is no object. Gives its ETag, if it did."""
        if len(content) > MAX_BYTES:
            raise self._too_large(key)
        self._probed.get(None, self._probe)
        return self._put_settled(key, content, etag)

    def overwrite(self, key: str, content: bytes) -> None:
        if self.put(key, content, None):
            return
        current = self.get(key)
        if not self.put(key, content, current.etag if current else None):
            raise failure("locked", f"another process is writing {key} in {self.label}")

    def delete(self, key: str) -> None:
        with self._asking() as client:
            client.delete_object(Bucket=self._name, Key=self._prefix + key)

    def names(self, folder: str) -> list[str]:
        """Of the objects right in it. `folder` ends in a slash."""
        start = self._prefix + folder
        with self._asking() as client:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=start, Delimiter="/")
            return [each["Key"].removeprefix(start) for page in pages for each in page.get("Contents", ())]

    def close(self) -> None:
        for client in self._connected:
            client.close()

    def _put_settled(self, key: str, content: bytes, etag: str | None) -> str | None:
        """A refusal alone does not say that someone else won, so what is there decides."""
        for attempt in range(_TRIES):
            if written := self._put_once(key, content, etag):
                return written
            current = self.get(key)
            if current and current.content == content:  # our answer was lost, and the SDK sent it again
                return current.etag
            if (current.etag if current else None) != etag:
                return None
            time.sleep(0.1 * 2**attempt)  # S3 answers 409 while another write of the key is under way
        raise self._unfit("refuses a write whose condition holds")

    def _put_once(self, key: str, content: bytes, etag: str | None) -> str | None:
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        with self._asking() as client:
            try:
                reply = client.put_object(Bucket=self._name, Key=self._prefix + key, Body=content, **condition)
            except FAILURES as cause:
                if error_status(cause) in (409, 412) or error_code(cause) == "NoSuchKey":
                    return None
                if error_status(cause) == 501:
                    raise self._unfit("does not take conditional writes") from None
                raise
        return str(reply["ETag"])

    def _probe(self) -> None:
        """Two writes that must be refused. A server that takes one would let two runners hold the same lock."""
        content = b"Varsmith checks with this object that conditional writes are obeyed.\n"
        if self.get(_PROBE) is None:
            self._put_settled(_PROBE, content, None)
        for header, etag in (("If-None-Match", None), ("If-Match", f'"{secrets.token_hex(16)}"')):
            if self._put_once(_PROBE, content, etag):
                raise self._unfit(f"ignores {header}")

    def _too_large(self, key: str) -> VarsmithError:
        return failure("limit", f"{key} is larger than the {MAX_BYTES >> 20} MiB that {self.label} takes")

    def _unfit(self, what: str) -> VarsmithError:
        hint = "Locks and history rest on conditional writes. Upgrade the server, or use another store."
        return failure("store", f"the server of {self.label} {what}", hint=hint)

    def _connect(self) -> Any:
        self._connected.append(make_client("s3"))
        return self._connected[0]

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        try:
            with unlogged():
                yield self._clients.get(None, self._connect)
        except FAILURES as cause:
            hint = _HINTS.get(error_code(cause), "")
            raise failure("store", f"cannot use {self.label}: {explain(cause)}", hint=hint) from None


def _age(reply: Any) -> float:
    try:
        now = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"])
        return float((now - reply["LastModified"]).total_seconds())
    except (KeyError, ValueError):
        return 0  # so a lock is never taken on a guess
