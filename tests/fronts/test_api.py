"""The public Python names."""

from decimal import Decimal

import pytest

import varsmith
from tests.support import stack, variables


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


def test_apply_carries_out_the_plan_that_it_is_given_and_no_other(work, project):
    plan = varsmith.plan(project)
    assert (project.stacks, plan.pending, plan.problems) == (["app"], True, [])
    assert varsmith.apply(plan) == [varsmith.Result("app", "applied", 1, [])]
    assert "ratio = 0.1" in (work / "out/app.tfvars").read_text()
    assert not varsmith.plan(project).pending
    with pytest.raises(varsmith.VarsmithError, match="not the expected"):
        varsmith.apply(plan)
