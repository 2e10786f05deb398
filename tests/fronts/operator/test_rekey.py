"""The operator's key, changed as its page says."""

from tests.servers.kube import Cluster
from tests.servers.operator import HOME, Replica, Tenant, data_of, install
from tests.support import config_map, secret, stack, variables

NEW_KEY = "a-new-key-for-the-operator"
KEYS = [{"kind": "Secret", "name": "keys"}]


def test_a_new_key_makes_no_version_job_or_value_and_keeps_a_pin_and_an_approval(tmp_path, work):
    def pinned(size, **spec):
        return stack("pinned", vars={"size": size}, varsFrom=KEYS, targets=[{"secret": {"name": "out"}}], **spec)

    def runner(**job):
        return stack("runner", module={"configMap": {"name": "module"}}, varsFrom=KEYS, targets=[{"job": job}])

    def end_job(count):
        tenant.eventually(lambda: len(cluster.list("v1", "Pod", tenant.name)) == count)
        for pod in cluster.list("v1", "Pod", tenant.name):
            ended = {"status": {"phase": "Succeeded"}}
            cluster.patch("v1", "Pod", pod["metadata"]["name"], tenant.name, ended, "status")

    def picture():
        return (
            [(status["version"], status["digest"]) for status in (tenant.settles(name=name) for name in names)],
            [job["metadata"]["uid"] for job in cluster.list("batch/v1", "Job", tenant.name)],
            len(cluster.list("v1", "Secret", tenant.name, "varsmith.dev/store=version")),
            tenant.data(),
        )

    def looks_at_all(operator):
        tenant.eventually(lambda: operator.metrics.get('varsmith_reconciles_total{reason="Reconciled"}', 0) >= 6)
        assert [name for name in operator.metrics if name.startswith("varsmith_reconciles_total")] == [
            'varsmith_reconciles_total{reason="Reconciled"}'
        ]

    names = ("pinned", "runner")
    with Cluster(tmp_path / "cluster") as cluster:
        install(cluster, interval="0.5s")
        cluster.start_controllers()
        tenant, home = Tenant(cluster), Tenant(cluster, HOME)
        work.setenv(KUBECONFIG=cluster.kubeconfig, VARSMITH_KEY=None)
        with Replica(cluster):
            tenant.apply(secret("keys", key="s3cret"), config_map("module", **{"main.tf": variables(key="")}))
            tenant.apply(pinned("1"), runner())
            tenant.apply(pinned("2", pin=tenant.settles(name="pinned")["digest"]))
            end_job(1)
            tenant.apply(runner(approve=tenant.settles("AwaitingApproval", name="runner")["digest"]))
            end_job(2)
            before = picture()
        assert before[-1] == {"size": "1", "key": "s3cret"}

        old_key = data_of(home.secret("varsmith-key"))["key"]
        home.edit("varsmith-key", key=NEW_KEY, previous=old_key)
        with Replica(cluster) as operator:
            looks_at_all(operator)
            assert picture() == before
            work.run("rekey", "-n", tenant.name)
        home.edit("varsmith-key", previous=None)
        with Replica(cluster) as operator:
            looks_at_all(operator)
            assert picture() == before
            tenant.edit("keys", key="changed")
            tenant.holds({"size": "1", "key": "changed"})
            tenant.settles("Progressing", name="runner")
        assert "s3cret" in work.run("diff", "pinned@v1", "pinned", "--show-sensitive", "-n", tenant.name, code=None).out
