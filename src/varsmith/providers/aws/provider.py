"""The AwsSecret and AwsParameters sources."""

from __future__ import annotations

from varsmith.plugins import Ports
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.provider import CloudProvider, Reader
from varsmith.providers.common.cloud.relay import Relay


class AwsProvider(CloudProvider):
    service = "AWS"

    def open_reader(self, login: Login, relay: Relay) -> Reader:
        from varsmith.providers.aws.reader import AwsReader

        return AwsReader(login, relay)


def provide(ports: Ports) -> AwsProvider:
    return AwsProvider(ports)
