"""The operator's history names the object that changed each variable, and its field manager."""

import time

import pytest

from tests.fronts.operator.test_sets import stack_set
from tests.providers.kubernetes.test_job_target import Team
from tests.servers.kube import Cluster
from tests.servers.operator import API, HOME, Replica, Tenant, cluster_layer, install, shared
from tests.support import config_map, layer, secret, stack, variables

OUT = [{"secret": {"name": "out"}}]
SOURCES = [{"kind": "ConfigMap", "name": "plain"}, {"kind": "Secret", "name": "keys"}]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h", settle="0.2s", grace="0s", rights={"sets": True})
        server.start_controllers()
        with Replica(server) as replica:
            yield server
        assert "fault in Varsmith" not in replica.output


class Audit:
    def __init__(self, work, tenant):
        self.work, self.tenant, self.seen = work, tenant, 0
        work.setenv(KUBECONFIG=tenant.cluster.kubeconfig, VARSMITH_KEY="")  # any use of the key would fail

    def events(self, *words):
        found = self.work.run("history", "-n", self.tenant.name, "--format", "json", *words).json["events"]
        return [each for each in found if each["action"] != "backup"]

    def next(self):
        """The causes of the next event."""
        self.seen += 1
        found = self.tenant.eventually(lambda: len(events := self.events()) >= self.seen and events, "an event")
        assert len(found) == self.seen
        return {
            (each["kind"], each["name"], "deleted" if each["deleted"] else each["manager"]): [
                change["name"] for change in each["changes"]
            ]
            for each in found[0]["causes"]
        }

    def patch(self, kind, name, manager, **patch):
        api = "v1" if kind in ("ConfigMap", "Secret") else API
        self.tenant.cluster.patch(api, kind, name, self.tenant.name, patch, manager=manager)


@pytest.fixture
def audit(work, tenant):
    return Audit(work, tenant)


def next_second():
    """Kubernetes dates a write to the second."""
    time.sleep(1.05)


def test_each_edit_is_put_down_to_its_object_and_manager(tenant, audit, work):
    tenant.apply(config_map("plain", zone="a", size="shadowed"), secret("keys", token="first-token"))
    tenant.apply(layer("all", selector={}, values={"version": "1"}, vars={"tier": "x"}, varsFrom=SOURCES))
    tenant.apply(stack(labels={"env": "prod"}, vars={"size": "1"}, targets=OUT), manager="creator")
    assert audit.next() == {("VarStack", "app", "creator"): ["size", "tier", "token", "version", "zone"]}

    # Edits that change nothing are no cause of a later change, even of the same variable.
    audit.patch("ConfigMap", "plain", "bystander", data={"size": "still shadowed"})
    audit.patch("VarStack", "app", "bystander", metadata={"labels": {"team": "x"}})
    audit.patch("VarStack", "app", "resizer", spec={"vars": [{"name": "size", "value": "2"}]})
    assert audit.next() == {("VarStack", "app", "resizer"): ["size"]}
    audit.patch("ConfigMap", "plain", "mover", data={"zone": "b"})
    assert audit.next() == {("ConfigMap", "plain", "mover"): ["zone"]}
    audit.patch("Secret", "keys", "rotator", stringData={"token": "second-token"})
    assert audit.next() == {("Secret", "keys", "rotator"): ["token"]}
    audit.patch("VarStack", "app", "bystander", spec={"suspend": True})
    audit.patch("VarLayer", "all", "upgrader", spec={"values": {"version": "2"}})
    audit.patch("VarLayer", "all", "tuner", spec={"vars": [{"name": "tier", "value": "y"}]})
    audit.patch("ConfigMap", "plain", "adder", data={"extra": "1"})
    audit.patch("VarStack", "app", "bystander", spec={"suspend": False})
    assert audit.next() == {
        ("VarLayer", "all", "upgrader"): ["version"],
        ("VarLayer", "all", "tuner"): ["tier"],
        ("ConfigMap", "plain", "adder"): ["extra"],
    }
    # The value that now wins has not changed: its rival has gone.
    audit.patch("VarStack", "app", "remover", spec={"vars": []})
    assert audit.next() == {("VarStack", "app", "remover"): ["size"]}

    text = work.run("history", "-A", "-l", "env=prod", "--since", "7d", "--variable", "version").out
    assert f"  ~version: VarLayer {tenant.name}/all, by upgrader\n" in text
    assert "tuner" not in text
    assert "-token" not in work.run("history", "-A").text + work.run("history", "-A", "--format", "json").text
    assert "by upgrader" in work.run("history", "app", "-n", tenant.name).out


