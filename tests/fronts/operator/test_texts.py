"""What the operator's statuses and `kubectl explain` tell someone who has no command line."""

from tests.servers.kube import Cluster
from tests.servers.operator import Replica, Tenant, install
from tests.support import secret, stack

OUT = [{"secret": {"name": "out"}}]


def test_remedies_and_descriptions_suit_a_cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        install(cluster)
        tenant = Tenant(cluster)
        with Replica(cluster):
            tenant.apply(secret("keys", a="1"), stack(varsFrom=[{"kind": "Secret", "name": "keys"}], targets=OUT))
            tenant.settles()
            tenant.apply(stack("rival", vars={"a": "2"}, targets=OUT))
            told = [tenant.settles("Conflict", "varsmith.dev/adopt=true", "rival")["message"]]
        with Replica(cluster, VARSMITH_KEY="another key, and long enough to be taken as one"):
            told.append(tenant.settles("WrongKey", "Secret varsmith-key")["message"])
        assert not any(word in message for message in told for word in ("--", "VARSMITH_"))

        def explained(path):
            return " ".join(cluster.kubectl("explain", f"varstack.spec.{path}").stdout.split())

        assert "For the command line only" in explained("module.path")
        assert "Vault: " in explained("varsFrom.path")
