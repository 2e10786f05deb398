"""The `secret` target, from the command line, on a real API server."""

import json
import random
import subprocess
from base64 import b64decode

import pytest
import yaml

from tests.servers.kube import Cluster
from tests.servers.operator import Tenant
from tests.servers.programs import require
from tests.support import SHARED, secret, stack, variables
from varsmith.providers.kubernetes.client import KubernetesClient

FLUX, GALLEYBYTES = "infra.contrib.fluxcd.io/v1alpha2", "tf.galleybytes.com/v1beta1"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        yield server


@pytest.fixture
def tenant(cluster, work):
    work.setenv(KUBECONFIG=cluster.kubeconfig)
    return Tenant(cluster)


def writer(tenant, name="app", target=None, **spec):
    return stack(name, namespace=tenant.name, targets=[{"secret": {"name": "out", **(target or {})}}], **spec)


def theirs(**data):
    return secret("out", **data)


def just_before_the_next_write(monkeypatch, act, times=1):
    left = [times]

    def preceded(real):
        def write(*arguments):
            if left[0]:
                left[0] -= 1
                act()
            return real(*arguments)

        return write

    for method in ("create", "apply"):
        monkeypatch.setattr(KubernetesClient, method, preceded(getattr(KubernetesClient, method)))


def test_plan_writes_nothing_and_a_second_apply_neither(tenant, work):
    work.manifests(writer(tenant, vars={"region": "é $(HOME)\n", "size": 3, "on": True, "empty": ""}))
    work.run("plan", "--detailed-exitcode", code=2)
    assert tenant.secret() is None
    work.apply()
    written = tenant.secret()
    assert tenant.data() == {"region": "é $(HOME)\n", "size": "3", "on": "true", "empty": ""}
    work.apply("--store", "elsewhere.db")
    assert tenant.secret() == written


def test_three_parties_keep_their_keys(tenant, work):
    tenant.apply(theirs(**{"admin.password": "theirs"}))
    second = writer(tenant, "second", vars={"b": "2"})
    work.manifests(writer(tenant, vars={"a": "1", "old": "0"}), second)
    work.apply()
    assert tenant.data() == {"admin.password": "theirs", "a": "1", "old": "0", "b": "2"}
    work.manifests(writer(tenant, vars={"a": "3"}), second)
    work.apply()
    assert tenant.data() == {"admin.password": "theirs", "a": "3", "b": "2"}
    managers = {
        each["manager"]: each["fieldsV1"].get("f:data") for each in tenant.secret()["metadata"]["managedFields"]
    }
    assert managers[f"varsmith:{tenant.name}/app"] == {"f:a": {}}
    work.run("release", "app", "--delete", "--auto-approve")
    assert tenant.data() == {"admin.password": "theirs", "b": "2"}
    assert f"{tenant.name}/app" not in json.dumps(tenant.secret()["metadata"])
    work.run("release", "second", "--delete", "--auto-approve")
    assert tenant.data() == {"admin.password": "theirs"}


def test_another_stacks_key_is_a_conflict_until_it_is_adopted(tenant, work):
    work.manifests(writer(tenant, vars={"a": "1", "b": "1"}), writer(tenant, "rival", vars={"a": "2"}))
    work.apply("app")
    assert f"belongs to {tenant.name}/app" in work.apply("rival", code=1).err
    work.apply("rival", "--adopt")
    assert f"belongs to {tenant.name}/rival" in work.run("plan", "app", code=1).err
    work.run("release", "app", "--delete", "--auto-approve")
    assert tenant.data() == {"a": "2"}


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({}, {"a": "1", "b": "2", "stray": "x"}),
        ({"onDriftStrategy": "reconcile"}, {"a": "1", "b": "2"}),
        ({"onDriftStrategy": "reconcile", "exclude": ["st*"]}, {"a": "1", "b": "2", "stray": "x"}),
        ({"onDriftStrategy": "ignore"}, {"a": "edited", "b": "2", "stray": "x"}),
        ({"prune": False}, {"a": "1", "b": "2", "stray": "x", "dropped": "1"}),
    ],
)
def test_drift_follows_the_policy(tenant, work, policy, expected):
    work.manifests(writer(tenant, vars={"a": "1", "b": "1", "dropped": "1"}, policy=policy))
    work.apply()
    tenant.edit(a="edited", stray="x")
    work.manifests(writer(tenant, vars={"a": "1", "b": "2"}, policy=policy))
    work.apply()
    assert tenant.data() == expected
    work.run("plan", "--detailed-exitcode")


