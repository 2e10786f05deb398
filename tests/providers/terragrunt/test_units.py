"""What units say, as the real `terragrunt render` evaluates them."""

import os
from functools import partial

import pytest

from tests.model.layouts import lay_out
from tests.servers.programs import require
from varsmith.language.problems import VarsmithError
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.reading import read_document
from varsmith.providers.terragrunt.importer import read_units
from varsmith.providers.terragrunt.marks import FromEnv, FromOutput, FromSops, pieces
from varsmith.providers.terragrunt.rendering import Programs
from varsmith.providers.terragrunt.sources import Source, read_source


def units(work, layout):
    lay_out(work, layout)
    scratch = work.folder.parent / "scratch"
    scratch.mkdir(exist_ok=True)
    programs = Programs(require("terragrunt"), require("tofu"), os.environ)
    return {
        each.folder.name: each
        for each in read_units(work / "live", work.folder, scratch, programs, partial(read_document, DiskFiles())).units
    }


def unit(work, text, **others):
    return units(work, {"live/app/terragrunt.hcl": text, **others})["app"]


def test_the_environment_is_a_reference_or_is_left_out(work):
    work.setenv(TOKEN="hunter2", STAGE="prod")
    app = unit(
        work,
        """
        locals {
          stage   = get_env("STAGE", "dev")
          is_prod = local.stage == "prod"
        }
        inputs = {
          token   = get_env("TOKEN")
          name    = "app-${local.stage}"
          count   = tonumber(get_env("COUNT", "3"))
          hashed  = md5(get_env("TOKEN"))
          shouted = upper(local.stage)
          size    = local.is_prod ? "large" : "small"
          zone    = lookup({ prod = "a" }, local.stage, "b")
          plain   = (1 == 1 && true) ? "%{if true}yes%{else}no%{endif}" : lookup({ a = "b" }, "a", "")
          text    = <<-EOT
            one ${get_env("STAGE", "dev")}
          EOT
        }
        """,
    )
    stage = FromEnv("STAGE", "dev", "", "dev")
    assert {name: pieces(text) for name, text in app.inputs.marked.items()} == {
        "token": [FromEnv("TOKEN", None, "", "unset-TOKEN")],
        "name": ["app-", stage],
        "count": [FromEnv("COUNT", "3", "tonumber", 3)],
        "plain": ["yes"],
        "text": ["one ", stage, "\n"],
    }
    assert set(app.inputs.lost) == {"hashed", "shouted", "size", "zone"}
    assert "hunter2" not in repr(app)


def test_a_variable_that_shapes_the_unit_gives_its_default_and_is_refused_if_set(work):
    text = """
        locals { sizes = { dev = 1, prod = 9 } }
        inputs = { size = local.sizes[get_env("STAGE", "dev")], who = get_env("WHO", "me") }
    """
    app = unit(work, text)
    assert app.inputs.marked["size"] == 1
    assert pieces(app.inputs.marked["who"]) == [FromEnv("WHO", "me", "", "me")]
    assert app.notes == ("no reference can stand for the environment variable STAGE, so its default is taken",)
    work.setenv(STAGE="prod")
    (work.folder.parent / "scratch").rename(work.folder.parent / "used")
    with pytest.raises(VarsmithError, match="is shaped by STAGE"):
        unit(work, text)


