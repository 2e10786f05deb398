"""Which of a module's files are in its version, under a .varsmithignore, and reading them again for a target."""

import pytest

from tests.support import stack, variables
from varsmith.language.problems import VarsmithError
from varsmith.model.files.disk import DiskFiles
from varsmith.model.module.content import list_module, read_listed
from varsmith.model.module.model import Folder, Module

FILES = ["main.tf", "run.log", "keep.log", "lambda/index.js", "lambda/node_modules/a/b.js", "lambda/build.log"]


@pytest.fixture
def app(work):
    for name in FILES:
        work.write(f"module/{name}", variables(size="default = 1") if name == "main.tf" else name)
    work.manifests(stack(module="module", targets=[{"file": {"path": "out/app.tfvars"}}]))


def module_in(folder):
    return Module(Folder(DiskFiles(), folder), {}, None, [], {}, {}, [], [], None, False, False)


def listed(folder):
    return [file.name for file in list_module(module_in(folder), frozenset()).files]


def is_pending(work):
    return work.run("plan", "--format", "json").json["pending"]


def test_what_is_named_makes_no_version_and_the_rest_does(work, app):
    work.write(".varsmithignore", "node_modules/\n")
    work.apply()
    work.write("module/lambda/node_modules/c.js", "new")
    assert not is_pending(work)
    work.write("module/lambda/index.js", "new")
    assert is_pending(work)


def test_no_other_ignore_file_changes_a_digest_nor_one_that_matches_nothing(work, app):
    work.apply()
    work.write("module/.gitignore", "node_modules/\n")
    work.write("module/.terraformignore", "node_modules/\n")
    work.write("module/.varsmithignore", "# nothing here\nvendor/\n[\n")
    work.commit()
    assert not is_pending(work)


@pytest.mark.parametrize("saved", [str.encode, lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()])
def test_patterns_are_gits_and_the_nearest_file_wins(work, app, saved):
    work.write(".varsmithignore", saved("*.log\n/module/lambda/node_modules\n"))
    work.write("module/.varsmithignore", saved("!/keep.log\n"))
    work.write("module/lambda/.varsmithignore", saved("*.js\n!build.log"))
    assert listed(work / "module") == ["keep.log", "lambda/build.log", "main.tf"]


def test_a_file_above_the_project_counts_only_within_its_repository(work, app):
    work.write("../.varsmithignore", "*.log\n")
    assert "run.log" in listed(work / "module")
    work.write("../.git/HEAD", "")
    assert "run.log" not in listed(work / "module")


def test_what_the_engine_reads_cannot_be_left_out(work, app):
    work.write("module/.terraform.lock.hcl", "")
    work.write("module/.varsmithignore", "*\n")
    assert listed(work / "module") == [".terraform.lock.hcl", "main.tf"]


def test_nor_can_a_module_that_is_called(work, app):
    work.write("module/calls.tf", 'module "a" { source = "./lambda/node_modules/a" }')
    work.write("module/lambda/node_modules/a/main.tf", "")
    work.write(".varsmithignore", "node_modules\n")
    assert "is called, but .varsmithignore leaves out module/lambda/node_modules" in work.apply(code=1).text
    assert not (work / "out").exists()


def test_the_size_limit_names_what_to_leave_out(work, app):
    with work.write("module/node_modules/large", "").open("wb") as file:
        file.truncate(101 * 2**20)
    assert "If node_modules is no part of the module, name it in module/.varsmithignore" in work.apply(code=1).text
    work.write("module/.varsmithignore", "node_modules\n")
    work.apply()


def test_an_ignore_file_that_cannot_be_read_is_an_error(work, app):
    work.write("module/.varsmithignore", "node_modules\n".encode("utf-16"))
    assert "UTF-16" in work.apply(code=1).text


def test_a_target_gets_only_the_bytes_that_were_digested(work, app):
    module = module_in(work / "module")
    file = list_module(module, frozenset()).files[0]
    assert read_listed(module, file).content == b"keep.log"
    work.write("module/keep.log", "other")
    with pytest.raises(VarsmithError, match=r"keep\.log changed while"):
        read_listed(module, file)