def test_what_an_adoption_replaces_is_kept_and_never_shown(tenant, work):
    tenant.apply(theirs(a="their-password"))
    work.manifests(writer(tenant, vars={"a": "1"}))
    assert "their-password" not in work.apply("--verbose").text + work.run("history", "app").text
    assert "their-password" in work.run("history", "app", "--show-sensitive").out


def test_any_sequence_of_changes_touches_only_what_is_owned(tenant, work):
    """Server-side apply removes a map whole once nobody manages a key of it, and released keys have no manager."""
    chance, held = random.Random(6), {}  # each key's owner and value
    for step in range(40):
        name, prune = chance.choice(["one", "two"]), chance.random() < 0.6
        free = [key for key in "abcd" if held.get(key, (None,))[0] in (None, name)]
        wanted = dict.fromkeys(chance.sample(free, chance.randint(0, min(2, len(free)))), str(step))
        work.manifests(writer(tenant, name, vars=wanted, policy={"prune": prune}))
        work.apply()
        kept = {key: entry for key, entry in held.items() if entry[0] != name or not prune}
        held = {key: (None if owner == name else owner, value) for key, (owner, value) in kept.items()}
        held |= {key: (name, value) for key, value in wanted.items()}
        assert tenant.data() == {key: value for key, (_, value) in held.items()}, step


def test_a_claim_on_a_key_that_was_removed_ends_when_another_stack_writes_it(tenant, work):
    work.manifests(writer(tenant, vars={"a": "1"}), writer(tenant, "heir", vars={"a": "2"}))
    work.apply("app")
    tenant.edit(a=None)
    work.apply("heir")
    assert [text for text in tenant.secret()["metadata"]["annotations"].values() if "/app " in text] == []
    work.run("release", "app", "--delete", "--auto-approve")
    assert tenant.data() == {"a": "2"}


def test_a_write_in_between_is_kept_and_ours_follows(tenant, work, monkeypatch):
    tenant.apply(theirs(count="0"))
    counter = iter("123")
    just_before_the_next_write(monkeypatch, lambda: tenant.edit(count=next(counter)), times=3)
    work.manifests(writer(tenant, vars={"a": "1"}))
    work.apply()
    assert tenant.data() == {"count": "3", "a": "1"}


@pytest.mark.parametrize("exists", [True, False])
def test_a_key_that_appears_in_between_is_not_overwritten_unseen(tenant, work, monkeypatch, exists):
    if exists:
        tenant.apply(theirs(other="x"))
    just_before_the_next_write(monkeypatch, lambda: tenant.apply(theirs(a="theirs")))
    work.manifests(writer(tenant, vars={"a": "1"}))
    assert "has changed since the plan" in work.apply(code=1).err
    assert tenant.data()["a"] == "theirs"


def test_runners_that_share_a_secret_can_apply_at_once(tenant, work):
    names = [f"s{number}" for number in range(4)]
    work.manifests(*(writer(tenant, name, vars={name: "1"}) for name in names))
    for runner in [work.start("apply", name, "--auto-approve", "--store", f"{name}.db") for name in names]:
        assert runner.communicate()[1].count("error") == runner.returncode == 0
    assert tenant.data() == dict.fromkeys(names, "1")


@pytest.mark.parametrize(
    ("values", "told"),
    [
        ({"zones": ["a"]}, "The tfvars format carries any value"),
        ({"tags": {"a": "b"}}, "does not survive as text"),
        ({"nothing": None}, "does not survive as text"),
        ({"größe": "1"}, "its name is no Secret key"),
        ({"a": "x" * 600_000, "b": "x" * 600_000}, "larger than a Secret's 1 MiB"),
    ],
)
def test_keys_refuses_what_it_cannot_carry(tenant, work, values, told):
    work.manifests(writer(tenant, vars=values))
    assert told in work.apply(code=1).err
    assert tenant.secret() is None


@pytest.mark.parametrize(
    ("fields", "told"), [({"immutable": True}, "immutable"), ({"type": "varsmith.dev/key"}, "own data")]
)
def test_some_secrets_are_no_target(tenant, work, fields, told):
    tenant.apply(theirs(key="x") | fields)
    work.manifests(writer(tenant, vars={"a": "1"}))
    assert told in work.run("plan", code=1).err


