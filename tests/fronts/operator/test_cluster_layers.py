"""ClusterVarLayer, in the operator under the chart's rights and on the command line."""

import pytest

from tests.fronts.operator.test_chart import may
from tests.servers.kube import Cluster
from tests.servers.operator import API, HOME, Replica, Tenant, cluster_layer, in_namespaces, install, shared
from tests.support import config_map, layer, secret, stack

OUT = [{"secret": {"name": "out"}}]
GUARD = [{"name": "encrypted", "value": "yes", "final": True}]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h")
        with Replica(server) as replica:
            yield server
        assert "fault in Varsmith" not in replica.output


def counts(tenant, name, kind="ClusterVarLayer"):
    status = tenant.cluster.get(API, kind, name, tenant.name).get("status", {})
    return status.get("stacks"), status.get("ready")


def test_it_reaches_the_namespaces_that_it_selects_with_what_is_shared(cluster, work):
    prod, other = Tenant(cluster, labels={"env": "prod"}), Tenant(cluster)
    sources = [{"kind": "ConfigMap", "name": "regions"}]
    wide = cluster_layer("prod", namespaceSelector={"matchLabels": {"env": "prod"}}, varsFrom=sources, vars={"a": "1"})
    cluster.apply(shared(config_map("regions", region="north")), wide)
    for each in (prod, other):
        each.apply(config_map("regions", region="the tenant's"), layer("prod", selector={}, vars={"a": "2"}))
        each.apply(stack(targets=OUT))
    prod.holds({"region": "north", "a": "2"})
    other.holds({"a": "2"})
    assert prod.settles()["clusterLayers"] == ["prod"]
    cluster.apply(shared(config_map("regions", region="south")))
    prod.holds({"region": "south", "a": "2"})
    cluster.namespace(other.name, {"env": "prod"})
    other.holds({"region": "south", "a": "2"})
    prod.apply(stack("broken", varsFrom=[{"kind": "Secret", "name": "absent"}]))
    prod.eventually(lambda: (counts(prod, "prod"), counts(prod, "prod", "VarLayer")) == ((3, 2), (2, 1)))

    work.setenv(KUBECONFIG=cluster.kubeconfig, VARSMITH_KEY=None)
    assert "cluster layer prod" in work.run("explain", "app", "region", "-n", prod.name).out
    work.manifests(shared(config_map("regions", region="west")), name="change.yaml")
    assert "region" in work.run("plan", "app", "-n", prod.name, "-f", "change.yaml").out
    # One who may read only the namespace is told so, and is not shown values that lack the layer.
    prod.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "reader"}})
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "reader"}}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": f"{HOME}:varsmith:view"}
    prod.apply(rbac | {"roleRef": role, "subjects": [{"kind": "ServiceAccount", "name": "reader"}]})
    work.setenv(KUBECONFIG=cluster.kubeconfig_for(prod.name, "reader"))
    assert "cannot list ClusterVarLayers" in work.run("explain", "app", "-n", prod.name, code=1).text

    prod.delete("prod", "ClusterVarLayer")
    other.holds({"a": "2"})
    assert "removed ClusterVarLayer prod" in other.events("Settling")[0]


def test_only_what_is_labelled_is_shared(tenant):
    sources = [{"kind": "Secret", "name": "private", "optional": True}]
    tenant.cluster.apply(secret("private", password="planted-0b7e"), namespace=HOME)
    tenant.apply(cluster_layer("logins", namespaceSelector=in_namespaces(tenant.name), varsFrom=sources))
    tenant.apply(stack(targets=OUT))
    tenant.settles("Refused", "is not shared")
    tenant.cluster.apply(shared(secret("private", password="planted-0b7e")))
    tenant.holds({"password": "planted-0b7e"})
    outsider = Tenant(tenant.cluster)
    outsider.apply(stack(layers=["logins"], targets=OUT))
    outsider.settles("InvalidSpec", 'no layer "logins"')
    tenant.cluster.apply(secret("private", password="planted-0b7e"), namespace=HOME)
    tenant.settles("Refused", "is not shared")


def test_a_tenant_cannot_escape_a_final_value(tenant):
    tenant.apply(stack(vars={"encrypted": "no"}, targets=OUT))
    before = tenant.settles()["digest"]
    computed = [{"name": "zone", "computed": "${local.zone}", "final": True}]
    rails = {"namespaceSelector": in_namespaces(tenant.name), "vars": GUARD + computed, "locals": {"zone": "a"}}
    tenant.apply(cluster_layer("rails", **rails), layer("rails"))
    tenant.settles("CheckFailed", "is final in cluster layer rails")
    tenant.apply(stack(targets=OUT))
    tenant.holds({"encrypted": "yes", "zone": "a"})
    tenant.apply(layer("strong", priority=1000, vars={"encrypted": "no"}))
    for escape in ({"layers": ["rails", "strong"]}, {"pin": before}, {"locals": {"zone": "b"}}):
        tenant.apply(stack(targets=OUT, **escape))
        tenant.settles("CheckFailed", "is final in cluster layer rails")
    assert tenant.data() == {"encrypted": "yes", "zone": "a"}


def test_an_operator_for_some_namespaces_reads_them_only_if_asked(tmp_path):
    with Cluster(tmp_path) as cluster:
        served, other = Tenant(cluster), Tenant(cluster)
        install(cluster, namespaces=[served.name])
        assert not may(cluster, HOME, "list", "clustervarlayers.varsmith.dev")
        install(cluster, namespaces=[served.name], clusterLayers=True)
        assert not may(cluster, HOME, "get", "namespaces", name=other.name)
        sources = [{"kind": "ConfigMap", "name": "all"}]
        cluster.apply(shared(config_map("all", a="1")), cluster_layer("all", namespaceSelector={}, varsFrom=sources))
        with Replica(cluster) as replica:
            served.apply(stack(targets=OUT))
            served.holds({"a": "1"})
            assert {line["level"] for line in replica.lines} == {"info"}, replica.output


def test_a_project_in_files_has_them_too(work):
    sources = [{"kind": "ConfigMap", "name": "regions"}]
    wide = cluster_layer("prod", namespaceSelector={"matchLabels": {"env": "prod"}}, varsFrom=sources, vars=GUARD)
    documents = [wide, shared(config_map("regions", region="north")), stack(namespace="team")]
    work.manifests(*documents)
    assert "the labels of namespace team are not known" in work.run("resolve", "app", code=1).err
    for env, expected in [("prod", {"encrypted": "yes", "region": "north"}), ("dev", {})]:
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team", "labels": {"env": env}}}
        work.manifests(*documents, namespace)
        assert work.values("app") == expected
    work.manifests(cluster_layer("code", selector={}, module={"configMap": {"name": "module"}}), stack())
    assert "cannot refer to ConfigMap module" in work.run("check", code=1).text
