"""`init` for a repository, and `import --terragrunt`."""

import json
import subprocess

import pytest

from tests.model.layouts import S3, lay_out, module, values
from tests.providers.test_sources import new_age_key
from tests.servers.programs import require
from tests.support import layer, stack, variables

OUTPUT = 'output "size" { value = var.size }\n'
LOCAL = 'terraform {\n backend "local" {}\n}\n'


def listed(work):
    keys = ("module", "files", "backendFiles")
    return {each["name"]: [each[key] for key in keys] for each in work.run("list", "--format", "json").json["stacks"]}


@pytest.mark.parametrize(
    "patterns",
    [
        ["{component}/{env}.tfvars", "{component}/common.tfvars", "{component}/example.tfvars"],
        ["{component}/env/{env}/terraform.tfvars", "{component}/env/{env}/backend.tfvars"],
        ["environments/{component}/{env}.tfvars"],
        ["environments/{env}/{env}.tfvars"],
        ["vars/{component}-{env}.tfvars", "{component}/{env}.tfbackend"],
    ],
)
def test_init_makes_the_discovered_stacks(work, patterns):
    for component in ("db", "edge-net"):
        work.write(f"{component}/main.tf", module("size", backend=S3))
        for env in ("dev", "prod"):
            for pattern in patterns:
                text = values(bucket=env, key=component) if "backend" in pattern else values(size=env)
                work.write(pattern.format(component=component, env=env), text)
    discovered = listed(work)
    work.run("init")
    assert len(discovered) == 4
    assert listed(work) == discovered
    assert (work / "varsmith.yaml").read_text().count("kind: Var") == 1
    assert work.values("edge-net-prod") == {"size": "prod"}
    work.run("check")


def test_init_keeps_each_stack_on_its_own_state_or_refuses_to_run(work):
    layout = {f"{name}/main.tf": module("size", backend=LOCAL) + OUTPUT for name in ("known", "piped")}
    layout |= {"piped/prod.tfvars": values("size"), "piped/more.tf": module("token")}
    for env in ("dev", "prod"):
        layout |= {f"known/{env}.tfvars": values(size=env), f"known/{env}.tfbackend": values(path=f"{env}.tfstate")}
    lay_out(work, layout)
    assert "no file says where the state is for 1 stack: piped-prod" in work.run("init").err
    assert "# Unsupplied, so probably set by a pipeline: token." in (work / "varsmith.yaml").read_text()
    work.spawn("run", "known-prod", "apply", "--auto-approve")
    assert json.loads((work / "known/prod.tfstate").read_text())["outputs"]["size"]["value"] == "prod"
    work.manifests(layer("token", selector={}, values={"token": "t"}), name="more.varsmith.yaml")
    assert "nothing says where the state" in work.run("run", "piped-prod", "plan", code=1).err


def test_init_in_a_project_changes_no_value_and_doubles_no_module(work):
    lay_out(work, {"app/main.tf": module("size", optional=["zone"]), "app/dev.tfvars": values("size")})
    work.manifests(layer("all", selector={}, values={"zone": "a"}))
    assert "would differ in zone" in work.run("init", "app", code=1).err
    work.manifests(stack("old", module="app"))
    assert "stack old has that module already" in work.run("init", "app", code=1).err
    assert not (work / "app.varsmith.yaml").exists()
    work.manifests(stack("other"))
    work.run("init", "app")
    assert list(listed(work)) == ["app-dev", "other"]


ROOT = """
    locals { env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.env }
    remote_state {
      backend  = "local"
      config   = { path = "${get_parent_terragrunt_dir()}/state/${path_relative_to_include()}.tfstate" }
      generate = { path = "backend.tf", if_exists = "overwrite" }
    }
    generate "notice" {
      path      = "notice.tf"
      if_exists = "overwrite"
      contents  = ""
    }
    inputs = {
      name  = "shop-${local.env}-${get_env("SUFFIX", "a")}"
      token = get_env("TOKEN")
      zones = get_env("ZONES", "[\\"x\\"]")
      text  = "$${literal} $"
      size  = 1
    }
"""
UNIT = """
    include "root" { path = find_in_parent_folders("root.hcl") }
    terraform { source = "../../../modules//app" }
"""


@pytest.fixture
def live(work):
    require("terragrunt")
    declared = variables(name="", token="sensitive = true", zones="type = list(string)", text="", size="type = number")
    lay_out(work, {"modules/app/main.tf": declared + OUTPUT, "live/root.hcl": ROOT})
    for env in ("dev", "qa", "prod"):
        work.write(f"live/{env}/env.hcl", f'locals {{ env = "{env}" }}\n')
        work.write(f"live/{env}/app/terragrunt.hcl", UNIT + ("    inputs = { size = 9 }\n" if env == "prod" else ""))
    work.setenv(TOKEN="hunter2")
    return work


def test_imported_units_have_the_same_values_and_the_same_state(live):
    applied = subprocess.run(["terragrunt", "apply", "-auto-approve"], cwd=live / "live/prod/app", capture_output=True)
    assert applied.returncode == 0, applied.stderr
    ran = live.run("import", "--terragrunt", "live", "-o", "varsmith.yaml")
    assert 'generate "notice" does not carry over' in ran.err
    assert "Imported 3 units, and held 15 values against Terragrunt's" in ran.err
    assert "hunter2" not in (live / "varsmith.yaml").read_text()
    assert "No changes" in live.spawn("run", "prod", "plan").text
    live.run("check", "--strict")
    live.setenv(TOKEN="other", SUFFIX="b", ZONES='["y"]')
    assert live.values("qa") == {
        "name": "shop-qa-b",
        "token": "other",
        "zones": ["y"],
        "text": "${literal} $",
        "size": 1,
    }


def test_an_import_that_a_projects_layer_would_change_is_not_written(live):
    live.manifests(layer("big", selector={}, priority=50, values={"size": 5}))
    assert "would differ from Terragrunt's in size" in live.run("import", "--terragrunt", "live", code=1).err


def test_a_sops_value_is_a_reference(work):
    require("terragrunt")
    path = work.write("live/secrets.yaml", "token: hunter2\ndb: {password: hunter3}\n")
    subprocess.run([require("sops"), "encrypt", "--age", new_age_key(work), "--in-place", path], check=True)
    unit = """
        locals { secrets = yamldecode(sops_decrypt_file("../secrets.yaml")) }
        inputs = { key = local.secrets.token, url = "db://${local.secrets.db.password}" }
    """
    lay_out(work, {"live/app/terragrunt.hcl": unit, "live/app/main.tf": module("key", "url")})
    work.run("import", "--terragrunt", "live", "-o", "varsmith.yaml")
    assert "hunter" not in (work / "varsmith.yaml").read_text() + work.run("resolve", "app").text
    assert work.values("app") == {"key": "hunter2", "url": "db://hunter3"}
