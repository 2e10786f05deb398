"""The `job` target. Its pods are admitted by a real control plane, and their containers run here on real tofu."""

import base64
import gzip
import json

import pytest

from tests.providers.git.test_modules import GitServer
from tests.servers.kube import Cluster
from tests.servers.kubelet import run_job
from tests.servers.operator import RESTRICTED, Replica, Tenant, install
from tests.support import config_map, layer, secret, stack, variables
from varsmith.providers.kubernetes.store import KEPT_VERSIONS, object_name

ONLY_A_PLAN_CAN_TELL = 'var.size < 100 || plantimestamp() == ""'
RULE = f'type = number;default = 1;validation {{;condition = {ONLY_A_PLAN_CAN_TELL}; error_message = "Too large."; }}'
MODULE = (
    variables(size=RULE, text='default = ""', bucket='default = ""', key='default = ""; sensitive = true')
    + 'resource "terraform_data" "it" {\n'
    + "  input = { size = var.size, text = var.text, bucket = var.bucket, key = var.key }\n}\n"
)
NAMESPACES = [f"team-{number}" for number in range(24)]
UNUSED = iter(NAMESPACES)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as server:
        for name in NAMESPACES:
            server.namespace(name, RESTRICTED)
        install(server, interval="1h", runnerNamespaces=NAMESPACES)
        server.start_controllers()
        yield server


@pytest.fixture(scope="module")
def operator(cluster):
    with Replica(cluster) as replica:
        yield replica
    assert "fault in Varsmith" not in replica.output


class Team(Tenant):
    def __init__(self, cluster, folder):
        super().__init__(cluster, next(UNUSED), RESTRICTED)
        self.folder = folder
        self.apply(config_map("module", **{"main.tf": MODULE}))

    def app(self, name="app", job=None, module=None, **spec):
        target = {"job": {"serviceAccountName": "varsmith-runner"} | (job or {})}
        return stack(
            name, namespace=self.name, module=module or {"configMap": {"name": "module"}}, targets=[target], **spec
        )

    def base(self, name="app"):
        return object_name(f"{self.name}/{name}")

    def jobs(self, name="app"):
        return self.cluster.list("batch/v1", "Job", self.name, f"varsmith.dev/job={self.base(name)}")

    def goals(self, name="app"):
        return [job["metadata"]["labels"]["varsmith.dev/goal"] for job in self.jobs(name)]

    def run(self, serial, name="app"):
        """Each container's result, by its name."""
        return {
            each.name: each for each in run_job(self.cluster, self.name, f"{self.base(name)}-{serial}", self.folder)
        }

    def succeed(self, serial, name="app"):
        ran = self.run(serial, name)
        assert not any(each.exit_code for each in ran.values()), [*ran.values()][-1].output
        return ran

    def end(self, serial, name="app", *, phase="Succeeded"):
        """Reports the pod's end without running it, where only the order of Jobs is at stake."""
        selector = f"batch.kubernetes.io/job-name={self.base(name)}-{serial}"
        (pod,) = self.eventually(lambda: self.cluster.list("v1", "Pod", self.name, selector), "the Job's pod")
        self.cluster.patch("v1", "Pod", pod["metadata"]["name"], self.name, {"status": {"phase": phase}}, "status")

    def history(self):
        head = json.loads(gzip.decompress(base64.b64decode(self.secret(self.base())["data"]["content"])))
        return head["events"]

    def state(self, name=None):
        """The input of each resource in the state."""
        stored = self.secret(name or f"tfstate-default-{self.base()}-state")
        state = json.loads(gzip.decompress(base64.b64decode(stored["data"]["tfstate"]))) if stored else {}
        return [each["instances"][0]["attributes"]["input"]["value"] for each in state.get("resources") or []]


@pytest.fixture
def team(cluster, work, tmp_path):
    work.setenv(KUBECONFIG=cluster.kubeconfig)
    return Team(cluster, tmp_path / "pods")


AUTO = {"approve": "auto"}


