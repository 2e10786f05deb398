"""VarStackSet in the operator, under the chart's rights."""

import pytest

from tests.servers.kube import Cluster
from tests.servers.operator import API, Replica, Tenant, install
from tests.support import stack


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h", rights={"sets": True})
        server.start_controllers()
        with Replica(server) as replica:
            yield server
        assert "fault in Varsmith" not in replica.output


def stack_set(*envs, name=None, **more):
    template = {"computed": {"env": "${label.env}"}, "targets": [{"secret": {"name": "${stack.name}"}}], **more}
    spec = {"matrix": {"env": list(envs)}, "template": template} | ({"name": name} if name else {})
    return {"apiVersion": API, "kind": "VarStackSet", "metadata": {"name": "app"}, "spec": spec}


def set_says(tenant, reason, saying=""):
    def verdict():
        body = tenant.cluster.get(API, "VarStackSet", "app", tenant.name)
        ready = body["status"].get("conditions", [{}])[0]
        is_current = ready.get("observedGeneration") == body["metadata"]["generation"]
        return is_current and ready["reason"] == reason and saying in ready["message"] and body["status"]

    return tenant.eventually(verdict, f"the set to be {reason} {saying}")


def names(tenant):
    return [each["metadata"]["name"] for each in tenant.cluster.list(API, "VarStack", tenant.name)]


def test_a_set_owns_its_stacks(tenant):
    tenant.apply(stack_set("dev", "prod", deletionPolicy="delete", values={"a": "1"}))
    assert set_says(tenant, "Reconciled")["stacks"] == 2
    tenant.holds({"env": "prod", "a": "1"}, "app-prod")
    tenant.holds({"env": "dev", "a": "1"}, "app-dev")
    edit = {"spec": {"suspend": True, "values": {"a": "2"}}}
    tenant.cluster.patch(API, "VarStack", "app-prod", tenant.name, edit)
    tenant.eventually(lambda: tenant.stack("app-prod")["spec"]["values"] == {"a": "1"})
    assert tenant.stack("app-prod")["spec"]["suspend"]

    tenant.apply(stack_set("prod"))
    tenant.is_gone("app-dev")
    assert tenant.data("app-dev") == {}
    assert "values" not in tenant.stack("app-prod")["spec"]
    tenant.settles("Suspended", name="app-prod")
    tenant.delete("app-prod")
    tenant.holds({"env": "prod"}, "app-prod")
    tenant.delete("app", "VarStackSet")
    tenant.is_gone("app-prod")
    assert tenant.data("app-prod") == {"env": "prod"}


def test_a_wrong_set_changes_no_stack(tenant):
    tenant.apply(stack_set("dev"), stack("app-mine"))
    set_says(tenant, "Reconciled")
    for wrong, reason, told in [
        (stack_set("mine"), "Conflict", "app-mine exists"),
        (stack_set(), "InvalidSpec", "no value"),
        (stack_set("a", "B"), "InvalidSpec", "cannot name a stack"),
        (stack_set("a", "b", name="same"), "InvalidSpec", "twice"),
        (stack_set(*map(str, range(1001))), "InvalidSpec", "at most 1,000"),
    ]:
        tenant.apply(wrong)
        set_says(tenant, reason, told)
        assert names(tenant) == ["app-dev", "app-mine"]


def test_without_the_right_a_set_says_how_to_grant_it(tmp_path):
    with Cluster(tmp_path) as cluster:
        install(cluster)
        with Replica(cluster):
            tenant = Tenant(cluster)
            tenant.apply(stack_set("dev"))
            set_says(tenant, "Refused", "rights.sets=true")
