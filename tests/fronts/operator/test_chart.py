"""The Helm chart, installed on a real API server, and the CRDs that it carries."""

import re

import pytest
import yaml

from tests.servers.kube import ApiError, Cluster
from tests.servers.operator import API, CHART, HOME, RESTRICTED, Replica, Tenant, helm, install
from tests.support import REPOSITORY, layer, stack
from varsmith import __version__
from varsmith.model.manifest.export import crds
from varsmith.providers.catalog import KINDS


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server)
        yield server


def may(cluster, home, verb, resource, namespace=None, name=None):
    resource, _, group = resource.partition(".")
    asked = {"verb": verb, "resource": resource, "group": group, "namespace": namespace, "name": name}
    review = {"spec": {"user": f"system:serviceaccount:{home}:varsmith", "resourceAttributes": asked}}
    return cluster.http.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", json=review).json()["status"][
        "allowed"
    ]


def test_the_chart_carries_this_versions_crds(work):
    stale = "run: varsmith schema --crds > charts/varsmith/crds/varsmith.yaml"
    assert (CHART / "crds/varsmith.yaml").read_text() == work.run("schema", "--crds").out, stale
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__
    assert helm(work.folder, "lint", "--strict", CHART).returncode == 0


@pytest.mark.parametrize(
    ("values", "told"),
    [
        ({"namespace": "a"}, "namespace"),
        ({"interval": "soon"}, "interval"),
        ({"settle": 1}, "settle"),
        ({"grace": "-1s"}, "grace"),
        ({"runnerNamespaces": [HOME]}, "read the key"),
    ],
)
def test_a_wrong_value_is_refused(tmp_path, values, told):
    done = helm(tmp_path, "template", "varsmith", CHART, f"--namespace={HOME}", **values)
    assert done.returncode
    assert told in done.stderr


def test_the_waits_reach_the_operator(tmp_path):
    for values, expected in [({}, ("1s", "30s")), ({"settle": "5s", "grace": "2m"}, ("5s", "2m"))]:
        rendered = helm(tmp_path, "template", "varsmith", CHART, **values).stdout
        assert re.search(r"- --settle=(.*)\n +- --grace=(.*)\n", rendered).groups() == expected


def test_every_field_has_a_description():
    def undescribed(schema, path):
        for name, field in (schema.get("items") or schema).get("properties", {}).items():
            yield from [] if field.get("description") else [f"{path}.{name}"]
            yield from undescribed(field, f"{path}.{name}")

    assert [
        path for crd in crds(KINDS) for path in undescribed(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "")
    ] == []


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ({"deletionPolicy": "orphan"}, "Unsupported value"),
        ({"varsFrom": [{"kind": "ConfigMap"}]}, "a ConfigMap source needs name"),
        ({"vars": [{"name": "a", "value": 1, "valueFrom": {"env": "A"}}]}, "oneOf"),
        ({"targets": [{"secret": {"name": "a"}, "job": {}}]}, "oneOf"),
        ({"targets": [{"job": {"approve": "yes"}}]}, "should match"),
        ({"layer": ["a"]}, "not declared in schema"),
    ],
)
def test_the_api_server_refuses_a_wrong_stack(cluster, spec, told):
    with pytest.raises(ApiError, match=told):
        cluster.apply(stack(**spec))


def test_the_api_server_keeps_every_kind_of_value(cluster):
    written = stack(vars={"a": None, "b": "null", "c": "", "d": [], "e": {}, "f": {"g": [None, 1.5, {"h": None}]}})
    assert cluster.apply(written)["spec"] == written["spec"]
    cluster.apply(layer("all", selector={}, priority=5))
    assert cluster.get(API, "VarLayer", "all")["spec"] == {"selector": {}, "priority": 5}


def test_the_pod_meets_the_restricted_standard_and_the_image_has_no_root(cluster):
    pod = cluster.get("apps/v1", "Deployment", "varsmith", HOME)["spec"]
    assert pod["replicas"] == 2
    strict = Tenant(cluster, labels=RESTRICTED)
    strict.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "varsmith"}})
    strict.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": pod["template"]["spec"]})
    # runAsNonRoot can only be checked against a number.
    assert re.findall(r"^USER (.*)", (REPOSITORY / "Dockerfile").read_text(), re.MULTILINE) == ["65532:65532"]


def test_the_cluster_wide_account_has_only_what_it_needs(cluster):
    assert may(cluster, HOME, "watch", "secrets")
    for verb, resource in [
        ("create", "pods"),
        ("list", "namespaces"),
        ("patch", "configmaps"),
        ("delete", "varstacks.varsmith.dev"),
        ("patch", "varlayers.varsmith.dev"),
        ("create", "rolebindings.rbac.authorization.k8s.io"),
        ("impersonate", "serviceaccounts"),
    ]:
        assert not may(cluster, HOME, verb, resource, "default"), (verb, resource)


def test_an_operator_for_some_namespaces_works_there_and_has_no_right_elsewhere(cluster):
    first, second, other = (Tenant(cluster) for _ in range(3))
    install(cluster, "narrow", namespaces=[first.name, second.name], rights={"jobs": False, "notify": False})
    for verb, resource, namespace in [
        ("get", "secrets", other.name),
        ("list", "secrets", "narrow"),
        ("list", "varstacks.varsmith.dev", None),
        ("create", "jobs.batch", first.name),
        ("patch", "terraforms.infra.contrib.fluxcd.io", first.name),
    ]:
        assert not may(cluster, "narrow", verb, resource, namespace), (verb, resource)
    # A broken aggregated API, as a failed metrics server leaves, must not keep the operator from starting.
    served = {"group": "broken.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    broken = {
        "apiVersion": "apiregistration.k8s.io/v1",
        "kind": "APIService",
        "metadata": {"name": "v1.broken.example.com"},
    }
    cluster.apply(broken | {"spec": served | {"service": {"namespace": "narrow", "name": "absent"}}})
    with Replica(cluster, home="narrow") as replica:
        for tenant in (other, first, second):
            tenant.apply(stack(vars={"a": "1"}, targets=[{"secret": {"name": "out"}}]))
        for tenant in (first, second):
            tenant.settles()
        assert other.stack()["status"] == {"observedGeneration": -1}
        assert {line["level"] for line in replica.lines} == {"info"}, replica.output
    assert replica.popen.returncode == 0


def test_an_operator_without_its_rights_says_so_and_ends(cluster, work):
    tenant = Tenant(cluster)
    tenant.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody"}})
    work.setenv(KUBECONFIG=cluster.kubeconfig_for(tenant.name, "nobody"))
    assert "cannot list VarStacks in all namespaces" in work.spawn("operator", code=1).err
