"""A fetched module's files, as the operator lends them."""

import pytest

from varsmith.model.files.within import FilesWithin


@pytest.fixture
def files(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/ours").write_text("ours")
    (tmp_path / "root-other").write_text("other")
    (tmp_path / "root/link").symlink_to(tmp_path / "root-other")
    return FilesWithin(tmp_path / "root", "outside")


def test_what_is_inside_is_read(files, tmp_path):
    assert files.read(tmp_path / "root/ours", 99) == b"ours"
    assert [entry.name for entry in files.entries(tmp_path / "root")] == ["link", "ours"]


@pytest.mark.parametrize("path", ["root-other", "root/link", "root/../root-other", "root/..", "absent"])
def test_what_is_outside_is_refused_whether_or_not_it_exists(files, tmp_path, path):
    for look in (files.status, files.entries, lambda path: files.read(path, 99)):
        with pytest.raises(PermissionError, match="outside"):
            look(tmp_path / path)
