"""A commit's files, seen through the working tree, are those that a checkout of it gives."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.model.trees import EDITS, edit, view
from varsmith.core.ports.clock import Clock
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.git.repository import GitRepository


def at_head(folder, likely=None):
    return GitRepository(folder, os.environ, Clock()).files_at("HEAD", DiskFiles(), likely)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(EDITS, EDITS, st.booleans())
def test_any_edits_are_undone(work, committed, later, staged):
    root = Path(tempfile.mkdtemp())
    for name, content in [("keep", ("file", "")), *committed]:
        edit(root, name, content)
    work.commit(root)
    expected = view(DiskFiles(), root)
    for name, content in later:
        edit(root, name, content)
    if staged:
        work.git("add", "--all", cwd=root)
    assert view(at_head(root), root) == expected
    assert view(at_head(root, [root / "keep"]), root) == expected


@pytest.mark.parametrize("setting", [{}, {"GIT_LITERAL_PATHSPECS": "1"}, {"GIT_ICASE_PATHSPECS": "1"}])
def test_a_folder_that_is_unlikely_to_be_read_is_compared_only_when_it_is(work, setting):
    used, idle = work.write("us*ed/a.tf", "then"), work.write("idle/a.tf", "then")
    work.commit()
    for path in (used, idle):
        path.write_text("now")
    work.setenv(**setting)
    files = at_head(work.folder, [used])
    assert list(files.replaced) == [used]
    assert [files.read(path, 100) for path in (used, idle)] == [b"then", b"then"]


def test_filters_and_line_ends_are_those_of_a_checkout(work):
    work.commit()
    for direction in ("clean", "smudge"):
        work.git("config", f"filter.rotate.{direction}", "tr a-z n-za-m")
    work.write(".gitattributes", "*.tfvars filter=rotate\n*.tf eol=crlf\n")
    contents = {"a.tfvars": b"size = 1\n", "main.tf": b"locals {}\r\n"}
    for name, content in contents.items():
        work.write(name, content)
    work.commit()
    assert work.git("cat-file", "blob", "HEAD:a.tfvars") == "fvmr = 1"
    for name in contents:
        work.write(name, "edited")
    assert {name: at_head(work.folder).read(work / name, 100) for name in contents} == contents


@pytest.mark.parametrize("name", [" a b\n.tf", os.fsdecode(b"\xff.tf"), "-a", ":a"])
def test_any_name_will_do(work, name):
    work.write(name, "then")
    work.commit()
    work.write(name, "now")
    assert at_head(work.folder).read(work / name, 100) == b"then"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_undone_too(work, flag):
    path = work.write("a.tfvars", "then")
    work.commit()
    work.git("update-index", flag, "a.tfvars")
    path.write_text("now")
    assert at_head(work.folder).read(path, 100) == b"then"


def test_what_is_ignored_or_outside_is_as_today_and_another_repository_is_absent(work):
    work.write(".gitignore", "*.env\n")
    work.commit()
    kept = [work.write("new/local.env", "now"), work.write("../outside", "now")]
    gone = [work.write("new/main.tf", "now"), work.write("clone/main.tf", "now")]
    work.commit(work / "clone")
    files = at_head(work / "new")
    assert [files.read(path, 100) for path in kept] == [b"now", b"now"]
    assert [files.kind(path) for path in (*gone, work / "clone")] == [None, None, None]


def test_a_submodule_is_at_its_commit_or_absent(work):
    library = work.write("../library/main.tf", "then").parent
    work.commit(library)
    work.commit()
    work.git("-c", "protocol.file.allow=always", "submodule", "add", str(library), "module")
    work.git("config", "diff.ignoreSubmodules", "all")
    assert at_head(work.folder).kind(work / "module") is None
    work.commit()
    path = work.write("module/main.tf", "now")
    work.commit(work / "module")
    work.setenv(GIT_DIR=work / ".git")  # as in a hook
    assert at_head(work.folder).read(path, 100) == b"then"
    work.setenv(GIT_DIR=None)
    work.git("submodule", "deinit", "--force", "module")
    assert at_head(work.folder).kind(work / "module") is None
