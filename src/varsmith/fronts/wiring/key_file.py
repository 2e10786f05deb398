"""This machine's key: VARSMITH_KEY, else a file that is made on first need."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from varsmith.core.versions.keys import new_key
from varsmith.language.problems import failure
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.reading import file_failure, read_document
from varsmith.model.files.writing import write_atomically


def key_file(environ: Mapping[str, str]) -> Path:
    if folder := environ.get("XDG_CONFIG_HOME"):
        return Path(folder, "varsmith", "key")
    from platformdirs import user_config_path  # slow to load, and CI has VARSMITH_KEY

    return user_config_path("varsmith") / "key"


def local_key(environ: Mapping[str, str], *, keeps: bool) -> str:
    """Where there is none, one is made. Unless it `keeps` that, it lasts only as long as the command."""
    if "VARSMITH_KEY" in environ:
        return environ["VARSMITH_KEY"]
    path = key_file(environ)
    if not path.exists():
        if environ.get("VARSMITH_PREVIOUS_KEYS"):  # or the team's secrets would move to a key that nobody has kept
            raise failure(
                "key", "VARSMITH_PREVIOUS_KEYS is set, and VARSMITH_KEY is not", hint="Set it to the new key."
            )
        if not keeps:
            return new_key()
        draft = path.with_name(f"key.{secrets.token_hex(4)}")
        write_atomically(draft, new_key() + "\n", private=True)
        try:
            os.link(draft, path)  # unlike a rename, this lets the first of two processes win
        except FileExistsError:
            pass
        except OSError as cause:
            raise file_failure("write", path, cause) from None
        finally:
            draft.unlink()
    return read_document(DiskFiles(), path).text
