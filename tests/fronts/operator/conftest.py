"""Each test file brings its own `cluster`, since each installs the chart with other values."""

import pytest

from tests.servers.hcp import HcpServer
from tests.servers.operator import Tenant
from tests.support import secret


@pytest.fixture
def tenant(cluster):
    return Tenant(cluster)


@pytest.fixture
def hcp(tenant):
    with HcpServer() as server:
        tenant.apply(secret("token", token=server.token))
        yield server
