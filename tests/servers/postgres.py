"""A real PostgreSQL on loopback, tuned for speed over durability."""

import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from signal import SIGQUIT

import psycopg

from tests.servers.programs import Process, free_port, require

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
}


class Postgres:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self._serial = itertools.count(1)

    def __enter__(self):
        programs = Path(require("postgres")).resolve().parent
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        with ExitStack() as stack:
            home, user = self.folder, {}
            if os.geteuid() == 0:  # which PostgreSQL refuses; and pytest's folders are closed to other users
                nobody = pwd.getpwnam("nobody")
                user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
                home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp")))
                os.chown(home, nobody.pw_uid, nobody.pw_gid)
                programs = _within_reach(programs, home)
            options = {"cwd": home, "env": {}, **user}
            initdb = [programs / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
            made = subprocess.run([*initdb, "--no-locale"], capture_output=True, text=True, **options)
            assert made.returncode == 0, made.stderr
            flags = [f"--{name}={value}" for name, value in SETTINGS.items()]
            process = Process(
                [programs / "postgres", "-D", "data", "-p", self.port, *flags],
                self.folder / "postgres.log",
                lambda: self._execute("SELECT 1"),
                tolerate=psycopg.OperationalError,
                signal=SIGQUIT,  # the one that waits neither for clients nor for a checkpoint
                **options,
            )
            stack.enter_context(process)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def database(self):
        """The URL of a new, empty database."""
        name = f"test_{next(self._serial)}"
        self._execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True, connect_timeout=5) as connection:
            return connection.execute(statement).statusmessage


def _within_reach(programs, home):
    """The programs' folder, in a copy of their installation if it lies below a private folder such as root's home."""
    if all(folder.stat().st_mode & 0o001 for folder in (programs, *programs.parents)):
        return programs
    unneeded = shutil.ignore_patterns("include", "*.a", "doc", "man", "terminfo")
    copy = shutil.copytree(programs.parent, home / "i", symlinks=True, ignore=unneeded)
    # conda-forge's build finds its data by a path inside each program. Slashes pad ours to the same length.
    old = os.fsencode(programs.parent)
    new = os.fsencode(copy).rjust(len(old), b"/")
    assert len(new) == len(old), f"{copy} must be no longer than {programs.parent}"
    for name in ("initdb", "postgres"):
        program = copy / programs.name / name
        program.write_bytes(program.read_bytes().replace(old, new))
    return copy / programs.name
