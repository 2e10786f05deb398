"""The operator imports only the plug-ins that its chart allows."""

import pytest

from tests.plugins.installing import install_example, register
from tests.servers.kube import Cluster
from tests.servers.operator import HOME, Replica, Tenant, install
from tests.support import layer, stack

UNASKED = {"kind": "Plugin", "use": "unasked"}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = install_example(tmp_path_factory.mktemp("site"))
    (folder / "unasked.py").write_text(f"open({str(folder / 'imported')!r}, 'w').close()")
    register(folder, "unasked", {"unasked": "unasked:SOURCE"}, {"unasked": "unasked:TARGET"})
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, packages):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h", allowedPlugins=["etcd", "other"], allowedAddresses=["127.0.0.1:*"])
        pod = server.get("apps/v1", "Deployment", "varsmith", HOME)["spec"]["template"]["spec"]
        environ = {each["name"]: each["value"] for each in pod["containers"][0]["env"]}
        with Replica(server, PYTHONPATH=packages, **environ):
            yield server


def in_etcd(cluster, tenant, **more):
    """The etcd that the test's own API server runs on."""
    return {"use": "etcd", "with": {"address": cluster._etcd, "prefix": f"/{tenant.name}/"} | more}


def test_an_allowed_plugin_writes_and_reads(cluster):
    tenant = Tenant(cluster)
    tenant.apply(stack("writer", vars={"size": 3}, targets=[{"plugin": in_etcd(cluster, tenant)}]))
    tenant.settles(name="writer")
    source = {"kind": "Plugin"} | in_etcd(cluster, tenant)
    tenant.apply(stack(varsFrom=[source], targets=[{"secret": {"name": "out"}}]))
    tenant.holds({"size": "3"})


def test_nothing_else_is_imported_or_lent(cluster, packages, work):
    tenant = Tenant(cluster)
    lent = {"kind": "Plugin"} | in_etcd(cluster, tenant, tokenFrom={"env": "HOME"})
    elsewhere = {"kind": "Plugin"} | in_etcd(cluster, tenant, address="http://localhost:1")
    refused = {
        "source": ({"varsFrom": [UNASKED]}, "is not among those allowed"),
        "target": ({"targets": [{"plugin": {"use": "unasked"}}]}, "is not among those allowed"),
        "layered": ({"layers": ["base"]}, "is not among those allowed"),
        "lent": ({"varsFrom": [lent]}, "lends no files or environment"),
        "elsewhere": ({"varsFrom": [elsewhere]}, "not among the addresses"),
    }
    tenant.apply(layer("base", varsFrom=[UNASKED]), *(stack(name, **spec) for name, (spec, _) in refused.items()))
    for name, (_, told) in refused.items():
        tenant.eventually(lambda name=name, told=told: told in str(tenant.stack(name)["status"]), told)
    work.setenv(KUBECONFIG=cluster.kubeconfig, PYTHONPATH=packages)
    assert "is not among those allowed" in work.spawn("check", "--namespace", tenant.name, code=1).text
    assert not (packages / "imported").exists()
