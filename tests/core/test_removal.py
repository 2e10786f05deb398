"""`deletionPolicy: delete` deletes what has left the project, and nothing that only seems to have."""

import pytest

import varsmith
from tests.support import stack


def writing(name, path="out.tfvars", **spec):
    return stack(name, **{"vars": {"x": 1}, "targets": [{"file": {"path": path}}], "deletionPolicy": "delete"} | spec)


@pytest.fixture
def out(work):
    work.manifests(writing("old"))
    work.apply()
    return work / "out.tfvars"


def test_a_removed_stack_is_deleted_through_the_api_too(work, out):
    work.manifests(stack("other"))
    assert [each["name"] for each in varsmith.plan(varsmith.load("varsmith.yaml")).data["stacks"]] == ["other"]
    varsmith.apply(varsmith.plan(varsmith.load()))
    assert not out.exists()


@pytest.mark.parametrize("remedy", ["owner", "adopt"])
def test_a_renamed_stack_keeps_its_file(work, out, remedy):
    work.manifests(writing("new"))
    assert "set `owner: default/old`" in work.apply(code=1).err
    assert out.exists()
    if remedy == "owner":
        work.manifests(writing("new", owner="default/old"))
    work.apply("--adopt")
    work.apply()
    assert "x = 1" in out.read_text()


def test_the_old_target_stays_until_the_new_one_is_written(work, out):
    work.write("theirs.tfvars", "a = 1")
    work.manifests(writing("old", "theirs.tfvars"))
    work.apply(code=1)
    assert out.exists()
    (work / "theirs.tfvars").unlink()
    work.apply()
    assert not out.exists()


@pytest.mark.parametrize("held_up", [{"suspend": True}, {"layers": ["absent"]}])
def test_retain_counts_even_from_a_stack_that_delivers_nothing(work, out, held_up):
    work.manifests(writing("old", deletionPolicy="retain", **held_up))
    work.apply(code=None)
    work.manifests(stack("other"))
    work.apply()
    assert out.exists()


def test_a_stack_that_only_a_flag_names_has_not_left(work, out):
    work.manifests(writing("extra", "extra.tfvars"), name="extra.yaml")
    work.apply("-f", "extra.yaml")
    assert "No changes" in work.apply().out
    assert (work / "extra.tfvars").exists()
