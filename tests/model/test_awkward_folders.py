"""What lies in a project beside its manifests and modules: plans, pipes, loops, odd names and leftovers."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers.programs import require
from tests.support import COMMAND, stack, variables

TARGET = [{"file": {"path": "out/app.tfvars"}}]


@pytest.fixture(autouse=True)
def app(work):
    work.write("main.tf", variables(city='default = ""') + 'resource "terraform_data" "it" {}\n')
    work.manifests(stack(module=".", vars={"city": "Lyon"}, targets=TARGET))


def digest(work):
    return work.run("plan", "--format", "json").json["digest"]


def shell(line):
    subprocess.run(["sh", "-c", line, "sh", *COMMAND], check=True, capture_output=True)


@pytest.mark.parametrize("form", ["json", "text", "markdown"])
@pytest.mark.parametrize("saving", ["> review.dat", "| tee review.dat"])
def test_our_own_saved_plan_does_not_change_the_plan(work, form, saving):
    if "tee" in saving and sys.platform != "linux":
        pytest.skip("only Linux tells which files a pipeline has open")
    expected = digest(work)
    shell(f'"$@" plan --format {form} {saving}')
    assert expected in (work / "review.dat").read_text()
    work.apply("--expect", expected)


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_the_engines_saved_plans_do_not_change_the_plan(work, engine):
    require(engine)
    expected = digest(work)
    shell(f"mkdir a; {engine} plan -out=a/b > c; {engine} show -json a/b > d; {engine} plan -json > e; : > plan.json")
    assert digest(work) == expected


@pytest.mark.parametrize("name", ["outputs.tf", "plan.tf", "src/__init__.py", "README.md", "data.json"])
def test_an_ordinary_empty_file_still_counts(work, name):
    before = digest(work)
    work.write(name, "")
    assert digest(work) != before


@pytest.mark.parametrize("name", ["tests/plan.json", "read.json"])
def test_a_plan_that_belongs_to_the_module_still_counts(work, name):
    work.write("more.tf", 'locals { a = file("${path.module}/read.json") }\n')
    before = digest(work)
    work.write(name, '{"format_version": "1.2", "planned_values": {}}')
    assert digest(work) != before


@pytest.mark.parametrize("name", ["main.tf", "terraform.tfvars", "source.tfvars"])
def test_a_comment_may_hold_any_bytes_and_a_value_may_not(work, name):
    work.manifests(stack(module=".", varsFrom=[{"kind": "File", "path": "source.tfvars", "optional": True}]))
    entry = b'variable "city" { default = "%s" }' if name == "main.tf" else b'city = "%s"'
    work.write(name, b"# r\xe9gion\n/* \xe9\n\0 */\n" + entry % b"Lyon" + b" // \xc3\n")
    assert work.values() == {"city": "Lyon"}
    work.write(name, b"# r\xe9gion\n" + entry % b"# Orl\xe9ans")
    assert f"{name} is not UTF-8 text (line 2)" in work.run("resolve", code=1).err


def test_json_that_the_engines_refuse_for_its_byte_order_mark_is_refused(work):
    work.write("terraform.tfvars.json", b"\xef\xbb\xbf{}")
    assert "byte order mark" in work.run("check", code=1).err


@pytest.mark.parametrize("name", ["x.tf", "terraform.tfvars", "x.varsmith.yaml"])
@pytest.mark.parametrize("make", [os.mkfifo, lambda name: Path(name).symlink_to(name)], ids=["pipe", "loop"])
def test_a_pipe_or_a_loop_is_named_where_it_matters_and_passed_over_elsewhere(work, make, name):
    before = digest(work)
    make("notes.txt")
    assert digest(work) == before
    make(name)
    assert f"cannot read {name}: " in work.spawn("check", code=1).err


def test_a_manifest_may_come_through_a_pipe(work):
    reader, writer = os.pipe()
    os.write(writer, (work / "varsmith.yaml").read_bytes())
    os.close(writer)
    assert work.values("-f", f"/dev/fd/{reader}") == {"city": "Lyon"}
    os.close(reader)


def test_a_path_that_starts_with_a_tilde_and_no_user_is_a_plain_path(work):
    work.write("~old/v.tfvars", 'city = "Metz"')
    work.manifests(stack(module=".", varsFrom=[{"kind": "File", "path": "~old/v.tfvars"}]))
    assert work.values() == {"city": "Metz"}


def test_a_folder_whose_name_is_not_utf8(work):
    require("tofu")
    folder = os.fsdecode(b"caf\xe9")
    rule = 'validation {;condition = var.city != "";error_message = "Empty.";}'
    work.write(f"{folder}/main.tf", variables(city=rule))
    work.write(f"{folder}/{folder}.txt", "text")
    work.manifests(stack("b", module=".", vars={"city": "Metz"}, targets=TARGET), name=f"{folder}/b.varsmith.yaml")
    assert work.run("check", "--strict").out == "Checked 2 stacks: no problems.\n"
    work.apply()
    work.run("run", "b", "plan")
    work.run("report", "--html", work.folder.parent / "fleet.html")
    assert "caf\\xe9/b.varsmith.yaml" in work.run("explain", "b").out
    assert "caf%E9/b.varsmith.yaml" in work.run("check", "b", "-var", "city=", "--format", "sarif", code=1).out
    assert "is not UTF-8" in work.run("init", folder, "--name", "c", code=1).err
    work.commit()
    work.run("affected", "--since", "HEAD")
    work.manifests(
        stack("b", module=".", vars={"city": "Metz"}, deletionPolicy="delete"), name=f"{folder}/b.varsmith.yaml"
    )
    work.apply()
    assert not (work / folder / "out/app.tfvars").exists()


def test_a_project_whose_own_name_is_not_utf8(work):
    work.folder = work.folder.rename(work.folder.with_name(os.fsdecode(b"caf\xe9")))
    work.commit()
    work.apply()
    work.run("run", "app", "apply", "--auto-approve")
    assert "No stack has changed" in work.run("affected", "--since", "HEAD").err


def without_privileges():
    """Even root then needs permission to read a folder."""
    if os.getuid() == 0:
        for capability in (1, 2):  # CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH
            ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


def test_an_unreadable_folder_matters_unless_git_ignores_it(work):
    work.commit()
    before = digest(work)
    (work / "pgdata").mkdir(mode=0)
    assert "cannot read pgdata" in work.spawn("plan", code=1, preexec_fn=without_privileges).err
    work.write(".gitignore", "pgdata/\n")
    assert before in work.spawn("plan", preexec_fn=without_privileges).out
    work.spawn("affected", "--since", "HEAD", preexec_fn=without_privileges)


WRITER = """
import os, sys, pathlib
from varsmith.model.files.writing import write_atomically

def stall(descriptor):
    print(flush=True)
    sys.stdin.read()

os.fsync = stall
write_atomically(pathlib.Path("out/app.tfvars"), "secret")
"""


def test_the_next_command_removes_what_a_killed_write_left_but_not_a_live_one(work):
    with subprocess.Popen([sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        work.run("check")
        assert [path.name for path in (work / "out").iterdir()] == [".app.tfvars.varsmith-tmp"]
        writer.kill()
    work.run("check")
    assert not list((work / "out").iterdir())
