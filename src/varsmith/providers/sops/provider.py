"""The Sops source."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path

from varsmith.core.ports.programs import run_program
from varsmith.core.sources.context import Context
from varsmith.core.sources.reading import Reading
from varsmith.language.formats.encoding import decode
from varsmith.language.formats.varfile import has_source_format, read_source_file, source_form
from varsmith.language.places import Document, Location, display_path, real_path
from varsmith.language.problems import failure
from varsmith.language.values.value import Value
from varsmith.model.files.writing import read_document, refuse_special
from varsmith.model.manifest.sources import SopsSource
from varsmith.model.module.engine import find_program
from varsmith.providers.local.file_source import dotenv_reading, parse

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


def read(source: SopsSource, context: Context, namespace: str | None) -> Reading:
    path = source.local_path(source.path)
    reading = context.once(("Sops", real_path(path)), lambda: _read(path, context, source.at("path")))
    return reading._replace(sensitive=True)


def _read(path: Path, context: Context, at: Location) -> Reading:
    refuse_special(path, at)  # sops reads it a second time
    encrypted = read_document(path, at)  # so that only a missing file counts as absent
    store = _store(path.name, encrypted.text)
    content = _decrypt(path, store, context, at)
    label, subject = f"Sops {encrypted.name}", f"what {encrypted.name} decrypts to"
    inside = Location(label=label)
    plain_name = path.name.removesuffix(".enc").removesuffix(".sops")
    if store == "binary" and has_source_format(plain_name):
        return parse(Document(decode(content, source_form(plain_name), subject, at), inside=inside), plain_name, label)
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


def _decrypt(path: Path, store: str, context: Context, at: Location) -> bytes:
    program = find_program("sops", context.environ)
    if program is None:
        raise failure("missing-program", "sops is not on PATH", at, "Install it: github.com/getsops/sops/releases")
    types = [f"--input-type={store}", f"--output-type={_OUTPUT_TYPES[store]}"]
    command = [program, "--decrypt", *types, str(path.absolute())]
    try:
        done = run_program(command, context.environ, _TIMEOUT, context.cancelled)
    except subprocess.TimeoutExpired:
        raise failure("source", f"sops took more than {_TIMEOUT} s to decrypt {display_path(path)}", at) from None
    if done.returncode:
        cause, hint = _CAUSES.get(done.returncode, _NOT_SOPS)
        raise failure("source", f"sops cannot read {display_path(path)}: {cause}", at, hint)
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
