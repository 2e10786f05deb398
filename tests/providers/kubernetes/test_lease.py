"""A Lease is renewed for as long as it is held, and not after."""

import threading
import time

import pytest

from tests.servers.kube import Cluster
from tests.servers.programs import wait_until
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.kubernetes.client import LEASE, KubernetesClient
from varsmith.providers.kubernetes.kubeconfig import find_login
from varsmith.providers.kubernetes.lease import Lease


@pytest.fixture(scope="module")
def kube(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        client = KubernetesClient(find_login(DiskFiles(), {"KUBECONFIG": str(cluster.kubeconfig)}, None))
        yield client
        client.close()


def spec_of(kube, name):
    lease = kube.get(LEASE, "default", name)
    return lease and lease["spec"]


def await_renewal(kube, name):
    first = spec_of(kube, name)["renewTime"]
    wait_until(lambda: spec_of(kube, name)["renewTime"] != first, f"a renewal of {name}")


def test_each_lock_that_is_still_held_is_renewed_and_no_other_comes_back(kube):
    for batch in ("first", "second"):
        brief, *held = (Lease(kube, "default", f"{batch}-{number}", seconds=5) for number in range(3))
        assert all(each.acquire() for each in (brief, *held))
        brief.release()
        for each in held:
            await_renewal(kube, each.name)
        assert spec_of(kube, brief.name) is None
        assert not Lease(kube, "default", held[0].name).acquire()
        for each in held:
            each.release()


def test_a_release_waits_for_a_renewal_that_is_under_way(kube, monkeypatch):
    lease, renewing, read = Lease(kube, "default", "raced", seconds=10), threading.Event(), kube.get

    def slow_read(*key):
        renewing.set()
        time.sleep(0.3)
        return read(*key)

    assert lease.acquire()
    with monkeypatch.context() as patches:
        patches.setattr(kube, "get", slow_read)
        assert renewing.wait(100)
        lease.release()
    time.sleep(0.6)  # a renewal that came after the release would make the Lease anew
    assert spec_of(kube, "raced") is None


def test_a_holder_hears_that_another_has_taken_it(kube):
    lost = threading.Event()
    lease = Lease(kube, "default", "taken", seconds=5, on_loss=lost.set)
    assert lease.acquire()
    theirs = {"holderIdentity": "another", "renewTime": "2999-01-01T00:00:00.000000Z"}
    kube.patch(LEASE, "default", "taken", {"spec": theirs})
    assert lost.wait(100)
    lease.release()
    assert spec_of(kube, "taken")["holderIdentity"] == "another"
