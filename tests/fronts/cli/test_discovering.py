"""The commands in a repository that has no manifest."""

import pytest

from tests.model.layouts import S3, lay_out, module, values
from tests.product.test_docs import follow
from tests.support import layer, stack, variables


@pytest.fixture
def app(work):
    lay_out(
        work, {"app/main.tf": module("size"), **{f"app/envs/{env}.tfvars": values(size=env) for env in ("dev", "prod")}}
    )
    return work


def found(work, *words, code=0):
    report = work.run("check", "--format", "json", *words, code=code).json
    return report["checked"], [(each["code"], each["file"], each["stacks"]) for each in report["problems"]]


@pytest.mark.parametrize("words", [(), ("app",), ("--discover",), ("--offline",), ("app-dev", "app-prod")])
def test_check_takes_every_environment(app, words):
    assert found(app, *words) == (["app-dev", "app-prod"], [])
    ran = app.run("check", *words)
    assert "paired 1 root module with 2 var files, as 2 stacks (app-dev, app-prod)" in ran.err
    assert sorted(path.name for path in app.folder.iterdir()) == ["app"]


def test_inside_the_module(app, monkeypatch):
    monkeypatch.chdir(app / "app")
    assert found(app) == (["dev", "prod"], [])
    assert app.values("prod") == {"size": "prod"}
    assert "has no value" in app.run("resolve", code=1).err
    assert "(not set)" in app.run("explain", "size").out


def test_a_module_that_is_served_stays_a_plain_folder(app):
    assert found(app, "app", "-var", "size=1")[0] == ["app"]
    assert found(app, "app", "-var-file", "app/envs/dev.tfvars")[0] == ["app"]
    app.write("app/terraform.tfvars", values("size"))
    assert found(app, "app")[0] == ["app"]
    assert found(app, "app", "--discover")[0] == ["app-dev", "app-prod"]


def test_a_module_finds_its_files_in_the_repository_around_it(work, monkeypatch):
    layout = {f"components/{name}/main.tf": module("env", name) for name in "ab"}
    lay_out(work, layout | {"environments/prod/prod.tfvars": values("env", "a", "b")})
    assert found(work, "components/a") == (["a-prod"], [])
    work.commit()
    monkeypatch.chdir(work / "components/b")
    assert found(work) == (["b-prod"], [])


def test_unsupplied_is_one_warning_and_missing_is_an_error(app):
    lay_out(app, {"app/more.tf": module("token", "zone"), "app/envs/dev.tfvars": values("size", "zone")})
    assert found(app, code=1)[1] == [
        ("missing", "app/more.tf", ["app-prod"]),
        ("unsupplied", "app/more.tf", ["app-dev", "app-prod"]),
    ]
    assert "token" in app.run("resolve", "app-dev", code=1).err
    app.run("exec", "app-dev", "--", "tofu", "plan", code=1)
    assert app.values("app-dev", "-var", "token=t")["token"] == "t"


def test_one_mistake_in_a_shared_file_is_one_finding(work):
    declared = variables(
        env="",
        size="type = number",
        net="type = object({ cidr = optional(string) })",
        tier='validation {;condition = var.tier != "bad";error_message = "No.";}',
    )
    for number in range(8):
        work.write(f"components/c{number}/main.tf", declared + module(optional=[f"only{number}"]))
    work.write("environments/dev/dev.tfvars", 'env = "d"\nsize = 1\nnet = {}\ntier = "a"\nonly3 = 1\n')
    work.write("environments/prod/prod.tfvars", 'size = "big"\nnet = { cdir = "x" }\ntier = "bad"\ntypo = 1\n')
    checked, problems = found(work, code=1)
    assert len(checked) == 16
    assert sorted((code, file) for code, file, _ in problems) == [
        (code, "environments/prod/prod.tfvars")
        for code in ("missing", "type", "undeclared", "unknown-attribute", "validation")
    ]
    assert all(len(stacks) == 8 for code, _, stacks in problems if code != "undeclared")


