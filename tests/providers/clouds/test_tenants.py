"""A real operator that has logins of its own for the clouds, and tenants that must not get them."""

import json

import pytest

from tests.clouds import GCP_ENDPOINT, KINDS, cloud_servers
from tests.servers.gcp import service_account
from tests.servers.http import Server
from tests.servers.kube import Cluster
from tests.servers.operator import Replica, Tenant, install
from tests.support import secret, stack

OUT = [{"secret": {"name": "out"}}]
LOGIN = {"credentialsFrom": {"name": "login"}}


@pytest.fixture(scope="module")
def scene(moto, tmp_path_factory):
    with cloud_servers(moto) as clouds, Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        for kind in KINDS:
            clouds.server(kind).put("team-app", json.dumps({kind: f"planted-in-{kind}"}))
        clouds.aws.put_parameters({"/team/size": "3"})
        install(cluster, interval="1h", verbose=True, allowedAddresses=[server.host for server in clouds])
        azure = clouds.azure.login | {"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential"}
        dead_end = {"HTTPS_PROXY": clouds.gcp.url}  # loopback bypasses it, and no request for another host gets past it
        with Replica(cluster, **clouds.environ, **azure, **dead_end) as replica:
            yield clouds, cluster, replica
        assert "planted-in" not in replica.output
        assert "fault in Varsmith" not in replica.output


@pytest.fixture
def clouds(scene):
    for server in scene[0]:
        server.requests.clear()
    return scene[0]


@pytest.fixture
def tenant(scene):
    _, cluster, replica = scene
    tenant = Tenant(cluster)
    yield tenant
    tenant.delete()  # or its next reconciliation would count among another test's requests
    tenant.is_gone()
    tenant.is_forgotten_by(replica)


def sources(clouds, **more):
    return [
        *(clouds.source(kind, "team-app", **more) for kind in KINDS),
        {"kind": "AwsParameters", "path": "/team", **more},
    ]


def test_a_tenant_reads_with_its_own_login_once_that_exists(clouds, tenant):
    one = {"source": clouds.source("GcpSecret", "team-app", version=1, **LOGIN), "key": "GcpSecret"}
    taken = [*sources(clouds, **LOGIN), clouds.source("AwsSecret", "a/b", version="AWSCURRENT", optional=True, **LOGIN)]
    tenant.apply(stack(varsFrom=taken, vars=[{"name": "one", "valueFrom": one}], targets=OUT))
    tenant.eventually(lambda: "Secret login" in str(tenant.stack()["status"]))
    tenant.apply(secret("login", **clouds.login))
    tenant.holds({kind: f"planted-in-{kind}" for kind in KINDS} | {"size": "3", "one": "planted-in-GcpSecret"})
    assert set(clouds.aws.signers) == {"DUMMYKEYOFTHETENANT"}
    assert clouds.gcp.token not in str([each.headers.items() for each in clouds.gcp.requests])


def refused(tenant, saying, *taken, **spec):
    tenant.apply(stack(varsFrom=list(taken), targets=OUT, **spec))

    def is_told():
        body = tenant.stack()
        return body["status"]["observedGeneration"] == body["metadata"]["generation"] and saying in str(body["status"])

    tenant.eventually(is_told, saying)
    assert tenant.secret() is None


def test_the_operator_lends_no_login(clouds, tenant):
    role = clouds.source("AwsSecret", "team-app", roleArn="arn:aws:iam::123456789012:role/reader")
    for taken in [*sources(clouds, optional=True), role]:
        refused(tenant, "lends no login", taken)
    refused(tenant, "lends no login", vars=[{"name": "one", "valueFrom": {"source": role}}])
    assert [server.requests for server in clouds] == [[], [], []]


def test_a_secret_makes_no_sdk_run_a_program_or_read_a_file(clouds, tenant, tmp_path):
    ran, key, config = tmp_path / "ran", tmp_path / "key.json", tmp_path / "config"
    key.write_text(service_account(token_uri=clouds.gcp.url))
    config.write_text(f"[default]\ncredential_process = touch {ran}\n")
    files = {"AWS_CONFIG_FILE": config, "AWS_WEB_IDENTITY_TOKEN_FILE": key, "GOOGLE_APPLICATION_CREDENTIALS": key}
    files |= {"AZURE_FEDERATED_TOKEN_FILE": key, "AZURE_CLIENT_CERTIFICATE_PATH": key}
    secrets = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GOOGLE_CREDENTIALS", "AZURE_CLIENT_SECRET")
    login = {name: str(text) for name, text in (clouds.login | files).items() if name not in secrets}
    tenant.apply(secret("login", **login))
    for taken in sources(clouds, **LOGIN):
        refused(tenant, "Secret login has no key", taken)

    external = {"type": "external_account", "audience": "a", "subject_token_type": "t", "token_url": clouds.gcp.url}
    origins = [{"executable": {"command": f"touch {ran}"}}, {"file": str(key)}, {"url": clouds.gcp.url}]
    for n, text in enumerate([*(json.dumps(external | {"credential_source": each}) for each in origins), str(key)]):
        tenant.apply(secret(f"login{n}", **login, GOOGLE_CREDENTIALS=text))
        taken = clouds.source("GcpSecret", "team-app", credentialsFrom={"name": f"login{n}"})
        refused(tenant, f"login{n} is not a service account", taken)
    assert not ran.exists()
    assert [server.requests for server in clouds] == [[], [], []]


def test_every_address_must_be_allowed(clouds, tenant):
    with Server(tls=True) as other:
        moved = dict.fromkeys(("AWS_ENDPOINT_URL", GCP_ENDPOINT, "AZURE_AUTHORITY_HOST"), other.url)
        tenant.apply(secret("login", **clouds.login | moved))
        for taken in [*sources(clouds, **LOGIN), clouds.source("AzureSecret", "app", vault=other.url, **LOGIN)]:
            refused(tenant, f"{other.host} is not among the addresses", taken)
        assert other.requests == []


def test_a_command_is_refused(tenant, tmp_path):
    command = {"kind": "Command", "command": ["touch", str(tmp_path / "ran")], "optional": True}
    refused(tenant, "runs no program", command)
    refused(tenant, "runs no program", vars=[{"name": "one", "valueFrom": {"source": command}}])
    assert not (tmp_path / "ran").exists()
