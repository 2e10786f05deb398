"""The manual's commands run and print what it shows, its references are whole, and its links lead somewhere."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import varsmith
from tests.servers.programs import require
from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
DIVIDER = "--- next command ---"


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (REPOSITORY / page).read_text())


def shell(*words):
    require("tofu")
    environ = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environ["PYTHONUNBUFFERED"] = "1"  # as on a terminal, where the two streams keep their order
    return subprocess.run(["sh", *words], env=environ, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def follow(work, page, part=slice(None)):
    """Writes each block that starts with its path, and types each console block. A line of dots matches any lines."""
    typed = 0
    for kind, text in blocks(page)[part]:
        if path := re.match(r"# (\S+\.\w+)\n", text):
            work.write(path[1], text)
        elif kind == "console":
            steps = re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text)
            printed = shell("-c", f"\necho {DIVIDER}\n".join(command for command, _ in steps)).stdout
            for (command, shown), output in zip(steps, printed.split(f"{DIVIDER}\n"), strict=True):
                pattern = re.sub(r"\b[0-9a-f]{12,16}\b", "[0-9a-f]+", re.escape(shown))  # digests depend on the key
                assert re.fullmatch(pattern.replace(re.escape("...\n"), r"(?s:.*)"), output), f"$ {command}\n{output}"
                if exported := re.fullmatch(r"export (\w+)=(\S+)", command):
                    work.setenv(**{exported[1]: exported[2]})
            typed += len(steps)
    assert typed


@pytest.fixture
def fleet(work):
    unwanted = shutil.ignore_patterns(".*", "out")
    shutil.copytree(REPOSITORY / "examples/fleet", work.folder, dirs_exist_ok=True, ignore=unwanted)
    return work


def test_the_readme(fleet):
    fleet.apply()
    follow(fleet, "README.md", slice(-1, None))


def test_the_readmes_opening(work):
    work.write("app/variables.tf", 'variable "pool" { type = object({ size = optional(number, 1) }) }\n')
    work.write("app/envs/dev.tfvars", "pool = {}\n")
    work.write("app/envs/prod.tfvars", "pool = {\n  sise = 9\n}\n")
    follow(work, "README.md", slice(-1))


def test_the_demo(work):
    ran = shell(str(REPOSITORY / "examples/fleet/demo.sh"))
    assert ran.returncode == 0, ran.stdout
    assert 'summary = "canary-eu runs Kubernetes 1.31 in eu-west-1"' in ran.stdout
    assert "not-a-real-token" not in ran.stdout


def test_getting_started(work):
    follow(work, "docs/getting-started.md")


def test_the_fleet_upgrade(fleet):
    follow(fleet, "docs/fleets.md")


def try_python(examples):
    test = doctest.DocTestParser().get_doctest("".join(text for _, text in examples), {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried
    assert not failed


def test_the_python_examples(fleet):
    try_python(blocks("docs/python.md")[:-1])


def test_the_python_example_of_discovery(work):
    for kind, text in blocks("docs/adopting.md"):
        if kind == "hcl":
            work.write(text.split()[1], text)
    try_python(blocks("docs/python.md")[-1:])


def test_every_public_python_name_is_on_its_page():
    page = (REPOSITORY / "docs/python.md").read_text()
    for name in varsmith.__all__:
        assert re.search(rf"`{name}[`(]", page), name
        for field in getattr(getattr(varsmith, name), "__dataclass_fields__", ()):
            assert field.startswith("_") or f"`{field}`" in page, f"{name}.{field}"


def test_every_manifest_field_is_in_the_manual(work):
    definitions = work.run("schema").json["$defs"].values()
    fields = {field for each in definitions for field in each.get("properties", ())}
    assert "varsKeys" in fields
    assert {field for field in fields if not re.search(rf"[`.]{field}[`:.]|\b{field}:", MANUAL)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_page_can_be_reached_from_the_readme():
    reached = [PAGES[0]]
    for page in reached:
        linked = {(page.parent / path).resolve() for path in re.findall(r"\]\((?!http)([^)#]+\.md)", page.read_text())}
        reached += linked - set(reached)
    assert set(PAGES) - set(reached) == set()
