"""A Job's podTemplate, the claim on its state, and the counts of its plan."""

import pytest

from tests.providers.kubernetes.test_job_target import AUTO, MODULE, Team
from tests.servers.kube import ApiError, Cluster
from tests.servers.operator import RESTRICTED, Replica, Tenant, install
from tests.support import config_map, layer

NAMESPACES = [f"pods-{number}" for number in range(6)]
UNUSED = iter(NAMESPACES)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        for name in NAMESPACES:
            server.namespace(name, RESTRICTED)
        install(server, interval="1h", runnerNamespaces=NAMESPACES)
        server.start_controllers()
        with Replica(server) as replica:
            yield server
        assert "fault in Varsmith" not in replica.output


class PodTeam(Team):
    def __init__(self, cluster, folder):
        Tenant.__init__(self, cluster, next(UNUSED), RESTRICTED)
        self.folder = folder
        self.apply(config_map("module", **{"main.tf": MODULE}))

    def pod(self):
        return self.eventually(lambda: self.cluster.list("v1", "Pod", self.name), "the pod")[0]


@pytest.fixture
def team(cluster, tmp_path):
    return PodTeam(cluster, tmp_path / "pods")


def test_a_layers_template_places_the_pod_and_the_status_counts_its_plan(team):
    defaults = {
        "labels": {"team": "infra"},
        "nodeSelector": {"pool": "general", "os": "linux"},
        "tolerations": [{"key": "terraform", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}],
        "resources": {"requests": {"cpu": 0.5, "memory": "1Gi"}},
        "imagePullSecrets": [{"name": "registry"}],
        "volumes": [{"name": "notes", "configMap": {"name": "notes"}}],
    }
    own = {
        "nodeSelector": {"pool": "large"},
        "resources": {"requests": {"memory": "2Gi"}},
        "volumeMounts": [{"name": "notes", "mountPath": "/notes"}],
    }
    team.apply(
        config_map("notes", note="mounted"),
        layer("jobs", selector={}, targets=[{"job": {"timeout": 99, "podTemplate": defaults}}]),
        team.app(job={"podTemplate": own}, taskOptions=[{"for": ["setup"], "script": {"inline": "cat /notes/note"}}]),
    )
    pod = team.pod()
    assert pod["metadata"]["labels"]["team"] == "infra"
    assert pod["spec"]["nodeSelector"] == {"pool": "large", "os": "linux"}
    assert pod["spec"]["tolerations"][0] == defaults["tolerations"][0]
    assert pod["spec"]["imagePullSecrets"] == [{"name": "registry"}]
    assert pod["spec"]["initContainers"][0]["resources"] == {"requests": {"cpu": "500m", "memory": "2Gi"}}
    assert [job["spec"]["activeDeadlineSeconds"] for job in team.jobs()] == [99]
    assert team.succeed(1)["setup"].output == "mounted"
    told = team.settles("AwaitingApproval", "the plan has 1 to add, 0 to change, 0 to destroy; to apply")["message"]
    team.cluster.delete("v1", "Pod", pod["metadata"]["name"], team.name)
    team.apply(team.app(job={"podTemplate": own}))
    assert team.settles("AwaitingApproval")["message"] == told


def test_a_template_cannot_weaken_the_pod(team, work):
    for refused in ({"securityContext": {}}, {"volumes": [{"name": "host", "hostPath": {"path": "/"}}]}):
        with pytest.raises(ApiError, match="not declared in schema"):
            team.apply(team.app(job={"podTemplate": refused}))
    scratch = [{"name": "scratch", "emptyDir": {}}]
    for template, told in [
        ({"annotations": {"container.apparmor.security.beta.kubernetes.io/plan": "unconfined"}}, "security settings"),
        ({"labels": {"varsmith.dev/job": "other"}}, "is the Job's own"),
        ({"volumes": [{"name": "input", "emptyDir": {}}]}, "is the Job's own"),
        ({"volumes": scratch, "volumeMounts": [{"name": "scratch", "mountPath": "//a/../varsmith/x"}]}, "would hide"),
        ({"volumeMounts": [{"name": "input", "mountPath": "/a"}]}, "has no volume"),
    ]:
        team.apply(team.app(job={"podTemplate": template}))
        team.settles("InvalidSpec", told)
    assert team.jobs() == []
    work.manifests(config_map("module", **{"main.tf": MODULE}), team.app(job={"podTemplate": template}))
    assert "has no volume" in work.run("check", code=1).text


def test_a_job_that_its_template_keeps_from_a_pod_is_replaced(team):
    team.apply(team.app(job={"podTemplate": {"priorityClassName": "absent"}}))
    team.settles("Progressing", f"Job {team.base()}-1")
    team.apply(team.app())
    team.settles("Progressing", f"Job {team.base()}-2")


def test_two_stacks_cannot_share_a_state(team):
    team.apply(config_map("module", **{"main.tf": MODULE + 'terraform {\n  backend "s3" {}\n}\n'}))

    def app(name, key, size=1, **more):
        return team.app(name, job=AUTO, vars={"size": size}, backendConfig={"bucket": "b", "key": key, **more})

    team.apply(app("first", "one"))
    team.end(1, "first")
    team.settles(name="first")
    team.apply(app("second", "one", region="elsewhere"))
    team.settles("Conflict", f"{team.name}/first would share one state", name="second")
    assert team.jobs("second") == []
    team.apply(app("first", "two", size=2))
    team.end(2, "first")
    team.settles("Progressing", name="second")
