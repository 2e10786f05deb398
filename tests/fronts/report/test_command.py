"""The command, and what it leaves behind."""

import os
import re

import pytest

from tests.fronts.report.reading import GRID, details, states, workspace
from tests.services import hidden, lose_store
from tests.support import layer, stack


def test_a_project_without_stacks(work, show):
    work.manifests(layer("global"))
    assert show().is_visible("text=No stack matches.")


def test_the_command(work):
    assert "there is no varsmith.yaml" in work.run("report", "--html", "out.html", code=1).err
    work.manifests(stack("good"), stack("bad", module="absent"))
    ran = work.run("report", "--html", "-")
    assert ran.out.startswith("<!doctype html>")
    assert ran.err == "The page shows errors in 1 stack.\n"
    assert "cannot write" in work.run("report", "--html", "varsmith.yaml/out.html", code=1).err
    os.mkfifo(work / "pipe")
    assert "a device or a pipe" in work.run("report", "--html", "pipe", code=1).err
    assert (work / "pipe").is_fifo()
    assert "good" in work.run("report", "god", "--html", "out.html", code=1).err
    assert not (work / "out.html").exists()


@pytest.mark.parametrize(("words", "rows"), [([], ["sound"]), (["sound", "lost"], ["sound"]), (["-l", "a=lost"], [])])
def test_a_faulty_manifest_leaves_a_page_with_its_error(work, show, words, rows):
    work.manifests(stack("sound", vars={"size": 1}))
    work.manifests(stack("lost", {"a": "lost"}, **{"<b>": 1}), name="lost.varsmith.yaml")
    work.write("broken.varsmith.yaml", "kind: [")
    page = show(*words, code=1)
    assert list(page.evaluate(GRID)) == rows
    told = page.inner_text("#faults")
    assert "This report is incomplete" in told
    assert "broken.varsmith.yaml:" in told
    assert re.search(r'lost.varsmith.yaml:\d+ .*"<b>"', told)


def test_with_no_key_only_the_page_is_written(work, hcp, show):
    work.manifests(*(stack(name, vars=[hidden("token", "x")], targets=workspace(hcp, name)) for name in ("old", "new")))
    work.apply("old")
    work.setenv(VARSMITH_KEY=None)
    page = show()
    assert states(page) == {"new": "pending", "old": "v1 not compared"}
    assert "VARSMITH_KEY" in details(page, "old", "State")

    lose_store(work)
    page = show()
    assert states(page) == {"new": "pending", "old": "not compared"}
    assert "acme/old was written under another key" in details(page, "old", "State")
    assert list((work / "../home").rglob("*")) == []
    assert sorted(each.name for each in work.folder.iterdir()) == ["report.html", "varsmith.yaml"]
