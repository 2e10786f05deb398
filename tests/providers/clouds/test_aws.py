"""Parameter Store, and the ways to log in to AWS, on moto's server."""

import json

from tests.reading import PASSWORD, source, stopped
from tests.servers.aws import aws_refusal
from tests.servers.hcp import HcpServer
from tests.servers.http import Raw
from tests.support import stack, variables

ROLE = "arn:aws:iam::123456789012:role/reader"
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def test_a_path_is_read_to_its_last_page_past_an_empty_one(work, clouds):
    wanted = {f"key{n}": str(n) for n in range(25)}
    clouds.aws.put_parameters({f"/app/{key}": text for key, text in wanted.items()} | {"/apple/other": "x"})
    clouds.aws.fault("POST", "", Raw.of({"Parameters": [], "NextToken": "0"}))
    clouds.aws.fault("POST", "", lambda _: None)
    clouds.aws.fault("POST", "", aws_refusal("ThrottlingException"))
    source(work, kind="AwsParameters", path="/app/")
    assert work.values() == wanted
    assert len(clouds.aws.requests) == 5  # only the throttled page is asked for again


def test_pages_that_do_not_end_are_an_error(work, clouds):
    clouds.aws.fault("POST", "", Raw.of({"Parameters": [], "NextToken": "again"}), times=None)
    source(work, kind="AwsParameters", path="/app", optional=True)
    assert "pages do not end" in stopped(work)


def test_only_a_secure_string_is_sensitive(work, clouds):
    clouds.aws.put_parameters({"/app/size": "3", "/app/db/host": "db.internal"})
    clouds.aws.put_parameters({"/app/zones": "a,b"}, "StringList")
    clouds.aws.put_parameters({"/app/token": PASSWORD, "/app/db/password": PASSWORD}, "SecureString")
    work.write("main.tf", variables(size="type = number", zones="", token="", db="type = map(string)"))
    work.manifests(
        stack(
            module=".", varsFrom=[{"kind": "AwsParameters", "path": "/app"}], targets=[{"file": {"path": "o/o.tfvars"}}]
        )
    )
    db = {"host": "db.internal", "password": PASSWORD}
    assert work.values() == {"size": 3, "zones": ["a", "b"], "token": PASSWORD, "db": db}
    shown = work.run("explain").text + work.run("resolve").text + work.apply().text
    assert "size = 3" in shown
    assert "AWS parameter /app/size" in shown
    assert PASSWORD not in shown
    assert [
        path for path in (work / ".varsmith").rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()
    ] == []


def test_a_parameter_that_is_also_a_path_matters_only_where_it_is_used(work, clouds):
    clouds.aws.put_parameters({"/app/db": "x", "/app/db/host": "y", "/app/size": "3"})
    source(work, kind="AwsParameters", path="/app")
    assert "/app/db is both a parameter and a path" in stopped(work)
    source(work, kind="AwsParameters", path="/app", varsKeys=["size"])
    assert work.values() == {"size": "3"}


def test_one_parameter(work, clouds):
    clouds.aws.put_parameters({"/app/db": '{"host": "h"}'})
    one = {"kind": "AwsParameters", "name": "/app/db"}
    entries = [
        {"name": "whole", "valueFrom": {"source": one}},
        {"name": "host", "valueFrom": {"source": one, "key": "host"}},
    ]
    work.manifests(stack(vars=entries, varsFrom=[one]))
    assert work.values() == {"db": '{"host": "h"}', "whole": '{"host": "h"}', "host": "h"}


def test_absent_parameters(work, clouds):
    for place, told in (({"path": "/absent"}, "holds no parameters"), ({"name": "/absent"}, "does not exist")):
        source(work, kind="AwsParameters", **place)
        assert told in stopped(work)
        source(work, kind="AwsParameters", optional=True, **place)
        assert work.values() == {}


def test_a_stage_and_a_binary_secret(work, clouds):
    clouds.aws.put("app", b'{"key": "old"}')
    clouds.aws.put("app", b"\xff" + PASSWORD.encode())
    source(work, kind="AwsSecret", name="app", version="AWSPREVIOUS")
    assert work.values() == {"key": "old"}
    source(work, kind="AwsSecret", name="app")
    assert "not UTF-8" in stopped(work)


