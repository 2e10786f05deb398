"""Secret and Job targets, on a real API server."""

import re

import pytest

from tests.fronts.report.reading import GRID, changes, details, states
from tests.servers.kube import Cluster
from tests.servers.operator import Tenant
from tests.support import config_map, layer, stack, variables


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        yield server


@pytest.fixture
def tenant(cluster, work):
    work.setenv(KUBECONFIG=cluster.kubeconfig)
    return Tenant(cluster)


def test_a_secret(work, tenant, show):
    def write(size, format="keys"):
        target = {"secret": {"name": "out", "format": format}}
        work.manifests(stack(namespace=tenant.name, values={"size": size, "zone": "north"}, targets=[target]))

    def row():
        return list(show().evaluate(GRID)[f"{tenant.name}/app"].values())

    write("small")
    work.apply()
    assert row() == ["v1 · ✓ up to date", '"small"', '"north"']
    write("small", "env")
    assert row()[0] == "v1 · ↑ pending"
    write("large")
    assert row() == ["v1 · ↑ pending", '↑"large"', '"north"']
    tenant.cluster.patch(
        "v1", "Secret", "out", tenant.name, {"stringData": {"size": "hidden-edit"}, "data": {"zone": None}}
    )
    assert row() == ["v1 · ≠ drifted ↑ pending", '≠↑"large"', '≠"north"']
    assert "hidden-edit" not in (work / "report.html").read_text()


def test_a_secrets_one_key_does_not_show_what_another_stack_marks(work, tenant, show):
    work.write("a/main.tf", variables(password="sensitive = true"))
    target = {"secret": {"name": "out", "format": "tfvars"}}
    shared = layer("all", selector={}, values={"password": "hidden-1"})
    work.manifests(shared, stack("a", module="a"), stack("b", namespace=tenant.name, targets=[target]))
    assert ("pending", "(none)", "(sensitive)") in changes(show("b"), f"{tenant.name}/b")
    assert "hidden-1" not in (work / "report.html").read_text() + work.run("plan", "b").text


def test_a_job(work, tenant, show):
    title = f"{tenant.name}/app"

    def write(size, **job):
        target = {"job": {"serviceAccountName": "runner"} | job}
        app = stack(
            namespace=tenant.name, module={"configMap": {"name": "module"}}, values={"size": size}, targets=[target]
        )
        work.manifests(app, config_map("module", **{"main.tf": variables(size="")}))

    def apply(serial, ending, code=0):
        """There is no kubelet here, so the Job is ended by hand."""
        with work.start("apply", "--auto-approve") as process:
            jobs = tenant.eventually(
                lambda: tenant.cluster.list("batch/v1", "Job", tenant.name)[serial - 1 :], "the Job"
            )
            now = "2026-01-01T00:00:00Z"
            conditions = [{"type": each, "status": "True"} for each in ending]
            status = {"startTime": now, "conditions": conditions} | ({} if code else {"completionTime": now})
            tenant.cluster.patch(
                "batch/v1", "Job", jobs[0]["metadata"]["name"], tenant.name, {"status": status}, "status"
            )
            _, err = process.communicate(timeout=120)
        assert process.returncode == code, err

    write(1)
    apply(1, ["SuccessCriteriaMet", "Complete"])
    page = show()
    assert states(page) == {title: "pending"}
    assert "It awaits approval" in details(page, title, "State")
    write(1, approve="auto")
    apply(2, ["SuccessCriteriaMet", "Complete"])
    assert states(show()) == {title: "v1 up to date"}
    write(2, approve="auto")
    assert changes(show(), title, "size") == [("pending", "1", "2")]
    apply(3, ["FailureTarget", "Failed"], code=1)
    page = show()
    assert re.search(r"the apply of v2 failed .* job .*Job", details(page, title, "State"))
    assert "drifted" not in page.inner_text("#detail")
