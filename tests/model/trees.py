"""Small random trees of files and links, and all that can be seen of one."""

import itertools
import os
import shutil

from hypothesis import strategies as st

from varsmith.model.files.port import FileKind

NAMES = [f"{a}/{b}".strip("/") for a, b in itertools.product("ab", ["", "a", "b", "a/a"])]
LINKS = ["a", "b", "a/b", "b/a", "nowhere"]
CONTENTS = st.one_of(
    st.tuples(st.sampled_from(["file", "program"]), st.sampled_from(["", "one", "two"])),
    st.tuples(st.just("link"), st.sampled_from(LINKS)),
)
EDITS = st.lists(st.tuples(st.sampled_from(NAMES), st.none() | CONTENTS), max_size=6)


def edit(root, name, content):
    """Puts a file or a link there, or nothing, and removes whatever is in the way."""
    path = root / name
    for step in [*reversed(path.relative_to(root).parents[:-1]), name]:
        if (root / step).is_symlink() or (root / step).is_file():
            (root / step).unlink()
    if path.is_dir():
        shutil.rmtree(path)
    if content:
        kind, text = content
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "link":
            path.symlink_to(text)
        else:
            path.write_text(text)
            path.chmod(0o755 if kind == "program" else 0o644)
    for folder in path.relative_to(root).parents[:-1]:
        if (root / folder).is_dir() and not any((root / folder).iterdir()):
            (root / folder).rmdir()


def look(files, root, name):
    path = root / name
    kind = files.kind(path)
    if kind is FileKind.FILE:
        return files.status(path), files.read(path, 100), os.path.relpath(files.real(path), root)
    if kind is FileKind.FOLDER:
        return [entry for entry in files.entries(path) if entry.name != ".git"]
    return None


def view(files, root):
    return {name: look(files, root, name) for name in ("", *NAMES)}
