"""The operator over time and through faults: resyncs, kills, failover, and an API server that goes away."""

from threading import Event

import pytest
import yaml

from tests.providers.git.test_modules import GitServer
from tests.servers.hcp import HcpServer
from tests.servers.kube import Cluster
from tests.servers.operator import CHART, HOME, PATIENCE, Replica, Tenant, install
from tests.servers.programs import wait_until
from tests.support import config_map, layer, secret, stack, variables
from varsmith.providers.kubernetes.store import object_name

OUT = {"secret": {"name": "out"}}
VALUES = [{"kind": "ConfigMap", "name": "values"}]
LEASE = ("coordination.k8s.io/v1", "Lease")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h")
        yield server


@pytest.fixture
def hcp(tenant):
    with HcpServer() as server:
        tenant.apply(secret("token", token=server.token))
        server.workspace = server.add_workspace("prod")
        login = {"address": server.url, "tokenFrom": {"secretKeyRef": {"name": "token", "key": "token"}}}
        server.target = {"workspace": {"organization": "acme", "name": "prod"} | login}
        yield server


def serving(tenant, *more, **environment):
    return Replica(tenant.cluster, f"--namespace={tenant.name}", *more, **environment)


def test_the_standby_finishes_what_a_killed_leader_began(tenant, hcp):
    values = {f"v{number}": "1" for number in range(6)}
    with serving(tenant) as leader:
        leader.says("leading")
        with serving(tenant) as standby:
            standby.says("standing by")
            assert (standby.probe("readinessProbe"), standby.metrics["varsmith_leader"]) == (True, 0)
            hcp.fault("POST", "/vars", lambda _: leader.kill())  # once the variable is made, and before the answer
            tenant.apply(stack(vars=values, targets=[hcp.target, OUT]))
            leader.popen.wait(PATIENCE)
            assert 0 < len(hcp.values(hcp.workspace)) < len(values)
            assert tenant.cluster.get(*LEASE, object_name(f"{tenant.name}/app"), tenant.name)
            assert tenant.settles()["version"] == "v1"
            assert standby.metrics["varsmith_leader"] == 1
    assert hcp.values(hcp.workspace) == tenant.data() == values
    assert len(hcp.writes) == len(values)
    assert [lock["spec"] for lock in tenant.cluster.list(*LEASE, tenant.name)] == [{}]  # with no holder
    assert leader.lines[0]["message"] == standby.lines[0]["message"]  # which names the key


def test_a_stopped_leader_finishes_its_work_and_hands_over(tenant, hcp):
    reached, go_on = Event(), Event()
    hcp.fault("POST", "/vars", lambda _: (reached.set(), go_on.wait(PATIENCE)))
    with serving(tenant) as leader:
        tenant.apply(config_map("values", a="1", b="1"), stack(varsFrom=VALUES, targets=[hcp.target]))
        assert reached.wait(PATIENCE)
        leader.popen.terminate()
        leader.says("stopping")
        go_on.set()
        assert leader.popen.wait(PATIENCE) == 0
    assert tenant.settles()["version"] == "v1"
    assert tenant.cluster.get(*LEASE, "varsmith-operator", HOME) is None
    tenant.apply(config_map("values", a="2"))
    with serving(tenant) as successor:
        tenant.settles(saying="v2")
        assert hcp.values(hcp.workspace) == {"a": "2"}
        # A leader that finds another in its place must not go on.
        tenant.cluster.patch(*LEASE, "varsmith-operator", HOME, {"spec": {"holderIdentity": "another"}})
        assert successor.popen.wait(PATIENCE) == 1
    tenant.cluster.delete(*LEASE, "varsmith-operator", HOME)


def test_a_pod_outlasts_a_restart_of_the_api_server_and_a_new_token(tenant):
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "varsmith", "namespace": HOME}}
    with serving(tenant, as_pod=True) as operator:
        tenant.apply(config_map("values", a="1"), stack(varsFrom=VALUES, targets=[OUT]))
        tenant.settles()
        tenant.cluster.delete("v1", "ServiceAccount", "varsmith", HOME)  # which revokes its tokens
        tenant.cluster.apply(account)
        tenant.cluster.restart_apiserver()
        operator.says("the watches were refused")
        (operator.account / "token").write_text(tenant.cluster.token_for(HOME, "varsmith"))
        tenant.apply(config_map("values", a="2"), stack("new", vars={"b": "1"}, targets=[OUT]))
        tenant.holds({"a": "2", "b": "1"})
        tenant.apply(config_map("values", a="3"))
        tenant.holds({"a": "3", "b": "1"})
        assert operator.probe("livenessProbe")
        assert operator.lines  # each of them JSON
    tenant.cluster.delete(*LEASE, "varsmith-operator", HOME)


