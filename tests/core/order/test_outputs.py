"""A stack's outputs as a source: unknown, mocked and real, wherever the stack runs."""

import base64
import gzip
import json
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from tests.chains import LINK, count_calls, link, reads, write_state
from tests.running import backend
from tests.servers.programs import require
from tests.services import serving_hcp, workspace
from tests.support import stack, variables
from varsmith.fronts.wiring.tenant_access import TenantAccess
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.manifest.schema import StackSpec
from varsmith.model.manifest.sources import OutputsSource
from varsmith.providers.hcp.workspace_target import WorkspaceTarget
from varsmith.providers.kubernetes.job_outputs import read_job_state

SECRET = "plain-as-day-4821"


@pytest.fixture(autouse=True)
def module(work):
    work.write("link/main.tf", LINK)


def codes(work, *words, code=0):
    return [each["code"] for each in work.run("check", "--format", "json", *words, code=code).json["problems"]]


def test_an_output_is_unknown_until_it_exists_and_then_is_read(work):
    out = {"file": {"path": "out.tfvars"}}
    work.manifests(link("network"), link("app", "network", mock="a-mock", targets=[out]))
    assert codes(work, "--strict") == ["mock"]
    assert "known after network is applied" in work.run("explain", "app", "given").out
    planned = work.run("plan", "app", "--detailed-exitcode", code=2).out
    assert "given = (known after network is applied)" in planned
    for words in (["resolve", "app"], ["exec", "app", "--", "true"], ["apply", "app", "--auto-approve"]):
        refused = work.run(*words, code=1)
        assert "Apply network first." in refused.err
        assert "a-mock" not in refused.text
    assert not (work / "out.tfvars").exists()
    assert work.history()["versions"] == []
    for words in (["report", "--html", "fleet.html"], ["list", "--variable", "given"], ["eval", "app", "var.word"]):
        work.run(*words)
    write_state(work, "network", said="real")
    assert codes(work) == []
    work.apply("app")
    assert '"real"' in (work / "out.tfvars").read_text()


def test_an_unknown_passes_through_a_template_and_a_mock_is_held_to_the_type(work):
    work.write("app/main.tf", variables(size="type = number"))
    computed = {"module": "app", "computed": {"size": "${var.raw * 2}"}}
    work.manifests(link("network"), stack(varsFrom=[reads("network", "said:raw")], **computed))
    assert codes(work) == ["unknown-value"]
    assert '"size" is known after network is applied' in work.run("resolve", "app", code=1).err
    work.manifests(link("network"), stack(module="app", varsFrom=[reads("network", "said:size", mock={"said": "x"})]))
    assert "type" in codes(work, code=1)


@pytest.mark.parametrize(
    "source", [reads("network", "siad:given"), reads("network", "siad.id:given"), reads("network", mock={"siad": 1})]
)
@pytest.mark.parametrize("filename", ["main.tf", "main.tf.json"])
def test_a_misspelt_output_is_caught_from_the_modules_source(work, source, filename):
    text = json.dumps({"output": {"said": {"value": 1}}}) if "json" in filename else 'output "said" { value = 1 }'
    work.write(f"net/{filename}", text)
    work.manifests(stack("network", module="net"), link("app", varsFrom=[source]))
    printed = work.run("check", code=1).err
    assert 'stack network has no output "siad' in printed
    assert 'Did you mean "said"?' in printed


def test_a_sensitive_output_stays_sensitive(work):
    work.manifests(link("network"), link("app", "network"))
    write_state(work, "network", said=SECRET, sensitive=["said"])
    shown = [
        work.run(*words).text for words in (["resolve", "app"], ["explain", "app"], ["plan"], ["run", "app", "plan"])
    ]
    assert SECRET not in "".join(shown)
    assert SECRET.encode() not in (work / ".varsmith/state.db").read_bytes()
    assert work.values("app")["given"] == SECRET


