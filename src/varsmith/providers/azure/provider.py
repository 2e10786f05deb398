"""The AzureSecret source."""

from __future__ import annotations

from varsmith.plugins import Ports
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.provider import CloudProvider, Reader
from varsmith.providers.common.cloud.relay import Relay


class AzureProvider(CloudProvider):
    service = "Azure Key Vault"

    def open_reader(self, login: Login, relay: Relay) -> Reader:
        from varsmith.providers.azure.reader import AzureReader

        return AzureReader(login, relay)


def provide(ports: Ports) -> AzureProvider:
    return AzureProvider(ports)
