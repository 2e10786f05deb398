"""SOPS files, a cluster's objects and outputs as sources, on the real programs."""

import base64
import json
import shutil
import subprocess
from decimal import Decimal

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from tests.reading import PASSWORD, logged, source, stopped
from tests.servers.hcp import HcpServer
from tests.servers.kube import Cluster
from tests.servers.programs import free_port, require
from tests.support import config_map, layer, secret, stack, variables

# SOPS


def bech32(prefix, data):
    """The encoding of age's keys (BIP 173), since sops cannot make one."""
    bits = "".join(f"{byte:08b}" for byte in data)
    words = [int(bits[start : start + 5].ljust(5, "0"), 2) for start in range(0, len(bits), 5)]
    check = 1
    for word in [*(ord(c) >> 5 for c in prefix), 0, *(ord(c) & 31 for c in prefix), *words, *[0] * 6]:
        top, check = check >> 25, (check & 0x1FFFFFF) << 5 ^ word
        for bit, term in enumerate((0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)):
            check ^= term * (top >> bit & 1)
    words += [(check ^ 1) >> shift & 31 for shift in range(25, -1, -5)]
    return f"{prefix}1" + "".join("qpzry9x8gf2tvdw0s3jn54khce6mua7l"[word] for word in words)


def new_age_key(work):
    """Makes it the only key at hand, and returns its recipient."""
    key = X25519PrivateKey.generate()
    work.setenv(SOPS_AGE_KEY=bech32("age-secret-key-", key.private_bytes_raw()).upper())
    return bech32("age", key.public_key().public_bytes_raw())


def encrypt(work, name, text, saved_as=None):
    path = work.write(name, text)
    subprocess.run([require("sops"), "encrypt", "--age", new_age_key(work), "--in-place", path], check=True)
    source(work, kind="Sops", path=saved_as or name, optional=True)
    return path.rename(work / (saved_as or name))


AS_YAML, AS_DOTENV = f"password: {PASSWORD}\nport: '5432'\n", f"TF_VAR_password={PASSWORD}\nport=5432\n"
AS_JSON = json.dumps({"password": PASSWORD, "port": "5432"})


@pytest.mark.parametrize(
    ("name", "saved_as", "text"),
    [
        ("my secrets.enc.yaml", None, AS_YAML),
        ("s.yaml", "s.yaml.enc", AS_YAML),
        ("s.yaml.enc", None, AS_YAML),
        ("s.json", None, AS_JSON),
        ("s.json", "s.json.sops", AS_JSON),
        ("s.env", None, AS_DOTENV),
        ("s.env", ".env.production", AS_DOTENV),
        ("s.tfvars", None, f'password = "{PASSWORD}"\nport = "5432"\n'),
    ],
)
def test_sops_files_of_each_format_are_read(work, name, saved_as, text):
    encrypt(work, name, text, saved_as)
    assert work.values() == {"password": PASSWORD, "port": "5432"}
    assert PASSWORD not in work.run("explain").text
    assert not list(work.folder.parent.glob("tmp/*"))


def test_a_sops_file_whose_only_key_is_data_keeps_it(work):
    encrypt(work, "s.json", json.dumps({"data": PASSWORD}))
    assert work.values() == {"data": PASSWORD}


def test_only_a_missing_sops_file_is_forgiven(work):
    path = encrypt(work, "s.yaml", AS_YAML)
    whole = path.read_text()
    path.write_text("".join(line for line in whole.splitlines(keepends=True) if not line.startswith("port")))
    assert "changed without sops" in stopped(work)
    path.write_text(whole)
    new_age_key(work)
    assert "no key here can decrypt it" in stopped(work)
    path.write_text(AS_YAML)
    assert "not a file that sops encrypted" in stopped(work)
    work.setenv(PATH=work / "nothing")
    assert "sops is not on PATH" in stopped(work)
    path.unlink()
    assert work.values() == {}


def test_a_syntax_error_inside_a_sops_file_quotes_nothing(work):
    encrypt(work, "s.tfvars", f'password = "{PASSWORD}\n')
    assert "Sops s.tfvars" in stopped(work)


def test_affected_decrypts_the_commits_version_of_a_sops_file(work):
    path = encrypt(work, "s.yaml", AS_YAML)
    work.commit()
    subprocess.run([require("sops"), "set", path, '["port"]', '"5433"'], check=True)
    (row,) = work.run("affected", "--since", "HEAD", "--format", "json").json["include"]
    assert (row["reason"], row["variables"]) == ("changed", ["port"])


def test_a_shared_sops_file_is_decrypted_once(work):
    encrypt(work, "s.yaml", AS_YAML)
    calls = logged(work, "sops")
    work.manifests(*(stack(f"s{n}", varsFrom=[{"kind": "Sops", "path": "./" * n + "s.yaml"}]) for n in range(10)))
    work.run("check")
    assert len(calls.read_text().splitlines()) == 1


# ConfigMaps and Secrets


