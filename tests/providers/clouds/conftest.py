import pytest

from tests.clouds import cloud_servers, logged_in
from tests.servers.aws import moto_server
from varsmith.providers.common import retry


@pytest.fixture(scope="package")
def moto():
    with moto_server() as url:
        yield url


@pytest.fixture
def clouds(work, moto, monkeypatch):
    monkeypatch.setitem(retry.PAUSES, retry.Trouble.FAILED_READ, (0, 0, 0))
    with cloud_servers(moto) as servers, logged_in(work, servers):
        yield servers
