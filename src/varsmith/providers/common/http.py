"""What the clients of HCP Terraform, Coder and Vault share: pacing, safe retries, and checked replies."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

import httpx2
import msgspec

from varsmith.language.problems import failure
from varsmith.providers.common.addresses import ApiError, host_of
from varsmith.providers.common.connection import Connection, Reply, Route, open_http
from varsmith.providers.common.rate import RateLimiter
from varsmith.providers.common.retry import MAX_THROTTLED_SECONDS, Retrier, Trouble, asked_wait, header_number

_T = TypeVar("_T")
_USUAL_ROUTE = Route()
_REDIRECTED = "No redirect is followed, since the token would go along. Name the final address."
_MAX_REASON = 500
ACCESS_HINTS = {
    401: "The token is wrong or has expired.",
    404: "It may not exist, or the token may lack the permission to see it.",
    429: "Others may be using up this user's rate limit. Try again later.",
}
NOT_OF_THAT_SHAPE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError, ArithmeticError)


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape, float_hook=Decimal)


def decode(content: bytes, shape: type[_T]) -> _T:
    """Raises one of NOT_OF_THAT_SHAPE. Fields that the shape does not name are dropped."""
    decoded: _T = _decoder(shape).decode(content)  # type: ignore[arg-type]
    return decoded


class Api:
    """One service at one address. A subclass says how to read the service's errors."""

    service = ""
    hints: Mapping[int, str] = {}

    def __init__(
        self, url: str, headers: Mapping[str, str], limiter: RateLimiter, retrier: Retrier, route: Route = _USUAL_ROUTE
    ) -> None:
        if not all(text.isascii() and text.isprintable() for pair in headers.items() for text in pair):
            raise failure("token", f"the token for {host_of(url)} holds a character that no token has")
        self.url = url
        self.name = f"{self.service} at {host_of(url)}"
        self.limiter = limiter
        self._retrier = retrier
        try:
            http = open_http(url, route, headers)
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as cause:
            hint = "Check SSL_CERT_FILE, SSL_CERT_DIR and the proxy's address."
            raise failure("service", f"cannot set up a connection: {type(cause).__name__}", hint=hint) from None
        self._connection = Connection(http, f"{self.service} at {url}", route.trust_hint, retrier.cancelled)

    def close(self) -> None:
        self._connection.close()

    def reason(self, content: bytes, *, confidential: bool) -> str:
        """What the body of a refusal says. May raise one of NOT_OF_THAT_SHAPE."""
        raise NotImplementedError

    def call(self, method: str, path: str, shape: type[_T], **request: Any) -> _T:
        return self.read(self.send(method, path, **request), shape)

    def find(self, path: str, shape: type[_T]) -> _T | None:
        """Like a GET, with None for 404."""
        reply = self.send("GET", path, tolerated=[404])
        return self.read(reply, shape) if reply.succeeded else None

    def read(self, reply: Reply, shape: type[_T]) -> _T:
        try:
            return decode(reply.content, shape)
        except msgspec.ValidationError as cause:  # its text names fields and types, and no value
            raise self.stranger(reply, str(cause)) from None
        except NOT_OF_THAT_SHAPE:
            raise self.stranger(reply, "it is not JSON") from None

    def send(
        self,
        method: str,
        path: str,
        *,
        confidential: bool = False,
        tolerated: Collection[int] = (),
        limiter: RateLimiter | None = None,
        slow_to_prepare: bool = False,
        **request: Any,
    ) -> Reply:
        """A success, or a `tolerated` status. A write that may have happened is the caller's to look into.

        `confidential` keeps out of errors whatever might echo the request. `limiter` is for an endpoint with a limit
        of its own, which must not hold up the others. `slow_to_prepare` is for one that answers 503 meanwhile.
        """
        limiter = limiter or self.limiter

        def attempt() -> Reply:
            limiter.wait(self._retrier.sleep)
            reply = self._connection.exchange(method, path, **request)
            if limiter.limit and (limit := header_number(reply.headers, "X-RateLimit-Limit")):
                limiter.limit = max(1, int(limit))
            if reply.succeeded or reply.status in tolerated:
                return reply
            refusal = self.refusal(reply, confidential=confidential)
            if 0 < refusal.retry_after < MAX_THROTTLED_SECONDS:
                limiter.close_for(refusal.retry_after)
            raise refusal

        troubles = [Trouble.THROTTLED]
        if slow_to_prepare:
            troubles.append(Trouble.NOT_READY)
        if method == "GET":
            troubles.append(Trouble.FAILED_READ)
        return self._retrier.repeat(attempt, *troubles)

    def stranger(self, reply: Reply, fault: str) -> ApiError:
        message = f"{self.url} did not answer {reply.method} {reply.path} as {self.service} does: {fault}"
        return ApiError(502, message, "Check the address, and any proxy or login page in front of it.")

    def refusal(self, reply: Reply, *, confidential: bool = False) -> ApiError:
        message = f"{self.name} answered {reply.status} to {reply.method} {reply.path}"
        try:
            reason = self.reason(reply.content, confidential=confidential)
        except NOT_OF_THAT_SHAPE:
            reason = ""
        if reason:
            message += f": {reason[:_MAX_REASON]}"
        hint = _REDIRECTED if 300 <= reply.status < 400 else self.hints.get(reply.status, "")
        if confidential and not hint:
            hint = "The details are withheld, since they may quote a secret."
        retry_after = asked_wait(reply.headers) if reply.status == 429 else 0
        return ApiError(reply.status, message, hint, service=self.name, retry_after=retry_after)