@pytest.mark.parametrize("form", ["env", "tfvars"])
def test_the_engine_reads_back_the_same_values(tenant, work, form):
    values = {"text": 'a "${b}"\n', "zones": ["a", "${b}"], "sizes": {"x y": 12345678901234567890123}}
    module = variables(text="type = string", zones="type = list(string)", sizes="type = map(number)", bucket="")
    work.write("module/main.tf", module)
    environment = [{"env": [{"name": "TF_VAR_bucket", "value": "b"}, {"name": "HTTPS_PROXY", "value": "p"}]}]
    work.manifests(writer(tenant, target={"format": form}, module="module", vars=values, variables=environment))
    work.apply()
    data = tenant.data()
    assert ("HTTPS_PROXY" in data) == (form == "env")
    if form == "tfvars":
        work.write("module/zz.auto.tfvars.json", data.pop("terraform.tfvars.json").encode())
    asked = "base64encode(jsonencode({text = var.text, zones = var.zones, sizes = var.sizes, bucket = var.bucket}))"
    options = {"cwd": work / "module", "env": data, "input": asked, "capture_output": True, "text": True}
    answer = subprocess.run([require("tofu"), "console"], check=True, **options).stdout
    assert json.loads(b64decode(json.loads(answer))) == values | {"bucket": "b"}


@pytest.fixture
def consumers(cluster, tenant):
    """A resource of each of the other operators that reads the Secret, admitted by its real CRD."""
    for name in ("infra.contrib.fluxcd.io_terraforms.yaml", "tf.galleybytes.com_terraforms_crd.yaml"):
        if not (SHARED / "upstream" / name).exists():
            pytest.skip("the other operators' CRDs are not beside this clone")
        cluster.apply(next(filter(None, yaml.load_all((SHARED / "upstream" / name).read_text(), yaml.CSafeLoader))))
    mapping = {"secretRef": {"name": "out", "key": "terraform.tfvars.json"}, "location": "workspace"}
    specs = {
        FLUX: {
            "interval": "1h",
            "sourceRef": {"kind": "GitRepository", "name": "modules"},
            "varsFrom": [{"kind": "Secret", "name": "out"}],
            "fileMappings": [mapping | {"path": "zz.auto.tfvars.json"}],
        },
        GALLEYBYTES: {
            "terraformVersion": "1.5.7",
            "terraformModule": {"inline": ""},
            "backend": "",
            "taskOptions": [{"for": ["*"], "envFrom": [{"secretRef": {"name": "out"}}]}],
        },
    }
    for version, spec in specs.items():
        tenant.apply({"apiVersion": version, "kind": "Terraform", "metadata": {"name": "infra"}, "spec": spec})

    def nudges():
        flux, galleybytes = (cluster.get(version, "Terraform", "infra", tenant.name)["metadata"] for version in specs)
        return flux["annotations"]["reconcile.fluxcd.io/requestedAt"], galleybytes["labels"][
            "kubernetes.io/change-cause"
        ]

    return nudges


NOTIFY = {
    "notify": [{"apiVersion": version, "name": name} for name in ("infra", "absent") for version in (FLUX, GALLEYBYTES)]
}


def test_notify_nudges_once_for_each_change(tenant, work, consumers):
    seen = []
    for value in "1121":
        work.manifests(writer(tenant, target=NOTIFY, vars={"a": value}))
        work.apply()
        seen.append(consumers())
    assert seen[0] == seen[1]
    assert len({nudge[0] for nudge in seen}) == len({nudge[1] for nudge in seen}) == 3


def test_a_nudge_that_was_cut_short_is_finished_and_not_repeated(tenant, work, consumers, monkeypatch):
    real = KubernetesClient.patch

    def patch(self, kind, *arguments):
        if kind.api_version == GALLEYBYTES:
            raise KeyboardInterrupt
        return real(self, kind, *arguments)

    work.manifests(writer(tenant, target=NOTIFY, vars={"a": "1"}))
    with monkeypatch.context() as patches:
        patches.setattr(KubernetesClient, "patch", patch)
        work.apply(code=1)
    nudged = tenant.cluster.get(FLUX, "Terraform", "infra", tenant.name)
    work.apply()
    assert len(set(consumers())) == 1
    assert tenant.cluster.get(FLUX, "Terraform", "infra", tenant.name) == nudged
