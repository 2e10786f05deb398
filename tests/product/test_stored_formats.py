"""What each released format stored still opens, and what it marked is still ours."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest

from tests.servers.kube import Cluster
from tests.servers.postgres import Postgres
from tests.services import applied, planned, serving_coder, serving_hcp
from varsmith.core.versions.records import FORMAT


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def sample(request, work):
    folder = Path(__file__).parent.parent / "stored" / str(request.param)
    shutil.copytree(folder / "project", work.folder, dirs_exist_ok=True)
    (work / "out.tfvars").chmod(0o600)  # as it was written; git keeps no such mode
    return folder


@pytest.fixture
def cluster(work, tmp_path):
    with Cluster(tmp_path / "cluster") as server:
        server.namespace("sample")
        work.setenv(KUBECONFIG=server.kubeconfig)
        yield server


def read(path):
    return json.loads(path.read_text())


def restore(cluster, secret):
    """Created, since an apply would replace the field managers."""
    cluster._call("POST", "/api/v1/namespaces/sample/secrets", json=secret)


def holds(found, recorded):
    """Later releases may add fields to the output."""
    if isinstance(recorded, dict):
        return all(holds(found[name], value) for name, value in recorded.items())
    if isinstance(recorded, list):
        return len(found) == len(recorded) and all(map(holds, found, recorded))
    return found == recorded


def opens_whole(work, sample, store):
    work.setenv(VARSMITH_STORE=store)
    assert holds(work.history(), read(sample / "history.json"))
    assert "No changes" in work.run("plan", "app", "--detailed-exitcode").out
    work.run("promote", "app", "v1", "--auto-approve", "--secrets", "old")
    promoted = (work / "out.tfvars").read_text()
    assert [text for text in ("size = 1", '"$${x}"', 'token = "first-token"') if text not in promoted] == []
    work.apply("app")
    assert (work / "out.tfvars").read_bytes() == (sample / "project/out.tfvars").read_bytes()
    assert len(work.history()["versions"]) == 2


def test_sqlite(work, sample):
    opens_whole(work, sample, shutil.copy(sample / "state.db", work.folder))


def test_postgres(work, sample, tmp_path):
    with Postgres(tmp_path / "postgres") as postgres:
        url = postgres.database()
        with psycopg.connect(url) as connection:
            connection.execute((sample / "postgres.sql").read_bytes())
        opens_whole(work, sample, url)


def test_kubernetes(work, sample, cluster):
    for secret in read(sample / "kubernetes.json"):
        restore(cluster, secret)
    opens_whole(work, sample, "kubernetes")


def test_claims_in_a_secret(work, sample, cluster):
    restore(cluster, read(sample / "secret.json"))
    assert planned(work, "secret", "--detailed-exitcode") == {}
    cluster.patch("v1", "Secret", "out", "sample", {"stringData": {"TF_VAR_size": "9", "theirs": "1"}})
    assert planned(work, "secret") == {"TF_VAR_size": "revert"}
    work.run("release", "secret", "--delete", "--auto-approve")
    assert list(cluster.get("v1", "Secret", "out", "sample")["data"]) == ["theirs"]


def test_tags_in_a_workspace(work, sample):
    with serving_hcp(work) as hcp:
        for variable in [*read(sample / "hcp.json"), {"key": "theirs", "value": "1"}]:
            hcp.set_variable("prod", **variable)
        assert applied(work, hcp, "hcp") == []
        work.run("release", "hcp", "--delete", "--auto-approve")
        assert list(hcp.variables("prod")) == ["theirs"]


def test_a_version_in_coder(work, sample):
    with serving_coder(work) as coder:
        coder.push("dev", {"main.tf": (work / "m/main.tf").read_text()}, **read(sample / "coder.json"))
        assert applied(work, coder, "coder") == []