def test_the_other_commands(app):
    assert "app/envs/prod.tfvars:1" in app.run("explain", "app-prod", "size").out
    assert app.run("eval", "app-prod", "upper(var.size)").json == "PROD"
    assert "The stacks are: app-dev, app-prod" in app.run("resolve", code=1).err
    assert "app-prod" in app.run("report", "--html", "-").out
    ran = app.spawn("exec", "app-prod", "--", "sh", "-c", "echo var.size | tofu console")
    assert ran.out.strip() == '"prod"'
    assert sorted(path.name for path in app.folder.iterdir()) == ["app"]


def test_tracked_files_count_although_git_would_ignore_them(app):
    app.commit()
    lay_out(app, {".gitignore": "*.tfvars\n", "app/envs/mine.tfvars": values("size")})
    assert found(app)[0] == ["app-dev", "app-prod"]


def test_a_terragrunt_repository_is_pointed_to_import(work):
    work.write("live/app/terragrunt.hcl", "")
    assert "import --terragrunt" in work.run("check", code=1).err


def test_list(app):
    lay_out(app, {"app/state.tf": S3, "app/envs/prod.tfbackend": values("bucket"), "docs/x.tfvars": values(*"abc")})
    listed = app.run("list", "--format", "json").json
    assert {key: listed["stacks"][1][key] for key in ("name", "labels", "module", "files", "backendFiles")} == {
        "name": "app-prod",
        "labels": {"component": "app", "env": "prod"},
        "module": "app",
        "files": ["app/envs/prod.tfvars"],
        "backendFiles": ["app/envs/prod.tfbackend"],
    }
    assert [(each["file"], each["reason"]) for each in listed["unpaired"]] == [("docs/x.tfvars", "foreign-keys")]
    assert "docs/x.tfvars: no root module near it" in app.run("list").out
    assert "1 file could not be paired" in app.run("check").err
    (dev,) = app.run("list", "app", "-l", "env=dev", "--format", "json").json["stacks"]
    assert (dev["module"], dev["files"]) == (".", ["envs/dev.tfvars"])


def test_list_of_a_project_and_by_variable(work):
    work.write("m/main.tf", S3 + variables(size="default = 1", token="sensitive = true"))
    work.write("big.tfvars", "size = 9\n")
    work.manifests(
        layer("big", varsFrom=[{"kind": "File", "path": "big.tfvars"}]),
        stack("a", {"ring": "one"}, module="m", layers=["big"], backendConfig={"bucket": "b", "key": "a"}),
        stack("b", module="m", vars={"token": "hunter2"}, workspace="w"),
        stack("c", module="m", vars={"token": "hunter3"}),
    )
    assert work.run("list").out.splitlines()[1].split() == ["a", "ring=one", "m", "big.tfvars", "s3", "b/a"]
    assert work.run("list", "b", "--format", "json").json["stacks"][0]["state"] == "s3 ?/?, workspace w"
    assert work.run("list", "--variable", "size").out == "size = 1\n  b, c\nsize = 9\n  a\n"
    assert work.run("list", "--variable", "token").out == "token = (sensitive)\n  b, c\ntoken = (not set)\n  a\n"
    assert "hunter" not in work.run("list", "--variable", "token", "--format", "json").text
    assert "hunter3" in work.run("list", "--variable", "token", "--show-sensitive").out
    assert 'Did you mean "size"' in work.run("list", "--variable", "szie", code=1).err


def affected(work):
    rows = work.run("affected", "--since", "HEAD", "--format", "json").json["include"]
    return {row["stack"]: row["reason"] for row in rows}


def test_affected_with_no_manifest(app):
    app.commit()
    lay_out(app, {"app/envs/prod.tfvars": values(size="other"), "app/envs/qa.tfvars": values("size")})
    assert affected(app) == {"app-prod": "changed", "app-qa": "new"}


def test_affected_across_the_commit_that_adopts_varsmith(app):
    app.write("pipeline.yml", "steps: [a]\n")
    app.commit()
    app.manifests(stack("one", module="app", vars={"size": 1}))
    assert affected(app) == {"one": "new"}


def test_affected_names_the_manifest_that_it_cannot_read(app):
    app.write("varsmith.yaml", "kind: [")
    app.commit()
    app.manifests(stack("one", module="app", vars={"size": 1}))
    assert "varsmith.yaml:" in app.run("affected", "--since", "HEAD").err


def test_the_page_on_adopting(work):
    follow(work, "docs/adopting.md")
