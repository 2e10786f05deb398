"""What the operator's statuses and `kubectl explain` tell someone who has no command line."""

import re

import yaml

from tests.servers.kube import Cluster
from tests.servers.operator import CHART, Replica, Tenant, install
from tests.support import secret, stack

OUT = [{"secret": {"name": "out"}}]
FAULTS = {
    "vault": ({"varsFrom": [{"kind": "Vault", "path": "app"}]}, "InvalidSpec", "Set address."),
    "module": ({"module": {"path": "app"}}, "Refused", "Use module.git"),
    "file": ({"targets": [{"file": {"path": "app.tfvars"}}]}, "Refused", "A secret target"),
    "backend": ({"backendFiles": ["app.tfbackend"]}, "Refused", "Use backendConfig."),
    "pin": ({"pin": "abcdef123456"}, "InvalidSpec", "Correct spec.pin"),
}


def test_remedies_and_descriptions_suit_a_cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        install(cluster)
        tenant = Tenant(cluster)
        with Replica(cluster):
            tenant.apply(secret("keys", a="1"), stack(varsFrom=[{"kind": "Secret", "name": "keys"}], targets=OUT))
            tenant.settles()
            tenant.apply(stack("rival", vars={"a": "2"}, targets=OUT))
            told = [tenant.settles("Conflict", "varsmith.dev/adopt=true", "rival")["message"]]
            for name, (spec, reason, remedy) in FAULTS.items():
                tenant.apply(stack(name, **spec))
                told.append(tenant.settles(reason, remedy, name)["message"])
        with Replica(cluster, VARSMITH_KEY="another key, and long enough to be taken as one"):
            told.append(tenant.settles("WrongKey", "Secret varsmith-key")["message"])
        assert not any(word in message for message in told for word in ("--", "VARSMITH_", "VAULT_"))

        def explained(path):
            return " ".join(cluster.kubectl("explain", f"varstack.spec.{path}").stdout.split())

        assert "For the command line only" in explained("module.path")
        assert "Vault: The secret's path" in explained("varsFrom.path")
        assert "AZURE_CLIENT_SECRET" in explained("varsFrom.credentialsFrom")
        assert 'Default: "tofu"' in explained("targets.job.engine")


def fields(schema, path):
    for holder in (schema, schema.get("items", {})):
        for name, field in holder.get("properties", {}).items():
            yield f"{path}.{name}", field
            yield from fields(field, f"{path}.{name}")


def test_every_field_is_described_for_a_cluster():
    for crd in yaml.safe_load_all((CHART / "crds/varsmith.yaml").read_text()):
        for path, field in fields(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], crd["metadata"]["name"]):
            assert field.get("description"), path
            assert not re.search(r"--\w|this file|the project\b(?!'s id)", field["description"]), path