def test_a_version_is_planned_then_approved_applied_and_at_last_destroyed(team, operator):
    text = '$(HOME) $$ "${x}" é\n'
    team.apply(secret("keys", key="planted-5c1d"))

    def app(size, **job):
        values = {"vars": {"text": text, "size": size}, "varsFrom": [{"kind": "Secret", "name": "keys"}]}
        return team.app(job={"destroyOnDelete": True} | job, **values)

    team.apply(app(1))
    team.settles("Progressing", f"Job {team.base()}-1")
    assert list(team.succeed(1)) == ["setup", "init", "plan"]
    digest = team.settles("AwaitingApproval", "set the job's approve to")["digest"]
    assert team.state() == []
    assert (team.events("Delivered"), team.health()) == ([], "InProgress")
    assert [each["outcome"] for each in team.history()] == ["planned"]

    team.apply(app(1, approve=digest))
    ran = team.succeed(2)
    assert list(ran) == ["setup", "init", "plan", "apply"]
    assert team.settles()["digest"] == digest
    assert team.state() == [{"size": 1, "text": text, "bucket": "", "key": "planted-5c1d"}]
    job = team.jobs()[-1]
    assert job["spec"]["template"]["spec"]["containers"][0]["image"].startswith("ghcr.io/opentofu/opentofu:")
    assert "planted-5c1d" not in json.dumps(job) + "".join(each.output for each in ran.values()) + operator.output
    assert "$(HOME)" not in json.dumps(job)
    (given,) = team.cluster.list("v1", "Secret", team.name, "varsmith.dev/job")
    assert given["metadata"]["ownerReferences"][0]["uid"] == job["metadata"]["uid"]

    # The approval is for that version alone, and the applied one outlasts the bounded history.
    for size in range(2, KEPT_VERSIONS + 4):
        team.apply(app(size, approve=digest))
        team.settles("Progressing")
    team.end(3)
    team.end(4)
    team.settles("AwaitingApproval")
    assert team.goals() == ["apply", "plan", "plan"]

    team.delete("keys", "Secret")
    team.delete()
    assert list(team.succeed(5)) == ["setup-delete", "init-delete", "plan-delete", "apply-delete"]
    team.is_gone()
    assert team.state() == []
    target = f"job {team.name}/{team.base()}"
    assert team.events("Delivered") == [f"v1 to {target}: apply in Job {team.base()}-2"]
    assert team.events("Destroyed") == [f"{target}: destroy in Job {team.base()}-5"]
    assert f"{target}: start Job {team.base()}-5, which will destroy" in team.events("Started")
    assert team.secret(f"{team.base()}-applied") is None


def test_every_task_sees_the_variables_and_a_layers_scripts_still_run(team, operator):
    show = 'echo "$VARSMITH_TASK $TF_VAR_bucket $TF_VAR_text $PROXY $TOKEN"'
    options = [
        {"for": ["*"], "env": [{"name": "PROXY", "value": "$(HOME)"}]},
        {"for": ["setup", "preinit", "postapply"], "script": {"inline": f"{show}\ntest -f main.tf"}},
        {"for": ["plan"], "script": {"inline": f"{show}\ntofu plan"}},
    ]
    environment = [{"env": [{"name": "TF_VAR_bucket", "value": "b"}]}, {"envFrom": [{"configMapRef": {"name": "env"}}]}]
    team.apply(
        config_map("env", TF_VAR_text="t"),
        secret("login", TOKEN="k"),
        layer("platform", selector={}, taskOptions=options, credentials=[{"secretNameRef": {"name": "login"}}]),
        team.app(job=AUTO, variables=environment, workspace="blue"),
    )
    ran = team.succeed(1)
    assert list(ran) == ["setup", "preinit", "init", "plan", "apply", "postapply"]
    for name in ("setup", "preinit", "plan", "postapply"):
        assert f"{name} b t $(HOME) k\n" in ran[name].output
    pod = team.jobs()[0]["spec"]["template"]["spec"]
    for container in pod["initContainers"] + pod["containers"]:
        by_reference = {each["name"] for each in container["env"] if "secretKeyRef" in each.get("valueFrom", {})}
        assert by_reference >= {"TF_VAR_bucket", "TF_VAR_text", "PROXY", "TOKEN"}
    team.settles()
    assert team.state(f"tfstate-blue-{team.base()}-state") == [{"size": 1, "text": "t", "bucket": "b", "key": ""}]
    assert "finalizers" not in team.stack()["metadata"]
    team.delete()
    team.is_gone()
    assert team.goals() == ["apply"]


