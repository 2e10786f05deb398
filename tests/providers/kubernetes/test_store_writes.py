"""The Kubernetes store lists a new version with the apply's last write, and loses none if that never comes."""

from tests.servers.kube import Cluster
from tests.servers.operator import Tenant
from tests.support import stack
from varsmith.providers.kubernetes.client import KubernetesClient


def test_a_version_takes_one_write_of_the_head_and_outlives_its_loss(work, tmp_path_factory, monkeypatch):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        tenant = Tenant(cluster)
        work.setenv(KUBECONFIG=cluster.kubeconfig)

        def apply(size, code=0):
            work.manifests(stack(namespace=tenant.name, vars={"size": size}, targets=[{"secret": {"name": "out"}}]))
            work.apply("--store", "kubernetes", code=code)

        def die(*_):
            raise KeyboardInterrupt

        apply("1")
        before = cluster.requests("PUT")["PUT", "secrets"]
        apply("2")
        assert cluster.requests("PUT")["PUT", "secrets"] == before + 1
        with monkeypatch.context() as patches:
            patches.setattr(KubernetesClient, "replace", die)
            apply("lost", code=1)
        assert tenant.data() == {"size": "lost"}
        apply("4")
        assert "lost" in work.run("diff", "app@v3", "app@v4", "--store", "kubernetes").out
