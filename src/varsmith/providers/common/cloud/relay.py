"""Carries an SDK's requests, so that they obey the same permissions, bounds and interruptions as our own."""

from __future__ import annotations

import ssl
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from threading import Event
from typing import Any
from urllib.parse import urlsplit

import httpx2

from varsmith.language.problems import failure
from varsmith.model.cache import Cache
from varsmith.providers.common.addresses import ApiError, host_of
from varsmith.providers.common.connection import Connection, Reply, Route, open_http
from varsmith.providers.common.retry import asked_wait

# They describe the bytes on the wire, which the connection encodes and decodes itself.
_OF_THE_WIRE = ("accept-encoding", "content-encoding", "content-length", "transfer-encoding")


class Relay:
    def __init__(self, service: str, permit_host: Callable[[str], None], cancelled: Event, cleanup: ExitStack) -> None:
        self._service, self._permit_host = service, permit_host
        self._cancelled, self._cleanup = cancelled, cleanup
        self._connections: Cache[tuple[str, str | None], Connection] = Cache()

    def send(self, method: str, url: str, headers: Mapping[str, Any], body: Any, ca_file: str | None = None) -> Reply:
        """Raises ApiError for a redirect, a 429 and a 5xx. Any other reply is for the SDK to read."""
        origin = f"{urlsplit(url).scheme}://{host_of(url)}"
        connection = self._connections.get((origin, ca_file), lambda: self._connect(origin, ca_file))
        reply = connection.exchange(method, url, headers=_end_to_end(headers), content=body)
        name = f"{self._service} at {host_of(url)}"
        message = f"{name} answered {reply.status}"
        if 300 <= reply.status < 400:
            raise ApiError(reply.status, message, "No redirect is followed, since the login would go along.")
        if reply.status == 429:
            raise ApiError(429, message, service=name, retry_after=asked_wait(reply.headers))
        if reply.status >= 500:
            raise ApiError(reply.status, message, service=name)
        return reply._replace(headers=_end_to_end(reply.headers))

    def _connect(self, origin: str, ca_file: str | None) -> Connection:
        self._permit_host(host_of(origin))
        try:
            route = Route(tls=ssl.create_default_context(cafile=ca_file) if ca_file else None)
            http = open_http(origin, route, {})
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as cause:
            hint = "Check the files of certificates that the environment names, and the proxy's address."
            raise failure("service", f"cannot set up a connection: {type(cause).__name__}", hint=hint) from None
        connection = Connection(http, f"{self._service} at {origin}", route.trust_hint, self._cancelled)
        self._cleanup.callback(connection.close)
        return connection


def _end_to_end(headers: Mapping[str, Any]) -> dict[str, Any]:
    return {name: text for name, text in headers.items() if name.lower() not in _OF_THE_WIRE}
