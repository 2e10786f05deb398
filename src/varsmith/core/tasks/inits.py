"""`init` among many stacks: one provider cache, turns at what they share, and no repeat of one that still holds."""

from __future__ import annotations

import fcntl
import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from varsmith.model.files.reading import file_failure
from varsmith.model.files.writing import make_ignored_folder

LOCK_FILE = ".terraform.lock.hcl"
_CACHE = "TF_PLUGIN_CACHE_DIR"
_TRUST_CACHE = "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"
_STAMP = "varsmith-init"  # in a data folder


class Inits:
    def __init__(self, root: Path) -> None:
        self._home = root / ".varsmith"
        self._filled: set[Path] = set()  # the folders whose providers are known to be in the cache

    def cache_settings(self, environ: Mapping[str, str], folder: Path, *, among_many: bool) -> dict[str, str]:
        """The project's provider cache, unless the user has one."""
        settings = {}
        if not environ.get(_CACHE) and not _configures_cache(environ):
            settings[_CACHE] = str(self._made("providers"))
        # With no lock file the engines pass the cache over, and download onto a program that another stack is running.
        if among_many and _TRUST_CACHE not in environ and not (folder / LOCK_FILE).exists():
            settings[_TRUST_CACHE] = "1"
        return settings

    @contextmanager
    def turn(self, folder: Path) -> Iterator[None]:
        """An init writes the folder's lock file, and the folder's first one fills the cache."""
        with ExitStack() as held:
            held.enter_context(self._locked(hashlib.sha256(bytes(folder)).hexdigest()[:24]))
            if folder not in self._filled:
                held.enter_context(self._locked("providers"))
            yield
            self._filled.add(folder)

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """Against threads and processes alike. The lock goes with a process that dies."""
        with (self._made("locks") / name).open("wb") as file:
            with suppress(OSError):  # a file system with no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _made(self, name: str) -> Path:
        make_ignored_folder(self._home)
        try:
            (self._home / name).mkdir(exist_ok=True)
        except OSError as cause:
            raise file_failure("create", self._home / name, cause) from None
        return self._home / name


class Stamp:
    """Says that a data folder was initialised for these very inputs, and has not been touched since."""

    def __init__(self, folder: Path, data_folder: Path, program: str, inputs: Sequence[str | None]) -> None:
        self._files = [folder / LOCK_FILE, data_folder / "terraform.tfstate"]
        self._data_folder, self._path = data_folder, data_folder / _STAMP
        self._inputs = [str(folder), program, str(Path(program).stat().st_mtime_ns), *inputs]

    def holds(self) -> bool:
        packages = self._data_folder.glob("providers/*/*/*/*/*")  # links into the cache, which may have been emptied
        return _read(self._path) == self._digest() and all(package.exists() for package in packages)

    def write(self) -> None:
        with suppress(OSError):  # the next run then initialises again
            self._path.write_text(self._digest())

    def _digest(self) -> str:
        return hashlib.sha256(json.dumps([*self._inputs, *map(_read, self._files)]).encode()).hexdigest()


def forget_init(data_folder: Path) -> None:
    (data_folder / _STAMP).unlink(missing_ok=True)


def _configures_cache(environ: Mapping[str, str]) -> bool:
    """The variable would beat the setting in the engine's own configuration."""
    home = Path(environ.get("HOME", "/"))
    named = environ.get("TF_CLI_CONFIG_FILE")
    paths = [Path(named)] if named else [home / ".tofurc", home / ".terraformrc", home / ".config/opentofu/tofurc"]
    return any(re.search(r"(?m)^\s*plugin_cache_dir\s*=", _read(path)) for path in paths)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
