"""One faulty manifest gives its problems. Commands that read get the rest of the project; those that act refuse."""

import pytest

from tests.support import stack, variables

HEAD = "apiVersion: varsmith.dev/v1alpha1\n"
LAYER = HEAD + "kind: VarLayer\nmetadata: {name: all}\n"
FAULTS = {
    "syntax": HEAD + "kind: VarStack\nmetadata: {name: other\n",
    "field": HEAD + "kind: VarStack\nmetadata: {name: other}\nspec: {modul: {}}\n",
    "layer of others": LAYER + "spec: {selector: {matchLabels: {ring: prod}}, priorty: 3}\n",
}
SHARED_FAULTS = {
    "field": LAYER + "spec: {selector: {}, priorty: 3}\n",
    "selector": LAYER + "spec: {selectr: {}}\n",
    "syntax": LAYER + "spec: {selector: {}\n",
    "kind": HEAD + "kind: VarLayr\n",
    "object": "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: [1]\n",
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


@pytest.mark.parametrize("fault", SHARED_FAULTS)
def test_a_stack_that_a_faulty_document_may_bear_on_shows_no_value(work, fault):
    """The layer may have marked the value as a secret, or given another."""
    work.write("m/main.tf", variables(password="") + variables(size="default = 98765"))
    work.manifests(stack(module="m", vars={"password": "hunter2"}, targets=[{"file": {"path": "out.tfvars"}}]))
    work.apply()
    work.manifests(stack(module="m", vars={"password": "hunter3"}, targets=[{"file": {"path": "out.tfvars"}}]))
    work.apply()
    work.write("bad.varsmith.yaml", SHARED_FAULTS[fault])
    commands = ("resolve", "explain", "check", "plan --format markdown", "diff app@v1 app", "diff app@v1 app@v2")
    for words in (*commands, "history app --format json", "report --html page.html"):
        ran = work.run(*words.split(), code=1)
        assert "bad.varsmith.yaml" in ran.text
        assert "hunter" not in ran.text
        assert "98765" not in ran.text
    assert "hunter" not in (work / "page.html").read_text()
