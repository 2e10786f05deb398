"""The operator starts from a stack's objects as it left them, and loses nothing when they have changed unheard."""

from contextlib import contextmanager

import pytest

from tests.servers.kube import Cluster
from tests.servers.operator import API, HOME, Replica, install
from tests.support import config_map, stack
from varsmith.providers.kubernetes.store import object_name

LEASE = ("coordination.k8s.io/v1", "Lease")
ROLE = ("rbac.authorization.k8s.io/v1", "ClusterRole", f"{HOME}:varsmith", None)
VALUES = [{"kind": "ConfigMap", "name": "values"}]
OUT = [{"secret": {"name": "out"}}]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h")
        yield server


@contextmanager
def withholding(cluster, verb):
    """That verb, for stacks and Secrets."""
    rules = cluster.get(*ROLE)["rules"]
    fewer = [
        rule | {"verbs": [each for each in rule["verbs"] if each != verb]}
        if rule["resources"] in (["varstacks"], ["secrets"])
        else rule
        for rule in rules
    ]
    cluster.patch(*ROLE, {"rules": fewer})
    try:
        yield
    finally:
        cluster.patch(*ROLE, {"rules": rules})


@pytest.fixture
def app(tenant):
    """A delivered stack, under an operator that hears of ConfigMaps, but no longer of stacks and Secrets."""
    cluster = tenant.cluster
    tenant.apply(config_map("values", a="1"), stack(varsFrom=VALUES, targets=OUT))
    with withholding(cluster, "watch"), Replica(cluster, f"--namespace={tenant.name}") as operator:
        tenant.settles()
        with withholding(cluster, "list"):
            yield object_name(f"{tenant.name}/app")
    assert "fault in Varsmith" not in operator.output


@pytest.fixture
def cli(cluster, tenant, work):
    work.setenv(KUBECONFIG=cluster.kubeconfig, VARSMITH_KEY=None)
    return lambda *words, **options: work.run(*words, "--namespace", tenant.name, **options)


def test_a_delivery_reads_only_the_stack_and_leaves_its_lock_free(tenant, app):
    before = tenant.cluster.requests("GET")
    tenant.apply(config_map("values", a="2"))
    tenant.eventually(lambda: any("v2" in each for each in tenant.events("Delivered")))
    made = tenant.cluster.requests("GET") - before
    assert (made["GET", "varstacks"], made["GET", "secrets"]) == (1, 0)
    lock = tenant.cluster.get(*LEASE, app, tenant.name)
    assert lock["spec"] == {}
    assert [each["uid"] for each in lock["metadata"]["ownerReferences"]] == [tenant.secret(app)["metadata"]["uid"]]


def test_versions_that_a_command_has_made_meanwhile_are_kept(tenant, app, cli, work):
    work.manifests(stack(namespace=tenant.name, vars={"a": "by hand"}, targets=OUT))
    work.apply("--store", "kubernetes")
    tenant.apply(config_map("values", a="3"))
    tenant.settles(saying="v3 ")
    assert '"by hand" -> "3"' in cli("diff", "app@v2", "app@v3").out
    assert tenant.events("DeliveryFailed") == tenant.events("CheckFailed") == []


def test_a_lock_that_another_has_taken_meanwhile_holds(tenant, app):
    held = {"holderIdentity": "another", "leaseDurationSeconds": 60, "renewTime": "2999-01-01T00:00:00.000000Z"}
    tenant.cluster.patch(*LEASE, app, tenant.name, {"spec": held})
    tenant.apply(config_map("values", a="2"))
    tenant.settles("Locked")
    assert tenant.data() == {"a": "1"}
    tenant.cluster.delete(*LEASE, app, tenant.name)
    tenant.holds({"a": "2"})


@pytest.mark.parametrize(
    ("spec", "reason", "data"),
    [({"suspend": True}, "Suspended", {"a": "1"}), ({"values": {"b": "1"}}, "Reconciled", {"a": "2", "b": "1"})],
)
def test_a_stack_that_was_edited_unheard_is_taken_as_it_is(tenant, app, spec, reason, data):
    tenant.cluster.patch(API, "VarStack", "app", tenant.name, {"spec": spec})
    tenant.apply(config_map("values", a="2"))
    tenant.settles(reason)
    assert tenant.data() == data
    assert len(tenant.events("Delivered")) == (1 if reason == "Suspended" else 2)


def test_a_secret_that_was_edited_unheard_keeps_what_is_anothers(tenant, app):
    tenant.edit(theirs="kept")
    tenant.apply(config_map("values", a="2"))
    tenant.holds({"a": "2", "theirs": "kept"})


@pytest.mark.parametrize("value", ["1", "2"])
def test_a_secret_that_was_deleted_unheard_comes_back_whole(tenant, app, value):
    tenant.apply(config_map("values", a="1", b="1"))
    tenant.settles(saying="v2 ")
    tenant.delete("out", "Secret")
    tenant.delete("values", "ConfigMap")  # so that even the same values are a reason to look
    tenant.apply(config_map("values", a=value, b="1"))
    tenant.holds({"a": value, "b": "1"})
