"""The relay, for the SDKs that send through `requests`."""

from __future__ import annotations

from io import BytesIO
from typing import Any

from requests import PreparedRequest, Response, Session
from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse

from varsmith.providers.common.cloud.relay import Relay


class _RelayAdapter(HTTPAdapter):
    def __init__(self, relay: Relay, ca_file: str | None) -> None:
        super().__init__()
        self._relay, self._ca_file = relay, ca_file

    def send(self, request: PreparedRequest, *_: Any, **__: Any) -> Response:
        assert request.method and request.url
        reply = self._relay.send(request.method, request.url, request.headers, request.body, self._ca_file)
        raw = HTTPResponse(BytesIO(reply.content), reply.headers, reply.status, preload_content=False)
        return self.build_response(request, raw)


def relayed(session: Session, relay: Relay, ca_file: str | None) -> Session:
    session.trust_env = False  # or this machine's .netrc would replace the login
    for scheme in ("http://", "https://"):
        session.mount(scheme, _RelayAdapter(relay, ca_file))
    return session
