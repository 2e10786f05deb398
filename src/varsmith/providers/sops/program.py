"""The sops program. It works on a copy, since what we hold may be a commit's version, or an edit not yet written."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from varsmith.core.ports.access import Access
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.programs import run_program
from varsmith.language.formats.varfile import read_source_file
from varsmith.language.places import Document, Location, display_path
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.reading import file_failure
from varsmith.model.files.scratch import scratch_folder

_TIMEOUT = 60
# sops has its own dialects of dotenv and INI, with no quoting, so it is asked for those values as JSON.
_OUTPUT_TYPES = {"yaml": "yaml", "json": "json", "dotenv": "json", "ini": "json", "binary": "binary"}
# By exit code, because sops quotes the lines that it cannot parse.
_DAMAGED = "it was changed without sops", "Restore it from version control, and edit it with `sops edit`."
_CAUSES = {
    24: _DAMAGED,
    25: _DAMAGED,
    51: _DAMAGED,
    52: _DAMAGED,
    128: ("no key here can decrypt it", "Check SOPS_AGE_KEY_FILE, or your access to its KMS or PGP key."),
}
_NOT_SOPS = (
    "it is not a file that sops encrypted, or a .sops.yaml is broken",
    "`sops decrypt` on it says more. A plain file needs `kind: File`.",
)
_NOT_SET = ("it refused the change", "Editing needs a sops whose `set` has --value-stdin, such as 3.13.")


class EncryptedFile(NamedTuple):
    path: Path
    content: bytes
    store: str  # sops's word for the format
    at: Location  # where a manifest names it


class Sops:
    def __init__(self, access: Access, clock: Clock) -> None:
        self._access, self._clock = access, clock
        self._decrypted: Cache[tuple[bytes, str], bytes] = Cache()

    def decrypt(self, file: EncryptedFile) -> bytes:
        def run() -> bytes:
            words = ["--decrypt", f"--input-type={file.store}", f"--output-type={_OUTPUT_TYPES[file.store]}"]
            return self._run(file, words, [], b"")[0]

        return self._decrypted.get((file.content, file.store), run)

    def values(self, file: EncryptedFile) -> dict[str, Value]:
        """Under sops's own keys. They are not marked as sensitive yet."""
        inside = Location(label=f"Sops {display_path(file.path)}")
        try:
            document = Document(self.decrypt(file).decode(), inside=inside)
        except UnicodeDecodeError:
            raise failure(
                "encoding", f"what {display_path(file.path)} decrypts to is not UTF-8 text", file.at
            ) from None
        if file.store == "binary":
            return {"data": Value(document.text, inside)}
        return read_source_file(document, f".{_OUTPUT_TYPES[file.store]}")

    def edited(self, file: EncryptedFile, command: Sequence[str], index: str, given: bytes = b"") -> bytes:
        """The encrypted file after a `set` or `unset`."""
        words = [*command, f"--input-type={file.store}", f"--output-type={file.store}"]
        return self._run(file, words, [index], given)[1]

    def _run(
        self, file: EncryptedFile, before: Sequence[str], after: Sequence[str], given: bytes
    ) -> tuple[bytes, bytes]:
        """What it prints, and what it leaves in the file."""
        name, at, environ = display_path(file.path), file.at, self._access.environ
        program = self._access.find_program("sops")
        if program is None:
            raise failure("missing-program", "sops is not on PATH", at, "Install it: github.com/getsops/sops/releases")
        with scratch_folder() as scratch:
            copy = scratch.folder / file.path.name
            try:
                copy.write_bytes(file.content)
            except OSError as cause:
                raise file_failure("write", copy, cause, at) from None
            try:
                command = [program, *before, str(copy), *after]
                done = run_program(command, environ, _TIMEOUT, self._clock.cancelled, given=given)
            except subprocess.TimeoutExpired:
                raise failure("source", f"sops took more than {_TIMEOUT} s to decrypt {name}", at) from None
            if done.returncode:
                reason, hint = _CAUSES.get(done.returncode, _NOT_SET if after else _NOT_SOPS)
                raise failure("source", f"sops cannot {'edit' if after else 'read'} {name}: {reason}", at, hint)
            return done.stdout, copy.read_bytes()


def plain_name(name: str) -> str:
    return name.removesuffix(".enc").removesuffix(".sops")


def store_of(name: str, encrypted: str) -> str:
    """How sops stored it. Left to itself, it would go by the name, and a renamed file would defeat it."""
    try:
        stored = json.loads(encrypted)
    except (ValueError, RecursionError):
        if re.search(r"^\[sops\]\s*$", encrypted, re.MULTILINE):
            return "ini"
        return "dotenv" if re.search("^sops_version=", encrypted, re.MULTILINE) else "yaml"
    is_wrapped = isinstance(stored, dict) and stored.keys() == {"data", "sops"} and isinstance(stored["data"], str)
    return "binary" if is_wrapped and not name.endswith(".json") else "json"


def dotenv_name(key: str) -> str:
    """To sops, a key is all that stands before the equals sign."""
    return key.removeprefix("\ufeff").strip().removeprefix("export ").strip()
