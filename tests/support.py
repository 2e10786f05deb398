"""Writing projects and running the command in them."""

import io
import json
import os
import subprocess
import sys
import textwrap
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import yaml

from varsmith.fronts.cli.main import main

KEY = "the-key-that-the-tests-share"
REPOSITORY = Path(__file__).resolve().parent.parent
SHARED = REPOSITORY.parent / "shared"
COMMAND = [sys.executable, "-m", "varsmith"]


def _manifest(kind, name, spec, **metadata):
    metadata = {"name": name} | {field: value for field, value in metadata.items() if value}
    if isinstance(spec.get("vars"), dict):
        spec["vars"] = [{"name": variable, "value": value} for variable, value in spec["vars"].items()]
    return {"apiVersion": "varsmith.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def stack(name="app", labels=None, namespace=None, **spec):
    """`vars` may be a dict of names to values, and `module` a path."""
    if isinstance(spec.get("module"), str):
        spec["module"] = {"path": spec["module"]}
    return _manifest("VarStack", name, spec, labels=labels, namespace=namespace)


def layer(name, namespace=None, **spec):
    return _manifest("VarLayer", name, spec, namespace=namespace)


def config_map(name, /, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def secret(name, /, **data):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}


def variables(**bodies):
    """HCL for variables, each given as its block's body, with ";" for a line break."""
    return "".join(f'variable "{name}" {{\n{body.replace(";", chr(10))}\n}}\n' for name, body in bodies.items())


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out, parse_float=Decimal)


class _Terminal(io.StringIO):
    def isatty(self):
        return True


class Workplace:
    def __init__(self, folder, monkeypatch, capfd):
        self.folder, self.monkeypatch, self.capfd = folder, monkeypatch, capfd

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def manifests(self, *documents, name="varsmith.yaml"):
        return self.write(name, yaml.safe_dump_all(documents, sort_keys=False).encode())

    def setenv(self, **environment):
        for name, value in environment.items():
            self.monkeypatch.delenv(name, raising=False) if value is None else self.monkeypatch.setenv(name, str(value))

    def run(self, *words, code=0, typed=None):
        """In this process. It must end with `code`, unless that is None. With `typed`, the input is a terminal."""
        self.capfd.readouterr()
        self.monkeypatch.setattr("sys.stdin", io.StringIO() if typed is None else _Terminal(typed))
        return _checked(Ran(main(list(map(str, words))), *self.capfd.readouterr()), code)

    def start(self, *words, **options):
        """As a process of its own."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*COMMAND, *map(str, words)], text=True, env=dict(os.environ), **(streams | options))

    def spawn(self, *words, code=0, **options):
        with self.start(*words, **options) as process:
            out, err = process.communicate(timeout=120)
        return _checked(Ran(process.returncode, out or "", err or ""), code)

    def values(self, *words):
        return self.run("resolve", "--format", "json", "--show-sensitive", *words).json

    def apply(self, *words, code=0):
        return self.run("apply", "--auto-approve", *words, code=code)

    def history(self, name="app", *words):
        return self.run("history", name, "--format", "json", *words).json

    def git(self, *words, cwd=None):
        done = subprocess.run(["git", *words], cwd=cwd or self.folder, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, cwd=None):
        self.git("init", "--quiet", "--initial-branch=main", cwd=cwd)
        self.git("add", "--all", cwd=cwd)
        self.git("commit", "--quiet", "--allow-empty", "--message=change", cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)


def _checked(ran, code):
    assert "Traceback" not in ran.err, ran.err
    assert "fault in Varsmith" not in ran.err, ran.err
    assert code is None or ran.code == code, f"exit code {ran.code}\n{ran.text}"
    return ran