def test_a_failed_job_names_its_task_and_runs_again_only_when_asked(team, operator):
    source = config_map("values", size="500")
    team.apply(source, team.app(job=AUTO, varsFrom=[{"kind": "ConfigMap", "name": "values"}]))
    ran = team.run(1)
    assert "Too large." in ran["plan"].output
    assert "apply" not in ran
    status = team.settles("JobFailed", "task plan ended with exit code 1")
    assert f"kubectl logs -n {team.name} job/{team.base()}-1 -c plan" in status["message"]
    source["metadata"]["annotations"] = {"synced": "just now"}
    team.apply(source)
    tries = 'varsmith_reconciles_total{reason="JobFailed"}'
    team.eventually(lambda: tries in operator.metrics)
    so_far = operator.metrics[tries]
    team.eventually(lambda: operator.metrics[tries] >= so_far + 2)
    assert team.goals() == ["apply"]
    team.annotate("varsmith.dev/reconcile", "again")
    team.settles("Progressing", f"{team.base()}-2")
    team.cluster.delete("batch/v1", "Job", f"{team.base()}-2", team.name)
    team.settles("JobFailed", "deleted before it ended")
    team.delete()


def test_a_stack_has_one_job_at_a_time_and_the_next_takes_the_newest_version(team, operator):
    for size in (1, 2, 3):
        team.apply(team.app(job=AUTO, vars={"size": size}))
        team.settles("Progressing", f"{team.base()}-1")
    assert len(team.jobs()) == 1
    team.end(1)
    team.end(2)
    status = team.settles()
    assert status["version"] == "v3"
    assert status["digest"] in team.jobs()[1]["metadata"]["annotations"]["varsmith.dev/run"]
    team.apply(team.app(vars={"size": 3}))
    team.settles()
    assert team.goals() == ["apply", "apply"]


def test_a_stack_that_never_applied_goes_without_a_destroy(team, operator):
    team.apply(team.app(job={"destroyOnDelete": True}))
    team.end(1)
    team.settles("AwaitingApproval")
    team.delete()
    team.is_gone()
    assert team.goals() == ["plan"]


DESTROYED = AUTO | {"destroyOnDelete": True}
BACKEND = 'terraform {\n  backend "kubernetes" { in_cluster_config = true }\n}\n'


@pytest.mark.parametrize("applied_before_the_upgrade", [False, True])
def test_a_destroy_takes_the_state_that_was_applied(team, operator, applied_before_the_upgrade):
    def app(colour):
        return team.app(
            job=DESTROYED, workspace=colour, backendConfig={"secret_suffix": colour, "namespace": team.name}
        )

    team.apply(config_map("module", **{"main.tf": BACKEND + MODULE}), app("blue"))
    team.succeed(1)
    team.settles()
    assert len(team.state("tfstate-blue-blue")) == 1
    if applied_before_the_upgrade:  # which kept all else alike
        team.delete(f"{team.base()}-applied", "Secret")
    team.apply(app("green"))
    team.settles()
    team.delete()
    team.succeed(2)
    team.is_gone()
    assert (team.state("tfstate-blue-blue"), team.secret("tfstate-green-green")) == ([], None)


