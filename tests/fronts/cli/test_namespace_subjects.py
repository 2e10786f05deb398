"""Folders and previews, where the stacks come from a cluster."""

import pytest

from tests.servers.kube import Cluster
from tests.servers.operator import Tenant
from tests.support import stack, variables


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        yield server


@pytest.fixture
def namespace(cluster, work):
    work.setenv(KUBECONFIG=cluster.kubeconfig)
    work.write("crds.yaml", work.run("schema", "--crds").out)
    cluster.kubectl("apply", "--server-side", "-f", work / "crds.yaml")
    cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
    name = Tenant(cluster).name
    cluster.kubectl("apply", "-n", name, "-f", work.manifests(stack(vars={"size": "held"}), name="held.yaml"))
    return name


def test_a_folder_is_not_taken_for_the_namespaces_only_stack(work, namespace, monkeypatch):
    work.write("module/main.tf", variables(size='default = "folder"'))
    assert work.values("-n", namespace) == {"size": "held"}
    assert work.values("-n", namespace, "module") == {"size": "folder"}
    monkeypatch.chdir(work / "module")
    assert work.values("-n", namespace) == {"size": "folder"}
    assert '"folder"' in work.run("explain", "-n", namespace, "size").out
    assert work.values("-n", namespace, "app") == {"size": "held"}


def test_exec_may_preview_and_apply_may_not(work, namespace):
    work.manifests(stack(vars={"size": "next"}), name="next.yaml")
    preview = ("-n", namespace, "-f", "next.yaml")
    assert "next" in work.spawn("exec", *preview, "--", "sh", "-c", 'cat "$VARSMITH_VAR_FILE"').out
    assert "does not take -f with -n" in work.apply(*preview, code=1).err


def test_a_stack_and_a_folder_are_checked_together(work, namespace):
    work.write("module/main.tf", variables(size="default = 1"))
    checked = work.run("check", "-n", namespace, "app", "module", "--format", "json").json["checked"]
    assert checked == [f"{namespace}/app", "module"]
