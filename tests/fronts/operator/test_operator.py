"""One operator for the whole cluster, under the chart's ServiceAccount. Its interval is too long to help any test."""

import base64
import gzip
import hashlib
import json
import socket
from contextlib import ExitStack

import pytest
import yaml

from tests.servers.coder import CoderServer
from tests.servers.kube import Cluster
from tests.servers.operator import API, HOME, Replica, Tenant, data_of, install
from tests.support import config_map, layer, secret, stack, variables
from varsmith.providers.kubernetes.store import KEPT_VERSIONS, object_name

OUT = [{"secret": {"name": "out"}}]
TOKEN = {"secretKeyRef": {"name": "token", "key": "token"}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        install(server, interval="1h", verbose=True, allowedAddresses=["127.0.0.1:*"])
        yield server


@pytest.fixture(scope="module", autouse=True)
def operator(cluster):
    with Replica(cluster, LENT="the operator's own", TFE_TOKEN="the operator's own") as replica:
        yield replica
    assert replica.popen.returncode == 0
    assert "fault in Varsmith" not in replica.output
    assert [line for line in replica.lines if line["level"] == "error"] == []


@pytest.fixture
def cli(cluster, tenant, work):
    """The command, for the tenant's stacks, with no key but the cluster's."""
    work.setenv(KUBECONFIG=cluster.kubeconfig, VARSMITH_KEY=None)
    return lambda *words, **options: work.run(*words, "--namespace", tenant.name, **options)


def from_map(name, **options):
    return [{"kind": "ConfigMap", "name": name, **options}]


def in_hcp(hcp, name="prod", **more):
    return {"address": hcp.url, "organization": "acme", "name": name, "tokenFrom": TOKEN} | more


def test_a_stack_is_delivered_and_kubectl_shows_it(tenant, operator):
    tenant.apply(stack(vars={"region": "north"}, targets=OUT))
    waited = tenant.cluster.kubectl(
        "wait", "-n", tenant.name, "varstack/app", "--for=condition=Ready", "--timeout=100s"
    )
    assert waited.returncode == 0, waited.stderr
    status = tenant.settles()
    assert tenant.data() == {"region": "north"}
    assert status["targets"] == [{"name": f"secret {tenant.name}/out", "state": "Synced"}]
    header, row = map(str.split, tenant.cluster.kubectl("get", "varstacks", "-n", tenant.name).stdout.splitlines())
    assert header == ["NAME", "READY", "REASON", "VERSION", "DIGEST", "AGE"]
    assert row[:5] == ["app", "True", "Reconciled", "v1", status["digest"]]
    assert tenant.events("Delivered") == [f"v1 to secret {tenant.name}/out: create region"]
    assert "finalizers" not in tenant.stack()["metadata"]
    tenant.eventually(lambda: operator.metrics.get(f'varsmith_stack_ready{{namespace="{tenant.name}",stack="app"}}'))
    assert (operator.metrics["varsmith_leader"], operator.probe("readinessProbe")) == (1, True)
    tenant.delete()
    tenant.is_forgotten_by(operator)
    assert tenant.data() == {"region": "north"}


def test_a_change_to_anything_that_a_stack_uses_is_delivered(tenant):
    def app(ring, d):
        spec = {"varsFrom": [{"kind": "Secret", "name": "keys"}], "vars": {"d": d}, "targets": OUT}
        return stack(labels={"ring": ring}, module={"configMap": {"name": "module"}}, **spec)

    def module(*names):
        return config_map("module", **{"main.tf": variables(**dict.fromkeys(names, 'default = ""'))})

    def shared(ring, **spec):
        return layer("shared", selector={"matchLabels": {"ring": ring}}, varsFrom=from_map("defaults"), **spec)

    tenant.apply(
        config_map("defaults", a="1", e="1"), secret("keys", b="1"), module(*"abcd"), shared("x"), app("x", "1")
    )
    for change, expected in [
        (config_map("defaults", a="2", e="1"), {"a": "2", "b": "1", "d": "1"}),
        (secret("keys", b="2"), {"a": "2", "b": "2", "d": "1"}),
        (shared("x", vars={"c": "1"}), {"a": "2", "b": "2", "c": "1", "d": "1"}),
        (app("x", "2"), {"a": "2", "b": "2", "c": "1", "d": "2"}),
        (module(*"abcde"), {"a": "2", "b": "2", "c": "1", "d": "2", "e": "1"}),
        (shared("y"), {"b": "2", "d": "2"}),
        (app("y", "2"), {"a": "2", "b": "2", "d": "2", "e": "1"}),
    ]:
        tenant.settles()
        tenant.apply(change)
        tenant.holds(expected)
    tenant.delete("shared", "VarLayer")
    tenant.holds({"b": "2", "d": "2"})


def test_a_missing_source_is_told_and_taken_up_when_it_appears(tenant):
    tenant.apply(stack(varsFrom=from_map("late") + from_map("extra", optional=True), targets=OUT))
    tenant.settles("SourceMissing", "ConfigMap late does not exist")
    assert tenant.secret() is None
    tenant.apply(config_map("late", a="1"))
    tenant.settles()
    tenant.apply(config_map("extra", b="1"))
    tenant.holds({"a": "1", "b": "1"})
    tenant.delete("late", "ConfigMap")
    tenant.settles("SourceMissing")
    assert tenant.data() == {"a": "1", "b": "1"}


def test_flux_sees_a_broken_stack_as_failed_and_a_waiting_one_as_in_progress(tenant):
    created = tenant.apply(stack(varsFrom=from_map("late"), targets=OUT))
    assert created["status"] == {"observedGeneration": -1}
    tenant.settles("SourceMissing")
    assert tenant.health() == "Failed"
    tenant.apply(config_map("late", a="1"))
    assert [each["type"] for each in tenant.settles()["conditions"]] == ["Ready"]
    assert tenant.health() == "Current"
    tenant.apply(config_map("module", **{"main.tf": ""}))
    tenant.apply(stack(module={"configMap": {"name": "module"}}, targets=[{"job": {}}]))
    tenant.settles("Progressing")
    assert tenant.health() == "InProgress"
    tenant.delete()


def test_events_tell_of_the_writes_that_a_failed_delivery_made(tenant, hcp):
    workspace = hcp.add_workspace("prod")
    tenant.apply(stack(vars={"a": "1", "b": "1"}, targets=[{"workspace": in_hcp(hcp)}]))
    tenant.settles()
    hcp.fault("POST", "/vars", 422)
    tenant.apply(stack(vars={"a": "2", "b": "1", "c": "1"}, targets=[{"workspace": in_hcp(hcp)}]))
    tenant.settles(saying="v2")
    told = [each.rpartition(": ")[2] for each in tenant.events("Delivered") if each.startswith("v2")]
    assert sorted(told) == ["create c", "update a"]
    assert hcp.values(workspace) == {"a": "2", "b": "1", "c": "1"}
    tenant.delete()


def test_two_stacks_and_a_person_share_a_secret(tenant):
    tenant.apply(secret("out", **{"admin.password": "theirs"}))
    tenant.apply(*(stack(name, vars={name: "1"}, targets=OUT, deletionPolicy="delete") for name in ("a", "b")))
    tenant.holds({"admin.password": "theirs", "a": "1", "b": "1"})
    tenant.settles(name="a")
    assert tenant.stack("a")["metadata"]["finalizers"] == ["varsmith.dev/cleanup"]
    tenant.delete("a")
    tenant.is_gone("a")
    assert tenant.data() == {"admin.password": "theirs", "b": "1"}
    assert tenant.events("Released") == [f"secret {tenant.name}/out: delete a"]
    tenant.apply(stack("b", vars={"b": "1"}, targets=OUT))
    tenant.eventually(lambda: "finalizers" not in tenant.stack("b")["metadata"])


def test_drift_in_a_secret_is_reverted_or_reported(tenant):
    tenant.apply(stack(vars={"a": "1"}, targets=OUT))
    tenant.settles()
    tenant.edit(a="edited")
    tenant.eventually(lambda: tenant.events("Drift") == [f"reverted outside edits of a in secret {tenant.name}/out"])
    tenant.delete("out", "Secret")
    tenant.holds({"a": "1"})
    tenant.apply(stack(vars={"a": "1"}, targets=OUT, policy={"onDriftStrategy": "ignore"}))
    tenant.settles()
    tenant.edit(a="edited")
    tenant.eventually(lambda: len(tenant.events("Drift")) == 2)
    assert (tenant.settles()["targets"][0]["state"], tenant.data()) == ("Drifted", {"a": "edited"})


def test_an_object_that_cannot_be_understood_ends_no_watch(tenant, operator):
    tenant.apply(secret("keys", a="1"), stack("other", varsFrom=[{"kind": "Secret", "name": "keys"}]))
    tenant.apply(stack(vars={"a": "1"}, targets=OUT))
    tenant.settles()
    newer = {"metadata": {"annotations": {"claims.varsmith.dev/newer": "b [varsmith:99 x y z]"}}}
    tenant.cluster.patch("v1", "Secret", "out", tenant.name, newer)
    operator.says(f"passed over a change to Secret {tenant.name}/out")
    tenant.settles(name="other")
    tenant.edit("keys", a="2")
    tenant.settles(saying="v2", name="other")
    tenant.delete()


def test_a_conflict_is_told_once_and_adopting_takes_the_key_once(tenant):
    tenant.apply(stack(vars={"a": "1"}, targets=OUT))
    tenant.settles()
    tenant.apply(stack("rival", vars={"a": "2"}, targets=OUT))
    assert tenant.settles("Conflict", f"belongs to {tenant.name}/app", "rival")["targets"][0]["state"] == "Failed"
    tenant.annotate("varsmith.dev/adopt", "true", "rival")
    tenant.settles("Conflict", f"belongs to {tenant.name}/rival")
    tenant.eventually(lambda: "annotations" not in tenant.stack("rival")["metadata"])
    tenant.eventually(lambda: len(tenant.events("Conflict")) == 2)
    assert tenant.data() == {"a": "2"}


def test_a_renamed_stack_waits_for_the_old_one_and_loses_nothing(tenant):
    tenant.apply(stack(vars={"a": "1"}, targets=OUT, deletionPolicy="delete"))
    tenant.settles()
    tenant.apply(stack("also", owner=f"{tenant.name}/app", vars={"a": "1", "b": "1"}, targets=OUT))
    tenant.settles("Conflict", "the older stack app has the same owner", "also")
    tenant.delete()
    assert tenant.settles(name="also")["version"] == "v2"
    assert tenant.data() == {"a": "1", "b": "1"}
    assert not any("delete" in message for message in tenant.events("Delivered"))
    assert tenant.events("Released") == []


def test_a_suspended_stack_is_neither_delivered_nor_cleaned_up(tenant):
    tenant.apply(stack(vars={"a": "1"}, targets=OUT, deletionPolicy="delete"))
    tenant.settles()
    tenant.apply(stack(vars={"a": "2"}, targets=OUT, deletionPolicy="delete", suspend=True))
    tenant.settles("Suspended")
    tenant.delete()
    tenant.settles("Suspended", "deletion waits")
    assert tenant.data() == {"a": "1"}
    tenant.cluster.patch(API, "VarStack", "app", tenant.name, {"spec": {"suspend": False}})
    tenant.is_gone()
    assert tenant.data() == {}


def test_a_stack_does_not_hold_up_the_deletion_of_its_namespace(tenant, hcp):
    hcp.add_workspace("prod")
    tenant.apply(stack(vars={"a": "1"}, targets=[{"workspace": in_hcp(hcp)}], deletionPolicy="delete"))
    tenant.settles()
    tenant.cluster.delete("v1", "Namespace", tenant.name)
    for each in tenant.cluster.list("v1", "Secret", tenant.name):  # as the namespace controller would
        tenant.delete(each["metadata"]["name"], "Secret")
    tenant.delete()
    tenant.is_gone()


def test_history_is_bounded_but_a_pinned_version_stays(tenant, cli):
    def change(size, key, **spec):
        tenant.apply(stack(vars={"size": size}, varsFrom=[{"kind": "Secret", "name": "keys"}], targets=OUT, **spec))
        tenant.edit("keys", key=key)
        tenant.holds({"size": "0" if spec else str(size), "key": key})

    tenant.apply(secret("keys", key="0"))
    change(0, "0")
    pin = tenant.settles()["digest"]
    for number in range(1, KEPT_VERSIONS + 3):
        change(7, str(number), pin=pin)
    change(7, "last")
    selector = f"varsmith.dev/store=version,varsmith.dev/owner={object_name(f'{tenant.name}/app')}"
    # Old versions go at an apply's end, after its target has been written.
    tenant.eventually(lambda: len(tenant.cluster.list("v1", "Secret", tenant.name, selector)) == KEPT_VERSIONS)
    assert int(tenant.settles()["version"][1:]) > KEPT_VERSIONS
    assert "has no version" in cli("diff", "app@v1", "app", code=1).err


def test_the_command_reads_a_clusters_stacks_and_history(tenant, cli):
    keys = [{"kind": "Secret", "name": "keys"}]
    tenant.apply(layer("all", selector={}, varsFrom=from_map("defaults")), config_map("defaults", size="1"))
    tenant.apply(secret("keys", key="s3cret"), stack(varsFrom=keys, targets=OUT))
    tenant.settles()
    tenant.apply(stack(vars={"size": "2"}, varsFrom=keys, targets=OUT))
    tenant.settles()
    told = [cli(*words).out for words in (["history", "app"], ["diff", "app@v1", "app"], ["explain", "app"])]
    assert all(word in told[0] for word in ("v1", "v2", "operator"))
    assert '"1" -> "2"' in told[1]
    assert "key" not in told[1]
    assert "ConfigMap defaults, key size" in told[2]
    assert "s3cret" not in "".join(told)
    cli("plan", "--detailed-exitcode")


def test_a_tenant_who_cannot_read_the_key_can_still_look(tenant, work):
    tenant.apply(secret("keys", key="s3cret"), stack(varsFrom=[{"kind": "Secret", "name": "keys"}], targets=OUT))
    tenant.settles()
    rbac, named = "rbac.authorization.k8s.io", {"metadata": {"name": "reader"}}
    rules = [{"apiGroups": ["", "varsmith.dev"], "resources": ["*"], "verbs": ["get", "list"]}]
    binding = {"roleRef": {"apiGroup": rbac, "kind": "Role", "name": "reader"}}
    binding["subjects"] = [{"kind": "ServiceAccount", "name": "reader"}]
    tenant.apply(
        {"apiVersion": "v1", "kind": "ServiceAccount"} | named,
        {"apiVersion": f"{rbac}/v1", "kind": "Role", "rules": rules} | named,
        {"apiVersion": f"{rbac}/v1", "kind": "RoleBinding"} | named | binding,
    )
    work.setenv(KUBECONFIG=tenant.cluster.kubeconfig_for(tenant.name, "reader"), VARSMITH_KEY=None)
    for words in (["history", "app"], ["explain", "app"], ["diff", "app@v1", "app@v1"]):
        work.run(*words, "-n", tenant.name)
    assert f"cannot read Secret {HOME}/varsmith-key" in work.run("plan", "-n", tenant.name, code=1).err


def test_hcp_and_coder_are_served_and_an_annotation_finds_remote_drift(tenant, hcp):
    workspace = hcp.add_workspace("prod")
    with CoderServer() as coder:
        tenant.apply(secret("coder", token=coder.token), config_map("module", **{"main.tf": variables(a="")}))
        login = {
            "address": coder.url,
            "organization": "acme",
            "tokenFrom": {"secretKeyRef": {"name": "coder", "key": "token"}},
        }
        targets = [
            {"workspace": in_hcp(hcp, run="plan")},
            {"variableSet": in_hcp(hcp, "shared")},
            {"coder": {"template": "dev"} | login},
        ]
        tenant.apply(
            stack(module={"configMap": {"name": "module"}}, vars={"a": "1"}, targets=targets, deletionPolicy="delete")
        )
        tenant.settles("Progressing")

        def hurried():  # or it would look at the run and the import only every few seconds
            tenant.annotate("varsmith.dev/reconcile", str(len(hcp.requests)))
            return tenant.stack()["status"]["conditions"][0]["status"] == "True"

        tenant.eventually(hurried)
        assert len(workspace.runs) == 1
        assert sum(told.endswith("/prod: create a") for told in tenant.events("Delivered")) == 1
        assert {each["state"] for each in tenant.settles()["targets"]} == {"Synced"}
        assert hcp.values(workspace) == hcp.values(hcp.varsets["shared"]) == coder.values("dev") == {"a": "1"}
        hcp.set_variable(workspace, "a", "edited")
        tenant.annotate("varsmith.dev/reconcile", "now")
        tenant.eventually(lambda: tenant.events("Drift"))
        assert hcp.values(workspace) == {"a": "1"}
        tenant.delete()
        tenant.is_gone()
    assert hcp.values(workspace) == hcp.values(hcp.varsets["shared"]) == {}


def test_a_second_stack_on_a_coder_template_is_a_conflict_until_it_adopts(tenant):
    with CoderServer() as coder:
        tenant.apply(secret("coder", token=coder.token), config_map("module", **{"main.tf": variables(a="")}))
        token = {"secretKeyRef": {"name": "coder", "key": "token"}}
        target = {"coder": {"template": "dev", "name": "v${var.a}", "address": coder.url, "tokenFrom": token}}

        def deliver(name, value):
            tenant.apply(stack(name, module={"configMap": {"name": "module"}}, vars={"a": value}, targets=[target]))

        def is_active(name, version):
            tenant.annotate("varsmith.dev/reconcile", str(len(coder.requests)), name)
            return "dev" in coder.templates and coder.active("dev").name == version

        deliver("first", "1")
        tenant.eventually(lambda: is_active("first", "v1"))
        deliver("second", "2")
        tenant.settles("Conflict", f"belongs to {tenant.name}/first", "second")
        deliver("first", "3")
        tenant.eventually(lambda: is_active("first", "v3"))
        assert len(coder.versions) == 2
        tenant.delete("first")
        tenant.annotate("varsmith.dev/adopt", "true", "second")
        tenant.eventually(lambda: is_active("second", "v2"))
        tenant.delete("second")
        tenant.is_gone("second")


def test_stacks_that_hang_hold_up_no_other(tenant):
    tenant.apply(secret("token", token="t"))
    with socket.create_server(("127.0.0.1", 0)) as silent, ExitStack() as calls:
        silent.settimeout(100)
        target = {"address": f"http://127.0.0.1:{silent.getsockname()[1]}", "organization": "acme", "name": "x"}
        hung = [f"hung{number}" for number in range(6)]  # more than there are workers
        tenant.apply(*(stack(name, targets=[{"workspace": target | {"tokenFrom": TOKEN}}]) for name in hung))
        for _ in hung:
            calls.enter_context(silent.accept()[0])
        tenant.apply(stack(vars={"a": "1"}, targets=OUT))
        tenant.settles()
        assert all(tenant.stack(name)["status"] == {"observedGeneration": -1} for name in hung)
        for name in hung:
            tenant.delete(name)


def test_a_faulty_layer_stops_only_the_stacks_that_take_it(tenant):
    both = {"env": [{"name": "A", "value": "1", "valueFrom": TOKEN}]}
    tenant.apply(layer("faulty", selector={"matchLabels": {"ring": "x"}}, variables=[both]))
    tenant.apply(stack(), stack("taker", labels={"ring": "x"}))
    tenant.settles()
    tenant.settles("InvalidSpec", "VarLayer faulty", "taker")
    tenant.apply(layer("faulty", selector={}))
    tenant.settles(name="taker")


@pytest.mark.parametrize(
    "number", ["123456789012345678901234567890", "100000000000000000001", "0.12345678901234567891"]
)
def test_a_number_that_kubernetes_has_rounded_is_never_delivered(tenant, number):
    text = yaml.safe_dump(
        stack(vars={"size": {"deep": ["N"]}}, targets=[{"secret": {"name": "out", "format": "tfvars"}}])
    )
    assert tenant.cluster.kubectl("apply", "-n", tenant.name, "-f-", typed=text.replace("- N", f"- {number}")).stdout
    tenant.settles("InvalidSpec", "spec.vars[0].value has more digits")


def test_a_tenant_borrows_nothing_of_the_operators(tenant, hcp, tmp_path):
    (tmp_path / "values.tfvars").write_text("a = 1")
    path = str(tmp_path / "values.tfvars")
    refused = [
        {"module": str(tmp_path)},
        {"varsFrom": [{"kind": "File", "path": path}]},
        {"varsFrom": [{"kind": "Sops", "path": path}]},
        {"varsFrom": [{"kind": "Outputs", "module": str(tmp_path)}]},
        {"vars": [{"name": "a", "valueFrom": {"env": "LENT"}}]},
        {"vars": [{"name": "a", "valueFrom": {"file": path}}]},
        {"taskOptions": [{"for": ["plan"], "script": {"path": path}}]},
        {"targets": [{"file": {"path": str(tmp_path / "out.tfvars")}}]},
        {"targets": [{"workspace": in_hcp(hcp, tokenFrom={"file": path})}]},
        {"targets": [{"workspace": in_hcp(hcp, address=hcp.url.replace("127.0.0.1", "localhost"))}]},
        {"owner": "default/app"},
        {"layers": ["files"]},
        *(
            {"module": {"git": {"url": url}}}
            for url in (str(tmp_path), f"file://{tmp_path}", f"{hcp.url}/r", "ext::true")
        ),
        {"module": {"git": {"url": hcp.url.replace("http://127.0.0.1", "https://localhost") + "/r"}}},
    ]
    tenant.apply(layer("files", varsFrom=[{"kind": "File", "path": path}]))
    tenant.apply(*(stack(f"s{number}", **spec) for number, spec in enumerate(refused)))
    tenant.apply(stack(targets=[{"workspace": {"address": hcp.url, "organization": "acme", "name": "prod"}}]))
    for number in range(len(refused)):
        tenant.settles("Refused", name=f"s{number}")
    tenant.settles("Unavailable", "there is no token")
    assert hcp.requests == []
    assert [each.name for each in tmp_path.iterdir()] == ["values.tfvars"]


def test_references_and_selectors_stay_in_their_namespace(tenant):
    Tenant(tenant.cluster).apply(layer("all", selector={}, vars={"theirs": "1"}), config_map("defaults", theirs="1"))
    tenant.apply(stack(vars={"a": "1"}, varsFrom=from_map("defaults", optional=True), targets=OUT))
    tenant.settles()
    assert tenant.data() == {"a": "1"}


def test_a_stack_beside_the_key_cannot_reach_it(cluster):
    home = Tenant(cluster, HOME)
    key = home.secret("varsmith-key")
    assert len(data_of(key)["key"]) >= 32
    home.apply(
        stack("reads", varsFrom=[{"kind": "Secret", "name": "varsmith-key"}]),
        stack("writes", vars={"key": "1"}, targets=[{"secret": {"name": "varsmith-key"}}]),
        stack("runs", targets=[{"job": {}}]),
    )
    for name in ("reads", "writes", "runs"):
        home.settles("Refused", name=name)
    assert home.secret("varsmith-key") == key


def test_the_refusals_hold_for_a_deletion_and_for_an_edited_store(tenant, hcp, tmp_path):
    other = Tenant(tenant.cluster)
    other.apply(secret("theirs", token="another tenant's"))
    (tmp_path / "token").write_text("the operator's")
    tenant.apply(stack(vars={"a": "1"}, targets=OUT, deletionPolicy="delete"))
    tenant.settles()
    name = object_name(f"{tenant.name}/app")
    head = json.loads(gzip.decompress(base64.b64decode(tenant.secret(name)["data"]["content"])))
    elsewhere = in_hcp(hcp, tokenFrom={"secretKeyRef": {"name": "theirs", "key": "token"}})
    head["state"]["targets"] |= {
        "one": {"spec": {"workspace": elsewhere}, "namespace": other.name},
        "two": {"spec": {"workspace": in_hcp(hcp, tokenFrom={"file": str(tmp_path / "token")})}},
    }
    content = base64.b64encode(gzip.compress(json.dumps(head).encode())).decode()
    tenant.cluster.patch("v1", "Secret", name, tenant.name, {"data": {"content": content}})
    tenant.delete()
    status = tenant.settles("Unavailable", f"Secret theirs does not exist in namespace {tenant.name}")
    assert "the operator lends none" in status["message"]
    assert hcp.requests == []


def test_types_and_validation_rules_are_checked(tenant):
    rule = 'type = number; validation {; condition = var.size > 9; error_message = "Too small."; }'
    tenant.apply(config_map("module", **{"main.tf": variables(size=rule)}))
    for size, reason in (("big", "CheckFailed"), (10, "Reconciled"), (1, "CheckFailed")):
        tenant.apply(stack(module={"configMap": {"name": "module"}}, vars={"size": size}, targets=OUT))
        tenant.settles(reason)


def test_values_and_settings_are_computed_and_follow_their_inputs(tenant):
    naming = layer(
        "naming",
        selector={},
        locals={"prefix": "${stack.name}-${label.env}"},
        computed={"name": "${local.prefix}-${var.part}"},
        varsFrom=[{"kind": "ConfigMap", "name": "${label.env}-values"}],
    )
    own = stack(
        labels={"env": "dev"}, values={"n": "1"}, targets=[{"secret": {"name": '${label.env != "" ? "out" : ""}'}}]
    )
    tenant.apply(naming, config_map("dev-values", part="a"), own)
    tenant.holds({"n": "1", "part": "a", "name": "app-dev-a"})
    tenant.apply(config_map("dev-values", part="b"))
    tenant.holds({"n": "1", "part": "b", "name": "app-dev-b"})


@pytest.mark.parametrize("call", ['file("/etc/hostname")', 'try(fileexists("/etc/hostname"), 1)', 'abspath(".")'])
def test_templates_get_no_files(tenant, call):
    tenant.apply(stack(computed={"a": f"${{{call}}}"}, targets=OUT))
    tenant.settles("CheckFailed", "cannot be used here")


def test_other_operators_finalizers_are_left_alone(tenant):
    theirs = config_map("defaults", a="1")
    theirs["metadata"]["finalizers"] = ["kopf.zalando.org/KopfFinalizerMarker"]
    tenant.apply(stack(vars={"a": "0"}, varsFrom=from_map("defaults", optional=True), targets=OUT))
    tenant.settles()
    before = tenant.cluster.requests("PATCH")
    written = tenant.apply(theirs)
    tenant.holds({"a": "1"})
    assert tenant.cluster.get("v1", "ConfigMap", "defaults", tenant.name) == written
    assert tenant.cluster.requests("PATCH")["PATCH", "configmaps"] == before["PATCH", "configmaps"]


def test_a_planted_secret_is_in_no_log_event_annotation_or_status(tenant, hcp, operator):
    planted = "planted-7f3a9c1e"
    workspace = hcp.add_workspace("prod")
    module = variables(key="sensitive = true", size="type = number; default = 1", tags="type = map(bool); default = {}")
    tenant.apply(config_map("module", **{"main.tf": module}), secret("out", key=f"{planted}-adopted"))
    tenant.apply(secret("keys", key=planted, size=planted, tags=f"{{ {planted} = 3", token=planted))

    def reader(name, keys, targets):
        sources = [{"kind": "Secret", "name": "keys", "varsKeys": keys}]
        return stack(name, module={"configMap": {"name": "module"}}, varsFrom=sources, targets=targets)

    wrong_token = in_hcp(hcp, tokenFrom={"secretKeyRef": {"name": "keys", "key": "token"}})
    tenant.apply(reader("app", ["key"], [*OUT, {"workspace": in_hcp(hcp)}]))
    tenant.settles()
    tenant.apply(
        reader("mistyped", ["key", "size", "tags"], OUT),
        reader("rival", ["key"], OUT),
        reader("unwelcome", ["key"], [{"workspace": wrong_token}]),
        reader("job", ["key"], [{"job": {}}]),
    )
    reasons = {"mistyped": "CheckFailed", "rival": "Conflict", "unwelcome": "Unavailable", "job": "Progressing"}
    for name, reason in reasons.items():
        tenant.settles(reason, name=name)
    tenant.edit(key=f"{planted}-edited")
    tenant.eventually(lambda: tenant.events("Drift"))
    assert tenant.data() == hcp.values(workspace) == {"key": planted}

    kinds = [
        (API, "VarStack"),
        ("v1", "Event"),
        ("v1", "ConfigMap"),
        ("batch/v1", "Job"),
        ("coordination.k8s.io/v1", "Lease"),
    ]
    seen = [tenant.cluster.list(*kind, tenant.name) for kind in kinds] + [operator.output, operator.metrics]
    for each in tenant.cluster.list("v1", "Secret", tenant.name):
        seen.append(each["metadata"])
        if each["type"] == "varsmith.dev/store":
            seen.append(gzip.decompress(base64.b64decode(each["data"]["content"])).decode())
    for form in (
        planted,
        base64.b64encode(planted.encode()).decode()[:16],
        hashlib.sha256(planted.encode()).hexdigest()[:12],
    ):
        assert form not in json.dumps(seen)
    for name in reasons:
        tenant.delete(name)


def test_a_layer_carries_a_target_but_no_file_of_backend_settings(tenant):
    tenant.apply(layer("out", selector={}, targets=[{"secret": {"name": "${stack.name}-out"}}]), stack(vars={"a": "1"}))
    tenant.holds({"a": "1"}, "app-out")
    tenant.apply(layer("files", selector={}, backendFiles=["state.tfbackend"]))
    tenant.settles("Refused", "the operator lends no files")
