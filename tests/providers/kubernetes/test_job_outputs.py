"""The outputs of a Job whose module has a backend of its own. Its containers run here on real tofu."""

import base64
import json

import pytest

from tests.providers.kubernetes.test_job_target import AUTO, NAMESPACES, Team, cluster, operator  # noqa: F401
from tests.servers.operator import RESTRICTED, Tenant
from tests.support import config_map, stack, variables

PLANTED = "planted-41b7"
OUTPUTS = f"""
output "id" {{ value = "vpc-${{var.size}}" }}
output "odd" {{ value = {{ text = "$${{x}} é\\n", big = 12345678901234567890123 }} }}
output "key" {{
  value     = "{PLANTED}"
  sensitive = true
}}
"""
SOURCE = {"kind": "Outputs", "stack": "app", "varsKeys": ["id", "key", "odd.text:text", "odd.big:big"]}
READER = {"varsFrom": [SOURCE], "targets": [{"secret": {"name": "out"}}]}
REST = {"key": PLANTED, "text": "${x} é\n", "big": "12345678901234567890123"}
ENCRYPTION = """
terraform {
  encryption {
    key_provider "pbkdf2" "it" { passphrase = var.passphrase }
    method "aes_gcm" "it" { keys = key_provider.pbkdf2.it }
    state { method = method.aes_gcm.it }
  }
}
variable "passphrase" {}
"""


UNUSED = iter(NAMESPACES)


class OutputsTeam(Team):
    def __init__(self, cluster, folder):  # noqa: F811
        Tenant.__init__(self, cluster, next(UNUSED), RESTRICTED)
        self.folder = folder
        authority = base64.b64encode(cluster.ca_file.read_bytes()).decode()
        server = {"server": f"https://127.0.0.1:{cluster.port}", "certificate-authority-data": authority}
        self.login = json.dumps(
            {
                "current-context": "it",
                "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
                "clusters": [{"name": "it", "cluster": server}],
                "users": [{"name": "it", "user": {"token": cluster.token_for(self.name, "varsmith-runner")}}],
            }
        )


@pytest.fixture
def team(cluster, work, tmp_path):  # noqa: F811
    work.setenv(KUBECONFIG=cluster.kubeconfig)
    return OutputsTeam(cluster, tmp_path / "pods")


def producer(tenant, size="1", more="", *, has_login=False, job=None, values=None, **spec):
    """Its state is in a Secret that it names itself. With a login of its own, it needs no right of the pod's."""
    login = 'config_path = "login.json"' if has_login else "in_cluster_config = true"
    settings = f'{login}\nnamespace = "{tenant.name}"\nsecret_suffix = "theirs"'
    backend = f'terraform {{\nbackend "kubernetes" {{\n{settings}\n}}\n}}\n'
    files = {"main.tf": backend + variables(size="") + OUTPUTS + more}
    tenant.apply(config_map("module", **files, **({"login.json": tenant.login} if has_login else {})))
    return tenant.app(job=AUTO | (job or {}), vars={"size": size} | (values or {}), **spec)


def published(tenant):
    return tenant.secret(f"{tenant.base()}-outputs")


def test_they_reach_another_stack_through_a_secret_only(team, operator, work):  # noqa: F811
    settings = {"workspace": "blue", "job": {"destroyOnDelete": True}}
    team.apply(producer(team, **settings), stack("reader", **READER))
    team.settles("Waiting", "app (Progressing)", "reader")
    logs = team.succeed(1)
    team.holds({"id": "vpc-1"} | REST)
    team.apply(producer(team, "2", **settings))
    team.settles("Progressing")
    assert team.data()["id"] == "vpc-1"
    logs = logs, team.succeed(2)
    team.holds({"id": "vpc-2"} | REST)

    team.settles(saying="v2", name="reader")
    told = work.run("history", "-n", team.name, "--variable", "id").out
    assert f"  ~id: output id of stack {team.name}/app\n" in told
    listed = [team.cluster.list("v1", kind, team.name) for kind in ("Event", "Pod", "ConfigMap")]
    listed[2] = [each for each in listed[2] if each["metadata"]["name"] != "module"]
    public = f"{listed}{team.jobs()}{team.stack()}{team.stack('reader')}{logs}{operator.output}"
    assert PLANTED not in public
    assert team.secret(f"tfstate-default-{team.base()}-outputs") is None
    team.apply(stack("thief", varsFrom=[{"kind": "Secret", "name": f"{team.base()}-outputs"}]))
    team.settles("Refused", "Varsmith's own data", "thief")

    team.delete()
    team.succeed(3)
    team.is_gone()
    assert published(team) is None


