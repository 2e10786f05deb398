"""Varsmith's contract tests, against a real etcd on loopback. It must be on PATH."""

import os
import secrets
import socket
import subprocess
import time
from base64 import b64decode, b64encode
from contextlib import suppress

import httpx2
import pytest

from varsmith.testing import SourceContract, TargetContract


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def etcd(tmp_path_factory):
    address, peer = free_address(), free_address()
    command = (
        f"etcd --data-dir data --listen-client-urls {address} --advertise-client-urls {address}"
        f" --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
    )
    environ = os.environ | {"ETCD_UNSUPPORTED_ARCH": "arm64"}
    folder = tmp_path_factory.mktemp("etcd")
    with (
        subprocess.Popen(command.split(), cwd=folder, env=environ, stderr=subprocess.DEVNULL) as process,
        httpx2.Client(base_url=address, trust_env=False) as client,
    ):
        try:
            for _ in range(600):
                with suppress(httpx2.TransportError):
                    if client.get("/health").is_success:
                        break
                time.sleep(0.1)
            yield client
        finally:
            process.kill()


def pack(text):
    return b64encode(text.encode()).decode()


class Prefix:
    """One that no other test uses, reached as any other client of etcd would."""

    def __init__(self, client):
        self.client, self.prefix = client, f"/{secrets.token_hex(4)}/"
        self.settings = {"address": str(client.base_url).rstrip("/"), "prefix": self.prefix}
        self.broken_settings = self.settings | {"address": free_address()}

    def write(self, name, text):
        self.client.post("/v3/kv/put", json={"key": pack(self.prefix + name), "value": pack(text)}).raise_for_status()

    def read(self):
        span = {"key": pack(self.prefix), "range_end": pack(self.prefix[:-1] + "0")}
        found = self.client.post("/v3/kv/range", json=span).raise_for_status().json().get("kvs", [])
        pairs = ((b64decode(each["key"]).decode(), b64decode(each.get("value", "")).decode()) for each in found)
        return {key.removeprefix(self.prefix): text for key, text in pairs}


@pytest.fixture
def place(etcd):
    return Prefix(etcd)


class TestSource(SourceContract):
    use = "etcd"


class TestTarget(TargetContract):
    use = "etcd"
