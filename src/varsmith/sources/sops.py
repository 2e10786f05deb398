"""The Sops source."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from varsmith.files import read_document
from varsmith.language.formats.varfile import is_dotenv
from varsmith.language.places import Document, Location, real_path
from varsmith.language.problems import failure
from varsmith.manifest.sources import SopsSource
from varsmith.module.engine import find_program
from varsmith.sources.context import Context
from varsmith.sources.file import parse
from varsmith.sources.reading import Reading

_TIMEOUT = 60
# By exit code, because sops quotes the lines that it cannot parse.
_DAMAGED = "it was changed without sops", "Restore it from version control, and edit it with `sops edit`."
_CAUSES = {
    24: _DAMAGED,
    25: _DAMAGED,
    51: _DAMAGED,
    52: _DAMAGED,
    128: ("no key here can decrypt it", "Check SOPS_AGE_KEY_FILE, or your access to its KMS or PGP key."),
}
_NOT_SOPS = "it is not a file that sops encrypted", "`sops decrypt` on it says more. A plain file needs `kind: File`."


def read(source: SopsSource, context: Context, namespace: str | None) -> Reading:
    path = source.local_path(source.path)
    return context.once(("Sops", real_path(path)), lambda: _decrypt(path, context, source.at("path")))


def _decrypt(path: Path, context: Context, at: Location) -> Reading:
    encrypted = read_document(path, at)  # so that only a missing file counts as absent
    name, plain_name = encrypted.name, path.name.removesuffix(".enc").removesuffix(".sops")
    form = _form(path.name, plain_name.lower(), encrypted.text)
    program = find_program("sops", context.environ)
    if program is None:
        raise failure("missing-program", "sops is not on PATH", at, "Install it: github.com/getsops/sops/releases")
    try:
        command = [program, "--decrypt", f"--input-type={form}", f"--output-type={form}", str(path.absolute())]
        done = subprocess.run(command, env=context.environ, input=b"", capture_output=True, timeout=_TIMEOUT)
        text = done.stdout.decode("utf-8-sig")
    except subprocess.TimeoutExpired:
        raise failure("source", f"sops took more than {_TIMEOUT} s to decrypt {name}", at) from None
    except UnicodeDecodeError:
        raise failure("encoding", f"what {name} decrypts to is not UTF-8 text", at) from None
    if done.returncode:
        cause, hint = _CAUSES.get(done.returncode, _NOT_SOPS)
        raise failure("source", f"sops cannot read {name}: {cause}", at, hint)
    label = f"Sops {name}"
    return parse(Document(text, inside=Location(label=label)), plain_name, label)._replace(sensitive=True)


def _form(name: str, plain_name: str, encrypted: str) -> str:
    """How sops stored it. Left to itself, it would take secrets.yaml.enc for a file that it had wrapped whole."""
    try:
        stored = json.loads(encrypted)
    except (ValueError, RecursionError):
        return "dotenv" if is_dotenv(plain_name) else "yaml"
    is_wrapped = isinstance(stored, dict) and stored.keys() == {"data", "sops"} and isinstance(stored["data"], str)
    return "binary" if is_wrapped and not name.endswith(".json") else "json"