def test_a_destroy_renders_the_settings_that_read_values_and_touches_no_other_target(team, operator):
    app = team.app(job=DESTROYED | {"image": "example.test/tofu:${var.size}"}, vars={"size": 7})
    app["spec"]["targets"].append({"secret": {"name": "copy"}})
    team.apply(app)
    team.succeed(1)
    team.settles()
    team.delete()
    team.eventually(lambda: len(team.jobs()) == 2)
    team.delete("copy", "Secret")
    assert team.jobs()[1]["spec"]["template"]["spec"]["containers"][0]["image"] == "example.test/tofu:7"
    team.succeed(2)
    team.is_gone()
    assert (team.state(), team.secret("copy")) == ([], None)


def test_a_stack_of_which_only_the_store_is_left_is_destroyed_where_it_now_points(team, operator):
    team.apply(team.app(job=DESTROYED, workspace="blue"))
    team.succeed(1)
    team.settles()
    team.delete(f"{team.base()}-applied", "Secret")
    team.cluster.delete("batch/v1", "Job", f"{team.base()}-1", team.name)
    team.delete()
    team.succeed(2)
    team.is_gone()
    assert team.state(f"tfstate-blue-{team.base()}-state") == []


def test_a_destroy_also_takes_each_state_in_which_a_later_apply_began(team, operator):
    def held(colour):
        return len(team.state(f"tfstate-{colour}-{team.base()}-state"))

    fails = [{"for": ["postapply"], "script": {"inline": "exit 1"}}]
    team.apply(team.app(job=DESTROYED, workspace="blue"))
    team.succeed(1)
    team.settles()
    team.apply(team.app(job=DESTROYED, workspace="unplanned", vars={"size": 500}))
    team.run(2)
    team.settles("JobFailed", "task plan ")
    team.apply(team.app(job=DESTROYED, workspace="green", vars={"size": 2}, taskOptions=fails))
    team.run(3)
    team.settles("JobFailed", "task postapply ")
    assert (held("blue"), held("green")) == (1, 1)
    team.delete()
    team.succeed(4)
    team.succeed(5)
    team.is_gone()
    assert (held("blue"), held("green"), team.goals()) == (0, 0, ["apply", "destroy", "destroy"])


def test_a_destroy_is_refused_under_another_backend_block(team, operator):
    team.apply(team.app(job=DESTROYED))
    team.end(1)
    digest = team.settles()["digest"]
    team.apply(team.app(job=DESTROYED | {"approve": digest}))
    team.settles()
    team.apply(config_map("module", **{"main.tf": BACKEND + MODULE}))
    team.end(2)
    team.settles("AwaitingApproval")
    team.delete()
    team.settles("Refused", "backend block has changed")
    team.apply(config_map("module", **{"main.tf": MODULE}))
    team.end(3)
    team.is_gone()


def test_a_job_without_a_pod_gives_way_once_its_account_is_corrected(team, operator):
    team.apply(team.app(job=AUTO | {"serviceAccountName": "varsmith-runer"}))
    team.settles("Progressing", "does the ServiceAccount varsmith-runer exist?")
    team.apply(team.app(job=AUTO))
    team.settles("Progressing", f"{team.base()}-2")
    assert [job["metadata"]["name"] for job in team.jobs()] == [f"{team.base()}-2"]

    # One that has a pod may be applying, and is left to end.
    team.eventually(lambda: team.jobs()[0]["status"].get("active"))
    team.apply(team.app(job=AUTO | {"serviceAccountName": "default"}))
    team.settles("Progressing", f"{team.base()}-2")
    team.end(2)
    team.settles()
    assert team.events("Stopped") == [f"job {team.name}/{team.base()}: stop Job {team.base()}-1"]


def test_a_job_that_is_not_admitted_leaves_no_secret_behind(team, work):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}}
    team.apply(quota | {"spec": {"hard": {"count/jobs.batch": "0"}}})
    used = {"count/jobs.batch": "0"}
    team.cluster.patch("v1", "ResourceQuota", "none", team.name, {"status": {"hard": used, "used": used}}, "status")
    work.manifests(team.app(job={"timeout": 1}))
    assert "exceeded quota" in work.apply(code=1).err
    assert team.cluster.list("v1", "Secret", team.name) == []