def test_optional_forgives_an_absent_output_but_not_a_damaged_state(work):
    work.manifests(link("network"), link("app", varsFrom=[reads("network", optional=True)]))
    assert work.values("app")["given"] == ""
    work.write("link/terraform.tfstate.d/network/terraform.tfstate", "{ half")
    assert "cannot read the outputs of stack network" in work.run("resolve", "app", code=1).err


def test_a_null_output_is_told_from_one_that_is_not_applied_yet(work):
    work.write("link/more.tf", 'output "none" { value = null }')
    work.manifests(link("network"), link("app", varsFrom=[reads("network", "none:given")]))
    work.run("run", "network", "apply", "--auto-approve")
    assert work.values("app")["given"] is None
    work.write("link/more.tf", 'output "none" { value = "something" }')
    assert "known after network is applied" in work.run("resolve", "app", code=1).err


def test_a_state_with_no_place_yet_is_unknown_and_one_in_a_given_backend_is_read(work):
    network = {"module": "link", "values": {"word": "there"}, "backendType": "local"}
    work.manifests(stack("network", stateFromPipeline=True, **network), link("app", "network"))
    assert codes(work, "app") == ["unknown", "unknown-value"]
    assert "nothing says where the state" in work.run("resolve", "app", code=1).err
    work.manifests(stack("network", **network), link("app", "network"))
    work.run("run", "network", "apply", "--auto-approve")
    assert work.values("app")["given"] == "there"


ENCRYPTED = """
variable "passphrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "it" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "it" { keys = key_provider.pbkdf2.it }
    state { method = method.aes_gcm.it }
  }
}
output "said" { value = "from within" }
"""


def test_an_encrypted_state_is_opened_with_its_own_stacks_values(work):
    work.write("net/main.tf", ENCRYPTED)
    work.manifests(stack("network", module="net", values={"passphrase": SECRET}), link("app", "network"))
    work.run("run", "network", "apply", "--auto-approve")
    shutil.rmtree(work / ".varsmith")
    assert work.values("app")["given"] == "from within"


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_a_remote_state_needs_no_init_by_hand_and_is_read_once(work, engine, state_server):
    work.setenv(VARSMITH_ENGINE=engine)
    work.write("net/main.tf", backend("http") + 'output "said" { value = "from afar" }')
    network = stack("network", module="net", backendConfig={"address": state_server})
    work.manifests(network, link("one", "network"), link("two", "network"))
    assert codes(work) == ["unknown-value"] * 2
    work.run("run", "network", "apply", "--auto-approve")
    shutil.rmtree(work / ".varsmith")
    calls = count_calls(work, engine)
    assert codes(work, "--offline") == ["offline", "unknown-value"] * 2
    assert codes(work) == []
    assert calls() == ["init", "state"]
    assert work.values("two")["given"] == "from afar"
    assert calls() == ["state"]
    assert not (work / "net/.terraform").exists()


@pytest.fixture
def state_server():
    """The engines' http backend, on loopback."""

    class Handler(BaseHTTPRequestHandler):
        state = b""

        def do_GET(self):
            self.send_response(200 if Handler.state else 404)
            self.end_headers()
            self.wfile.write(Handler.state)

        def do_POST(self):
            Handler.state = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *words):
            pass

    require("tofu")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/state"
        server.shutdown()


@pytest.fixture
def hcp(work):
    with serving_hcp(work, conform=False) as server:  # the description leaves out the paging of outputs
        server.add_workspace("network")
        yield server


def in_workspaces(work, word):
    network = stack("network", module="link", values={"word": word}, targets=[workspace("network", run="apply")])
    work.manifests(
        network, stack(module="link", values={"word": "app"}, varsFrom=[reads("network")], targets=[workspace()])
    )


