"""One HTTP exchange, bounded in time and size, which a cancelled command need not wait for."""

from __future__ import annotations

import logging
import ssl
import time
from collections.abc import Mapping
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
_SILENCE = httpx2.Timeout(30, connect=10)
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
        headers={"User-Agent": f"varsmith/{VERSION}", **headers},
        auth=auth,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        verify=verifying_as_go(tls),
        proxy=route.proxy,
        timeout=_SILENCE,
        trust_env=not is_loopback(url),  # as in Go's clients, loopback never goes through the environment's proxy
        event_hooks={"request": [name_server] if route.server_name else []},
    )


class Connection:
    """`name` is for messages. After a cancellation, requests are still served for `grace` seconds in all."""

    def __init__(self, http: httpx2.Client, name: str, trust_hint: str, cancelled: Event, grace: float = 0) -> None:
        self._http, self._name, self._trust_hint = http, name, trust_hint
        self._cancelled, self._grace = cancelled, grace
        self._grace_ends: float | None = None

    def close(self) -> None:
        self._http.close()

    def exchange(self, method: str, path: str, **request: Any) -> Reply:
        """Whatever the status. A lookup or a socket cannot be interrupted, so it gets a thread that we can leave."""
        self._stop_if_cancelled()
        deadline = time.monotonic() + DEADLINE_SECONDS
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
        content = bytearray()
        try:
            with self._http.stream(method, path, **request) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    self._stop_if_past(deadline)
                    if len(content) > MAX_REPLY_BYTES:
                        asked = f"{method} {response.url.path}"
                        message = f"{self._name} answered {asked} with more than {MAX_REPLY_BYTES >> 20} MiB"
                        raise ReplyTooLarge(502, message, lasting=True)
        except httpx2.HTTPError as cause:
            raise self._no_answer(cause) from None
        if _log.isEnabledFor(logging.DEBUG):
            _log.debug("%s %s: %d", method, response.url.copy_with(query=None), response.status_code)
        return Reply(method, response.url.path, response.status_code, response.headers, bytes(content))

    def _no_answer(self, cause: httpx2.HTTPError) -> ApiError:
        if isinstance(cause, httpx2.LocalProtocolError):  # its text quotes the header
            return ApiError(400, f"the token for {self._name} holds a character that no token has")
        message = f"no answer from {self._name}: {cause}"
        if is_certificate_failure(cause):
            return ApiError(None, message, self._trust_hint, lasting=True)
        return ApiError(None, message, lasting=isinstance(cause, httpx2.TimeoutException))

    def _stop_if_past(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            message = f"no whole answer from {self._name}: timed out after {DEADLINE_SECONDS:g} s"
            raise ApiError(None, message, lasting=True)

    def _stop_if_cancelled(self) -> None:
        if not self._cancelled.is_set():
            return
        if self._grace_ends is None:
            self._grace_ends = time.monotonic() + self._grace
        if time.monotonic() >= self._grace_ends:
            raise Interrupted


class DirectConnection(Connection):
    """For a trusted server, in a process that cancels nothing. A thread for each request would add half to its cost.

    Connecting, silence and the reply are bounded as ever. Only the resolver bounds a lookup.
    """

    def __init__(self, http: httpx2.Client, name: str, trust_hint: str) -> None:
        super().__init__(http, name, trust_hint, Event())

    def exchange(self, method: str, path: str, **request: Any) -> Reply:
        return self._receive(method, path, request, time.monotonic() + DEADLINE_SECONDS)
