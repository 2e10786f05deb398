"""One HTTP exchange, bounded in time and size, which a cancelled command need not wait for."""

from __future__ import annotations

import logging
import ssl
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from http.cookiejar import CookieJar, DefaultCookiePolicy
from threading import Event, Thread
from typing import Any

import httpx2

from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.addresses import ApiError, Interrupted, ReplyTooLarge, is_loopback
from varsmith.providers.common.tls import is_certificate_failure, system_trust, verifying_as_go
from varsmith.version import VERSION

DEADLINE_SECONDS = 60  # from looking up the host to the reply's last byte
MAX_REPLY_BYTES = 64 * 2**20  # after decompression
CONNECT_SECONDS, SILENCE_SECONDS = 10, 30
USER_AGENT = f"varsmith/{VERSION}"
_POLL_SECONDS = 0.05
_log = logging.getLogger("varsmith.http")  # never given a body or a header


class Route(NamedTuple):
    """How to reach a server, where that differs from the usual way."""

    tls: ssl.SSLContext | None = None
    proxy: str | None = None
    server_name: str | None = None  # the name that its certificate must have
    trust_hint: str = "For a private CA, set SSL_CERT_FILE."


class Reply(NamedTuple):
    method: str
    path: str
    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300


def open_http(url: str, route: Route, headers: Mapping[str, str], auth: httpx2.Auth | None = None) -> httpx2.Client:
    """It follows no redirect, since a token would go along, and keeps no cookie, since one can outrank the token."""

    def name_server(request: httpx2.Request) -> None:
        request.extensions["sni_hostname"] = route.server_name

    # Loading the system's authorities takes a while, and plain http needs none.
    tls = route.tls or (system_trust() if url.startswith("https") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    return httpx2.Client(
        base_url=url,
        headers={"User-Agent": USER_AGENT, **headers},
        auth=auth,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        verify=verifying_as_go(tls),
        proxy=route.proxy,
        timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        trust_env=not is_loopback(url),  # as in Go's clients, loopback never goes through the environment's proxy
        event_hooks={"request": [name_server] if route.server_name else []},
    )


class BoundedConnection(ABC):
    """The limits and the errors, whichever library sends a request. `name` is for messages."""

    def __init__(self, name: str, trust_hint: str) -> None:
        self._name, self._trust_hint = name, trust_hint

    @abstractmethod
    def exchange(self, method: str, path: str, **request: Any) -> Reply:
        """Whatever the status."""

    @abstractmethod
    def close(self) -> None: ...

    def _deadline(self) -> float:
        return time.monotonic() + DEADLINE_SECONDS

    def _stop_if_past(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            message = f"no whole answer from {self._name}: timed out after {DEADLINE_SECONDS:g} s"
            raise ApiError(None, message, lasting=True)

    def _whole(self, chunks: Iterable[bytes], asked: str, deadline: float) -> bytes:
        content = bytearray()
        for chunk in chunks:
            content += chunk
            self._stop_if_past(deadline)
            if len(content) > MAX_REPLY_BYTES:
                message = f"{self._name} answered {asked} with more than {MAX_REPLY_BYTES >> 20} MiB"
                raise ReplyTooLarge(502, message, lasting=True)
        return bytes(content)

    def _log_answer(self, method: str, url: str, status: int) -> None:
        _log.debug("%s %s: %d", method, url.partition("?")[0], status)

    def _no_answer(self, cause: BaseException, *, timed_out: bool) -> ApiError:
        message = f"no answer from {self._name}: {cause}"
        if is_certificate_failure(cause):
            return ApiError(None, message, self._trust_hint, lasting=True)
        return ApiError(None, message, lasting=timed_out)

    def _odd_token(self) -> ApiError:
        return ApiError(400, f"the token for {self._name} holds a character that no token has")


class Connection(BoundedConnection):
    """After a cancellation, requests are still served for `grace` seconds in all."""

    def __init__(self, http: httpx2.Client, name: str, trust_hint: str, cancelled: Event, grace: float = 0) -> None:
        super().__init__(name, trust_hint)
        self._http, self._cancelled, self._grace = http, cancelled, grace
        self._grace_ends: float | None = None

    def close(self) -> None:
        self._http.close()

    def exchange(self, method: str, path: str, **request: Any) -> Reply:
        """A lookup or a socket cannot be interrupted, so it gets a thread that we can leave."""
        self._stop_if_cancelled()
        deadline = self._deadline()
        outcome: Future[Reply] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._receive(method, path, request, deadline))
            except BaseException as cause:
                outcome.set_exception(cause)

        Thread(target=work, daemon=True).start()
        try:
            while not wait([outcome], _POLL_SECONDS).done:
                self._stop_if_cancelled()
                self._stop_if_past(deadline)
        except KeyboardInterrupt:
            self._cancelled.set()  # so that cleaning up does not wait for the same server again
            raise
        return outcome.result()

    def _receive(self, method: str, path: str, request: Mapping[str, Any], deadline: float) -> Reply:
        try:
            with self._http.stream(method, path, **request) as response:
                content = self._whole(response.iter_bytes(), f"{method} {response.url.path}", deadline)
        except httpx2.LocalProtocolError:  # its text quotes the header
            raise self._odd_token() from None
        except httpx2.HTTPError as cause:
            raise self._no_answer(cause, timed_out=isinstance(cause, httpx2.TimeoutException)) from None
        self._log_answer(method, str(response.url), response.status_code)
        return Reply(method, response.url.path, response.status_code, response.headers, content)

    def _stop_if_cancelled(self) -> None:
        if not self._cancelled.is_set():
            return
        if self._grace_ends is None:
            self._grace_ends = time.monotonic() + self._grace
        if time.monotonic() >= self._grace_ends:
            raise Interrupted
