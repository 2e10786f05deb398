"""The local servers judge the product's clients, so they are tested without those clients."""

import io
import ssl
import tarfile
import time

import httpx2
import pytest
from pytfe import TFEClient, TFEConfig
from pytfe.models import VariableCreateOptions, VariableUpdateOptions

from tests.servers.coder import CoderServer
from tests.servers.hcp import HcpServer
from tests.servers.hcp_spec import SPEC, violations
from tests.servers.kubelet import expand

MODULE = """
# variable "commented" {}
variable "region" {
  type    = string
  default = "north" # }
  validation {
    condition     = contains(["north", "south"], var.region)
    error_message = "Not ${join(", ", ["north", "south"])}."
  }
}
variable "sizes" {
  type    = map(list(number))
  default = { small = [1, 2], "x l" = [] }
}
variable "key" { sensitive = true }
"""


@pytest.fixture
def hcp():
    with HcpServer(cookies=False) as server:
        yield server


@pytest.fixture
def api(hcp):
    headers = {"Authorization": f"Bearer {hcp.token}", "Content-Type": "application/vnd.api+json"}
    with httpx2.Client(base_url=f"{hcp.url}/api/v2", headers=headers) as client:
        yield client


@pytest.fixture
def coder():
    with CoderServer() as server:
        yield server


@pytest.fixture
def session(coder):
    with httpx2.Client(base_url=f"{coder.url}/api/v2", headers={"Coder-Session-Token": coder.token}) as client:
        yield client


def variable(id=None, **attributes):
    if id:
        return {"data": {"type": "vars", "id": id, "attributes": attributes}}
    return {"data": {"type": "vars", "attributes": {"category": "terraform"} | attributes}}


def run(workspace, attributes):
    relationships = {"workspace": {"data": {"type": "workspaces", "id": workspace.id}}}
    return {"data": {"type": "runs", "attributes": attributes, "relationships": relationships}}


@pytest.mark.filterwarnings("ignore:`verify=<str>` is deprecated")
def test_the_pytfe_sdk_manages_variables():
    with HcpServer() as hcp:
        hcp.require_patch_id = False
        hcp.add_workspace("prod")
        sdk = TFEClient(TFEConfig(address=hcp.url, token=hcp.token))
        id = sdk.workspaces.read("prod", organization="acme").id
        size = sdk.variables.create(id, VariableCreateOptions(key="size", value="3", category="terraform"))
        sdk.variables.create(id, VariableCreateOptions(key="key", value="s3", category="terraform", sensitive=True))
        sdk.variables.update(id, size.id, VariableUpdateOptions(value="4"))
        assert {each.key: each.value for each in sdk.variables.list(id)} == {"size": "4", "key": None}
        assert hcp.values("prod") == {"size": "4", "key": "s3"}
        for number in range(150):
            hcp.add_workspace(f"w{number}")
        assert len(list(sdk.workspaces.list("acme"))) == 151


def test_hcp_checks_token_cookie_and_content_type_over_tls():
    with HcpServer(tls=True) as hcp, httpx2.Client(verify=ssl.create_default_context(cafile=hcp.ca_file)) as client:
        url = f"{hcp.url}/api/v2/workspaces/{hcp.add_workspace('prod').id}/vars"
        assert client.get(url).status_code == 401
        client.headers["Authorization"] = f"Bearer {hcp.token}"
        assert "cookie" in client.get(url).text
        client.cookies.clear()
        assert client.post(url, json=variable(key="a")).status_code == 415


def test_hcp_enforces_the_variable_rules(hcp, api):
    path = f"workspaces/{hcp.add_workspace('prod').id}/vars"
    secret = hcp.set_variable("prod", "key", "old", sensitive=True)
    for bad in ({"key": "key"}, {"key": "k" * 129}, {"key": "a", "value": 1}, {"key": "a", "description": "d" * 513}):
        assert api.post(path, json=variable(**bad)).status_code == 422
    for bad in ({"key": "other"}, {"hcl": True}, {"sensitive": False}):
        assert api.patch(f"{path}/{secret.id}", json=variable(secret.id, **bad)).status_code == 422
    assert api.post(path, json=variable(key="key", category="env")).status_code == 201
    shown = api.patch(f"{path}/{secret.id}", json=variable(secret.id, value="new", hcl=False)).json()["data"]
    assert shown["attributes"]["value"] is None
    assert shown["attributes"]["version-id"] != secret.version_id
    assert hcp.values("prod") == {"key": "new"}


