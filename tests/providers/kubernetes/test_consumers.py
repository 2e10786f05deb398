"""`notify[].wait`, on tofu-controller's real CRD. The test writes the status that its controller would."""

import pytest

from tests.providers.kubernetes.test_secret_target import FLUX, GALLEYBYTES, consumers  # noqa: F401
from tests.servers.kube import Cluster
from tests.servers.operator import Replica, Tenant, install
from tests.support import stack


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="0.3s")
        with Replica(server):
            yield server


@pytest.fixture
def tenant(cluster):
    return Tenant(cluster)


def app(size, version=FLUX):
    notify = [{"apiVersion": version, "name": "infra", "wait": True}]
    return stack(vars={"size": size}, targets=[{"secret": {"name": "out", "notify": notify}}])


def report(tenant, ready):
    metadata = tenant.cluster.get(FLUX, "Terraform", "infra", tenant.name)["metadata"]
    condition = {"type": "Ready", "status": ready, "reason": "Any", "message": "planted-71e0"}
    status = {
        "observedGeneration": metadata["generation"],
        "lastHandledReconcileAt": metadata["annotations"]["reconcile.fluxcd.io/requestedAt"],
        "conditions": [condition | {"lastTransitionTime": "2026-01-01T00:00:00Z"}],
    }
    tenant.cluster.patch(FLUX, "Terraform", "infra", tenant.name, {"status": status}, "status")


@pytest.mark.usefixtures("consumers")
def test_the_stack_is_ready_only_when_its_consumer_is_on_the_new_values(tenant):
    tenant.apply(app("1"))
    tenant.settles("Progressing", "waiting for Terraform infra")
    report(tenant, "True")
    assert tenant.settles()["version"] == "v1"

    tenant.apply(app("2"))
    tenant.settles("Progressing", "waiting for Terraform infra")  # although it is still Ready from before
    report(tenant, "False")
    assert "planted-71e0" not in tenant.settles("ConsumerFailed", "kubectl describe")["message"]

    tenant.apply(app("3"))
    tenant.settles("Progressing")
    assert tenant.data() == {"size": "3"}
    report(tenant, "True")
    assert tenant.settles()["version"] == "v3"
    report(tenant, "False")
    tenant.settles("ConsumerFailed")
    report(tenant, "True")
    tenant.settles()


def test_a_consumer_that_acknowledges_nothing_cannot_be_waited_for(tenant):
    tenant.apply(app("1", GALLEYBYTES))
    tenant.settles("InvalidSpec", "cannot wait for Terraform infra")
