"""Running `terragrunt render` on a unit of the mirror."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from varsmith.language.places import Location, display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.providers.terragrunt.marks import START, with_texts_changed
from varsmith.providers.terragrunt.mirror import UNIT_FILE, Mirror
from varsmith.providers.terragrunt.rewriting import PASS, PINNED

_TIMEOUT = 120
_PASSED_ON = ("PATH", "HOME", "TMPDIR", "LANG", "SYSTEMROOT")  # and so no login, and no value
_QUIET = {"AWS_EC2_METADATA_DISABLED": "true", "CHECKPOINT_DISABLE": "1", "TG_NO_TIPS": "true"}
_ERROR_LEVEL = re.compile(r"^ERRO\[\d+\] ?", re.M)
_MARK = re.compile(rf"{START}\S*")


class Programs(NamedTuple):
    terragrunt: str
    engine: str  # Terragrunt asks it for its version
    environ: Mapping[str, str]


class Rendered(NamedTuple):
    marked: dict[str, Any]
    plain: dict[str, Any]  # the second pass
    pinned: tuple[str, ...]  # environment variables that no mark can stand for, and that gave their default


class _Refusal(NamedTuple):
    said: str


class Renderer:
    def __init__(self, mirror: Mirror, programs: Programs) -> None:
        self.mirror = mirror
        self.programs = programs
        files = mirror.rewritten.values()
        required = {name for each in files for name in each.without_default}
        self.pinnable = sorted({name for each in files for name in each.with_default} - required)

    def render(self, unit: Path) -> Rendered:
        plain = self._run(unit, second=True, pinned=())
        if isinstance(plain, _Refusal):
            raise self._failure(unit, plain)
        marked = self._run(unit, second=False, pinned=())
        if not isinstance(marked, _Refusal):
            return Rendered(marked, plain, ())
        pinned = self.pinnable
        marked = self._run(unit, second=False, pinned=pinned)
        if isinstance(marked, _Refusal):
            raise self._failure(unit, marked)
        marked, pinned = self._with_fewest_pins(unit, marked, pinned)
        if given := [name for name in pinned if name in self.programs.environ]:
            message = f"{display_path(unit)} is shaped by {', '.join(given)}, for which no reference can stand"
            raise failure("import", message, hint="Unset it to import the unit as its default makes it.")
        return Rendered(marked, plain, tuple(pinned))

    def _with_fewest_pins(
        self, unit: Path, marked: dict[str, Any], pinned: list[str]
    ) -> tuple[dict[str, Any], list[str]]:
        """Frees half of the variables at a time, since most need no pin."""
        batches = [pinned]
        while batches:
            batch = batches.pop()
            rest = [name for name in pinned if name not in batch]
            freed = self._run(unit, second=False, pinned=rest) if rest else _Refusal("known to fail")
            if not isinstance(freed, _Refusal):
                marked, pinned = freed, rest
            elif len(batch) > 1:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        return marked, pinned

    def _run(self, unit: Path, *, second: bool, pinned: Sequence[str]) -> dict[str, Any] | _Refusal:
        programs = self.programs
        environ = {name: programs.environ[name] for name in _PASSED_ON if name in programs.environ}
        environ |= _QUIET | {PASS: str(int(second)), PINNED: ",".join(pinned)}
        command = [programs.terragrunt, "render", "--json", "--non-interactive", "--no-color", "--log-level=error"]
        command += ["--log-format=bare", f"--tf-path={programs.engine}"]
        try:
            done = subprocess.run(
                command, cwd=self.mirror.copy_of(unit), env=environ, input=b"", capture_output=True, timeout=_TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise failure("import", f"terragrunt took more than {_TIMEOUT} s to render {display_path(unit)}") from None
        except OSError as cause:
            raise failure("missing-program", f"cannot run terragrunt: {cause.strerror or cause}") from None
        logged = done.stderr.decode(errors="replace")
        # For an input that names a missing attribute, `render` logs an error, gives "" and succeeds.
        if done.returncode or _ERROR_LEVEL.search(logged):
            return _Refusal(_ERROR_LEVEL.sub("", logged))
        try:
            rendered: dict[str, Any] = json.loads(done.stdout, parse_float=Decimal)
        except ValueError:
            return _Refusal("Its output is not JSON. Terragrunt 0.78 or later is needed.")
        restored: dict[str, Any] = with_texts_changed(rendered, self.mirror.restored)
        return restored

    def _failure(self, unit: Path, refusal: _Refusal) -> VarsmithError:
        said = _MARK.sub("...", self.mirror.restored(refusal.said))
        # The lines that it quotes are the rewritten ones, and would only mislead.
        lines = [line.strip() for line in said.splitlines() if line.strip() and not re.match(r"\s*\d+:|\s+on ", line)]
        hint = " ".join(dict.fromkeys(lines))[:600]
        hint += " It is rendered without the environment's values, run_cmd, state or secrets."
        where = Location(label=display_path(unit / UNIT_FILE))
        return failure("import", f"terragrunt cannot render {display_path(unit)}", where, hint)
