"""A stack's own copy of a git or ConfigMap module, in which the engine is free to write."""

from __future__ import annotations

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from varsmith.model.files.reading import file_failure
from varsmith.model.files.writing import write_atomically
from varsmith.model.module.model import Module

_STATE = (".tfstate", ".tfstate.backup")


def refresh_copy(module: Module, copy: Path, *, afresh: bool) -> None:
    """Only what the last refresh put there is removed, so state stays, whatever it is called."""
    root = module.checkout.root if module.checkout else None
    inline = json.dumps(dict(module.inline), sort_keys=True).encode()
    stamp = module.checkout.commit if module.checkout else hashlib.sha256(inline).hexdigest()
    record = copy.with_name("copied.json")
    try:
        last = json.loads(record.read_bytes()) if record.exists() else {"stamp": None, "names": []}
        if last["stamp"] == stamp and copy.is_dir() and not afresh:
            return
        for name in last["names"]:
            _remove(copy, name)
        found = (path for path in root.rglob("*") if path.is_symlink() or path.is_file()) if root else ()
        names = [*(str(path.relative_to(root or "")) for path in found), *module.inline]
        names = [name for name in names if not name.endswith(_STATE)]
        write_atomically(record, json.dumps({"stamp": None, "names": names}))
        for name in names:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).unlink(missing_ok=True)
            if root:
                shutil.copy(root / name, copy / name, follow_symlinks=False)
            else:
                (copy / name).write_bytes(module.inline[name].encode())
        write_atomically(record, json.dumps({"stamp": stamp, "names": names}))
    except OSError as cause:
        raise file_failure("write", copy, cause) from None


def _remove(copy: Path, name: str) -> None:
    """With the folders that it leaves empty, as the next commit may have a file in their place."""
    (copy / name).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in Path(name).parents[:-1]:
            (copy / folder).rmdir()
