"""One faulty manifest gives its problems. Commands that read get the rest of the project; those that act refuse."""

import pytest

from tests.support import stack, variables

FAULTS = {
    "syntax": "apiVersion: varsmith.dev/v1alpha1\nkind: [VarLayer\n",
    "field": "apiVersion: varsmith.dev/v1alpha1\nkind: VarLayer\nmetadata: {name: all}\nspec: {selectr: {}}\n",
    "encoding": b"kind: \xff\xfe\xfd\n",
}


@pytest.fixture(params=FAULTS)
def project(work, request):
    work.write("m/main.tf", variables(size="type = number"))

    def write(size):
        work.manifests(stack(module="m", vars={"size": size}, targets=[{"file": {"path": "out.tfvars"}}]))

    write(1)
    work.write(".gitignore", "out.tfvars\n")
    work.commit()
    work.apply()
    write(2)
    work.write("bad.varsmith.yaml", FAULTS[request.param])
    return work


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("resolve app", "size = 2"),
        ("explain app size", "size = 2"),
        ("plan", "size = 1 -> 2"),
        ("diff app@v1 app", "size = 1 -> 2"),
        ("history app", "v1"),
        ("affected --since HEAD", "app"),
    ],
)
def test_a_command_that_reads_shows_the_rest_and_fails(project, words, shown):
    ran = project.run(*words.split(), code=1)
    assert shown in ran.out
    assert ran.err.count("bad.varsmith.yaml") == 1


def test_check_reports_the_fault_beside_the_other_stacks_problems(project):
    project.write("m/more.tf", variables(region=""))
    found = project.run("check", code=1).text
    assert "bad.varsmith.yaml" in found
    assert "region" in found


@pytest.mark.parametrize(
    "words",
    [
        "apply --auto-approve",
        "promote app v1 --auto-approve",
        "release app --delete --auto-approve",
        "run app apply --auto-approve",
        "exec app -- touch ran",
        "rekey",
    ],
)
def test_a_command_that_acts_refuses(project, words):
    before = (project / "out.tfvars").read_text()
    assert "bad.varsmith.yaml" in project.run(*words.split(), code=1).err
    assert (project / "out.tfvars").read_text() == before
    assert not list(project.folder.rglob("ran"))
    (project / "bad.varsmith.yaml").unlink()
    assert len(project.history()["versions"]) == 1
