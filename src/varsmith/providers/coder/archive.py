"""A module as the tar file that Coder imports."""

from __future__ import annotations

import io
import posixpath
import tarfile
from collections.abc import Sequence

from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.module.content import ModuleFile

_MAX_BYTES = 4 * 2**20  # the upload would take more, but the job that carries it would fail


def module_archive(files: Sequence[ModuleFile], children: Sequence[str], at: Location) -> bytes:
    """`children` are the paths of the local modules that it calls. Refuses what Coder could not import."""
    if not any("/" not in file.name and file.name.endswith((".tf", ".tf.json")) for file in files):
        raise failure("manifest", "a coder target needs a module with a .tf or .tf.json file", at)
    for source in children:
        if posixpath.normpath(source).split("/")[0] == "..":
            message = f"the module calls {source}, which lies outside the folder that Coder gets"
            raise failure("manifest", message, at, "Move it inside, or link to it from there.")
    packed = _pack(files)
    if len(packed) > _MAX_BYTES:
        raise failure("limit", f"the module packs to more than Coder's {_MAX_BYTES >> 20} MiB", at)
    return packed


def _pack(files: Sequence[ModuleFile]) -> bytes:
    """The same files always give the same bytes, which Coder stores once."""
    buffer = io.BytesIO()
    folders = {file.name[:end] for file in files for end, character in enumerate(file.name) if character == "/"}
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for name in sorted(folders):
            folder = tarfile.TarInfo(name)
            folder.type, folder.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(folder)
        for file in files:
            member = tarfile.TarInfo(file.name)
            member.size = len(file.content)
            member.mode = 0o755 if file.executable else 0o644
            tar.addfile(member, io.BytesIO(file.content))
    return buffer.getvalue()
