"""Records a sample of everything that today's code stores, in a folder named for the format.

Run `pytest tests/stored/record.py` once for each new format number. A recorded sample is never changed.
"""

import json
import shutil
import subprocess
from pathlib import Path

from tests.servers.kube import Cluster
from tests.servers.postgres import Postgres
from tests.servers.programs import require
from tests.services import hidden, serving_coder, serving_hcp, workspace
from tests.support import stack, variables
from varsmith.core.versions.records import FORMAT

SAMPLE = Path(__file__).parent / str(FORMAT)
MODULE = variables(size="type = number", tags="type = map(string)", token="sensitive = true")


def project(work, size, token):
    entries = [{"name": "size", "value": size}, {"name": "tags", "value": {"café": "${x}"}}, hidden("token", token)]
    targets = {
        "app": {"file": {"path": "out.tfvars"}},
        "secret": {"secret": {"name": "out", "format": "env"}},
        "hcp": workspace(),
        "coder": {"coder": {"template": "dev"}},
    }
    work.write("m/main.tf", MODULE)
    work.manifests(
        *(stack(name, namespace="sample", module="m", vars=entries, targets=[each]) for name, each in targets.items())
    )


def keep(name, content):
    (SAMPLE / name).write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def portable(secret):
    kept = ("name", "namespace", "labels", "annotations", "managedFields")
    metadata = {field: value for field, value in secret["metadata"].items() if field in kept}
    return secret | {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}


def dumped(url):
    program = Path(require("postgres")).resolve().with_name("pg_dump")
    lines = subprocess.check_output([program, "--inserts", "--no-owner", url], text=True).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("\\", "--", "\n")))


def test_record(work, tmp_path):
    SAMPLE.mkdir()
    work.setenv(VARSMITH_ACTOR="ci")
    for size, token in ((1, "first-token"), (2, "second-token")):
        project(work, size, token)
        work.apply("app")
    keep("history.json", work.history())
    shutil.copy(work / ".varsmith/state.db", SAMPLE)
    shutil.copytree(work.folder, SAMPLE / "project", ignore=shutil.ignore_patterns(".*"))

    with Postgres(tmp_path / "postgres") as postgres:
        url = postgres.database()
        work.run("copy-store", ".varsmith/state.db", url)
        (SAMPLE / "postgres.sql").write_text(dumped(url))

    with Cluster(tmp_path / "cluster") as cluster:
        cluster.namespace("sample")
        work.setenv(KUBECONFIG=cluster.kubeconfig)
        work.run("copy-store", ".varsmith/state.db", "kubernetes")
        keep("kubernetes.json", [portable(each) for each in cluster.list("v1", "Secret", "sample")])
        work.apply("secret")
        keep("secret.json", portable(cluster.get("v1", "Secret", "out", "sample")))

    with serving_hcp(work) as hcp:
        work.apply("hcp")
        fields = ("key", "value", "hcl", "sensitive", "description")
        keep("hcp.json", [{name: getattr(each, name) for name in fields} for each in hcp.variables("prod").values()])

    with serving_coder(work) as coder:
        work.apply("coder")
        keep("coder.json", {"name": coder.active("dev").name, "values": coder.values("dev")})
