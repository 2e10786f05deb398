"""What the chart offers a platform team beside the operator itself."""

import pytest
import yaml

from tests.servers.kube import Cluster
from tests.servers.operator import CHART, HOME, Tenant, helm, install
from tests.servers.programs import wait_until

DIGEST = "sha256:" + "ab" * 32
AFFINITY = {
    "nodeAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {
            "nodeSelectorTerms": [{"matchExpressions": [{"key": "pool", "operator": "Exists"}]}]
        }
    }
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(
            server,
            image={"digest": DIGEST},
            priorityClassName="platform",
            affinity=AFFINITY,
            podLabels={"team": "infra", "app.kubernetes.io/name": "other"},
            serviceAccount={"annotations": {"example.com/role": "operator"}},
        )
        server.start_controllers("clusterrole-aggregation")
        yield server


def rendered(folder, **values):
    done = helm(folder, "template", "varsmith", CHART, **values)
    assert done.returncode == 0, done.stderr
    return {each["kind"]: each for each in yaml.safe_load_all(done.stdout) if each}


def test_the_pods_settings_reach_the_cluster(cluster):
    pod = cluster.get("apps/v1", "Deployment", "varsmith", HOME)["spec"]["template"]
    assert pod["spec"]["containers"][0]["image"] == f"varsmith@{DIGEST}"
    assert (pod["spec"]["priorityClassName"], pod["spec"]["affinity"]) == ("platform", AFFINITY)
    assert pod["metadata"]["labels"]["team"] == "infra"
    budget = cluster.get("policy/v1", "PodDisruptionBudget", "varsmith", HOME)["spec"]
    assert budget["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    account = cluster.get("v1", "ServiceAccount", "varsmith", HOME)
    assert account["metadata"]["annotations"]["example.com/role"] == "operator"


def test_only_those_who_can_create_pods_can_write_stacks(cluster):
    tenant, rbac = Tenant(cluster), "rbac.authorization.k8s.io"
    for role in ("view", "edit", "admin"):
        binding = {"apiVersion": f"{rbac}/v1", "kind": "RoleBinding", "metadata": {"name": role}}
        reference = {"apiGroup": rbac, "kind": "ClusterRole", "name": role}
        tenant.apply(binding | {"roleRef": reference, "subjects": [{"kind": "User", "name": role}]})

    def may(user, verb, resource, subresource=""):
        asked = {"verb": verb, "group": "varsmith.dev", "resource": resource, "subresource": subresource}
        review = {"spec": {"user": user, "resourceAttributes": asked | {"namespace": tenant.name}}}
        reply = cluster.http.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", json=review)
        return reply.json()["status"]["allowed"]

    wait_until(lambda: may("admin", "create", "varlayers") and may("view", "list", "varstacks"), "the aggregation")
    assert may("edit", "create", "varstacks")
    assert not may("view", "create", "varstacks")
    assert not may("admin", "patch", "varstacks", "status")
    assert not may("admin", "create", "clustervarlayers")


def test_what_is_optional_is_made_only_where_it_serves(tmp_path):
    narrow = rendered(tmp_path, namespaces=["a"], replicas=1)
    assert not {"ClusterRole", "ClusterRoleBinding", "PodDisruptionBudget", "ServiceMonitor"} & narrow.keys()
    asked = rendered(tmp_path, namespaces=["a"], userRoles=True, serviceMonitor={"enabled": True, "labels": {"a": "b"}})
    assert "ClusterRole" in asked
    monitor, service = asked["ServiceMonitor"], asked["Service"]
    assert monitor["metadata"]["labels"]["a"] == "b"
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
