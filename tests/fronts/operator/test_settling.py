"""A change to several objects reaches the targets whole, in whatever order and with whatever gaps it arrives."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import pytest

from tests.servers.kube import Cluster
from tests.servers.operator import API, PATIENCE, Replica, Tenant, data_of, install
from tests.servers.vault import Vault
from tests.support import config_map, layer, secret, stack

SETTLE, GRACE = 2, 6
GAPS = (0, 0, 0.05, 0.2, 0.5)
OUT = [{"secret": {"name": "out"}}]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h", settle=f"{SETTLE}s", grace=f"{GRACE}s")
        yield server


def serving(tenants, *more):
    return Replica(tenants[0].cluster, *(f"--namespace={tenant.name}" for tenant in tenants), *more)


def in_workspace(hcp, name):
    login = {"address": hcp.url, "tokenFrom": {"secretKeyRef": {"name": "token", "key": "token"}}}
    return {"workspace": {"organization": "acme", "name": name} | login}


def contents_so_far(tenant, name):
    """Every content that a Secret has had, in order: a watch from before its creation misses none."""
    query = {"watch": "true", "resourceVersion": tenant.born, "fieldSelector": f"metadata.name={name}"}
    told = tenant.cluster.http.get(f"/api/v1/namespaces/{tenant.name}/secrets", params=query | {"timeoutSeconds": 1})
    contents = [data_of(json.loads(line)["object"]) for line in told.text.splitlines()]
    return [each for each, earlier in zip(contents, [None, *contents], strict=False) if each != earlier]


def member(name, ring, **spec):
    return stack(name, labels={"ring": ring}, targets=[{"secret": {"name": name}}], **spec)


def sources(*names):
    return [{"kind": "ConfigMap", "name": name, "optional": True} for name in names]


OLD = [
    config_map("site", zone="a"),
    config_map("extra", debug="on"),
    layer("global", selector={}, vars={"version": "1.30"}, varsFrom=sources("site", "extra")),
    layer("legacy", selector={}, vars={"proxy": "old"}),
    member("canary", "early", vars={"version": "1.31"}),
    member("prod", "late", vars={"size": "3"}),
    member("retired", "late"),
]
NEW = [
    config_map("site", zone="b"),
    layer("global", selector={}, vars={"version": "1.31"}, varsFrom=sources("site", "extra")),
    layer("early", selector={"matchLabels": {"ring": "early"}}, vars={"probes": "on"}),
    member("canary", "early"),
    member("prod", "early", vars={"size": "5"}),
    member("added", "late"),
]
REMOVED = [("extra", "ConfigMap"), ("legacy", "VarLayer"), ("retired", "VarStack")]
SHARED_OLD = {"version": "1.30", "zone": "a", "debug": "on", "proxy": "old"}
SHARED_NEW = {"version": "1.31", "zone": "b"}
CONTENTS = {
    "canary": [SHARED_OLD | {"version": "1.31"}, SHARED_NEW | {"probes": "on"}],
    "prod": [SHARED_OLD | {"size": "3"}, SHARED_NEW | {"probes": "on", "size": "5"}],
    "retired": [SHARED_OLD],
    "added": [SHARED_NEW],
}


class Change:
    """From OLD to NEW in a namespace of its own, one object at a time, as a seed orders them."""

    def __init__(self, cluster, seed):
        self.tenant, self.random = Tenant(cluster), random.Random(seed)
        self.tenant.born = self.tenant.apply(secret("first"))["metadata"]["resourceVersion"]
        self.steps = [partial(self.tenant.apply, each) for each in NEW]
        self.steps += [partial(self.tenant.delete, *each) for each in REMOVED]
        self.random.shuffle(self.steps)

    def prepare(self):
        self.tenant.apply(*self.random.sample(OLD, len(OLD)))
        for name in ("canary", "prod", "retired"):
            self.tenant.settles(name=name)

    def take(self, count=None):
        for step in self.steps[:count]:
            self.steps.pop(0)
            step()
            if self.random.random() < 0.3:  # a retry, in the middle of it
                self.tenant.annotate("varsmith.dev/reconcile", str(self.random.random()), "prod")
            time.sleep(self.random.choice(GAPS))

    def outcome(self):
        for name, contents in CONTENTS.items():
            self.tenant.holds(contents[-1], name)
        return {name: contents_so_far(self.tenant, name) for name in CONTENTS}


def together(work, changes):
    with ThreadPoolExecutor(len(changes)) as pool:
        return list(pool.map(work, changes))


@pytest.mark.parametrize(("seeds", "interval"), [(range(4), "1h"), (range(4, 8), "0.3s")])
def test_no_target_holds_a_mix(cluster, seeds, interval):
    changes = [Change(cluster, seed) for seed in seeds]
    with serving([change.tenant for change in changes], f"--interval={interval}"):
        together(Change.prepare, changes)
        together(Change.take, changes)
        assert together(Change.outcome, changes) == [CONTENTS] * len(changes)


def test_no_target_holds_a_mix_when_the_leader_changes_midway(cluster):
    changes = [Change(cluster, seed) for seed in range(8, 12)]
    tenants = [change.tenant for change in changes]
    with serving(tenants) as leader:
        together(Change.prepare, changes)
        with serving(tenants) as standby:
            together(lambda change: change.take(change.random.randrange(1, len(change.steps))), changes)
            leader.stop()
            standby.says("leading")
            together(Change.take, changes)
            assert together(Change.outcome, changes) == [CONTENTS] * len(changes)


def test_a_change_that_passes_through_other_stacks_is_still_one_change(tenant):
    tenant.born = tenant.apply(layer("global", selector={}, vars={"a": "1", "b": "1"}))["metadata"]["resourceVersion"]
    with serving([tenant]):
        tenant.apply(stack(targets=OUT))
        tenant.settles()
        tenant.apply(layer("global", selector={}, vars={"a": "2", "b": "1"}))
        for number in range(8):
            time.sleep(SETTLE / 4)
            tenant.apply(stack(f"other{number}"))
        tenant.apply(stack(vars={"b": "2"}, targets=OUT))
        tenant.holds({"a": "2", "b": "2"})
    assert contents_so_far(tenant, "out") == [{"a": "1", "b": "1"}, {"a": "2", "b": "2"}]


@pytest.mark.parametrize("edited", ["source", "stack"])
def test_inputs_that_never_rest_are_delivered_all_the_same(tenant, edited):
    def edit():
        text = str(time.monotonic())
        tenant.apply(config_map("values", a=text) if edited == "source" else stack(vars={"a": text}, targets=OUT))
        return tenant.data()

    with serving([tenant], "--settle=0.5s"):
        tenant.apply(stack(varsFrom=sources("values"), targets=OUT))
        tenant.eventually(edit)


@pytest.mark.parametrize("gone", [("shared", "VarLayer"), ("values", "ConfigMap")])
@pytest.mark.parametrize("leader_changes", [False, True])
def test_stacks_deleted_well_after_their_input_keep_their_variables(tenant, hcp, gone, leader_changes):
    names = [f"s{number}" for number in range(5)]
    workspaces = [hcp.add_workspace(name) for name in names]
    tenant.apply(config_map("values", a="1"), layer("shared", selector={}, varsFrom=sources("values")))
    tenant.apply(*(stack(name, targets=[in_workspace(hcp, name)]) for name in names))
    flags = ("--settle=0.1s", "--grace=1h")
    with serving([tenant], *flags) as operator:
        for name in names:
            tenant.settles(name=name)
        written = len(hcp.writes)
        if leader_changes:
            operator.stop()
        tenant.delete(*gone)
        if leader_changes:
            asked = len(hcp.requests)
            with serving([tenant], *flags):
                tenant.eventually(lambda: len(hcp.requests) >= asked + len(names))
                time.sleep(1)
        else:
            for name in names:
                tenant.settles("Settling", f"removed {gone[1]} {gone[0]}", name)
            assert tenant.health(names[0]) == "InProgress"
        for name in names:
            tenant.delete(name)
    assert [hcp.values(each) for each in workspaces] == [{"a": "1"}] * len(names)
    assert len(hcp.writes) == written


def test_a_layer_that_comes_back_ends_the_grace_and_a_missing_source_is_told_without_it(tenant):
    with serving([tenant], "--settle=0.1s", "--grace=1h"):
        tenant.apply(config_map("values", b="1"), layer("shared", selector={}, vars={"a": "1"}))
        tenant.apply(stack(varsFrom=[{"kind": "ConfigMap", "name": "values"}], targets=OUT))
        tenant.holds({"a": "1", "b": "1"})
        tenant.delete("shared", "VarLayer")
        tenant.settles("Settling")
        tenant.apply(layer("shared", selector={}, vars={"a": "2"}))
        tenant.holds({"a": "2", "b": "1"})
        tenant.delete("values", "ConfigMap")
        tenant.settles("SourceMissing")


def test_an_optional_source_outside_the_cluster_has_its_grace_too(tenant, tmp_path):
    with Vault(tmp_path) as vault, serving([tenant], "--settle=0.1s", "--grace=3s", "--interval=0.3s"):
        vault.put("app", {"a": "from Vault"})
        login = {"address": vault.url, "tokenFrom": {"secretKeyRef": {"name": "token", "key": "token"}}}
        source = {"kind": "Vault", "path": "app", "optional": True} | login
        tenant.apply(secret("token", token=vault.token), stack(vars={"a": "inline"}, varsFrom=[source], targets=OUT))
        tenant.holds({"a": "from Vault"})
        vault.delete("app")
        tenant.holds({"a": "inline"})
    assert tenant.events("Settling") == ["waiting 3 s for the rest of the change that removed an optional source"]


@pytest.mark.parametrize("edit", ["delete", "suspend", "change"])
def test_the_stack_is_read_again_just_before_a_write(tenant, hcp, edit):
    workspace, reached, go_on = hcp.add_workspace("prod"), Event(), Event()
    with serving([tenant], "--settle=0.1s") as operator:
        tenant.apply(stack(vars={"a": "1"}, targets=[in_workspace(hcp, "prod")]))
        tenant.settles()
        written = len(hcp.writes)
        hcp.fault("GET", "/vars", lambda _: (reached.set(), go_on.wait(PATIENCE)))
        tenant.apply(stack(vars={"a": "2"}, targets=[in_workspace(hcp, "prod")]))
        assert reached.wait(PATIENCE)
        if edit == "delete":
            tenant.delete()
        else:
            spec = {"suspend": True} if edit == "suspend" else {"vars": [{"name": "a", "value": "1"}]}
            tenant.cluster.patch(API, "VarStack", "app", tenant.name, {"spec": spec})
        go_on.set()
        if edit == "delete":
            tenant.eventually(lambda: operator.metrics.get('varsmith_reconciles_total{reason="Deleted"}'))
        else:
            tenant.settles("Suspended" if edit == "suspend" else "Reconciled")
    assert (hcp.values(workspace), len(hcp.writes)) == ({"a": "1"}, written)
    assert tenant.events("DeliveryFailed") == []
