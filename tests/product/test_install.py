"""The package as users get it: in an environment of its own, with no extras, away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.servers.programs import require
from tests.support import REPOSITORY, stack, variables


def succeed(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with a git repository of the source, a wheel built from that, and an empty virtual environment."""
    folder = tmp_path_factory.mktemp("built")
    shutil.copytree(REPOSITORY / "src", folder / "source/src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder / "source")
    git = ["git", "-C", folder / "source", "-c", "user.name=tests", "-c", "user.email=tests@example.com"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=source"]):
        succeed(*git, *words)
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, folder / "source")
    succeed(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, built):
    pip = [sys.executable, "-m", "pip", "--python", built / "venv/bin/python"]
    origin = next(built.glob("*.whl")) if request.param == "wheel" else f"git+{(built / 'source').as_uri()}"
    succeed(*pip, "install", "--no-compile", "--constraint", REPOSITORY / "constraints.txt", origin)
    yield built / "venv/bin/varsmith"
    succeed(*pip, "uninstall", "--yes", "varsmith")


@pytest.fixture
def project(work):
    work.setenv(PYTHONPATH=None)
    work.write("module/main.tf", variables(region="", token="sensitive = true"))
    targets = [{"file": {"path": "out.tfvars"}}]
    work.manifests(stack(module="module", vars={"region": "eu", "token": "t0ken"}, targets=targets))
    return work


def test_the_main_job_needs_no_extra(installed, project):
    assert 'region = "eu"' in succeed(installed, "explain")
    succeed(installed, "check")
    succeed(installed, "apply", "--auto-approve")
    assert '"t0ken"' in (project / "out.tfvars").read_text()
    assert '"eu"' in succeed(installed, "exec", "--", require("tofu"), "-chdir=module", "console", input="var.region")
    succeed(installed, "report", "--html", "fleet.html")
    assert "region" in (project / "fleet.html").read_text()
    script = "import varsmith; print(varsmith.resolve(varsmith.load(), 'app')['region'].value, varsmith.__file__)"
    value, location = succeed(installed.with_name("python"), "-c", script).split()
    assert (value, "site-packages" in location) == ("eu", True)


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("operator", "pip install '.[operator]'"),
        ("plan --store postgresql://127.0.0.1:1/db", "pip install '.[postgres]'"),
        ("run app plan", "opentofu.org"),
    ],
)
def test_what_is_missing_says_how_to_get_it(installed, project, words, told):
    environ = os.environ | {"PATH": str(installed.parent)}
    done = subprocess.run([installed, *words.split()], env=environ, capture_output=True, text=True)
    assert done.returncode == 1
    assert told in done.stderr


@pytest.mark.parametrize(
    ("extra", "fields"),
    [
        ("aws", {"kind": "AwsSecret"}),
        ("gcp", {"kind": "GcpSecret", "project": "acme"}),
        ("azure", {"kind": "AzureSecret", "vault": "https://127.0.0.1:1"}),
    ],
)
def test_a_cloud_names_its_extra(installed, work, extra, fields):
    work.setenv(PYTHONPATH=None, AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true")
    work.manifests(stack(varsFrom=[{"name": "app", "optional": True, **fields}]))
    succeed(installed, "check", "--offline")
    done = subprocess.run([installed, "check"], capture_output=True, text=True)
    assert done.returncode == 1
    assert f"pip install '.[{extra}]'" in done.stdout + done.stderr


def test_the_wheel_holds_every_file_of_the_package(built):
    source = built / "source/src"
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    assert "varsmith/py.typed" in wanted
    assert wanted <= set(zipfile.ZipFile(next(built.glob("*.whl"))).namelist())