def test_a_job_without_the_rights_still_applies_and_stale_outputs_go(team, operator, work):  # noqa: F811
    team.apply(producer(team, has_login=True), stack("reader", **READER))
    team.succeed(1)
    team.holds({"id": "vpc-1"} | REST)
    work.setenv(VARSMITH_KEY=None)
    explained = work.run("explain", "reader", "-n", team.name).out
    assert ("vpc-1" in explained, PLANTED in explained) == (True, False)

    def rightless(**job):
        return producer(team, "2", has_login=True, job={"serviceAccountName": "default"} | job)

    team.apply(rightless())
    assert "could not be written to a Secret" in team.succeed(2)["publish"].output
    team.settles()
    team.settles("Unavailable", "`outputs: true`", "reader")
    assert (published(team), team.data()["id"]) == (None, "vpc-1")

    team.apply(rightless(outputs=True))
    assert team.run(3)["publish"].exit_code == 1
    team.settles("JobFailed", "task publish")
    team.apply(rightless(outputs=True, serviceAccountName="varsmith-runner"))
    team.succeed(4)
    team.holds({"id": "vpc-2"} | REST)
    assert team.settles()["version"] == "v2"


def test_an_encrypted_states_outputs_are_published_only_on_request(team, operator):  # noqa: F811
    def encrypted(**job):
        return producer(team, more=ENCRYPTION, job=job, values={"passphrase": "a-long-enough-passphrase"})

    team.apply(encrypted())
    assert list(team.succeed(1))[-1] == "apply"
    team.settles()
    team.apply(encrypted(outputs=True), stack("reader", **READER))
    team.succeed(2)
    team.holds({"id": "vpc-1"} | REST)


@pytest.mark.parametrize(
    ("job", "last"), [({"outputs": False}, "apply"), ({"approve": "abcdef0"}, "plan"), ({}, "publish")]
)
def test_only_an_apply_publishes_and_not_if_it_is_told_not_to(team, operator, job, last):  # noqa: F811
    team.apply(producer(team, job=job))
    (created,) = team.eventually(team.jobs)
    assert created["spec"]["template"]["spec"]["containers"][0]["name"] == last


def test_required_outputs_that_never_come_start_no_endless_jobs(team, operator):  # noqa: F811
    team.apply(producer(team, job={"outputs": True}))
    team.end(1)
    team.settles()
    team.apply(producer(team, job={"outputs": True, "timeout": 60}))
    team.settles()
    assert len(team.jobs()) == 1


def test_the_command_line_reads_them_with_no_way_into_the_backend(team, work):
    work.manifests(producer(team), stack("reader", namespace=team.name, **READER))
    with work.start("apply", "app", "--auto-approve") as command:
        team.succeed(1)
        assert "1 stack applied" in command.communicate(timeout=100)[0]
    assert work.values("reader")["id"] == "vpc-1"
    work.apply()
    assert (team.data()["key"], len(team.jobs())) == (PLANTED, 1)


def test_a_run_on_this_machine_outdates_them(team, work):
    def write(size):
        work.manifests(producer(team, size, has_login=True), stack("reader", namespace=team.name, **READER))

    write("1")
    with work.start("apply", "app", "--auto-approve") as command:
        team.succeed(1)
        command.communicate(timeout=100)
    write("2")
    work.run("run", "app", "apply", "--auto-approve")
    assert published(team)
    assert work.values("reader")["id"] == "vpc-2"
