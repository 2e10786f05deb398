"""The public Python names."""

from decimal import Decimal

import pytest

import varsmith
from tests.support import layer, stack, variables


@pytest.fixture
def project(work):
    work.write(
        "main.tf", variables(ratio="type = number", sizes="type = list(number);default = [1]", token="sensitive = true")
    )
    entries = [{"name": "ratio", "value": "0.1"}, {"name": "token", "valueFrom": {"env": "TOKEN"}}]
    work.manifests(stack(module=".", vars=entries, targets=[{"file": {"path": "out/app.tfvars"}}]))
    work.setenv(TOKEN="s3cret-one")
    work.monkeypatch.chdir(work.folder.parent)
    return varsmith.load("project")


def test_every_listed_name_exists():
    assert all(getattr(varsmith, name).__name__ == name for name in varsmith.__all__)


def test_resolve(project):
    values = varsmith.resolve(project, "app")
    assert {name: each.value for name, each in values.items()} == {
        "ratio": Decimal("0.1"),
        "sizes": [1],
        "token": "s3cret-one",
    }
    assert values["token"].sensitive
    assert values["ratio"].source.startswith("stack app, project/varsmith.yaml:")
    assert "s3cret" not in repr((project, values, varsmith.plan(project), varsmith.plan(project).data))
    with pytest.raises(varsmith.VarsmithError, match="TOKEN is not set"):
        varsmith.resolve(varsmith.load("project", environ={}), "app")


def test_a_string_names_one_stack(project):
    assert varsmith.check(project, "app").checked == ["app"]
    assert varsmith.plan(project, "app").digest == varsmith.plan(project, ["app"]).digest


def test_apply_carries_out_the_plan_that_it_is_given_and_no_other(work, project):
    plan = varsmith.plan(project)
    assert (project.stacks, plan.pending, plan.problems) == (["app"], True, [])
    assert varsmith.apply(plan) == [varsmith.Result("app", "applied", 1, [])]
    assert "ratio = 0.1" in (work / "out/app.tfvars").read_text()
    assert not varsmith.plan(project).pending
    with pytest.raises(varsmith.VarsmithError, match="not the expected"):
        varsmith.apply(plan)


def code_of(function, *arguments, **options):
    with pytest.raises(varsmith.VarsmithError) as raised:
        function(*arguments, **options)
    return raised.value.code


@pytest.fixture
def layered(work):
    module = variables(
        size="type = number", tags="type = map(string);default = {}", token='sensitive = true;default = "s3cret-old"'
    )
    work.write("m/main.tf", module + variables(name='default = ""'))
    tags = {"name": "tags", "value": {"team": "a"}, "merge": True}
    shared = {"tags": {"owner": "b"}, "token": "s3cret-new"}
    work.manifests(
        layer("all", selector={}, vars=shared, computed={"name": "${stack.name}-x"}),
        layer("idle", selector={"matchLabels": {"ring": "none"}}, vars={"size": 1}),
        stack("good", {"ring": "a"}, module="m", vars=[{"name": "size", "value": 2}, tags]),
        stack("wrong", module="m", vars={"size": "big"}),
        stack("unset", module="m"),
    )
    return varsmith.load()


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ([], {}),
        (["--strict"], {"strict": True}),
        (["good", "wrong"], {"stacks": ["good", "wrong"]}),
        (["-l", "ring=a"], {"selector": "ring=a"}),
    ],
)
def test_check_finds_what_the_command_does(work, layered, words, options):
    printed, found = work.run("check", "--format=json", *words, code=None).json, varsmith.check(layered, **options)
    assert (found.ok, found.checked) == (printed["ok"], printed["checked"])
    assert found.ok == ("-l" in words)
    assert {(each.severity, each.code, each.message, each.location.line) for each in found.problems} == {
        (each["severity"], each["code"], each["message"], each["line"]) for each in printed["problems"]
    }


def test_offline_runs_no_program_and_an_unread_source_gives_no_answer(work):
    source = {"kind": "Command", "command": ["sh", "-c", "touch ran; exit 1"]}
    work.manifests(stack(vars={"size": 1}, varsFrom=[source]))
    project = varsmith.load()
    assert [each.code for each in varsmith.check(project, offline=True).problems] == ["offline"]
    assert [each.code for each in varsmith.explain(project, "app", "size", offline=True).problems] == ["offline"]
    assert not (work / "ran").exists()
    assert code_of(varsmith.explain, project, "app", "size") == "source"
    assert code_of(varsmith.evaluate, project, "app", "var.size") == "source"
    assert not varsmith.check(project).ok