def test_hcp_ranks_variable_sets(hcp):
    hcp.set_variable(hcp.add_workspace("prod"), "a", "workspace")
    for name, keys, settings in (
        ("everywhere", "abcd", {"is_global": True}),
        ("z", "abc", {"workspaces": ["prod"]}),
        ("Z", "ab", {"workspaces": ["prod"]}),
    ):
        varset = hcp.add_varset(name, **settings)
        for key in keys:
            hcp.set_variable(varset, key, name)
    assert hcp.effective("prod") == {"a": "workspace", "b": "Z", "c": "z", "d": "everywhere"}
    hcp.varsets["everywhere"].priority = True
    assert set(hcp.effective("prod").values()) == {"everywhere"}


@pytest.mark.parametrize(
    ("settings", "attributes", "status"),
    [
        ({"auto_apply": True}, {}, "applied"),
        ({"auto_apply": True}, {"auto-apply": False}, "planned"),
        ({"auto_apply": True}, {"plan-only": True}, "planned_and_finished"),
        ({"run_outcome": "errored"}, {}, "errored"),
    ],
)
def test_hcp_runs_advance_as_they_are_polled(hcp, api, settings, attributes, status):
    id = api.post("runs", json=run(hcp.add_workspace("prod", **settings), attributes)).json()["data"]["id"]
    *_, last = (api.get(f"runs/{id}").json()["data"]["attributes"] for _ in range(6))
    assert (last["status"], last["actions"]["is-confirmable"]) == (status, status == "planned")


def test_hcp_limits_the_rate(hcp, api):
    hcp.rate_limit = 2
    *_, refused = (api.get("ping") for _ in range(3))
    assert refused.status_code == 429
    time.sleep(float(refused.headers["X-RateLimit-Reset"]))
    assert api.get("ping").status_code == 204


def test_faults_strike_before_or_after_acting(hcp, api):
    path, seen = f"workspaces/{hcp.add_workspace('prod').id}/vars", []
    for kind in (503, "lost", lambda request: seen.extend(hcp.values("prod"))):
        hcp.fault("POST", "/vars$", kind)
    api.post(path, json=variable(key="refused"))
    with pytest.raises(httpx2.RemoteProtocolError):
        api.post(path, json=variable(key="lost"))
    api.post(path, json=variable(key="watched"))
    hcp.chaos = lambda request: 429
    api.post(path, json=variable(key="throttled"))
    assert seen == list(hcp.values("prod")) == ["lost", "watched"]
    assert [each.status for each in hcp.writes] == [503, 201, 201, 429]


@pytest.mark.skipif(not SPEC.exists(), reason="HCP Terraform's OpenAPI description is not beside this clone")
def test_hcp_replies_hold_against_the_openapi_description(hcp, api):
    workspace = hcp.add_workspace("prod", tags=["eu"], tag_bindings={"ring": "prod"})
    hcp.set_outputs("prod", {"zones": ["a"], "key": "s3"}, sensitive=["key"])
    body = {"data": {"type": "varsets", "attributes": {"name": "shared"}}}
    varset = "varsets/" + api.post("organizations/acme/varsets", json=body).json()["data"]["id"]
    links = {"data": [{"type": "workspaces", "id": workspace.id}]}
    api.post(f"{varset}/relationships/workspaces", json=links)
    api.patch(varset, json={"data": {"type": "varsets", "attributes": {"priority": True}}})
    for path in (f"workspaces/{workspace.id}/vars", f"{varset}/relationships/vars"):
        api.post(path, json=variable(key="kept", sensitive=True))
        id = api.post(path, json=variable(key="a")).json()["data"]["id"]
        api.patch(f"{path}/{id}", json=variable(id, value="1"))
        api.delete(f"{path}/{id}")
        assert len(api.get(path).json()["data"]) == 1
    for path in (
        "organizations/acme/projects?filter[names]=Default Project",
        "organizations/acme/workspaces?search[tags]=eu&filter[tagged][0][key]=ring&filter[tagged][0][value]=prod",
        "organizations/acme/varsets?q=shar",
        f"workspaces/{workspace.id}/varsets",
        f"workspaces/{workspace.id}/all-vars",
    ):
        assert len(api.get(path).json()["data"]) == 1
    _, key = api.get(f"workspaces/{workspace.id}/current-state-version-outputs").json()["data"]
    assert key["attributes"]["value"] is None
    assert api.get(f"state-version-outputs/{key['id']}").json()["data"]["attributes"]["value"] == "s3"
    api.get("runs/" + api.post("runs", json=run(workspace, {})).json()["data"]["id"])
    api.request("DELETE", f"{varset}/relationships/workspaces", json=links)
    api.delete(varset)
    assert all(each.status < 300 for each in hcp.requests)
    assert api.get("organizations/acme/workspaces/absent").status_code == 404
    assert violations(hcp.requests) == []

    api.post(f"workspaces/{workspace.id}/vars?upsert=1", json=variable(key="a", hcl="yes"))
    assert len(violations(hcp.requests)) == 2


