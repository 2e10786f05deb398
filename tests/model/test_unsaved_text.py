"""An editor's unsaved text stands in for the disk, and a keystroke costs only what depends on that file."""

import os
from contextlib import ExitStack

import pytest

from tests.support import stack, variables
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.evaluation import Request
from varsmith.fronts.wiring.machine import open_machine, read_manifests
from varsmith.fronts.wiring.reading import build_reading
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.overlay import OverlayFiles, Replacement
from varsmith.model.module.engine import Engine


class WatchedFiles(OverlayFiles):
    def __init__(self):
        super().__init__(DiskFiles(), {})
        self.names_read = []

    def read(self, path, limit):
        self.names_read.append(path.name)
        return super().read(path, limit)


class Editor:
    """It builds the core's parts once, as a language server would."""

    def __init__(self, work, cleanup):
        self.work, self.files = work, WatchedFiles()
        machine = open_machine(os.environ, Engine("tofu", None), Workers(Clock(), Progress()), cleanup)
        self.project = read_manifests(self.files, [work.folder])
        self.evaluator = build_reading(machine._replace(files=self.files).setup(self.project, None)).evaluator

    def type(self, name, text):
        self.files.replace(self.work / name, Replacement(text.encode))
        self.files.names_read.clear()

    def evaluate(self, name):
        return self.evaluator.evaluate(self.project.stack(name), Request())

    def values(self):
        evaluations = {name: self.evaluate(name) for name in ("app", "db")}
        return {name: {key: one.plain() for key, one in each.values().items()} for name, each in evaluations.items()}


SAVED = {"app": {"size": "small", "zone": "a"}, "db": {"size": "small", "zone": "a"}}


@pytest.fixture
def editor(work):
    stacks = []
    for name in SAVED:
        work.write(f"{name}/{name}.tf", variables(size="type = string", zone='default = "a"'))
        work.write(f"{name}.tfvars", 'size = "small"')
        stacks.append(stack(name, module=name, varsFrom=[{"kind": "File", "path": f"{name}.tfvars"}]))
    work.manifests(*stacks)
    with ExitStack() as cleanup:
        opened = Editor(work, cleanup)
        assert opened.values() == SAVED
        yield opened


def test_an_edit_of_a_source_reads_that_file_alone(editor, work):
    for size in ("large", "larger"):
        editor.type("app.tfvars", f'size = "{size}"')
        assert editor.values() == SAVED | {"app": {"size": size, "zone": "a"}}
        assert editor.files.names_read == ["app.tfvars"]
    assert (work / "app.tfvars").read_text() == 'size = "small"'


def test_an_edit_of_a_module_reads_that_module_alone(editor):
    untouched = editor.evaluate("db").variables["zone"]
    editor.type("app/app.tf", variables(size="type = string", zone='default = "b"'))
    assert editor.values() == SAVED | {"app": {"size": "small", "zone": "b"}}
    assert editor.files.names_read == ["app.tf"]
    assert editor.evaluate("db").variables["zone"] is untouched


def test_a_file_that_was_never_saved_counts(editor):
    editor.type("db/new.auto.tfvars", 'zone = "c"')
    assert editor.values() == SAVED | {"db": {"size": "small", "zone": "c"}}
    assert sorted(editor.files.names_read) == ["db.tf", "new.auto.tfvars"]


def test_a_fault_is_placed_in_the_unsaved_text_and_goes_with_it(editor):
    editor.type("app.tfvars", "\n\nsize = [")
    assert str(editor.evaluate("app").problems[0].location) == "app.tfvars:3"
    editor.type("app.tfvars", 'size = "small"')
    assert not editor.evaluate("app").problems