@pytest.fixture(scope="module")
def cluster_server(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        encoded = {"binaryData": {"blob": base64.b64encode(b"\xff\xfe").decode()}}
        server.apply(config_map("defaults", region="north", zones='["a","b"]') | encoded)
        server.apply(secret("database", password=PASSWORD))
        yield server


@pytest.fixture
def cluster(cluster_server, work):
    work.setenv(KUBECONFIG=cluster_server.kubeconfig)
    work.write("main.tf", variables(region='default = "none"', zones="type = list(string);default = []"))
    return cluster_server


def with_context(work, cluster, name, *, server=None, namespace="default"):
    config = json.loads(cluster.kubeconfig.read_text())
    config["clusters"].append({"name": name, "cluster": config["clusters"][0]["cluster"] | {"server": server}})
    context = {"cluster": name if server else "test", "user": "admin", "namespace": namespace}
    config["contexts"].append({"name": name, "context": context})
    work.setenv(KUBECONFIG=work.write("kubeconfig", json.dumps(config)))


def test_objects_come_from_the_project_else_from_the_cluster(work, cluster):
    work.write("more.tf", variables(password=""))
    given = [{"name": "password", "valueFrom": {"secretKeyRef": {"name": "database", "key": "password"}}}]
    app = stack(module=".", vars=given, varsFrom=[{"kind": "ConfigMap", "name": "defaults"}])
    work.manifests(app)
    assert work.values() == {"region": "north", "zones": ["a", "b"], "password": PASSWORD}
    explained = work.run("explain").text
    assert "ConfigMap defaults, key region" in explained
    assert PASSWORD not in explained
    work.manifests(app, config_map("defaults", region="south"))
    assert work.values() == {"region": "south", "zones": [], "password": PASSWORD}


def test_the_namespace_is_the_stacks_else_the_contexts(work, cluster):
    namespace, sources = cluster.namespace(), [{"kind": "ConfigMap", "name": "defaults"}]
    cluster.apply(config_map("defaults", region="west"), namespace=namespace)
    with_context(work, cluster, "team", namespace=namespace)
    work.manifests(stack(module=".", varsFrom=sources))
    assert [work.values(*words)["region"] for words in ([], ["--context", "team"])] == ["north", "west"]
    work.manifests(stack(module=".", namespace=namespace, varsFrom=sources))
    assert work.values()["region"] == "west"


def test_only_a_missing_object_is_forgiven(work, cluster):
    source(work, kind="Secret", name="absent")
    assert "Secret absent does not exist in namespace default" in stopped(work)
    source(work, kind="Secret", name="absent", optional=True)
    assert work.values() == {}
    with_context(work, cluster, "down", server=f"https://127.0.0.1:{free_port()}")
    assert "no answer from the cluster" in stopped(work, "--context", "down")
    assert 'no context "typo"' in stopped(work, "--context", "typo")
    cluster.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody"}})
    work.setenv(KUBECONFIG=cluster.kubeconfig_for("default", "nobody"))
    assert "forbidden" in stopped(work)


def test_a_shared_object_is_read_once(work, cluster, caplog):
    sources = [{"kind": "ConfigMap", "name": "defaults"}]
    stacks = [stack(f"s{n}", module=".", varsFrom=sources) for n in range(20)]
    work.manifests(layer("all", selector={}, varsFrom=sources), *stacks)
    with caplog.at_level("DEBUG", "varsmith.kube"):
        work.run("check")
    assert sum("ConfigMap default/defaults" in message for message in caplog.messages) == 1


# Outputs

NETWORK = """
terraform {
  backend "local" {}
}
output "subnets" { value = { a = ["10.0.0.0/24"], b = [] } }
output "ratio" { value = 0.1 }
output "serial" { value = 123456789012345678901234567890 }
output "id" { value = "007" }
output "password" {
  value     = "plain-as-day-4821"
  sensitive = true
}
"""
OUTPUTS = {
    "subnets": {"a": ["10.0.0.0/24"], "b": []},
    "ratio": Decimal("0.1"),
    "serial": 123456789012345678901234567890,
    "id": "007",
    "password": PASSWORD,
}


def test_outputs_of_a_folder_keep_their_types_and_sensitivity(work):
    work.write("network/main.tf", NETWORK)
    source(work, kind="Outputs", module="network", optional=True)
    assert "may need `init` first" in stopped(work)
    work.run("exec", "network", "--", require("tofu"), "init")
    assert work.values() == {}
    work.run("exec", "network", "--", "tofu", "apply", "-auto-approve")
    work.setenv(TF_DATA_DIR="elsewhere", TF_CLI_ARGS_output="-raw")
    assert work.values() == OUTPUTS
    shown = work.run("explain").text
    assert "10.0.0.0/24" in shown
    assert PASSWORD not in shown
    calls = logged(work, "tofu")
    work.manifests(*(stack(f"s{n}", varsFrom=[{"kind": "Outputs", "module": "network"}]) for n in range(10)))
    work.run("check")
    assert len(calls.read_text().splitlines()) == 1
    shutil.rmtree(work / "network")
    assert "there is no folder network" in stopped(work, "s0")


def test_outputs_of_a_stacks_folder_are_those_of_its_last_run(work):
    work.write("network/main.tf", NETWORK)
    app = stack(varsFrom=[{"kind": "Outputs", "module": "network"}])
    work.manifests(stack("network", module="network", workspace="prod"), app)
    work.run("run", "network", "apply", "--auto-approve", "--engine", "terraform")
    assert work.values("app", "--engine", "terraform") == OUTPUTS


def test_outputs_of_a_workspace_keep_their_types_and_sensitivity(work):
    with HcpServer() as hcp:
        hcp.add_workspace("network")
        outputs = OUTPUTS | {"ratio": 2}
        hcp.set_outputs("network", outputs, sensitive=["password"])
        work.setenv(TFE_ADDRESS=hcp.url, TFE_TOKEN=hcp.token)
        reference = {"address": hcp.url, "organization": "acme", "name": "network"}
        source(work, kind="Outputs", workspace=reference)
        assert work.values() == outputs
        assert PASSWORD not in work.run("explain").text
        # HCP Terraform gives the same 404 for a workspace that the token may not see.
        source(work, kind="Outputs", workspace=reference | {"name": "hidden"}, optional=True)
        assert "hidden" in stopped(work)
