"""The CI recipe for stacks that run in CI itself, with its steps in bash."""

import shutil

import yaml

from tests.chains import LINK, link, said
from tests.fronts.cli.test_integrations import Workflow, installed  # noqa: F401 - a fixture
from tests.support import KEY, REPOSITORY


def workflow(work, event):
    run = Workflow(work, event, {"VARSMITH_KEY": KEY})
    run.recipe = yaml.safe_load((REPOSITORY / "examples/ci/github-run.yml").read_text())
    return run


def test_the_plans_that_were_reviewed_are_applied_in_another_job(work):
    work.write("link/main.tf", LINK)
    work.manifests(link("a"), link("b", "a", mock="a-mock"))
    work.commit()
    review = workflow(work, "pull_request")
    assert review.run("plan").ran == {"Plan": 0, "Comment": 0}
    assert "| `b` | planned | 1 | 0 | 0 | 1 |  | `with mocks for a` |" in review.comment.read_text()
    assert review.run("apply") is None

    merge = workflow(work, "push")
    assert merge.run("plan").ran == {"Plan": 0}
    shutil.copytree(merge.folder / "plan/plans", merge.folder / "apply/plans")  # the artifact
    assert merge.run("apply").ran == {"Apply": 1}
    assert [said(merge.folder / "apply/clone", name) for name in "ab"] == ["a", None]
    assert "was made with mocks for a" in merge.summary.read_text()