def test_no_command_runs_and_no_state_is_read(work):
    ran = work / "ran"
    network = f"""
        terraform {{
          before_hook "any" {{
            commands = ["init", "output"]
            execute  = ["touch", "{ran}"]
          }}
        }}
    """
    app = unit(
        work,
        f"""
        dependency "net" {{ config_path = "../net" }}
        dependency "db" {{
          config_path  = "../db"
          skip_outputs = false
          mock_outputs = {{ host = "mock" }}
        }}
        inputs = merge(dependency.db.outputs, {{
          said    = run_cmd("touch", "{ran}")
          subnet  = dependency.net.outputs.subnets[0]
          url     = "https://${{dependency.db.outputs.host}}"
          how_many = length(dependency.net.outputs.subnets)
        }})
        """,
        **{"live/net/terragrunt.hcl": network, "live/db/terragrunt.hcl": ""},
    )
    assert not ran.exists()
    assert {name: pieces(text) for name, text in app.inputs.marked.items()} == {
        "subnet": [FromOutput("net", ["subnets", 0])],
        "url": ["https://", FromOutput("db", ["host"])],
    }
    assert set(app.inputs.lost) == {"said", "how_many", "some that are merged in"}
    assert {each.name: (each.unit, each.mock) for each in app.dependencies} == {
        "net": (work / "live/net", None),
        "db": (work / "live/db", {"host": "mock"}),
    }
    assert not list(work.folder.rglob(".terragrunt-cache"))


def test_a_secret_is_a_reference_with_no_key_at_hand(work):
    encrypted = """
        token: ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]
        db: {password: "ENC[AES256_GCM,data:Yg==,iv:Yg==,tag:Yg==,type:str]"}
        sops: {mac: "ENC[AES256_GCM,data:Yw==,iv:Yw==,tag:Yw==,type:str]"}
    """
    text = """
        locals { secrets = yamldecode(sops_decrypt_file(find_in_parent_folders("secrets.yaml"))) }
        inputs = merge(local.secrets, {
          encoded = base64encode(local.secrets.token)
          whole   = sops_decrypt_file("../secrets.yaml")
        })
    """
    app = unit(work, text, **{"live/secrets.yaml": encrypted})
    file = str(work / "live/secrets.yaml")
    assert set(app.inputs.marked) == {"token", "db"}
    assert pieces(app.inputs.marked["token"]) == [FromSops(file, ["token"])]
    assert pieces(app.inputs.marked["db"]["password"]) == [FromSops(file, ["db", "password"])]
    assert set(app.inputs.lost) == {"encoded", "whole"}


def test_a_generated_backend_and_a_parent_that_is_no_unit(work):
    parent = """
        generate "state" {
          path      = "backend.tf"
          if_exists = "overwrite"
          contents  = <<EOF
        terraform {
          backend "local" { path = "${get_parent_terragrunt_dir()}/${path_relative_to_include()}.tfstate" }
        }
        EOF
        }
    """
    found = units(
        work, {"live/terragrunt.hcl": parent, "live/app/terragrunt.hcl": "include { path = find_in_parent_folders() }"}
    )
    assert list(found) == ["app"]
    assert (found["app"].backend_type, found["app"].backend.marked) == (
        "local",
        {"path": str(work / "live/app.tfstate")},
    )


def test_a_unit_that_cannot_be_rendered_stops_the_import(work):
    with pytest.raises(VarsmithError, match=r"cannot render live/app.*absent"):
        unit(work, "inputs = { a = local.absent }\nlocals { b = 1 }\n")


@pytest.mark.parametrize(
    ("source", "git"),
    [
        ("git::git@host.test:a/b.git//m/n?ref=v1", {"url": "git@host.test:a/b.git", "ref": "v1", "path": "m/n"}),
        ("git::https://me:pw@host.test/b.git?depth=1&ref=v1", {"url": "https://host.test/b.git", "ref": "v1"}),
        ("git::ssh://git@host.test/b//m", {"url": "ssh://git@host.test/b", "path": "m"}),
        ("git::file:///srv/b//m", {"url": "file:///srv/b", "path": "m"}),
        ("github.com/a/b/m?ref=v1", {"url": "https://github.com/a/b.git", "ref": "v1", "path": "m"}),
        ("tfr:///a/b/aws?version=1", None),
        ("s3::https://host.test/b.zip", None),
    ],
)
def test_sources(tmp_path, source, git):
    assert read_source(source, tmp_path) == Source(git=git, had_login="pw@" in source)
    assert read_source("..//modules/a", tmp_path / "unit") == Source(tmp_path / "modules/a")
