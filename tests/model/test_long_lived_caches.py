"""What a process needs that keeps its caches over many edits."""

import weakref

from tests.support import layer, stack
from varsmith.model.cache import Cache, sweeping
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.overlay import OverlayFiles, Replacement
from varsmith.model.manifest.loading import ManifestCache, load_project
from varsmith.providers.catalog import KINDS


class Result:
    pass


def test_a_dropped_result_is_not_kept_by_what_it_read():
    inputs, results = Cache(), Cache()
    result = weakref.ref(results.get("a", lambda: inputs.get("x", Result) and Result()))
    results.drop("a")
    assert result() is None


def test_sweeping_forgets_only_what_nothing_needs_any_more():
    inputs, results = Cache(), Cache()
    old, kept = results.get("a", lambda: [weakref.ref(inputs.get(key, Result)) for key in ("old", "kept")])
    with sweeping():
        results.drop("a")
        results.get("a", lambda: inputs.get("kept", Result))
    assert old() is None
    assert kept() is inputs.get("kept", Result)


def test_a_restored_path_shows_the_disk_again(work):
    saved, files, cache = work.write("a/saved", "disk"), OverlayFiles(DiskFiles(), {}), Cache()

    def seen():
        names = cache.get("names", lambda: [entry.name for entry in files.entries(work.folder)])
        return names, cache.get("text", lambda: files.read(saved, 99))

    for path in (saved, work / "b/new"):
        files.replace(path, Replacement(b"typed".strip))
    assert seen() == (["a", "b"], b"typed")
    files.restore(work / "b/new")
    assert seen() == (["a"], b"typed")
    files.restore(saved)
    assert seen() == (["a"], b"disk")
    saved.write_text("changed")
    files.notice(saved, contents_only=True)
    assert seen() == (["a"], b"changed")


def test_an_edit_of_one_manifest_leaves_the_rest_as_the_same_objects(work):
    work.manifests(layer("all"), stack("one"))
    path = work.manifests(stack("two"), name="two.varsmith.yaml")
    files, cache = OverlayFiles(DiskFiles(), {}), ManifestCache()
    before = load_project(files, [work.folder], KINDS, cache)
    files.replace(path, Replacement(path.read_text().replace("two", "three").encode))
    after = load_project(files, [work.folder], KINDS, cache)
    assert sorted(after.stacks) == ["default/one", "default/three"]
    assert after.stack("one").spec is before.stack("one").spec
    assert after.layers == before.layers
    assert after.files is before.files