def outputs_follow_runs(work, hcp):
    """The workspace's outputs change only when its run has ended."""
    wait = WorkspaceTarget.wait

    def waited(self, *words):
        run = wait(self, *words)
        hcp.set_outputs("network", {"said": held(hcp, "network", "word")})
        return run

    work.monkeypatch.setattr(WorkspaceTarget, "wait", waited)


def held(hcp, name, key):
    variable = hcp.workspaces[name].variables.get((key, "terraform"))
    return variable and variable.value


def test_apply_gives_a_workspaces_dependents_its_new_outputs_after_its_run(work, hcp):
    outputs_follow_runs(work, hcp)
    in_workspaces(work, "first")
    work.apply()
    assert held(hcp, "prod", "given") == "first"

    in_workspaces(work, "second")
    asked = work.run("apply", typed="yes\nno\n", code=1)
    assert '"first" -> "second"' in asked.out.partition("With the new outputs:")[2]
    assert (held(hcp, "network", "word"), held(hcp, "prod", "given")) == ("second", "first")

    in_workspaces(work, "third")
    digest = work.run("plan", "--format", "json").json["digest"]
    assert "have changed since the plan was made" in work.run("apply", "--expect", digest, code=1).err
    assert held(hcp, "prod", "given") == "first"
    work.apply()
    assert held(hcp, "prod", "given") == "third"


def test_apply_holds_back_what_depends_on_a_failure_or_on_changes_not_applied(work):
    def write(word):
        work.manifests(
            stack("canary", module="link", values={"word": word}, targets=[{"file": {"path": "canary.tfvars"}}]),
            stack("prod", dependsOn=["canary"], values={"a": 1}, targets=[{"file": {"path": "prod.tfvars"}}]),
            stack("other", values={"a": 1}, targets=[{"file": {"path": "other.tfvars"}}]),
        )

    write(["not text"])
    rows = work.apply("--format", "json", code=1).json["stacks"]
    assert {row["name"]: row["outcome"] for row in rows} == {"canary": "failed", "prod": "skipped", "other": "applied"}
    write("fine")
    assert "the dependency canary is not applied" in work.apply("prod", code=1).err
    assert not (work / "prod.tfvars").exists()
    work.apply("canary")
    work.apply("prod")
    assert (work / "prod.tfvars").exists()


def test_a_jobs_state_is_read_from_its_secrets():
    state = {"version": 4, "outputs": {"said": {"value": "in a pod", "sensitive": True}}, "resources": []}
    packed = gzip.compress(json.dumps(state).encode())
    asked = []

    def get(kind, namespace, name):
        asked.append(name)
        part = [packed[:20], packed[20:], None][len(asked) - 1]
        return part and {"data": {"tfstate": base64.b64encode(part).decode()}}

    (value,) = read_job_state(SimpleNamespace(get=get), Stack("net", "north", {}, StackSpec())).outputs.values()
    assert (value.data, value.sensitive) == ("in a pod", True)
    assert asked[0].startswith("tfstate-default-")
    assert asked[1] == f"{asked[0]}-part-1"


@pytest.mark.parametrize(
    "spec", [StackSpec(depends_on=["south/other"]), StackSpec(vars_from=[OutputsSource(stack="south/other")])]
)
def test_the_operator_refuses_dependencies_in_other_namespaces(spec):
    tenant = Stack("app", "north", {}, spec)
    with pytest.raises(VarsmithError, match="which is in another namespace"):
        TenantAccess({}, [], None).permit_stack(tenant, Project(None).levels(tenant))


@pytest.mark.parametrize("store", [None, "postgresql://127.0.0.1:1/never-asked"])
def test_a_pinned_stack_passes_an_offline_check_without_the_store(work, store):
    work.setenv(VARSMITH_STORE=store)
    work.manifests(link("app", pin="0123456789ab"))
    assert codes(work, "--offline") == ["offline"]
    work.run("resolve", "app", "--offline", code=1)
    if store is None:
        assert codes(work, code=1) == ["version"]
