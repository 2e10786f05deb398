"""From each release's chart, CRDs, stacks and history to today's."""

import sys

from tests.product.test_release import output, python  # noqa: F401
from tests.providers.kubernetes.test_job_target import AUTO, MODULE, Team
from tests.servers.kube import Cluster
from tests.servers.operator import API, CHART, HOME, Replica, Tenant, helm, install
from tests.support import config_map, layer, secret, stack


def test_an_upgrade_writes_to_no_target_and_starts_no_job(python, tmp_path, work):  # noqa: F811
    source = python.parents[2] / "source"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    output(*pip, "--constraint", source / "constraints.txt", f"{source}[operator]")
    with Cluster(tmp_path) as cluster:
        team = Team.__new__(Team)
        Tenant.__init__(team, cluster)
        helm_values = {"interval": "0.5s", "runnerNamespaces": [team.name]}
        installed = helm(
            tmp_path,
            "install",
            "varsmith",
            source / "charts/varsmith",
            f"--namespace={HOME}",
            "--create-namespace",
            f"--kubeconfig={cluster.kubeconfig}",
            **helm_values,
        )
        assert installed.returncode == 0, installed.stderr
        cluster.start_controllers()
        with Replica(cluster, command=[python, "-m", "varsmith"]):
            sources = [{"kind": "Secret", "name": "keys"}]
            team.apply(config_map("module", **{"main.tf": MODULE}), secret("keys", key="k"))
            team.apply(layer("all", selector={}, vars={"size": 2}, varsFrom=sources))
            team.apply(stack(targets=[{"secret": {"name": "out"}}]), team.app("applied", AUTO), team.app("planned"))
            team.end(1, "applied")
            team.end(1, "planned")
            reasons = {"app": "Reconciled", "applied": "Reconciled", "planned": "AwaitingApproval"}
            statuses = {name: team.settles(reason, name=name) for name, reason in reasons.items()}

        def versions():
            found = [*cluster.list("v1", "Secret", team.name), *cluster.list("batch/v1", "Job", team.name)]
            return {each["metadata"]["name"]: each["metadata"]["resourceVersion"] for each in found}

        before = versions()
        applied = cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f", str(CHART / "crds"))
        assert applied.returncode == 0, applied.stderr
        install(cluster, **helm_values)
        with Replica(cluster) as replica:
            team.eventually(lambda: cluster.get(API, "VarLayer", "all", team.name).get("status", {}).get("stacks") == 3)
            team.eventually(lambda: replica.metrics["varsmith_reconcile_seconds_count"] >= 9)
            assert versions() == before
            for name, reason in reasons.items():
                status = team.settles(reason, name=name)
                for field in ("version", "digest", "lastTransitionTime"):
                    assert status[field] == statuses[name][field]
            team.apply(secret("keys", key="new"), manager="rotator")
            assert team.settles(saying="v2")
            work.setenv(KUBECONFIG=cluster.kubeconfig)
            told = work.run("history", "app", "-n", team.name, "--variable", "key").out
            assert (f"  ~key: Secret {team.name}/keys, by rotator\n" in told, "  +key\n" in told) == (True, True)
