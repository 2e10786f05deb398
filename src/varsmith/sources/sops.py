"""The Sops source."""

from __future__ import annotations

import subprocess
from pathlib import Path

from varsmith.files import read_document
from varsmith.manifest.sources import SopsSource
from varsmith.module.engine import find_program
from varsmith.places import Document, Location
from varsmith.problems import failure
from varsmith.sources.context import Context
from varsmith.sources.file import parse
from varsmith.sources.reading import Reading

_TIMEOUT = 60
# By exit code, because sops quotes the lines that it cannot parse.
_CAUSES = {
    128: "no key here can decrypt it. Check SOPS_AGE_KEY_FILE, or your access to its KMS or PGP key",
    25: "its content cannot be decrypted; it may be damaged",
    51: "its MAC does not match, so it was edited without sops",
    52: "it has no MAC",
}


def read(source: SopsSource, context: Context, namespace: str | None) -> Reading:
    path = source.local_path(source.path)
    return context.once(("Sops", path.resolve()), lambda: _decrypt(path, context, source.at("path")))


def _decrypt(path: Path, context: Context, at: Location) -> Reading:
    name = read_document(path, at).name  # so that only a missing file counts as absent
    program = find_program("sops", context.environ)
    if program is None:
        raise failure("missing-program", "sops is not on PATH", at, "Install it: github.com/getsops/sops/releases")
    try:
        command = [program, "--decrypt", str(path)]
        done = subprocess.run(command, env=context.environ, input=b"", capture_output=True, timeout=_TIMEOUT)
        text = done.stdout.decode("utf-8-sig")
    except subprocess.TimeoutExpired:
        raise failure("source", f"sops took more than {_TIMEOUT} s to decrypt {name}", at) from None
    except UnicodeDecodeError:
        raise failure("encoding", f"what {name} decrypts to is not UTF-8 text", at) from None
    if done.returncode:
        cause = _CAUSES.get(done.returncode, f"it may not be a SOPS file (exit code {done.returncode})")
        raise failure("source", f"sops cannot read {name}: {cause}", at)
    label = f"Sops {name}"
    plain_name = path.name.removesuffix(".enc").removesuffix(".sops")
    return parse(Document(text, inside=Location(label=label)), plain_name, label)._replace(sensitive=True)
