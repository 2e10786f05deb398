"""What is kept between edits is never stale, costs only what an edit affects, and does not pile up."""

import gc
import random
from concurrent.futures import Future

import pytest
from lsprotocol import types
from pygls.lsp.server import LanguageServer

from tests.fronts.lsp.conftest import HEAD, LAYER, MODULE, stack_text
from tests.fronts.lsp.test_sets import SET
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.fronts.lsp.analysis import Settings
from varsmith.fronts.lsp.buffers import Buffers
from varsmith.fronts.lsp.diagnostics import Publisher, findings_of
from varsmith.fronts.lsp.server import TidyProtocol
from varsmith.fronts.lsp.workspace import Workspace
from varsmith.language.places import Document

_VALUES = ["", 'region = "a"\n', "region = []\nreplicas = 2\n", 'region = "a"\nsize = "huge"\nsiez = 1\n', "region = ["]
_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shared}\ndata: "
_OTHER = f"{HEAD}kind: VarLayer\nmetadata: {{name: other}}\nspec:\n"
# None stands for a file that is absent.
TEXTS = {
    "dev.tfvars": [*_VALUES, None],
    "envs/a.tfvars": _VALUES,
    "envs/b.tfvars": [*_VALUES, None],
    "app/terraform.tfvars": [*_VALUES, None],
    "app/variables.tf": [MODULE, MODULE.replace("number", "bool"), MODULE.replace("large", "huge"), "variable {"],
    "size.txt": ["large", "huge", None],
    "shop.varsmith.yaml": [SET, SET + "    values: {replicas: x}\n", None],
    "map.varsmith.yaml": [_MAP + "{replicas: '3'}", _MAP + "{replicas: x, unused: y}", None],
    "other.varsmith.yaml": [
        _OTHER + "  selector: {matchLabels: {env: dev}}\n  values: {replicas: 9}\n",
        _OTHER + "  selector: {matchLabels: {env: b}}\n  computed: {size: '${file(\"size.txt\")}'}\n",
        _OTHER + "  selector: {}\n  priority: 1\n  varsFrom: [{kind: ConfigMap, name: shared}]\n",
        None,
    ],
    "prod.varsmith.yaml": [stack_text("prod"), stack_text("prod", "    - {kind: Outputs, stack: dev}\n")],
    "dev.varsmith.yaml": [
        stack_text("dev"),
        stack_text("qa"),
        stack_text("dev", "  layers: [other]\n"),
        stack_text("dev", "  dependsOn: [prod]\n"),
        stack_text("dev", "  computed: {size: '${var.region}'}\n"),
        None,
    ],
}


class Session:
    """The server's parts, without its protocol and its timers."""

    def __init__(self, folder):
        self.folder, self.buffers, self.shown = folder, Buffers("utf-16"), {}
        self.workspace = Workspace(self.buffers, lambda: [folder], Settings("tofu", None))
        self.publisher = Publisher(self.buffers)

    def type(self, name, text):
        self.buffers.put((self.folder / name).as_uri(), text)
        return self.settled()

    def settled(self):
        self.buffers.look_at_disk()
        self.workspace.refresh()
        self.workspace.advise()
        for update in self.publisher.updates(findings_of(self.workspace.analyses)):
            self.shown[update.uri] = sorted((repr(each.range), each.code, each.message) for each in update.diagnostics)
        return {uri: found for uri, found in self.shown.items() if found}

    def evaluations(self):
        return {each.evaluation.title: each.evaluation for one in self.workspace.analyses for each in one.checked}


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_the_findings_are_those_of_a_fresh_start(project, seed):
    chance, session, codes = random.Random(seed), Session(project.folder), set()
    project.write("envs/a.tfvars", "")
    session.type("varsmith.yaml", LAYER)
    for step in range(40):
        name = chance.choice(list(TEXTS))
        text = chance.choice(TEXTS[name])
        if text is not None and chance.random() < 0.6:
            session.type(name, text)
        else:
            session.buffers.close((project / name).as_uri())
            (project / name).unlink(missing_ok=True)
            if text is not None:
                project.write(name, text)
        fresh = Session(project.folder)
        for each in session.buffers.open.values():
            fresh.buffers.put(each.uri, each.written)
        shown = session.settled()
        assert shown == fresh.settled(), (step, name, text)
        codes |= {code for found in shown.values() for _, code, _ in found}
    assert len(codes) >= 4
    assert "internal" not in codes


@pytest.mark.parametrize(
    ("name", "text", "affected"),
    [
        ("dev.tfvars", 'region = "b"\n', {"dev"}),
        ("dev.varsmith.yaml", stack_text("dev", "# edited\n"), {"dev"}),
        ("envs/a.tfvars", 'region = "b"\n', {"shop-a"}),
        ("envs/new.tfvars", 'region = "b"\n', {"shop-new"}),
    ],
)
def test_an_edit_of_one_stack_checks_no_other(project, name, text, affected):
    project.write("shop.varsmith.yaml", SET)
    project.write("envs/a.tfvars", "")
    session = Session(project.folder)
    session.type("notes.yaml", "")
    before = session.evaluations()
    session.type(name, text)
    assert {title for title, each in session.evaluations().items() if each is not before.get(title)} == affected


def test_nothing_of_earlier_texts_is_kept(project):
    def alive():
        gc.collect()
        return sum(type(each) in (Document, Evaluation) for each in gc.get_objects())

    def edit_all(times):
        for count in range(times):
            for name in ("dev.tfvars", "dev.varsmith.yaml", "varsmith.yaml", "app/variables.tf"):
                session.type(name, (project / name).read_text() + f"# {count}\n")

    session = Session(project.folder)
    edit_all(2)
    before = alive()
    edit_all(10)
    assert alive() <= before


def test_nothing_of_a_notification_is_kept():
    def futures():
        gc.collect()
        return sum(type(each) is Future for each in gc.get_objects())

    protocol, before = LanguageServer("test", "1", protocol_cls=TidyProtocol).protocol, futures()
    protocol.handle_message(types.InitializedNotification(types.InitializedParams()))
    assert futures() <= before