def test_a_leader_whose_watch_fails_for_good_makes_way(tenant):
    with serving(tenant) as operator:
        tenant.apply(layer("all", selector={}, vars={"a": "1"}), stack(targets=[OUT]))
        tenant.settles()
        tenant.cluster.delete("apiextensions.k8s.io/v1", "CustomResourceDefinition", "varlayers.varsmith.dev")
        try:
            assert operator.popen.wait(PATIENCE) == 1
        finally:
            tenant.cluster.apply(*yaml.safe_load_all((CHART / "crds/varsmith.yaml").read_text()))
    assert operator.lines[-1]["message"] == "stopped"
    assert tenant.cluster.get(*LEASE, "varsmith-operator", HOME) is None


def test_a_deleted_namespace_stops_neither_the_operator_nor_its_next_start(cluster):
    def serve():
        install(cluster, "narrow", namespaces=[doomed.name, other.name], interval="1h")

    def deliver(tenant, text):
        tenant.apply(stack(vars={"a": text}, targets=[OUT]))
        tenant.holds({"a": text})

    doomed, other = Tenant(cluster), Tenant(cluster)
    serve()
    with Replica(cluster, home="narrow") as operator:
        deliver(doomed, "1")
        doomed.settles()
        # What the namespace controller would do. The rights go first, as they may.
        cluster.delete("rbac.authorization.k8s.io/v1", "RoleBinding", "narrow:varsmith", doomed.name)
        doomed.delete()
        doomed.is_forgotten_by(operator)
        cluster.restart_apiserver()
        operator.says(f"status 403 for VarStacks in namespace {doomed.name}")
        deliver(other, "1")
    assert operator.popen.returncode == 0
    with Replica(cluster, home="narrow") as operator:
        deliver(other, "2")
        assert operator.probe("readinessProbe")
        serve()
        deliver(doomed, "2")


def test_a_resync_finds_remote_changes_and_otherwise_writes_nothing(tenant, hcp, work):
    def publish(name):
        work.write("../modules/main.tf", variables(**{name: 'default = ""'}))
        return work.commit(work / "../modules")

    def reconciliations():
        return operator.metrics["varsmith_reconcile_seconds_count"]

    def writes():
        counts = tenant.cluster.requests("POST", "PUT", "PATCH", "APPLY", "DELETE")
        del counts["PUT", "leases"]  # the leader's, and the API server's own
        return counts, len(hcp.writes), tenant.cluster.list(*LEASE, tenant.name)

    first = publish("a")
    with (
        GitServer(work.folder.parent, tls=True) as git,
        serving(tenant, "--interval=0.2s", GIT_SSL_CAINFO=git.ca_file) as operator,
    ):
        module = {"git": {"url": f"{git.url}/modules"}}
        tenant.apply(
            config_map("values", a="1", b="1"), stack(module=module, varsFrom=VALUES, targets=[OUT, hcp.target])
        )
        tenant.apply(stack("rival", vars={"c": "1"}, varsFrom=[{"kind": "Secret", "name": "absent"}]))
        tenant.settles()
        tenant.eventually(lambda: tenant.events("SourceMissing"))
        before, so_far = writes(), reconciliations()
        tenant.eventually(lambda: reconciliations() > so_far + 10)
        assert writes() == before

        hcp.set_variable(hcp.workspace, "a", "edited")
        tenant.eventually(lambda: hcp.values(hcp.workspace) == {"a": "1"})
        second = publish("b")
        tenant.holds({"b": "1"})

        def checkouts():
            return {path.name for path in operator.folder.glob("varsmith-git-*/git/*/*/*")} & {first, second}

        wait_until(lambda: checkouts() == {second}, "the old checkout to go", PATIENCE, tolerate=OSError)

        (work / "../modules/outside").symlink_to(work.write("private.tf", ""))
        publish("b")
        tenant.settles("Unavailable", "leads out of the repository")
    assert [path.name for path in operator.folder.iterdir()] == ["log"]