def test_a_removed_key_names_a_manager_only_where_kubernetes_tells(tenant, audit):
    tenant.apply(config_map("plain", a="1", b="1", c="1"), secret("keys", token="t"), manager="gitops")
    tenant.apply(stack(varsFrom=[each | {"optional": True} for each in SOURCES], targets=OUT))
    audit.next()
    next_second()
    audit.patch("ConfigMap", "plain", "patcher", data={"a": None})
    assert audit.next() == {("ConfigMap", "plain", None): ["a"]}
    tenant.apply(config_map("plain", c="1"), manager="gitops")
    assert audit.next() == {("ConfigMap", "plain", "gitops"): ["b"]}
    tenant.cluster.delete("v1", "Secret", "keys", tenant.name)
    assert audit.next() == {("Secret", "keys", "deleted"): ["token"]}
    tenant.apply(secret("keys", token="t"), manager="syncer")
    assert audit.next() == {("Secret", "keys", "syncer"): ["token"]}
    audit.patch("VarStack", "app", "rewirer", spec={"varsFrom": [SOURCES[0] | {"varsKeys": ["c:d"]}]})
    assert audit.next() == {("VarStack", "app", "rewirer"): ["c", "d", "token"]}


def test_why_a_layer_comes_and_goes(tenant, audit):
    def canary(ring):
        return layer("canary", selector={"matchLabels": {"ring": ring}}, priority=1, values={"version": "2"})

    tenant.apply(layer("all", selector={}, values={"version": "1"}), stack(labels={"ring": "a"}, targets=OUT))
    audit.next()
    audit.patch("VarStack", "app", "bystander", metadata={"labels": {"team": "x"}})
    tenant.apply(canary("a"), manager="author")
    assert audit.next() == {("VarLayer", "canary", "author"): ["version"]}
    audit.patch("VarStack", "app", "labeller", metadata={"labels": {"ring": "b"}})
    assert audit.next() == {("VarStack", "app", "labeller"): ["version"]}
    audit.patch("VarLayer", "canary", "widener", spec={"selector": {"matchLabels": {"ring": "b"}}})
    assert audit.next() == {("VarLayer", "canary", "widener"): ["version"]}
    audit.patch("VarLayer", "all", "ranker", spec={"priority": 5})
    assert audit.next() == {("VarLayer", "all", "ranker"): ["version"]}
    tenant.delete("all", "VarLayer")
    assert audit.next() == {("VarLayer", "all", "deleted"): ["version"]}


def test_a_computed_value_is_changed_by_what_it_reads(tenant, audit):
    tenant.apply(config_map("plain", zone="a"), layer("all", selector={}, locals={"prefix": "p"}))
    computed = {"host": "${local.prefix}-${var.zone}-${label.env}"}
    tenant.apply(stack(labels={"env": "prod"}, computed=computed, varsFrom=SOURCES[:1], targets=OUT))
    audit.next()
    audit.patch("ConfigMap", "plain", "mover", data={"zone": "b"})
    assert audit.next() == {("ConfigMap", "plain", "mover"): ["host", "zone"]}
    audit.patch("VarLayer", "all", "namer", spec={"locals": {"prefix": "q"}})
    assert audit.next() == {("VarLayer", "all", "namer"): ["host"]}
    audit.patch("VarStack", "app", "labeller", metadata={"labels": {"env": "dev"}})
    assert audit.next() == {("VarStack", "app", "labeller"): ["host"]}


def test_a_pin_a_module_a_repair_and_a_deletion(tenant, audit):
    tenant.apply(config_map("plain", zone="a"), config_map("module", **{"main.tf": variables(zone="")}))
    module = {"configMap": {"name": "module"}}
    tenant.apply(stack(module=module, varsFrom=SOURCES[:1], targets=OUT, deletionPolicy="delete"))
    audit.next()
    first = audit.events()[0]["digest"]
    audit.patch("ConfigMap", "plain", "mover", data={"zone": "b"})
    audit.next()
    audit.patch("VarStack", "app", "pinner", spec={"pin": first})
    assert audit.next() == {("VarStack", "app", "pinner"): ["zone"]}
    next_second()
    audit.patch("ConfigMap", "module", "coder", data={"main.tf": variables(zone="type = string")})
    assert audit.next() == {("ConfigMap", "module", "coder"): []}
    tenant.edit(zone="by hand")
    assert audit.next() == {}
    assert audit.events("--variable", "zone")[0]["writes"] == [f"secret {tenant.name}/out: revert zone"]
    tenant.delete()
    assert audit.next() == {("VarStack", "app", "deleted"): []}


