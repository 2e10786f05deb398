"""The leak test for the clouds and `Command`. It stands apart, as the SDKs would slow all the other's commands."""

import json
import logging
import re
import subprocess

import pytest

from tests.clouds import KINDS, cloud_servers, logged_in
from tests.product.test_leaks import disguises, planted
from tests.servers.aws import aws_refusal, moto_server
from tests.servers.http import Raw
from tests.servers.programs import require
from tests.support import secret, stack, variables

NAMES = [*KINDS, "parameter", "command", "whole", "part"]


@pytest.fixture
def clouds(work):
    with moto_server() as moto, cloud_servers(moto) as servers, logged_in(work, servers):
        yield servers


def plant(work, clouds):
    for kind in KINDS:
        clouds.server(kind).put("app", json.dumps({kind: planted(kind)}))
    clouds.gcp.put("text", planted("whole"))
    clouds.azure.put("nested", json.dumps({"a": [planted("part")]}))
    clouds.aws.put_parameters({"/app/parameter": planted("parameter")}, "SecureString")
    work.write("printed", f"command={planted('command')}\n")
    sources = [
        *(clouds.source(kind, "app") for kind in KINDS),
        {"kind": "AwsParameters", "path": "/app"},
        {"kind": "Command", "command": ["sh", "-c", "cat printed; cat printed >&2"], "format": "env"},
    ]
    login = {"credentialsFrom": {"name": "login"}}
    values = [
        {"name": "whole", "valueFrom": {"source": clouds.source("GcpSecret", "text", **login)}},
        {"name": "part", "valueFrom": {"source": clouds.source("AzureSecret", "nested", **login), "key": "a[0]"}},
    ]
    tasks = [{"for": ["preplan"], "script": {"inline": "env"}}]
    targets = [{"file": {"path": "out.tfvars"}}]
    app = stack(module="module", varsFrom=sources, vars=values, taskOptions=tasks, targets=targets)
    work.manifests(app, secret("login", **clouds.login))


def declare(work, body):
    shown = "".join(f'output "{name}" {{\n  value = var.{name}\n}}\n' for name in NAMES)
    work.write("module/main.tf", variables(**dict.fromkeys(NAMES, body)) + shown)


def test_no_secret_or_login_is_printed_logged_stored_or_passed(work, clouds, caplog):
    require("tofu")
    seen, start = [], subprocess.Popen.__init__

    def spy(process, words, *more, **options):
        seen.append(str(words))
        start(process, words, *more, **options)

    def run(line, code=0):
        seen.append(work.run("--verbose", *line.split(), code=code).text)

    plant(work, clouds)
    declare(work, "type = string")
    work.monkeypatch.setattr(subprocess.Popen, "__init__", spy)
    with caplog.at_level(logging.DEBUG):  # as in a program that embeds Varsmith
        assert work.values() == {name: planted(name) for name in NAMES}
    for line in ("resolve", "explain --format json", "plan", "apply --auto-approve", "run app plan"):
        run(line)

    clouds.gcp.put("text", planted("rotated"))
    for line in ("plan --format markdown", "apply --auto-approve", "diff app@v1 app@v2", "report --html report.html"):
        run(line)
    declare(work, "type = map(number)")
    run("check --format sarif", code=1)

    # Texts that do not parse, then refusals that quote a secret.
    work.write("printed", f'"{planted("broken")}\n')
    for kind in KINDS:
        clouds.server(kind).put("app", f'{{"a": {planted("broken")}')
    run("check", code=1)
    clouds.aws.fault("POST", "", aws_refusal("AccessDeniedException", planted("echoed")), times=None)
    for server in (clouds.gcp, clouds.azure):
        server.fault("GET", "", Raw.of({"error": {"message": planted("echoed")}}, 403), times=None)
    with caplog.at_level(logging.DEBUG):
        run("check --format json", code=1)

    seen.append(str([vars(record) for record in caplog.records]))
    folders = (work / "../tmp", work / "../home", work / ".varsmith", work / "module")
    left = [work / "report.html", *(path for folder in folders for path in folder.rglob("*") if path.is_file())]
    seen += [path.read_bytes().decode("latin-1") for path in left]
    logins = [clouds.environ["AWS_SECRET_ACCESS_KEY"], clouds.gcp.token, clouds.azure.token]
    logins += [clouds.azure.client_secret, clouds.azure.granted_token]
    pattern = re.compile("|".join(map(re.escape, disguises([*logins, *map(planted, NAMES)]))), re.I)
    hits = filter(None, map(pattern.search, seen))
    assert [hit.string[max(hit.start() - 200, 0) : hit.end() + 20] for hit in hits] == []
    assert pattern.search((work / "out.tfvars").read_text())
