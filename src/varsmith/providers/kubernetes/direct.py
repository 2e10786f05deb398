"""The operator's connection to its API server, on http.client, which takes half of httpx2's time for a request."""

from __future__ import annotations

import select
import ssl
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPException, HTTPSConnection, IncompleteRead
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.addresses import is_loopback
from varsmith.providers.common.connection import CONNECT_SECONDS, SILENCE_SECONDS, USER_AGENT, BoundedConnection, Reply
from varsmith.providers.kubernetes.kubeconfig import ClusterLogin
from varsmith.providers.kubernetes.login import TRUST_HINT, cluster_trust, login_headers

_IDLE_SECONDS = 5  # a balancer may drop a quiet connection without a word


def is_direct(login: ClusterLogin) -> bool:
    """Whether its address alone says how to reach the cluster, as it does in a pod."""
    server = login.config.cluster.server
    url = httpx2.URL(server)
    if url.scheme != "https" or url.userinfo or login.proxy or login.server_name:
        return False
    return is_loopback(server) or not getproxies().keys() & {"https", "all"} or bool(proxy_bypass(url.netloc.decode()))


class _Idle(NamedTuple):
    link: HTTPSConnection
    since: float

    def is_usable(self) -> bool:
        """One that can be read has been closed by the server. A write that found that out could not be repeated."""
        readable = select.poll()
        readable.register(self.link.sock, select.POLLIN)
        return time.monotonic() - self.since < _IDLE_SECONDS and not readable.poll(0)


class DirectConnection(BoundedConnection):
    """A request runs on the caller's thread, so it cannot be abandoned, and only the resolver bounds a lookup."""

    def __init__(self, login: ClusterLogin, name: str) -> None:
        super().__init__(name, TRUST_HINT)
        url = httpx2.URL(login.config.cluster.server)
        self._host, self._root = url.netloc.decode(), url.raw_path.decode().rstrip("/")
        self._login, self._tls = login, cluster_trust(login)
        self._login_headers: Mapping[str, str] | None = None
        self._idle: deque[_Idle] = deque()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().link.close()

    def exchange(self, method: str, path: str, **request: Any) -> Reply:
        used = self._log_in() if self._login_headers is None else self._login_headers
        reply = self._ask(method, self._root + path, used, **request)
        if reply.status == 401 and (renewed := self._log_in()) != used:  # a pod's token is replaced before it expires
            return self._ask(method, self._root + path, renewed, **request)
        return reply

    def _log_in(self) -> Mapping[str, str]:
        headers = login_headers(self._login)
        if not all(each.isascii() and each.isprintable() for each in headers.values()):
            raise self._odd_token()  # http.client's own error would quote it
        self._login_headers = headers
        return headers

    def _ask(
        self,
        method: str,
        target: str,
        login: Mapping[str, str],
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        path, deadline = target.partition("?")[0], self._deadline()
        link = self._reusable() or HTTPSConnection(self._host, timeout=CONNECT_SECONDS, context=self._tls)
        try:
            if not link.sock:
                link.connect()
                link.sock.settimeout(SILENCE_SECONDS)
            with suppress(ConnectionError, ssl.SSLEOFError):  # a refusal may have come before the body's end
                link.request(method, target, content, {"User-Agent": USER_AGENT, **login, **(headers or {})})
            with link.getresponse() as response:
                body = self._whole(iter(response.read1, b""), f"{method} {path}", deadline)
                if response.length:
                    raise IncompleteRead(body, response.length)
        except BaseException as cause:
            link.close()
            if isinstance(cause, OSError | HTTPException):
                raise self._no_answer(cause, timed_out=isinstance(cause, TimeoutError)) from None
            raise
        if link.sock:
            self._idle.append(_Idle(link, time.monotonic()))
        self._log_answer(method, f"https://{self._host}{path}", response.status)
        return Reply(method, path, response.status, httpx2.Headers(response.getheaders(), encoding="latin-1"), body)

    def _reusable(self) -> HTTPSConnection | None:
        """The oldest first, so that those of a busy spell are closed after it."""
        with suppress(IndexError):
            while not (idle := self._idle.popleft()).is_usable():
                idle.link.close()
            return idle.link
        return None
