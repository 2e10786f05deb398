"""One unit, as the entries that its stack must end up with."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping, Set
from pathlib import Path
from typing import Any

from varsmith.language.hcl.evaluate import read_literal
from varsmith.language.hcl.write import quote
from varsmith.language.places import NOWHERE
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import PRIMITIVES
from varsmith.model.module.model import Module
from varsmith.providers.common.importing.layering import Key
from varsmith.providers.terragrunt import marks
from varsmith.providers.terragrunt.dependencies import Dependencies
from varsmith.providers.terragrunt.marks import FromEnv, FromExpression, FromOutput, FromSops, mark_text, marks_in
from varsmith.providers.terragrunt.sources import Source, read_source
from varsmith.providers.terragrunt.units import Unit

_SECRET = re.compile(r"pass(word|wd|phrase)|secret|token|credential|(access|api|private|encryption)[-_]?key", re.I)
_BACKEND_SECRETS = ("access_key", "secret_key", "token", "sas_token", "client_secret", "password", "encryption_key")
# With these Terragrunt makes the bucket. It does not hand them to the engine.
_TERRAGRUNTS_OWN = re.compile(
    r"skip_bucket_\w+|skip_accesslogging_\w+|accesslogging_\w+|\w+_(bucket|table)_(tags|labels)|bucket_sse_\w+"
    r"|enable_lock_table_ssencryption|disable_aws_client_checksums|disable_bucket_update|enable_bucket_policy_only"
    r"|project|location"
)


class Translation(NamedTuple):
    entries: dict[Key, Any]
    expected: dict[str, Any]  # Terragrunt's own values, where they come from no secret
    expected_backend: dict[str, Any]
    notes: list[str]


def translate(
    unit: Unit, home: Path, module_in: Callable[[Path], Module], required: Set[str], stacks: Mapping[Path, str]
) -> Translation:
    """`required` are the environment variables that any unit reads with no default. `stacks` names each unit."""
    source = read_source(unit.source, unit.folder)
    notes = list(unit.notes)
    module = None
    try:
        module = module_in(source.folder) if source.folder else None
    except VarsmithError as cause:
        notes.append(f"the module cannot be read: {cause.problems[0].message}")
    translator = _Translator(
        unit, home, source, module, required, Dependencies(unit, stacks), Translation({}, {}, {}, notes)
    )
    translator.add_module()
    translator.add_inputs()
    translator.add_dependencies()
    translator.add_backend()
    translator.add_var_files()
    translator.add_environment()
    return translator.result


class _Translator(NamedTuple):
    unit: Unit
    home: Path
    source: Source
    module: Module | None
    required: Set[str]
    dependencies: Dependencies
    result: Translation

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.home)).as_posix()

    def add_module(self) -> None:
        entries, notes = self.result.entries, self.result.notes
        if self.source.folder:
            entries[Key("module")] = {"path": self.relative(self.source.folder)}
        elif self.source.git:
            entries[Key("module")] = {"git": self.source.git}
        else:
            notes.append("the source is neither a folder nor a git repository: give the stack a module")
        if self.source.had_login:
            notes.append("the login in the source's address is left out: git must find its own")
        if self.source.folder != self.unit.folder and any(self.unit.folder.glob("*.tf")):
            notes.append("the .tf files beside terragrunt.hcl do not carry over: put them into the module")

    def add_inputs(self) -> None:
        entries, expected, _, notes = self.result
        inputs = self.unit.inputs
        notes += [f"the input {name} is left out: it comes from {cause}" for name, cause in inputs.lost.items()]
        for name, data in inputs.marked.items():
            found = list(marks_in(data))
            outputs = (mark for mark in found if isinstance(mark, FromOutput))
            if needed := [mark.dependency for mark in outputs if not self.dependencies.has(mark)]:
                notes.append(f'the input {name} is left out: it comes from dependency "{needed[0]}"')
                continue
            if isinstance(data, str) and any(map(_defaults_to_hcl, found)) and self.is_structured(name):
                notes.append(f"the input {name} is left out: its default is HCL in text, which no function reads")
                continue
            if not found and data and isinstance(data, str) and self.is_secret(name):
                notes.append(f"the input {name} is copied in the clear: if it is a secret, give it a valueFrom")
            whole = found[0] if found and isinstance(data, str) and len(marks.pieces(data)) == 1 else None
            if isinstance(whole, FromSops) and len(whole.path) == 1:
                self.add_sops_key(whole, name)
            elif isinstance(whole, FromOutput):
                self.dependencies.take(whole, name)
            elif isinstance(whole, FromEnv) and whole.default is None and not whole.function:
                entries[Key("vars", name)] = _env_entry(name, whole, name)
            else:
                entries[Key("input", name)] = self.typed(name, self.with_references(data, name))
            if all(map(self.can_be_tried, found)):
                expected[name] = self.typed(name, inputs.plain[name])

    def add_dependencies(self) -> None:
        entries = self.result.entries
        for name, source in self.dependencies.sources():
            entries[Key("varsFrom", f"dependency {name}")] = source
        for number, stack in enumerate(self.dependencies.only_ordered()):
            entries[Key("dependsOn", str(number))] = stack
        self.result.notes.extend(self.dependencies.notes())

    def can_be_tried(self, mark: marks.Mark) -> bool:
        """A required variable is tried with a stand-in, which would displace a default and may fail a conversion."""
        if not isinstance(mark, FromEnv):
            return False
        return mark.name not in self.required or (mark.default is None and not mark.function)

    def is_secret(self, name: str) -> bool:
        variable = self.module.variables.get(name) if self.module else None
        return bool((variable and variable.secret) or _SECRET.search(name))

    def is_structured(self, name: str) -> bool:
        variable = self.module.variables.get(name) if self.module else None
        return bool(variable and variable.type and variable.type.kind not in (*PRIMITIVES, "any"))

    def typed(self, name: str, data: Any) -> Any:
        """Terragrunt hands text to the engine as TF_VAR_, where it is read as HCL unless the type is a simple one."""
        if not (isinstance(data, str) and self.is_structured(name)):
            return data
        match marks.pieces(data):
            case [FromExpression(text)] if not text.startswith(("jsondecode(", "yamldecode(", "var.sops_")):
                return mark_text(FromExpression(f"jsondecode({text})"))
            case [str(text)]:
                try:
                    return read_literal(text, NOWHERE).plain()
                except VarsmithError:
                    return data  # `check` will say what is wrong with it
        return data

    def with_references(self, data: Any, purpose: str) -> Any:
        """With an expression for each mark, and the entries that those read."""

        def changed(text: str) -> str:
            return "".join(
                piece if isinstance(piece, str) else mark_text(FromExpression(self.expression(piece, purpose)))
                for piece in marks.pieces(text)
            )

        return marks.with_texts_changed(data, changed)

    def expression(self, mark: marks.Mark, purpose: str) -> str:
        if isinstance(mark, FromSops | FromOutput):
            if isinstance(mark, FromSops):
                name = self.sops_name(mark)
                self.add_sops_key(mark, name)
            else:
                name = re.sub(r"\W", "_", f"dependency_{mark.dependency}__{mark.path[0]}")
                self.dependencies.take(mark._replace(path=mark.path[:1]), name)
            steps = (f"[{quote(step) if isinstance(step, str) else step}]" for step in mark.path[1:])
            return f"var.{name}{''.join(steps)}"
        assert isinstance(mark, FromEnv)
        name = _identifier(f"env_{mark.name}")
        entry = _env_entry(name, mark, purpose)
        earlier = self.result.entries.get(Key("vars", name), {})
        if earlier and mark.default is not None:  # if any use needs the variable, it is not optional
            entry["valueFrom"] = earlier["valueFrom"]
        self.result.entries[Key("vars", name)] = earlier | entry
        text = f"var.{name}" if mark.default is None else f"try(var.{name}, {quote(mark.default)})"
        return f"{mark.function}({text})" if mark.function else text

    def sops_name(self, mark: FromSops) -> str:
        """Two files may hold one key."""
        name = _identifier(f"sops_{mark.path[0]}")
        wanted = self.sops_entry(mark, name)
        while self.result.entries.get(Key("varsFrom", name), wanted) != wanted:
            name += "_"
            wanted = self.sops_entry(mark, name)
        return name

    def sops_entry(self, mark: FromSops, name: str) -> dict[str, Any]:
        key = str(mark.path[0])
        taken = key if key == name else f"{key}:{name}"
        return {"kind": "Sops", "path": self.relative(Path(mark.file)), "varsKeys": [taken]}

    def add_sops_key(self, mark: FromSops, name: str) -> None:
        self.result.entries[Key("varsFrom", name)] = self.sops_entry(mark, name)

    def add_backend(self) -> None:
        entries, notes = self.result.entries, self.result.notes
        unit = self.unit
        if unit.backend_type is None:
            has_own = self.module and self.module.backend and self.module.backend.kind != "local"
            if self.source.folder != unit.folder and not has_own:
                self.without_state("no remote_state says where it is")
            return
        entries[Key("backendType")] = unit.backend_type
        config = {
            name: data
            for name, data in unit.backend.marked.items()
            if data is not None and not (unit.backend_type in ("s3", "gcs") and _TERRAGRUNTS_OWN.fullmatch(name))
        }
        for name in _BACKEND_SECRETS:
            if name in config:
                del config[name]
                notes.append(f"the backend's {name} is left out, as it is a credential: put it into the environment")
        lost = [name for name in unit.backend.lost if not _TERRAGRUNTS_OWN.fullmatch(name)]
        lost += [name for name, data in config.items() if not all(map(_is_public, marks_in(data)))]
        if lost:
            self.without_state(f"the backend's {', '.join(lost)} cannot be carried over")
        elif unit.backend_type == "local" and not self.place_local_state(config):
            self.without_state("it is a file in Terragrunt's cache")
        else:
            for name, data in config.items():
                entries[Key("backendConfig", name)] = self.with_references(data, "")
                if found := list(marks_in(data)):
                    data = unit.backend.plain[name]
                if all(map(self.can_be_tried, found)):
                    self.result.expected_backend[name] = data

    def place_local_state(self, config: dict[str, Any]) -> bool:
        """The engine runs in the module's folder, so the path is made relative to that, and holds in any checkout."""
        path = Path(str(config.get("path", "")))
        if path.is_absolute() and self.source.folder and not any(marks_in(config["path"])):
            config["path"] = Path(os.path.relpath(path, self.source.folder)).as_posix()
        return path.is_absolute() or self.source.folder == self.unit.folder

    def without_state(self, cause: str) -> None:
        self.result.entries[Key("stateFromPipeline")] = True
        self.result.notes.append(f"`run` refuses until backendConfig says where the state is: {cause}")

    def add_var_files(self) -> None:
        """All of these beat the inputs. Terragrunt copies the unit's files over the module's."""
        folders = filter(None, (self.source.folder, self.unit.folder))
        patterns = ("terraform.tfvars", "terraform.tfvars.json", "*.auto.tfvars", "*.auto.tfvars.json")
        auto = {path.name: path for folder in folders for pattern in patterns for path in folder.glob(pattern)}
        ordered = sorted(auto, key=lambda name: (not name.startswith("terraform.tfvars"), name))
        optional = [path for path in self.unit.optional_var_files if path.is_file()]
        paths = [*(auto[name] for name in ordered), *self.unit.var_files, *optional]
        if paths:
            self.result.entries[Key("varFiles")] = [{"kind": "File", "path": self.relative(path)} for path in paths]

    def add_environment(self) -> None:
        entries, notes = self.result.entries, self.result.notes
        environment = self.unit.environment
        left_out = list(environment.lost)
        for name, text in environment.marked.items():
            match marks.pieces(text):
                case [] | [str()]:
                    entries[Key("variables", name)] = {"name": name, "value": text}
                case [FromEnv(default=None, function="") as mark]:
                    entries[Key("variables", name)] = _env_entry(name, mark, name)
                case _:
                    left_out.append(name)
        notes += [f"the environment variable {name} of extra_arguments is left out" for name in left_out]


def _env_entry(name: str, mark: FromEnv, purpose: str) -> dict[str, Any]:
    source: Mapping[str, Any] = {"env": mark.name} if mark.default is None else {"env": mark.name, "optional": True}
    entry: dict[str, Any] = {"name": name, "valueFrom": source}
    if _SECRET.search(f"{mark.name} {purpose}"):
        entry["sensitive"] = True
    return entry


def _is_public(mark: marks.Mark) -> bool:
    """A setting is shown and stored in the clear, and known before any other stack runs."""
    return isinstance(mark, FromEnv) and not _SECRET.search(mark.name)


def _defaults_to_hcl(mark: marks.Mark) -> bool:
    if not isinstance(mark, FromEnv) or mark.default is None or mark.function:
        return False
    try:
        json.loads(mark.default)
    except ValueError:
        return True
    return False


def _identifier(text: str) -> str:
    return re.sub(r"[^a-z0-9_]", "_", text.lower())