def create_version(coder, session, values=(), **fields):
    body = {"storage_method": "file", "provisioner": "terraform"} | fields
    body["user_variable_values"] = [{"name": name, "value": value} for name, value in values]
    if template := coder.templates.get("dev"):
        body |= {"template_id": template.id, "file_id": template.active.file_id}
    return session.post("organizations/default/templateversions", json=body)


def settle(session, created):
    *_, last = (session.get(f"templateversions/{created.json()['id']}").json() for _ in range(2))
    return last


def test_coder_imports_an_uploaded_module(coder, session):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        member = tarfile.TarInfo("main.tf")
        member.size = len(MODULE)
        archive.addfile(member, io.BytesIO(MODULE.encode()))
    kinds = "application/gzip", "application/x-tar", "application/x-tar"
    uploads = [session.post("files", content=buffer.getvalue(), headers={"Content-Type": kind}) for kind in kinds]
    assert [each.status_code for each in uploads] == [400, 201, 200]
    file_id = uploads[1].json()["hash"]

    job = settle(session, create_version(coder, session, file_id=file_id))["job"]
    assert (job["status"], job["error_code"]) == ("failed", "REQUIRED_TEMPLATE_VARIABLES")
    created = create_version(coder, session, [("key", "first"), ("key", "second"), ("stray", "x")], file_id=file_id)
    variables = f"templateversions/{created.json()['id']}/variables"
    assert session.get(variables).status_code == 403
    session.post(
        "organizations/acme/templates", json={"name": "dev", "template_version_id": settle(session, created)["id"]}
    )
    assert session.get(variables).json()[-1]["value"] == "*redacted*"
    assert coder.values("dev") == {"region": "north", "sizes": '{"small":[1,2],"x l":[]}', "key": "first"}
    assert coder.members("dev") == ["main.tf"]


def test_coder_carries_values_from_the_version_active_at_pick_up(coder, session):
    coder.push("dev", {"main.tf": MODULE}, {"key": "old"}, name="v1")
    assert [create_version(coder, session, name=name).status_code for name in ("v1", "v--2")] == [409, 400]
    created = create_version(coder, session, [("region", "south")], name="v2")
    versions, promotion = f"templates/{coder.templates['dev'].id}/versions", {"id": created.json()["id"]}
    assert session.patch(versions, json=promotion).status_code == 403
    coder.push("dev", values={"key": "new"}, name="v3")
    settle(session, created)
    assert session.patch(versions, json=promotion).status_code == 200
    assert coder.values("dev").items() >= {"region": "south", "key": "new"}.items()
    ids = {each["name"]: each["id"] for each in session.get(versions).json()}
    assert [session.post(f"templateversions/{ids[name]}/archive").status_code for name in ids] == [200, 500, 200]
    assert [each["name"] for each in session.get(versions).json()] == ["v2"]
    assert session.patch(versions, json={"id": ids["v1"]}).status_code == 400
    assert session.get(f"{versions}/v1").json()["archived"]


def test_coder_jobs_wait_for_a_provisioner_and_log_failures(coder, session):
    coder.provisioners = [{"zone": "north"}]
    coder.push("dev", {"main.tf": MODULE}, {"key": "k"}, tags={"zone": "north"})
    untagged = create_version(coder, session)
    assert settle(session, untagged)["job"]["status"] == "pending"
    session.patch(f"templateversions/{untagged.json()['id']}/cancel")
    assert settle(session, untagged)["job"]["status"] == "canceled"
    coder.fail_next_import("Error: no such image")
    failed = settle(session, create_version(coder, session, tags={"zone": "north"}))
    first, last = session.get(f"templateversions/{failed['id']}/logs").json()
    assert (failed["job"]["status"], last["output"]) == ("failed", "Error: no such image")
    assert session.get(f"templateversions/{failed['id']}/logs?after={first['id']}").json() == [last]


def test_coder_checks_the_token_and_limits_uploads(coder, session):
    assert session.get("organizations/acme", headers={"Coder-Session-Token": "wrong"}).status_code == 401
    uploads = [session.post("files", content=b"x", headers={"Content-Type": "application/x-tar"}) for _ in range(13)]
    assert [each.status_code for each in uploads[-2:]] == [200, 429]
    assert 0 < int(uploads[-1].headers["Retry-After"]) <= 60
    assert session.get("organizations/acme").status_code == 200


def test_the_kubelet_expands_references_as_kubernetes_does():
    assert expand("$(A) $$(A) $(B) $A $$$(A) $(", {"A": "$(A)!"}) == "$(A)! $(A) $(B) $A $$(A)! $("
