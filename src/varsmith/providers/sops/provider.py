"""The Sops source."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path

from varsmith.core.ports.access import Access
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.programs import run_program
from varsmith.core.provider import Ports, Provider
from varsmith.core.sources.reading import Reading
from varsmith.core.sources.value_files import dotenv_reading, file_reading
from varsmith.language.formats.encoding import decode
from varsmith.language.formats.varfile import has_source_format, read_source_file, source_form
from varsmith.language.places import Document, Location, display_path
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.reading import file_failure, read_bytes, refuse_special
from varsmith.model.files.scratch import scratch_folder
from varsmith.model.manifest.sources import SourceSpec
from varsmith.providers.sops.schema import SopsSource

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


class _EncryptedFile(NamedTuple):
    path: Path
    content: bytes
    store: str  # sops's word for the format
    at: Location  # where a manifest names it


class SopsProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._readings: Cache[Path, Reading] = Cache()

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        assert isinstance(spec, SopsSource)
        path = spec.local_path(spec.path)
        return self._readings.get(self.ports.files.real(path), lambda: self._read(path, spec.at("path")))

    def _read(self, path: Path, at: Location) -> Reading:
        refuse_special(self.ports.files, path, at)
        content = read_bytes(self.ports.files, path, at)
        file = _EncryptedFile(path, content, _store(path.name, decode(content, "text", display_path(path), at)), at)
        return _reading(file, _decrypt(file, self.ports.access, self.ports.clock)).as_sensitive()


def provide(ports: Ports) -> Provider:
    return SopsProvider(ports)


def _reading(file: _EncryptedFile, content: bytes) -> Reading:
    path, store, at = file.path, file.store, file.at
    label, subject = f"Sops {display_path(path)}", f"what {display_path(path)} decrypts to"
    inside = Location(label=label)
    plain_name = path.name.removesuffix(".enc").removesuffix(".sops")
    if store == "binary" and has_source_format(plain_name):
        text = decode(content, source_form(plain_name), subject, at)
        return file_reading(Document(text, inside=inside), plain_name, label)
    try:
        document = Document(content.decode(), inside=inside)
    except UnicodeDecodeError:
        raise failure("encoding", f"{subject} is not UTF-8 text", at) from None
    if store == "binary":
        return Reading(label, {"data": Value(document.text, inside)}, text=True)
    values = read_source_file(document, f".{_OUTPUT_TYPES[store]}")
    if store == "dotenv":
        return dotenv_reading(label, {_dotenv_name(key): value for key, value in values.items()})
    if store == "ini":
        return Reading(label, _with_sectionless_keys(values), text=True)
    return Reading(label, values)


def _store(name: str, encrypted: str) -> str:
    """How sops stored it. Left to itself, it would go by the name, and a renamed file would defeat it."""
    try:
        stored = json.loads(encrypted)
    except (ValueError, RecursionError):
        if re.search(r"^\[sops\]\s*$", encrypted, re.MULTILINE):
            return "ini"
        return "dotenv" if re.search("^sops_version=", encrypted, re.MULTILINE) else "yaml"
    is_wrapped = isinstance(stored, dict) and stored.keys() == {"data", "sops"} and isinstance(stored["data"], str)
    return "binary" if is_wrapped and not name.endswith(".json") else "json"


def _decrypt(file: _EncryptedFile, access: Access, clock: Clock) -> bytes:
    path, store, at = file.path, file.store, file.at
    program = access.find_program("sops")
    if program is None:
        raise failure("missing-program", "sops is not on PATH", at, "Install it: github.com/getsops/sops/releases")
    types = [f"--input-type={store}", f"--output-type={_OUTPUT_TYPES[store]}"]
    with scratch_folder() as scratch:
        copy = scratch.folder / path.name  # what we read may be a commit's version, and not the one on disk
        try:
            copy.write_bytes(file.content)
        except OSError as cause:
            raise file_failure("write", copy, cause, at) from None
        try:
            done = run_program([program, "--decrypt", *types, str(copy)], access.environ, _TIMEOUT, clock.cancelled)
        except subprocess.TimeoutExpired:
            raise failure("source", f"sops took more than {_TIMEOUT} s to decrypt {display_path(path)}", at) from None
    if done.returncode:
        reason, hint = _CAUSES.get(done.returncode, _NOT_SOPS)
        raise failure("source", f"sops cannot read {display_path(path)}: {reason}", at, hint)
    return done.stdout


def _dotenv_name(key: str) -> str:
    """To sops, a key is all that stands before the equals sign."""
    return key.removeprefix("\ufeff").strip().removeprefix("export ").strip()


def _with_sectionless_keys(sections: dict[str, Value]) -> dict[str, Value]:
    """sops gives a map for each section, and puts the keys above the first under DEFAULT."""
    default = sections.get("DEFAULT")
    if default and isinstance(default.data, dict) and default.data:
        return default.data | sections
    return {name: section for name, section in sections.items() if name != "DEFAULT"}
