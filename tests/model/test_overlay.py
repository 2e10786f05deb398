"""Files laid over the disk read as the disk would, had they been written to it."""

import errno
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.trees import CONTENTS, EDITS, NAMES, edit, look, view
from varsmith.model.cache import Cache
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.overlay import OverlayFiles, Replacement
from varsmith.model.files.port import Entry, FileKind


def file(text):
    return Replacement(text.encode)


def link(target):
    return Replacement(str(target).encode, is_link=True)


@pytest.fixture
def root(tmp_path):
    for name in ("app/main.tf", "app/old.tf", "lib/main.tf"):
        edit(tmp_path, name, ("file", name))
    return tmp_path


def test_a_file_is_replaced_added_or_hidden(root):
    replacements = {root / "app/main.tf": file("edited"), root / "app/old.tf": None, root / "app/new/a.tf": file("a")}
    files = OverlayFiles(DiskFiles(), replacements)
    assert files.read(root / "lib/../app/main.tf", 4) == b"edit"
    assert files.read(root / "lib/main.tf", 100) == b"lib/main.tf"
    assert files.entries(root / "app") == [Entry("main.tf", FileKind.FILE), Entry("new", FileKind.FOLDER)]
    assert (root / "app/main.tf").read_text() == "app/main.tf"


@pytest.mark.parametrize(
    ("action", "name", "number"),
    [
        ("read", "app/old.tf", errno.ENOENT),
        ("read", "lib/main.tf", errno.ENOENT),
        ("read", "app", errno.EISDIR),
        ("read", "loop", errno.ELOOP),
        ("entries", "lib", errno.ENOENT),
        ("entries", "text", errno.ENOTDIR),
    ],
)
def test_failures_are_those_of_a_disk(root, action, name, number):
    replacements = {"app/old.tf": None, "lib": None, "loop": link("loop"), "text": file("")}
    files = OverlayFiles(DiskFiles(), {root / name: each for name, each in replacements.items()})
    with pytest.raises(OSError, check=lambda cause: cause.errno == number):
        files.read(root / name, 100) if action == "read" else files.entries(root / name)


def test_links_lead_into_the_overlay_and_out_of_it(root):
    (root / "app/on-disk.tf").symlink_to(root / "lib/new.tf")
    files = OverlayFiles(DiskFiles(), {root / "lib/new.tf": file("new"), root / "app/laid": link("../lib")})
    assert files.read(root / "app/on-disk.tf", 100) == b"new"
    assert files.real(root / "app/laid/../app") == root / "app"
    assert str(files.link_target(root / "lib/../app/laid")) == "../lib"
    assert [entry for entry in files.entries(root / "app") if entry.is_link] == [
        Entry("laid", FileKind.FOLDER, is_link=True),
        Entry("on-disk.tf", FileKind.FILE, is_link=True),
    ]


def test_content_is_not_fetched_for_a_listing(root):
    files = OverlayFiles(DiskFiles(), {root / "app/main.tf": Replacement(lambda: pytest.fail("it was fetched"))})
    assert files.is_file(root / "app/main.tf")
    assert len(files.entries(root / "app")) == 2


def test_a_replacement_drops_only_what_saw_the_difference(root):
    files, cache, computed = OverlayFiles(DiskFiles(), {}), Cache(), []

    def looked_at_again():
        computed.clear()
        for name in ("", "app", "app/main.tf", "app/old.tf", "app/new.tf", "lib"):
            cache.get(name, lambda name=name: computed.append(name) or look(files, root, name))
        return computed

    looked_at_again()
    files.replace(root / "app/main.tf", file("edited"))
    assert looked_at_again() == ["app/main.tf"]
    files.replace(root / "app/new.tf", file("new"))
    assert looked_at_again() == ["app", "app/new.tf"]
    files.replace(root / "lib/main.tf", None)
    assert looked_at_again() == ["", "lib"]


@settings(max_examples=60)
@given(EDITS, st.lists(st.tuples(st.sampled_from(NAMES), st.none() | CONTENTS), min_size=1, max_size=4))
def test_cached_views_follow_every_replacement_as_the_disk_would(tmp_path_factory, start, edits):
    base, cache = tmp_path_factory.mktemp("base"), Cache()
    for name, content in [("keep", ("file", "")), *start]:
        edit(base, name, content)
    written = shutil.copytree(base, tmp_path_factory.mktemp("written"), symlinks=True, dirs_exist_ok=True)
    files = OverlayFiles(DiskFiles(), {})

    def cached_view():
        return {name: cache.get(name, lambda name=name: look(files, base, name)) for name in ("", *NAMES)}

    assert cached_view() == view(DiskFiles(), written)
    for name, content in edits:
        in_the_way = [parent for parent in (written / name).parents if parent.is_symlink() or parent.is_file()]
        for parent in in_the_way[-1:]:
            files.replace(base / parent.relative_to(written), None)
        edit(written, name, content)
        replacement = content and Replacement(content[1].encode, content[0] == "program", content[0] == "link")
        files.replace(base / name, replacement)
        assert cached_view() == view(DiskFiles(), written)