def test_the_region_is_the_sources_then_the_arns_then_the_environments(work, clouds):
    for region in ("eu-west-1", "us-east-2"):
        clouds.aws.put("app", json.dumps({"region": region}), region)
    arn = clouds.aws.client("secretsmanager", "us-east-2").describe_secret(SecretId="app")["ARN"]
    for fields, wanted in (({}, "eu-west-1"), ({"region": "us-east-2"}, "us-east-2"), ({"name": arn}, "us-east-2")):
        source(work, **{"kind": "AwsSecret", "name": "app", **fields})
        assert work.values() == {"region": wanted}
    source(work, kind="AwsSecret", name="app")
    work.setenv(AWS_REGION="us-east-2")
    assert work.values() == {"region": "us-east-2"}
    work.setenv(AWS_REGION=None, AWS_DEFAULT_REGION=None)
    assert "no AWS region is set" in stopped(work)


def test_a_role_is_assumed_once_and_its_keys_sign_the_reads(work, clouds):
    clouds.aws.put("a", '{"a": 1}')
    clouds.aws.put("b", '{"b": 2}')
    throttled = b"<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>"
    clouds.aws.fault("POST", "", Raw.of(throttled, 400))
    work.manifests(stack(varsFrom=[{"kind": "AwsSecret", "name": name, "roleArn": ROLE} for name in "ab"]))
    assert work.values() == {"a": 1, "b": 2}
    assert [signer[:4] for signer in clouds.aws.signers] == ["DUMM", "DUMM", "ASIA", "ASIA"]


def test_a_profile_and_a_ci_token_log_in(work, clouds):
    clouds.aws.put("app", '{"a": 1}')
    source(work, kind="AwsSecret", name="app")
    config = work.write("config", "[profile team]\naws_access_key_id = OFTHEPROFILE\naws_secret_access_key = dummy\n")
    work.setenv(**NO_KEYS, AWS_CONFIG_FILE=config, AWS_PROFILE="team")
    assert work.values() == {"a": 1}
    assert clouds.aws.signers == ["OFTHEPROFILE"]
    work.setenv(
        AWS_PROFILE=None, AWS_ROLE_ARN=ROLE, AWS_WEB_IDENTITY_TOKEN_FILE=work.write("token", "dummy-oidc-token")
    )
    assert work.values() == {"a": 1}
    assert b"dummy-oidc-token" in clouds.aws.requests[1].body


def test_a_login_that_fails_is_no_absence_and_is_not_quoted(work, clouds):
    source(work, kind="AwsSecret", name="app", optional=True)
    work.setenv(**NO_KEYS)
    assert "there is no login for AWS" in stopped(work)
    work.setenv(
        AWS_CONFIG_FILE=work.write("config", f"[default]\ncredential_process = sh -c 'echo {PASSWORD} >&2; exit 1'\n")
    )
    assert "could not be fetched" in stopped(work)
    work.setenv(AWS_PROFILE="absent")
    assert "profile does not exist" in stopped(work)


def test_a_role_that_cannot_be_assumed_is_tried_for_one_stack_only(work, clouds):
    clouds.aws.fault("POST", "", 503, times=None)
    taken = {"kind": "AwsSecret", "name": "app", "roleArn": ROLE, "optional": True}
    work.manifests(*(stack(f"s{n}", varsFrom=[dict(taken)]) for n in range(10)))
    assert "answered 503" in work.run("check", code=1).text
    assert len(clouds.aws.requests) == 4


def test_a_map_with_one_secure_string_is_delivered_and_reported_as_a_secret(work, clouds):
    clouds.aws.put_parameters({"/app/db/host": "db.internal"})
    clouds.aws.put_parameters({"/app/db/password": PASSWORD}, "SecureString")
    with HcpServer() as hcp:
        hcp.add_workspace("app")
        work.setenv(TFE_ADDRESS=hcp.url, TFE_TOKEN=hcp.token)
        targets = [{"workspace": {"organization": "acme", "name": "app"}}]
        work.manifests(stack(module=".", varsFrom=[{"kind": "AwsParameters", "path": "/app"}], targets=targets))
        work.write("main.tf", variables(db="type = map(number)"))
        assert PASSWORD not in work.run("check", code=1).text
        work.write("main.tf", variables(db=""))
        assert PASSWORD not in work.apply().text
        assert hcp.variables("app")["db"].sensitive
