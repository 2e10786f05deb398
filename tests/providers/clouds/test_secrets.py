"""What holds for a secret in each of the three clouds."""

import json
import logging
from decimal import Decimal

import pytest

from tests.clouds import KINDS
from tests.reading import PASSWORD, source, stopped
from tests.servers.aws import aws_refusal
from tests.servers.http import Raw, Server
from tests.support import layer, secret, stack, variables

pytestmark = pytest.mark.parametrize("kind", KINDS)
OBJECT = json.dumps({"password": PASSWORD})
OUT = [{"file": {"path": "out.tfvars"}}]


@pytest.fixture
def server(clouds, kind):
    clouds.server(kind).put("app", OBJECT)
    return clouds.server(kind)


def refusal(kind, status, message=""):
    if kind == "AwsSecret":
        return aws_refusal({403: "AccessDeniedException", 429: "ThrottlingException"}[status], message)
    return Raw.of({"error": {"code": "Refused", "message": message}}, status, Retry_After=0)


def test_a_json_object_gives_exact_typed_sensitive_keys(work, clouds, server, kind):
    numbers = '"big": 1000000000000000000000000000001, "ratio": 0.10000000000000000001'
    server.put("app", f'{{"password": "{PASSWORD}", {numbers}, "zones": "[\\"a\\"]", "db": {{"host": "caf\u00e9"}}}}')
    work.write("main.tf", variables(password="", big="", ratio="", zones="type = list(string)", db=""))
    work.manifests(stack(module=".", varsFrom=[clouds.source(kind, "app")]))
    exact = {"big": 10**30 + 1, "ratio": Decimal("0.10000000000000000001")}
    assert work.values() == {"password": PASSWORD, "zones": ["a"], "db": {"host": "caf\u00e9"}, **exact}
    explained = work.run("explain").text
    assert "app, key password" in explained
    assert PASSWORD not in explained


def test_other_text_has_no_keys_but_is_one_value(work, clouds, server, kind):
    server.put("text", f'{{"password": {PASSWORD}\n')
    source(work, **clouds.source(kind, "text", optional=True))
    assert "is not a JSON object" in stopped(work)
    whole, part = {"source": clouds.source(kind, "text")}, {"source": clouds.source(kind, "app"), "key": "password"}
    work.manifests(stack(vars=[{"name": "whole", "valueFrom": whole}, {"name": "part", "valueFrom": part}]))
    assert work.values() == {"whole": f'{{"password": {PASSWORD}\n', "part": PASSWORD}
    assert PASSWORD not in work.run("explain").text


def test_a_rotation_makes_a_version_unless_the_source_names_one(work, clouds, server, kind):
    first = server.put("key", '{"key": "old"}')
    named = stack(
        "named", varsFrom=[clouds.source(kind, "key", version=first)], targets=[{"file": {"path": "n.tfvars"}}]
    )
    work.manifests(stack(varsFrom=[clouds.source(kind, "key")], targets=OUT), named)
    work.apply()
    server.put("key", '{"key": "new"}')
    work.apply()
    assert '"new"' in (work / "out.tfvars").read_text()
    assert '"old"' in (work / "n.tfvars").read_text()
    assert work.run("diff", "app@v1", "app@v2", "--show-sensitive").out.count('"new"') == 1
    work.run("diff", "named@v1", "named@v2", code=1)


def test_optional_forgives_absence(work, clouds, server, kind):
    version = "9" if kind == "GcpSecret" else "9" * 32
    for absent in (clouds.source(kind, "absent"), clouds.source(kind, "app", version=version)):
        source(work, **absent)
        assert "does not exist" in stopped(work)
        source(work, **absent, optional=True)
        assert work.values() == {}


def test_optional_forgives_nothing_else_and_no_error_or_log_quotes_a_reply(work, clouds, server, kind, caplog):
    caplog.set_level(logging.DEBUG)
    work.manifests(stack(varsFrom=[clouds.source(kind, "app", optional=True)], targets=OUT))
    work.apply()
    page = f"<html>{PASSWORD}</html>".encode()
    replies = [refusal(kind, 403, PASSWORD), Raw.of(page, 404), Raw.of(page), Raw.of({}), Raw.of(page, 500), "lost"]
    replies += [Raw.of(page, 401), Raw.of({"SecretString": [PASSWORD], "payload": PASSWORD, "value": None})]
    for reply in replies:
        server.fault("*", "", reply, times=None)
        told = work.apply("--verbose", code=1).text
        assert "cannot read" in told
        assert "varsmith.yaml:" in told
        assert PASSWORD not in told
        server.clear_faults()
    assert PASSWORD in (work / "out.tfvars").read_text()
    logged = str([vars(record) for record in caplog.records])
    assert "varsmith.http" in logged
    assert [text for text in (PASSWORD, "of-the-machine", "Signature=") if text in logged] == []


def test_throttling_and_outages_are_retried(work, clouds, server, kind):
    server.fault("*", "", refusal(kind, 429), times=3)
    server.fault("*", "", 503, times=2)
    source(work, **clouds.source(kind, "app"))
    assert work.values() == {"password": PASSWORD}
    assert len([each for each in server.requests if each.fault]) == 5


def test_a_thousand_stacks_read_a_secret_once(work, clouds, server, kind):
    part = {"name": "other", "valueFrom": {"source": clouds.source(kind, "app"), "key": "password"}}
    stacks = [stack(f"s{n}", varsFrom=[clouds.source(kind, "app", varsKeys=[f"password:p{n}"])]) for n in range(1000)]
    work.manifests(layer("all", selector={}, vars=[part]), *stacks)
    work.run("check")
    assert [each.status for each in server.requests if each.status != 401] == [200]  # the 401 is Azure's challenge


def test_offline_asks_nobody(work, clouds, server, kind):
    source(work, **clouds.source(kind, "app"))
    assert "because of --offline" in work.run("check", "--offline").text
    assert server.requests == []


def test_no_redirect_is_followed(work, clouds, server, kind):
    with Server() as elsewhere:
        server.fault("*", "", Raw.of(b"", 307, Location=elsewhere.url), times=None)
        source(work, **clouds.source(kind, "app"))
        assert "No redirect is followed" in stopped(work)
        assert elsewhere.requests == []


def test_credentials_from_replaces_the_machines_login(work, clouds, server, kind):
    work.setenv(AWS_PROFILE="absent")
    taken = stack(varsFrom=[clouds.source(kind, "app", credentialsFrom={"name": "login"}, optional=True)])
    work.manifests(taken, secret("login", **clouds.login))
    assert work.values() == {"password": PASSWORD}
    assert "ofthemachine" not in str([each.headers.items() for each in server.requests]).lower().replace("-", "")

    endpoints = {name: text for name, text in clouds.login.items() if text.startswith("http")}
    for others, told in (([secret("login", **endpoints)], "Secret login has no key"), ([], "login")):
        work.manifests(taken, *others)
        assert told in stopped(work)
