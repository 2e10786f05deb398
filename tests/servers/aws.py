"""moto's server on loopback, and an environment in which boto3 can find nothing else."""

import os
import socket
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from tempfile import TemporaryDirectory

import httpx2

from tests.servers.http import Raw, Server, route
from tests.servers.programs import Process, free_port

DUMMY_ENVIRON = {
    "AWS_ACCESS_KEY_ID": "DUMMYKEYOFTHEMACHINE",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret-of-the-machine",
    "AWS_DEFAULT_REGION": "eu-west-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


@contextmanager
def moto_server():
    """Gives its URL, for AWS_ENDPOINT_URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "moto.server", "--host=127.0.0.1", f"--port={port}"]

    def listens():
        socket.create_connection(("127.0.0.1", port)).close()
        return True

    with TemporaryDirectory() as folder, Process(command, f"{folder}/log", listens, env=DUMMY_ENVIRON):
        yield url


def aws_refusal(code, message="", status=400):
    """A fault for `AwsFront`."""
    return Raw.of({"__type": code, "message": message}, status, Content_Type="application/x-amz-json-1.1")


@cache
def _planter(moto_url, service, region):
    from botocore.session import Session

    keys = {"aws_access_key_id": "DUMMY", "aws_secret_access_key": "dummy"}
    return Session().create_client(service, region, endpoint_url=moto_url, **keys)


class AwsFront(Server):
    """Stands before moto's Secrets Manager, Parameter Store and STS, to count requests and to disturb them."""

    def __init__(self, moto_url):
        super().__init__()
        self.moto_url = moto_url
        self._planted = ExitStack()  # resetting all of moto costs seconds

    def __exit__(self, *more):
        self._planted.close()
        super().__exit__(*more)

    def client(self, service, region="eu-west-1"):
        return _planter(self.moto_url, service, region)

    def put(self, name, payload, region="eu-west-1"):
        """Returns the new version's id."""
        client = self.client("secretsmanager", region)
        given = {"SecretString" if isinstance(payload, str) else "SecretBinary": payload}
        try:
            version = client.create_secret(Name=name, **given)["VersionId"]
        except client.exceptions.ResourceExistsException:
            return client.put_secret_value(SecretId=name, **given)["VersionId"]
        self._planted.callback(client.delete_secret, SecretId=name, ForceDeleteWithoutRecovery=True)
        return version

    def put_parameters(self, texts, kind="String"):
        client = self.client("ssm")
        for name, text in texts.items():
            client.put_parameter(Name=name, Value=text, Type=kind)
            self._planted.callback(client.delete_parameter, Name=name)

    @property
    def signers(self):
        """The key id of each request."""
        return [each.headers["Authorization"].partition("Credential=")[2].split("/")[0] for each in self.requests]

    @route("POST", "/")
    def forward(self, request):
        headers = {name: text for name, text in request.headers.items() if name.lower() != "host"}
        reply = httpx2.post(
            self.moto_url, content=request.body, headers=headers, trust_env=False, verify=False, timeout=60
        )
        kept = {name: reply.headers[name] for name in ("Content-Type", "X-Amzn-ErrorType") if name in reply.headers}
        return reply.status_code, reply.content, kept