def test_a_sets_stack_is_changed_by_the_set(tenant, audit):
    tenant.apply(stack_set("prod", values={"version": "1"}), manager="author")
    assert audit.next() == {("VarStackSet", "app", "author"): ["env", "version"]}
    audit.patch("VarStackSet", "app", "upgrader", spec={"template": {"values": {"version": "2"}}})
    assert audit.next() == {("VarStackSet", "app", "upgrader"): ["version"]}
    audit.patch("VarStack", "app-prod", "tinkerer", spec={"vars": [{"name": "extra", "value": "1"}]})
    assert audit.next() == {("VarStack", "app-prod", "tinkerer"): ["extra"]}


def test_one_edit_of_a_cluster_layer_is_found_in_every_namespace(cluster, work):
    first, second = Tenant(cluster, labels={"audited": "yes"}), Tenant(cluster)
    audits = [Audit(work, first), Audit(work, second)]
    wide = {"namespaceSelector": {"matchLabels": {"audited": "yes"}}, "varsFrom": SOURCES[:1], "values": {"wide": "1"}}
    cluster.apply(shared(config_map("plain", zone="a")), cluster_layer("audited", **wide))
    for audit in audits:
        audit.tenant.apply(stack(labels={"env": "wide"}, values={"own": "1"}, targets=OUT))
        audit.next()
    cluster.namespace(second.name, {"audited": "yes"})
    assert audits[1].next() == {("Namespace", second.name, None): ["wide", "zone"]}
    cluster.patch("v1", "ConfigMap", "plain", HOME, {"data": {"zone": "b"}}, manager="mover")
    assert [audit.next() for audit in audits] == [{("ConfigMap", "plain", "mover"): ["zone"]}] * 2
    assert audits[0].events()[0]["causes"][0]["namespace"] == HOME
    cluster.patch(API, "ClusterVarLayer", "audited", None, {"spec": {"values": {"wide": "2"}}}, manager="platform")
    assert [audit.next() for audit in audits] == [{("ClusterVarLayer", "audited", "platform"): ["wide"]}] * 2
    second.delete()
    second.is_gone()

    for words in (["-A"], ["--store", "kubernetes"]):
        text = work.run("history", *words, "-l", "env=wide", "--variable", "wide").out
        assert text.count("  ~wide: ClusterVarLayer audited, by platform\n") == 2
        assert f"{second.name}/app" in text

    # One who may read a single namespace gets that, and no tenant can speak for another.
    first.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "reader"}})
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "reader"}}
    rules = [{"apiGroups": ["", "varsmith.dev"], "resources": ["secrets", "varstacks"], "verbs": ["list"]}]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "reader"}
    binding = {"kind": "RoleBinding", "roleRef": role, "subjects": [{"kind": "ServiceAccount", "name": "reader"}]}
    first.apply(rbac | {"kind": "Role", "rules": rules}, rbac | binding)
    (head,) = cluster.list("v1", "Secret", second.name, "varsmith.dev/store=head")
    metadata = {field: head["metadata"][field] for field in ("name", "labels")}
    first.apply(head | {"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    work.setenv(KUBECONFIG=cluster.kubeconfig_for(first.name, "reader"))
    assert "-n NAMESPACE" in work.run("history", "-A", code=1).err
    ran = work.run("history", "-n", first.name)
    assert ("belongs elsewhere" in ran.err, "by platform" in ran.out, second.name in ran.out) == (True, True, False)


def test_an_approved_version_keeps_the_cause_of_its_plan(tenant, audit):
    def job(**fields):
        return [{"job": fields}]

    team = Team.__new__(Team)
    Tenant.__init__(team, tenant.cluster, tenant.name)
    tenant.apply(config_map("plain", zone="a"), config_map("module", **{"main.tf": variables(zone="")}))
    tenant.apply(stack(module={"configMap": {"name": "module"}}, varsFrom=SOURCES[:1], targets=job(approve="auto")))
    team.end(1)
    audit.next()
    audit.patch("VarStack", "app", "bystander", spec={"targets": job()})
    audit.patch("ConfigMap", "plain", "mover", data={"zone": "b"})
    team.end(2)
    assert (audit.next(), audit.events()[0]["outcome"]) == ({("ConfigMap", "plain", "mover"): ["zone"]}, "planned")
    audit.patch("VarStack", "app", "approver", spec={"targets": job(approve=audit.events()[0]["digest"])})
    team.end(3)
    assert audit.next() == {("ConfigMap", "plain", "mover"): ["zone"], ("VarStack", "app", "approver"): []}
