"""Values computed from a secret, every command over them, and a search of all that they print and store."""

import base64
import hashlib

import pytest

from tests.support import layer, secret, stack, variables

SECRET = "hunter2planted"
DERIVED = {
    "whole": "${var.token}",
    "joined": "a-${local.loud}",
    "encoded": "${base64encode(var.token)}",
    "hashed": "${sha256(var.token)}",
    "reversed": "${strrev(var.token)}",
    "keyed": {"${var.token}": 1},
    "nested": {"plain": 1, "list": ["${local.loud}"]},
    "picked": "${{hunter2planted = 1}[var.token]}",
    "looped": '${[for part in split("2", var.token) : part]}',
    "chained": "${var.joined}",
    "declared": "hunter2-${stack.name}",
}
FAILING = [
    "${tonumber(var.token)}",
    "${{a = 1}[var.token]}",
    "${var.keyed.hunter}",
    "${[for k, v in var.keyed : tobool(k)]}",
    "${file(var.token)}",
    '${regex("${var.token}(", "")}',
    '${templatestring("$${${var.token}}", {})}',
    "${label[var.token]}",
    {"${var.token}": "${var.token}"},
]
DISGUISES = [
    "hunter2",
    "planted",
    "2retnuh",
    base64.b64encode(SECRET.encode()).decode()[:12].lower(),
    hashlib.sha256(SECRET.encode()).hexdigest()[:12],
]


def write(work, token=SECRET, **computed):
    bodies = dict.fromkeys(DERIVED, "") | {"declared": "sensitive = true", "number": "type = map(number);default = {}"}
    work.write("m/main.tf", variables(**bodies))
    environment = [{"env": [{"name": "HEADER", "computed": "Bearer ${var.token}"}]}]
    work.manifests(
        secret("s", token=token),
        layer("l", selector={}, varsFrom=[{"kind": "Secret", "name": "s"}], locals={"loud": "${upper(var.token)}"}),
        stack(
            module="m",
            computed=DERIVED | computed,
            variables=environment,
            taskOptions=[{"for": ["preplan"], "script": {"inline": "echo $HEADER"}}],
            targets=[{"file": {"path": "out.tfvars"}}],
        ),
    )


def read_everything(work):
    lines = [
        *(f"resolve --format {each}" for each in ("tfvars", "json", "yaml", "env")),
        *(f"{command} --format {each}" for command in ("explain", "plan", "check") for each in ("text", "json")),
        *(f"eval var.{name}" for name in DERIVED),
        "eval local.loud --format raw",
        "check --format sarif",
        "report --html report.html",
    ]
    return [work.run(*line.split(), code=None).text for line in lines] + [(work / "report.html").read_text()]


def leaks(texts):
    return [text for text in texts if any(disguise in text.lower() for disguise in DISGUISES)]


def test_what_is_computed_from_a_secret_is_a_secret(work):
    write(work)
    work.commit()
    assert work.values()["joined"] == f"a-{SECRET.upper()}"
    seen = [*read_everything(work), work.apply().text, work.run("run", "app", "plan").text]
    write(work, SECRET + "b", picked="${var.token}")
    seen += [work.run("affected", "--since", "HEAD", "--format", "json").text, work.apply().text]
    seen += [work.run(*line.split()).text for line in ("diff app@v1 app@v2", "history app --format json")]
    seen.append((work / ".varsmith/state.db").read_bytes().decode("latin-1"))
    assert leaks(seen) == []
    assert leaks([work.run("explain", "--show-sensitive").out])


@pytest.mark.parametrize("template", FAILING, ids=str)
def test_a_failure_tells_nothing_of_it(work, template):
    write(work, number=template)
    seen = [work.run(*line.split(), code=1).text for line in ("check", "explain", "check --format json")]
    assert leaks(seen) == []


def test_a_secrets_own_template_is_not_quoted(work):
    for template in ("${hunter2}", '${tonumber("hunter2")}', "${hunter2()}"):
        write(work, declared=template)
        assert leaks([work.run("check", code=1).text, work.run("explain", code=1).text]) == []
