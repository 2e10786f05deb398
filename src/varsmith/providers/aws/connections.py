"""The sources' clients under one login, each sending through the relay."""

from __future__ import annotations

import time
from threading import Lock
from typing import Any

from varsmith.model.cache import Cache
from varsmith.providers.aws.clients import Keys, client_of, open_session, reply_of
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.relay import Relay

_ROLE_SECONDS = 1800  # half the life of an assumed role's keys, since `run` can go on for hours
_ENDPOINT_VARIABLES = {
    "secretsmanager": "AWS_ENDPOINT_URL_SECRETS_MANAGER",
    "ssm": "AWS_ENDPOINT_URL_SSM",
    "sts": "AWS_ENDPOINT_URL_STS",
}
_Role = tuple[str, int]  # its ARN, and the period for which its keys serve


class Connections:
    def __init__(self, login: Login, relay: Relay) -> None:
        self._login, self._relay = login, relay
        self._making, self._assuming = Lock(), Lock()
        self._own_session: Cache[None, Any] = Cache()
        self._role_sessions: dict[_Role, Any] = {}  # a Cache would keep a failure that is to be tried again
        self._clients: Cache[tuple[str, str | None, Any], Any] = Cache()

    def client(self, service: str, region: str | None, role_arn: str | None) -> Any:
        region = region or self._login.get("AWS_REGION", "AWS_DEFAULT_REGION")
        session = self._session(role_arn, region)
        return self._clients.get((service, region, session), lambda: self._connect(session, service, region))

    def _session(self, role_arn: str | None, region: str | None) -> Any:
        if role_arn is None:
            return self._own_session.get(None, lambda: open_session(self._own_keys()))
        role = (role_arn, int(time.monotonic() // _ROLE_SECONDS))
        with self._assuming:
            if role not in self._role_sessions:
                self._role_sessions[role] = self._assume(role_arn, region)
            return self._role_sessions[role]

    def _own_keys(self) -> Keys | None:
        login = self._login
        if login.secret is None:
            return None
        return Keys(
            login.require("AWS_ACCESS_KEY_ID"), login.require("AWS_SECRET_ACCESS_KEY"), login.get("AWS_SESSION_TOKEN")
        )

    def _assume(self, role_arn: str, region: str | None) -> Any:
        given = self.client("sts", region, None).assume_role(RoleArn=role_arn, RoleSessionName="varsmith")[
            "Credentials"
        ]
        keys = Keys(given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"])
        return open_session(keys, with_profile=self._login.secret is None)

    def _connect(self, session: Any, service: str, region: str | None) -> Any:
        login = self._login
        # This machine's endpoints are for the SDK to find, since a profile can set them too.
        endpoint = login.address(_ENDPOINT_VARIABLES[service], "AWS_ENDPOINT_URL") if login.secret else None
        with self._making:
            client = client_of(session, service, region, endpoint, tries=1)  # the provider does the retrying
        ca_file = session.get_config_variable("ca_bundle")

        def send(request: Any, **_: object) -> Any:
            reply = self._relay.send(request.method, request.url, request.headers, request.body, ca_file)
            return reply_of(request.url, reply.status, reply.headers, reply.content)

        client.meta.events.register("before-send", send)
        return client
