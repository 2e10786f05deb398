"""HTTP with pacing, time-outs and the retries that are safe. Bodies never reach a log."""

from __future__ import annotations

import logging
import math
import ssl
import time
from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from http.cookiejar import CookieJar, DefaultCookiePolicy
from threading import Event, Lock
from typing import Any

import httpx

from varsmith import __version__
from varsmith.clients.addresses import ApiError, host_of, is_loopback
from varsmith.language.problems import failure

_log = logging.getLogger("varsmith.http")
_TIMEOUT = httpx.Timeout(30, connect=10)
_RETRY_WAITS = (0.2, 0.8, 2.0)
_MAX_THROTTLED_SECONDS = 600
_WINDOW = 1.04  # a little over the server's second, since requests do not arrive as evenly as they leave
_REDIRECTED = "No redirect is followed, since the token would go along. Name the final address."
ACCESS_HINTS = {
    401: "The token is wrong or has expired.",
    404: "It may not exist, or the token may lack the permission to see it.",
    429: "Others may be using up this user's rate limit. Try again later.",
}


class RateLimiter:
    """At most `limit` requests in any second, and none while a 429 is being waited out."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self._sent: deque[float] = deque()
        self._closed_until = 0.0
        self._turn = Lock()

    def wait(self, cancelled: Event) -> None:
        with self._turn:
            opens = 0.0
            while self.limit and len(self._sent) >= self.limit:
                opens = self._sent.popleft() + _WINDOW
            while (seconds := max(opens, self._closed_until) - time.monotonic()) > 0:
                _sleep(seconds, cancelled)
            if self.limit:
                self._sent.append(time.monotonic())

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)


class Api:
    """One service at one address. A subclass says how to read the service's errors."""

    service = ""
    hints: Mapping[int, str] = {}

    def __init__(
        self, url: str, headers: Mapping[str, str], limiter: RateLimiter, tls: ssl.SSLContext | None = None
    ) -> None:
        if not all(text.isascii() and text.isprintable() for pair in headers.items() for text in pair):
            raise failure("token", f"the token for {host_of(url)} holds a character that no token has")
        self.url = url
        self.limiter = limiter
        self.cancelled = Event()  # ends any wait
        try:
            self._client = httpx.Client(
                headers={"User-Agent": f"varsmith/{__version__}", **headers},
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # a cookie can outrank the token
                verify=tls or (_trusted() if url.startswith("https") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)),
                timeout=_TIMEOUT,
                trust_env=not is_loopback(url),  # as in Go's clients, loopback never goes through a proxy
            )
        except (OSError, ValueError, ImportError) as cause:
            hint = "Check SSL_CERT_FILE, SSL_CERT_DIR and HTTPS_PROXY."
            raise failure("service", f"cannot set up a connection: {type(cause).__name__}", hint=hint) from None

    def close(self) -> None:
        self._client.close()

    def reason(self, body: Any, *, confidential: bool) -> str:
        raise NotImplementedError

    def call(self, method: str, path: str, *, confidential: bool = False, **request: Any) -> Any:
        """The reply's JSON. `confidential` keeps out of errors whatever might echo the request."""
        response = self.send(method, path, **request)
        try:
            body = response.json(parse_float=Decimal) if response.content else None
        except ValueError:
            body = None
            if response.is_success:
                raise self.stranger(method, path) from None
        if not response.is_success:
            raise self.refusal(response, body, confidential=confidential)
        return body

    def stranger(self, method: str, path: str) -> ApiError:
        message = f"{self.url} did not answer {method} {path} as {self.service} does"
        return ApiError(502, message, "Check the address, and any proxy or login page in front of it.")

    def refusal(self, response: httpx.Response, body: object, *, confidential: bool = False) -> ApiError:
        status, request = response.status_code, response.request
        reason = self.reason(body, confidential=confidential) if isinstance(body, dict) else ""
        message = f"{self.service} at {host_of(self.url)} answered {status} to {request.method} {request.url.path}"
        hint = _REDIRECTED if response.is_redirect else self.hints.get(status, "")
        if confidential and not hint:
            hint = "The details are withheld, since they may quote a secret."
        return ApiError(status, f"{message}: {reason}" if reason else message, hint)

    def find(self, path: str, **request: Any) -> Any:
        """Like a GET, with None for 404."""
        try:
            return self.call("GET", path, **request)
        except ApiError as cause:
            if cause.status == 404:
                return None
            raise

    def send(self, method: str, path: str, *, limiter: RateLimiter | None = None, **request: Any) -> httpx.Response:
        """Only reads are repeated after a failure. A write that may have happened is the caller's to look into.

        `limiter` is for an endpoint with a limit of its own, which must not hold up the others.
        """
        limiter = limiter or self.limiter
        waits = iter(_RETRY_WAITS if method == "GET" else ())
        throttled = 0.0
        while True:
            limiter.wait(self.cancelled)
            try:
                response = self._client.request(method, self.url + path, **request)
            except httpx.HTTPError as cause:
                hopeless = isinstance(cause, httpx.TimeoutException) or "CERTIFICATE" in str(cause)
                if hopeless or (wait := next(waits, None)) is None:
                    hint = "For a private CA, set SSL_CERT_FILE." if "CERTIFICATE" in str(cause) else ""
                    raise ApiError(None, f"no answer from {self.service} at {self.url}: {cause}", hint) from None
            else:
                _log.debug("%s %s%s: %d", method, self.url, path, response.status_code)
                if limiter.limit and (limit := _number(response, "X-RateLimit-Limit")):
                    limiter.limit = max(1, int(limit))
                if response.status_code == 429 and throttled + (pause := _pause(response)) < _MAX_THROTTLED_SECONDS:
                    throttled += pause
                    limiter.close_for(pause)
                    continue
                if response.status_code < 500 or (wait := next(waits, None)) is None:
                    return response
            _sleep(wait, self.cancelled)


def _sleep(seconds: float, cancelled: Event) -> None:
    if cancelled.wait(seconds):
        raise failure("interrupted", "stopped waiting for the service")


def _number(response: httpx.Response, header: str) -> float | None:
    try:
        number = float(response.headers[header])
    except (KeyError, ValueError):
        return None
    return number if math.isfinite(number) and number > 0 else None


def _pause(response: httpx.Response) -> float:
    seconds = _number(response, "Retry-After") or _number(response, "X-RateLimit-Reset") or 1.0
    # HCP Terraform's reset is the seconds to wait, and Coder's the time at which to go on.
    return max(0.05, seconds - time.time() if seconds > 1e9 else seconds)


def _trusted() -> ssl.SSLContext:
    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context
