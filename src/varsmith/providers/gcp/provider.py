"""The GcpSecret source."""

from __future__ import annotations

from varsmith.plugins import Ports
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.provider import CloudProvider, Reader
from varsmith.providers.common.cloud.relay import Relay


class GcpProvider(CloudProvider):
    service = "Google Secret Manager"

    def open_reader(self, login: Login, relay: Relay) -> Reader:
        from varsmith.providers.gcp.reader import GcpReader

        return GcpReader(login, relay)


def provide(ports: Ports) -> GcpProvider:
    return GcpProvider(ports)
