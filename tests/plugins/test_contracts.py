"""The contracts pass a sound plug-in, and each flaw fails the test that is there for it."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.plugins.drawer import DRAWERS, FLAWS
from tests.plugins.installing import EXAMPLE, install_example
from tests.servers.programs import BIN, require
from tests.support import REPOSITORY
from varsmith import plugins, testing
from varsmith.plugins import Entry


class Drawer:
    def __init__(self, **settings):
        self.settings, self.broken_settings = {"name": "top"} | settings, {"name": "broken"}

    def write(self, name, text):
        DRAWERS["top"][name] = replace(DRAWERS["top"].get(name, Entry("")), text=text)

    def read(self):
        return {name: entry.text for name, entry in DRAWERS["top"].items()}


@pytest.fixture
def place(site):
    return Drawer()


class TestSource(testing.SourceContract):
    use = "drawer"


class TestTarget(testing.TargetContract):
    use = "drawer"


class TestWriteOnlyTarget(testing.TargetContract):
    use = "drawer"

    @pytest.fixture
    def place(self, site):
        return Drawer(mode="write-only")

    def test_an_outside_edit_is_reverted(self, bench, place):
        """Only on request, since it cannot be seen."""
        bench.stacks(app=self._stack(place, {"size": 1}))
        bench.apply()
        place.write("size", "edited")
        bench.apply("--rewrite-secrets")
        assert place.read() == {"size": "1"}

    def test_a_release_leaves_the_value_to_anyone(self, bench, place):
        """Who must allow its loss, since it cannot be backed up."""
        bench.stacks(app=self._stack(place, {"size": 1}))
        bench.apply()
        bench.run("release", "app", "--auto-approve")
        assert DRAWERS["top"] == {"size": Entry("1")}
        assert "lost for good" in bench.apply(code=1)


class TestFlaws:
    bench = testing.SourceContract.bench

    @pytest.mark.parametrize(
        ("flaw", "contract", "test"),
        [
            ("hides-failures", TestSource, "test_a_failure_is_never_absence"),
            ("one-page", TestSource, "test_a_large_place_is_read_whole"),
            ("never-asks", TestSource, "test_it_asks_before_it_connects"),
            ("never-asks", TestTarget, "test_it_asks_before_it_connects"),
            ("hides-failures", TestTarget, "test_a_place_that_cannot_be_read_is_not_taken_for_empty"),
            ("trims", TestTarget, "test_values_arrive_and_a_second_apply_is_idle"),
            ("drops-claims", TestTarget, "test_another_stacks_variable_is_taken_only_with_adopt"),
        ],
    )
    def test_a_flaw_is_caught(self, bench, place, flaw, contract, test):
        FLAWS.add(flaw)
        with pytest.raises(AssertionError):
            getattr(contract(), test)(bench, place)


def test_the_example_installs_and_passes_both_on_a_real_etcd(tmp_path):
    require("etcd")
    site = install_example(tmp_path / "site")
    environ = os.environ | {"PYTHONPATH": str(site), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'runs'}"]
    done = subprocess.run([*command, "tests"], cwd=EXAMPLE, env=environ, capture_output=True, text=True, check=False)
    count = sum(name.startswith("test_") for each in (TestSource, TestTarget) for name in dir(each))
    assert f"\n{count} passed in" in done.stdout, done.stdout + done.stderr


def test_every_public_name_exists_and_is_documented():
    page = (REPOSITORY / "docs" / "plugins.md").read_text()
    for module in (plugins, testing):
        for name in module.__all__:
            assert getattr(module, name)
            assert f"`{name}" in page, name
