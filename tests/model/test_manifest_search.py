"""Finding a project's manifests, today's and a commit's."""

import os
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import stack
from varsmith.core.ports.clock import Clock
from varsmith.model.files.disk import DiskFiles
from varsmith.model.manifest.discover import manifest_files, manifest_files_again
from varsmith.providers.git.repository import GitRepository

FOLDERS = ["", "a/", "a/b/", "a/b/c/", "d/", ".e/", "node_modules/"]
LAYOUTS = st.sets(st.sampled_from([f + name for f in FOLDERS for name in ("varsmith.yaml", "x.varsmith.yaml", "x")]))


def test_node_modules_is_never_entered_and_what_git_ignores_elsewhere_loads(work):
    work.write(".gitignore", "local/\nnode_modules/\n")
    work.manifests(stack("app"))
    work.manifests(stack("mine"), name="local/mine.varsmith.yaml")
    work.manifests(stack("strangers"), name="web/node_modules/package/its.varsmith.yaml")
    work.commit()
    assert [each["name"] for each in work.run("list", "--format", "json").json["stacks"]] == ["app", "mine"]


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(LAYOUTS, LAYOUTS)
def test_the_short_search_of_a_commit_finds_what_a_whole_one_does(work, committed, toggled):
    root, disk = Path(tempfile.mkdtemp()), DiskFiles()

    def toggle(names):
        for path in (root / name for name in names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if path.exists() else path.touch()

    toggle(committed)
    expected = list(manifest_files(disk, root))
    work.commit(root)
    toggle(toggled)
    found = list(manifest_files(disk, root))
    for likely in (None, found):
        past = GitRepository(root, os.environ, Clock()).files_at("HEAD", disk, likely)
        assert manifest_files_again(past, root, found, past.replaced) == expected


def test_a_linked_manifest_has_a_past(work):
    work.manifests(stack("app"))
    work.manifests(stack("linked"), name=".shared/linked.yaml")
    (work / "stacks").mkdir()
    (work / "stacks/linked.varsmith.yaml").symlink_to("../.shared/linked.yaml")
    work.commit()
    assert work.run("affected", "--since", "HEAD", "--format", "json").json == {"include": []}
