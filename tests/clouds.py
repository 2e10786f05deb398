"""The three clouds on loopback, with dummy logins, and with no way for an SDK to reach anything else."""

import os
import socket
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.servers.aws import DUMMY_ENVIRON, AwsFront
from tests.servers.azure import AzureServer, InjectedCredential
from tests.servers.gcp import GcpServer, service_account

os.environ["NO_GCE_CHECK"] = "true"  # google-auth reads it once, when it is imported
GCP_ENDPOINT = "CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER"
KINDS = ("AwsSecret", "GcpSecret", "AzureSecret")
_AMBIENT = ("AWS_", "GOOGLE_", "CLOUDSDK_", "AZURE_", "ARM_", "MSAL_", "REQUESTS_CA_BUNDLE")


class Clouds(NamedTuple):
    aws: AwsFront
    gcp: GcpServer
    azure: AzureServer

    def server(self, kind):
        return {"Aws": self.aws, "Gcp": self.gcp, "Azu": self.azure}[kind[:3]]

    def source(self, kind, name, **more):
        place = {"GcpSecret": {"project": "acme"}, "AzureSecret": {"vault": self.azure.url}}.get(kind, {})
        return {"kind": kind, "name": name, **place, **more}

    @property
    def environ(self):
        """The machine's own logins."""
        gcp = {GCP_ENDPOINT: self.gcp.url, "GOOGLE_OAUTH_ACCESS_TOKEN": self.gcp.token, "NO_GCE_CHECK": "true"}
        return DUMMY_ENVIRON | gcp | {"AWS_ENDPOINT_URL": self.aws.url, "SSL_CERT_FILE": str(self.azure.ca_file)}

    @property
    def login(self):
        """The keys of one Secret for `credentialsFrom`, which serves all three."""
        aws = {"AWS_ACCESS_KEY_ID": "DUMMYKEYOFTHETENANT", "AWS_SECRET_ACCESS_KEY": "dummy-secret-of-the-tenant"}
        aws |= {"AWS_REGION": "eu-west-1", "AWS_ENDPOINT_URL": self.aws.url}
        return aws | {"GOOGLE_CREDENTIALS": service_account(), GCP_ENDPOINT: self.gcp.url} | self.azure.login


@contextmanager
def cloud_servers(moto_url):
    with ExitStack() as running:
        yield Clouds(*map(running.enter_context, (AwsFront(moto_url), GcpServer(), AzureServer())))


@contextmanager
def logged_in(work, clouds):
    """For commands in this process. A look-up of any host but loopback is stopped, and fails the test."""
    work.setenv(**{name: None for name in os.environ if name.startswith(_AMBIENT)})
    work.setenv(**clouds.environ)
    work.monkeypatch.setattr("azure.identity.DefaultAzureCredential", InjectedCredential)
    look_up, strangers = socket.getaddrinfo, []

    def only_loopback(host, *more, **options):
        if host not in ("127.0.0.1", "localhost"):
            strangers.append(host)
            raise socket.gaierror(f"{host} is not loopback")
        return look_up(host, *more, **options)

    work.monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    yield clouds
    assert strangers == []