@pytest.mark.parametrize("path", ["size", "tags", "tags.owner", "token", "name"])
def test_explain_gives_what_the_command_does(work, layered, path):
    (printed,) = work.run("explain", "good", path, "--format=json").json["variables"]
    found = varsmith.explain(layered, "good", path)
    assert (found.data, found.value, found.known) == (printed, printed["value"], True)
    assert [each.source for each in found.sources] == [each["source"] for each in printed["sources"]]


def test_explain_shows_a_secret_only_on_request(layered):
    masked, shown = (varsmith.explain(layered, "good", "token", show_sensitive=each) for each in (False, True))
    assert [each.value for each in masked.sources] == ["(sensitive)"] * 2
    assert [each.value for each in shown.sources] == ["s3cret-new", "s3cret-old"]
    assert "s3cret" not in repr((masked.data, shown))


def test_explain_tells_of_a_value_that_is_missing_or_wrong(layered):
    for name, code, offers in (("unset", "missing", []), ("wrong", "type", ["big"])):
        found = varsmith.explain(layered, name, "size")
        assert (found.value, found.known, [each.value for each in found.sources]) == (None, False, offers)
        assert code in [each.code for each in found.problems]
    assert code_of(varsmith.explain, layered, "good", "sise") == "usage"


def test_evaluate(layered):
    assert varsmith.evaluate(layered, "good", "[var.size / 4, label.ring]").value == [Decimal("0.5"), "a"]
    assert varsmith.evaluate(layered, "wrong", "var.name").value == "wrong-x"
    secret = varsmith.evaluate(layered, "good", "{a = upper(var.token)}")
    assert (secret.value, secret.sensitive) == ({"a": "S3CRET-NEW"}, True)
    assert "S3CRET" not in repr(secret)
    assert code_of(varsmith.evaluate, layered, "good", "var.absent") == "undefined-reference"
    assert code_of(varsmith.evaluate, layered, "good", "1 +") == "syntax"


def test_a_value_that_waits_for_an_output_is_not_known(work):
    work.write("net/main.tf", 'output "id" { value = "x" }\n')
    work.write("m/main.tf", variables(id="type = string"))
    work.manifests(stack("net", module="net"), stack(module="m", varsFrom=[{"kind": "Outputs", "stack": "net"}]))
    project = varsmith.load()
    assert not varsmith.explain(project, "app", "id").known
    assert code_of(varsmith.evaluate, project, "app", "[var.id]") == "unknown-value"
    assert varsmith.check(project, strict=True).ok


def test_a_secret_that_only_another_module_marks_is_sensitive(work):
    work.write("marks/main.tf", variables(token="sensitive = true"))
    work.write("plain/main.tf", variables(token=""))
    shared = layer("all", selector={}, vars={"token": "s3cret"})
    work.manifests(shared, stack("marks", module="marks"), stack("plain", module="plain"))
    project = varsmith.load()
    assert varsmith.resolve(project, "plain")["token"].sensitive
    assert varsmith.evaluate(project, "plain", "upper(var.token)").sensitive
    assert "s3cret" not in repr(varsmith.explain(project, "plain", "token").data)


def test_discover_pairs_as_the_command_does_from_any_working_folder(work):
    work.write("app/main.tf", variables(size="type = number", token=""))
    work.write("app/envs/dev.tfvars", "size = 1\n")
    work.write("app/envs/prod.tfvars", "size = 2\n")
    work.write("app/envs/example.tfvars", "size = 3\n")
    printed = work.run("list", "--format=json").json
    work.monkeypatch.chdir(work.folder.parent)
    found = varsmith.discover("project", environ={"TF_VAR_token": "t"})
    assert found.stacks == [each["name"] for each in printed["stacks"]] == ["app-dev", "app-prod"]
    labels = printed["stacks"][1]["labels"]
    assert found.pairings[1] == varsmith.Pairing("app-prod", labels, work / "app", [work / "app/envs/prod.tfvars"], [])
    assert found.unpaired == [
        varsmith.Unpaired(work / "app/envs/example.tfvars", "example", printed["unpaired"][0]["why"])
    ]
    assert varsmith.check(found, strict=True).ok
    assert varsmith.explain(found, "app-prod", "size").sources[0].file == "project/app/envs/prod.tfvars"
    work.write("app/envs/prod.tfvars", "size = 5\n")
    assert varsmith.resolve(found, "app-prod")["size"].value == 5
    assert code_of(varsmith.resolve, varsmith.discover("project"), "app-prod") == "missing"
    assert code_of(varsmith.plan, found) == "usage"
    assert not (work / ".varsmith").exists()


def test_a_folder_with_nothing_in_it_passes_no_check(work):
    assert varsmith.discover().stacks == []
    assert code_of(varsmith.check, varsmith.discover()) == "usage"
    assert code_of(varsmith.discover, "absent") == "usage"
