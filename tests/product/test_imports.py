"""What a command may not load. Most of a short command's time is imports, so one stray import is a regression."""

import pytest

from tests.support import layer, stack, variables

SERVICES = {"httpx2", "ssl", "socket", "cryptography", "lightkube", "psycopg", "boto3"}
PRESENTATION = {"rich", "jinja2", "shtab"}
MANY_STACKS = {"concurrent.futures", "logging"}
DISCOVERY = {"varsmith.model.discovery", "varsmith.model.discovered", "pathspec"}
NEVER_NEEDED = SERVICES | PRESENTATION | MANY_STACKS | DISCOVERY

DELIVERY = {"sqlite3", "subprocess", "tempfile", "dataclasses", "difflib", "varsmith.core.sync", "varsmith.core.tasks"}
DELIVERY |= {"msgspec", "inspect", "shutil", "varsmith.core.stacks.outputs"}
MANIFESTS = {"yaml", "varsmith.model.manifest.schema"}
EVALUATION = {"re2", "regex", "fractions", "varsmith.language.functions", "varsmith.language.hcl.evaluation"}


@pytest.fixture
def loaded_by(work):
    work.write("variables.tf", variables(region="type = string", zones="type = list(string)"))
    work.write("terraform.tfvars", 'region = "eu"\nzones = ["a", "b"]\n')

    def run(*words):
        work.setenv(PYTHONVERBOSE="1")
        lines = work.spawn(*words).err.splitlines()
        loaded = {line.split("'")[1] for line in lines if line.startswith("import '")}
        assert "varsmith.core.stacks.evaluator" in loaded
        return loaded

    return run


def schemas(loaded):
    return {name for name in loaded if name.startswith("varsmith.providers.") and name.endswith(".schema")}


def test_a_plain_resolve(loaded_by):
    loaded = loaded_by("resolve", "--format", "json")
    assert loaded & (NEVER_NEEDED | DELIVERY | MANIFESTS | EVALUATION | {"hashlib"}) == set()


def test_a_resolve_with_a_manifest(work, loaded_by):
    work.manifests(layer("all", selector={}, values={"region": "us"}), stack(module={"path": "."}))
    loaded = loaded_by("resolve")
    assert loaded >= MANIFESTS
    assert loaded & (NEVER_NEEDED | DELIVERY | EVALUATION) == set()
    assert not schemas(loaded)


def test_an_apply_of_one_stack_to_a_file(work, loaded_by):
    work.manifests(stack(module={"path": "."}, targets=[{"file": {"path": "out/values.tfvars"}}]))
    loaded = loaded_by("apply", "--auto-approve")
    assert loaded & (NEVER_NEEDED | EVALUATION | {"dataclasses", "varsmith.core.tasks.sites"}) == set()
    assert schemas(loaded) == {"varsmith.providers.local.schema"}
