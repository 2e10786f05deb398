"""The editor runs no `Command`, and asks no cloud."""

from tests.clouds import GCP_ENDPOINT
from tests.servers.aws import DUMMY_ENVIRON
from tests.servers.http import Server
from tests.support import stack


def test_commands_and_clouds_stay_unread(work, start):
    with Server() as service:
        work.setenv(**DUMMY_ENVIRON, AWS_ENDPOINT_URL=service.url, **{GCP_ENDPOINT: service.url})
        work.setenv(GOOGLE_OAUTH_ACCESS_TOKEN="dummy", NO_GCE_CHECK="true")
        command = {"kind": "Command", "command": ["touch", "ran"]}
        sources = [command, {"kind": "AwsSecret", "name": "a"}, {"kind": "GcpSecret", "project": "p", "name": "a"}]
        work.manifests(stack(varsFrom=sources, vars=[{"name": "a", "valueFrom": {"source": dict(command)}}]))
        assert [each.code for each in start().type("varsmith.yaml")] == ["unread"] * 4
        assert service.requests == []
    assert not (work / "ran").exists()