def test_a_private_repository_is_fetched_at_the_planned_commit_with_the_modules_backend(team, work):
    backend = 'terraform {\n  backend "kubernetes" { in_cluster_config = true }\n}\n'
    work.write("../modules/live/main.tf", backend + MODULE + '\nmodule "shared" { source = "../shared" }\n')
    work.write("../modules/live/site.auto.tfvars", 'text = "from the repository"\n')
    work.write("../modules/shared/main.tf", "")
    work.commit(work / "../modules")
    with GitServer(work.folder.parent, tls=True) as server:
        server.login = "ci:pa$$ 'word"
        work.setenv(GIT_SSL_CAINFO=server.ca_file, NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
        team.apply(secret("git", username="ci", password="pa$$ 'word"))
        module = {"git": {"url": f"{server.url}/modules", "path": "live", "secretRef": {"name": "git"}}}
        trust = {"for": ["setup"], "env": [{"name": "GIT_SSL_NO_VERIFY", "value": "1"}]}  # the pod lacks the test's CA
        settings = {"secret_suffix": "theirs", "namespace": team.name}
        work.manifests(team.app(job=AUTO, module=module, backendConfig=settings, taskOptions=[trust]))
        with work.start("apply", "--auto-approve") as command:
            team.eventually(team.jobs)
            work.write("../modules/live/main.tf", "not HCL")
            work.commit(work / "../modules")
            team.succeed(1)
            assert "1 stack applied" in command.communicate(timeout=100)[0]
    assert team.state("tfstate-default-theirs")[0]["text"] == "from the repository"
    assert "pa$$" not in json.dumps(team.jobs())


@pytest.mark.parametrize(
    ("job", "phase", "goes_on"), [(AUTO, "Succeeded", True), (AUTO, "Failed", False), ({}, "Succeeded", False)]
)
def test_a_wave_is_done_only_when_its_jobs_have_applied(team, work, job, phase, goes_on):
    work.manifests(*(team.app(ring, job=job, labels={"ring": ring}) for ring in ("canary", "prod")))
    waves = ["--waves", "ring=canary,prod"]
    with work.start("apply", "--auto-approve", *waves) as command:
        assert any("started Job" in line for line in command.stderr)
        assert (len(team.jobs("canary")), team.jobs("prod")) == (1, [])
        team.end(1, "canary", phase=phase)
        if goes_on:
            team.end(1, "prod")
        command.communicate(timeout=100)
    assert command.returncode == (0 if goes_on else 1)
    if phase == "Succeeded":
        work.apply(*waves, "--store", "empty.db", code=command.returncode)
    assert (len(team.jobs("canary")), len(team.jobs("prod"))) == (1, goes_on)


def test_what_a_job_cannot_run_is_refused_in_the_plan(team, work):
    for text, spec, told in [
        ('terraform {\n  backend "local" {}\n}', {}, "whose state outlives a pod"),
        ('module "m" { source = "../shared" }', {}, "gets only the module's own folder"),
        (f"# {'x' * 2**20}", {}, "larger than a Secret's 1 MiB"),
        ("", {"variables": [{"env": [{"name": "BIG", "value": "x" * 2**17}]}]}, "BIG is larger than the 128 KiB"),
    ]:
        work.write("module/main.tf", text)
        work.manifests(team.app(module="module", **spec))
        assert told in work.run("plan", code=1).err
    assert team.jobs() == []


def test_a_layer_gives_the_job_its_backend(team, operator):
    team.apply(team.app(job=AUTO, stateFromPipeline=True))
    team.settles("DeliveryFailed", "nothing says where the state")
    settings = {"secret_suffix": "${stack.name}-given", "namespace": team.name, "in_cluster_config": True}
    team.apply(layer("state", selector={}, backendType="kubernetes", backendConfig=settings))
    team.succeed(1)
    assert team.state("tfstate-default-app-given")[0]["size"] == 1
