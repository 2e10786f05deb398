"""dependsOn in the operator, under the chart's rights."""

from datetime import datetime, timedelta

import pytest

from tests.providers.kubernetes.test_job_target import AUTO, Team
from tests.servers.kube import Cluster
from tests.servers.operator import Replica, Tenant, cluster_layer, in_namespaces, install
from tests.support import config_map, layer, stack, variables

CANARIES = {"matchLabels": {"ring": "canary"}}
JOBS = "with-jobs"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        server.namespace(JOBS)
        install(server, interval="1h", runnerNamespaces=[JOBS])
        server.start_controllers()
        yield server


@pytest.fixture
def operator(cluster):
    with Replica(cluster) as replica:
        yield replica
    assert "fault in Varsmith" not in replica.output


def member(name, ring, **spec):
    return stack(name, {"ring": ring}, targets=[{"secret": {"name": name}}], **spec)


def size(text):
    return layer("size", selector={}, vars={"size": text})


def rings(tenant, **entry):
    """The canary's module takes only numbers, so any other size breaks the canary alone."""
    order = layer("order", selector={"matchLabels": {"ring": "prod"}}, dependsOn=[{"selector": CANARIES, **entry}])
    tenant.apply(config_map("module", **{"main.tf": variables(size="type = number")}), size("1"), order)
    tenant.apply(member("canary", "canary", module={"configMap": {"name": "module"}}), member("prod", "prod"))


def test_a_failing_canary_holds_production_through_a_change_of_leader(tenant):
    with Replica(tenant.cluster):
        rings(tenant)
        tenant.apply(member("last", "other", dependsOn=["between"]))
        tenant.apply(member("between", "prod", vars={"size": "0"}))
        tenant.holds({"size": "1"}, "last")
        tenant.settles(name="prod")
    tenant.apply(size("broken"))  # the canary's status still says Ready
    for _ in range(2):
        with Replica(tenant.cluster) as replica:
            waits = 'varsmith_reconciles_total{reason="Waiting"}'
            tenant.eventually(lambda: replica.metrics.get(waits, 0) >= 2)  # noqa: B023
            for name in ("prod", "last"):
                tenant.settles("Waiting", "waiting for canary (CheckFailed)", name)
                assert (tenant.data(name), tenant.health(name)) == ({"size": "1"}, "InProgress")
    with Replica(tenant.cluster):
        tenant.apply(size("1"))
        assert tenant.settles(name="prod")["version"] == "v1"
        tenant.apply(size("broken"))
        tenant.settles("Waiting", name="prod")
        tenant.apply(size("2"))
        assert tenant.settles(name="prod", saying="v2")
        assert tenant.data("prod") == {"size": "2"}


def test_each_version_soaks_anew(tenant, operator):
    rings(tenant, soak="2s")
    for number in ("1", "2"):
        tenant.apply(size(number))
        canary, prod = (tenant.settles(saying=f"v{number}", name=name)["digestSince"] for name in ("canary", "prod"))
        assert datetime.fromisoformat(prod) - datetime.fromisoformat(canary) > timedelta(seconds=2)
    assert any("canary (soaks until" in message for message in tenant.events("Waiting"))


def test_only_a_cluster_layer_reaches_across_namespaces(tenant, operator):
    staging, stranger = Tenant(tenant.cluster), Tenant(tenant.cluster)
    staging.apply(member("canary", "canary", suspend=True))
    stranger.apply(member("canary", "canary", suspend=True))
    for entry, reason, told in [
        ({"selector": CANARIES}, "InvalidSpec", "matches no stack"),
        ({"selector": CANARIES, "namespaceSelector": {}}, "InvalidSpec", "only a ClusterVarLayer"),
        (f"{staging.name}/canary", "Refused", "in another namespace"),
    ]:
        tenant.apply(member("app", "prod", dependsOn=[entry]))
        tenant.settles(reason, told)
    entry = {"selector": CANARIES, "namespaceSelector": in_namespaces(staging.name)}
    tenant.apply(cluster_layer("order", namespaceSelector=in_namespaces(tenant.name), dependsOn=[entry]))
    tenant.apply(member("app", "prod", vars={"a": "1"}, deletionPolicy="delete"))
    assert tenant.settles("Waiting")["message"] == f"waiting for {staging.name}/canary (Suspended)"
    staging.apply(member("canary", "canary"))
    tenant.holds({"a": "1"}, "app")
    staging.delete("canary")
    tenant.delete()
    tenant.is_gone()


def test_a_cycle_is_told(tenant, operator):
    tenant.apply(member("a", "x", dependsOn=["b"]), member("b", "x", dependsOn=["a"]))
    tenant.settles("CheckFailed", "in a cycle", "a")


def test_a_jobs_outputs_feed_another_stack(cluster, operator, tmp_path):
    team = Team.__new__(Team)
    Tenant.__init__(team, cluster, JOBS)
    team.folder = tmp_path
    outputs = (
        'output "id" { value = "vpc-${var.size}" }\noutput "key" {\n  value = "planted-93aa"\n  sensitive = true\n}\n'
    )
    team.apply(config_map("module", **{"main.tf": variables(size="") + outputs}))
    team.apply(
        member("reader", "x", varsFrom=[{"kind": "Outputs", "stack": "app"}]), team.app(job=AUTO, vars={"size": "1"})
    )
    team.settles("Waiting", "app (Progressing)", "reader")
    team.succeed(1)
    team.holds({"id": "vpc-1", "key": "planted-93aa"}, "reader")
    team.apply(team.app(job=AUTO, vars={"size": "2"}))
    team.succeed(2)
    team.holds({"id": "vpc-2", "key": "planted-93aa"}, "reader")
    public = [cluster.list("v1", kind, JOBS) for kind in ("Event", "Pod")], team.stack(), team.stack("reader")
    assert "planted-93aa" not in f"{public}{operator.output}"
