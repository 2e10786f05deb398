"""Reaching Coder: logins, headers and rate limits."""

import pytest

from tests.servers.coder import CoderServer
from tests.services import hidden, planned, serving_coder
from tests.support import stack, variables


@pytest.fixture
def coder(work):
    with serving_coder(work) as server:
        app(work)
        yield server


def app(work, **fields):
    work.write("m/main.tf", variables(key="sensitive = true"))
    work.manifests(stack(module="m", vars=[hidden("key", "s3cret")], targets=[{"coder": {"template": "dev"} | fields}]))


@pytest.mark.parametrize("variable", ["CODER_CONFIG_DIR", "XDG_CONFIG_HOME"])
def test_the_login_files_serve_when_the_environment_is_silent(work, coder, variable):
    work.setenv(CODER_URL=None, CODER_SESSION_TOKEN=None)
    assert "coder login" in work.run("plan", code=1).err
    for name, text in {"url": coder.url, "session": coder.token, "organization": coder.organization_id}.items():
        work.write(f"config/coderv2/{name}", f"{text}\n")
    work.setenv(**{variable: work / ("config/coderv2" if variable == "CODER_CONFIG_DIR" else "config")})
    assert planned(work)["template dev"] == "create"
    assert coder.requests[0].path.endswith(coder.organization_id)


def test_a_token_and_headers_go_only_to_their_own_address(work, coder):
    work.setenv(CODER_HEADER="X-Secret=1", MINE=coder.token, CODER_CONFIG_DIR=work / "config")
    for name, text in {"url": coder.url, "session": coder.token}.items():
        work.write(f"config/{name}", text)
    with CoderServer() as other:
        app(work, address=other.url)
        assert "there is no token" in work.run("plan", code=1).err
        assert other.requests == []
        app(work, address=other.url, tokenFrom={"env": "MINE"})
        work.run("plan")
        assert {each.headers["X-Secret"] for each in other.requests} == {None}


def test_extra_headers_come_from_a_variable_and_a_command(work, coder):
    work.setenv(
        CODER_HEADER='X-A=1,"X-B=2,=3"', CODER_HEADER_COMMAND='echo "X-C=$CODER_URL"', CODER_ORGANIZATION="acme"
    )
    work.run("plan")
    assert [coder.requests[0].headers[f"X-{name}"] for name in "ABC"] == ["1", "2,=3", coder.url]
    assert coder.requests[0].path.endswith("/acme")


@pytest.mark.parametrize(
    ("environment", "why"),
    [
        ({"CODER_HEADER": "Authorization: s3cret"}, "key=value"),
        ({"CODER_HEADER_COMMAND": "echo s3cret >&2; false"}, "CODER_HEADER_COMMAND failed"),
        ({"CODER_SESSION_TOKEN": "s3cret"}, "wrong or has expired"),
        ({"CODER_SESSION_TOKEN": "s3cret\nmore"}, "holds a character"),
        ({"CODER_URL": "ftp://s3cret"}, "$CODER_URL"),
        ({"CODER_ORGANIZATION": "absent"}, "permission"),
    ],
)
def test_wrong_settings_are_named_and_not_quoted(work, coder, environment, why):
    work.setenv(**environment)
    ran = work.run("plan", code=1)
    assert why in ran.err
    assert "s3cret" not in ran.text


@pytest.mark.parametrize("name", ["new", "a" * 33, "a_b"])
def test_a_name_that_coder_refuses_is_caught_first(work, coder, name):
    app(work, template=name)
    assert "varsmith.yaml" in work.run("plan", code=1).err
    assert coder.requests == []


def test_a_refusal_does_not_echo_a_secret(work, coder):
    coder.fault("POST", "/templateversions$", 400)
    coder.error_body = lambda refusal: {
        "message": "Validation failed.",
        "detail": "s3cret",
        "validations": [{"field": "value", "detail": "s3cret"}],
    }
    ran = work.apply(code=1)
    assert "Validation failed. see value" in ran.err
    assert "s3cret" not in ran.text


def test_stacks_share_an_upload_and_wait_for_the_limit_on_uploads(work, coder):
    coder.file_rate_limit, coder.window = 1, 0.5
    for folder in "ab":
        work.write(f"{folder}/main.tf", variables(**{folder: "default = 1"}))
    names = [f"{folder}{number}" for folder in "ab" for number in range(3)]
    work.manifests(*(stack(name, module=name[0], targets=[{"coder": {"template": name}}]) for name in names))
    coder.fault("POST", "/files$", 429)
    work.apply()
    assert sorted(coder.templates) == names
    assert [each.status for each in coder.writes if each.path.endswith("/files") and each.status != 429] == [201] * 2
