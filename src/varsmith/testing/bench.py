"""What both contracts stand on: a project in a folder of its own, and the real command run in it."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, ClassVar, Protocol

import pytest

from varsmith.fronts.cli.main import main
from varsmith.fronts.wiring.machine import machine_files, read_manifests
from varsmith.fronts.wiring.machine_access import MachineAccess
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.manifest.base import API_VERSION
from varsmith.model.manifest.references import local_references

KEY = "the-key-of-the-contract-tests"
SECRET = "s3cret-of-the-contract"
AWKWARD = ' it\'s "é" \\ ${a} %{b} $HOME <&>\n\tsecond line'
REFUSAL = "the contract refuses every host"


class Place(Protocol):
    """What the fixture `place` gives: an empty place in the real system, new for each test."""

    settings: Mapping[str, Any]  # the `with` that names it
    broken_settings: Mapping[str, Any]  # a valid `with` that cannot be read: a closed port, or a wrong login

    def write(self, name: str, text: str) -> None:
        """Sets one value as someone else would, without the plug-in. Any claim on it stays."""

    def read(self) -> Mapping[str, str]:
        """Every value there, without the plug-in. Only a target's tests call it."""


class Bench:
    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.folder, self.monkeypatch = folder, monkeypatch
        self.manifest = folder / "varsmith.yaml"

    def stacks(self, **specs: Mapping[str, Any]) -> None:
        documents = (
            {"apiVersion": API_VERSION, "kind": "VarStack", "metadata": {"name": name}, "spec": spec}
            for name, spec in specs.items()
        )
        self.manifest.write_text("\n---\n".join(json.dumps(each, indent=1) for each in documents))

    def run(self, *words: str, code: int | None = 0) -> str:
        """All that it printed. It must end with `code`, unless that is None."""
        out, err = self._run(words, code)
        return out + err

    def data(self, *words: str, code: int = 0) -> Any:
        return json.loads(self._run((*words, "--format", "json"), code)[0])

    def apply(self, *words: str, code: int = 0) -> str:
        return self.run("apply", "--auto-approve", *words, code=code)

    def assert_is_confined(self, *words: str) -> None:
        """The operator can bound a plug-in only if it declares its local fields, or asks before it connects."""
        project = read_manifests(machine_files(), [self.folder])
        if any(any(local_references(stack.spec)) for stack in project.stacks.values()):
            pytest.skip("these settings need this machine, so the operator refuses them")

        def refuse(access: MachineAccess, host: str, at: Location) -> None:
            raise failure("refused", REFUSAL, at)

        self.monkeypatch.setattr(MachineAccess, "permit_host", refuse)
        assert REFUSAL in self.run(*words, code=None), "call ports.access.permit_host, or list local_fields"

    def _run(self, words: tuple[str, ...], code: int | None) -> tuple[str, str]:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            ended = main(list(words))
        printed = out.getvalue() + err.getvalue()
        assert code in (None, ended), f"varsmith {' '.join(words)} ended with {ended}:\n{printed}"
        return out.getvalue(), err.getvalue()


class Contract:
    use: ClassVar[str]  # the name of the installed plug-in

    @pytest.fixture
    def bench(self, tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Bench:
        """Never the developer's own store or key."""
        for name in [name for name in os.environ if name.startswith(("VARSMITH_", "TF_VAR_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("VARSMITH_KEY", KEY)
        folder = tmp_path_factory.mktemp("project")
        monkeypatch.chdir(folder)
        return Bench(folder, monkeypatch)
