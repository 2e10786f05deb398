"""`rename`. The module is the user's to change; this makes the values follow it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set

from varsmith.core.editing.places import Places
from varsmith.core.editing.proposal import Proposal, note, propose
from varsmith.core.editing.remarks import listed
from varsmith.core.editing.trial import Trial
from varsmith.core.sources.keys import read_choice
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.hcl.scanner import IDENTIFIER
from varsmith.language.problems import did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Step, Value
from varsmith.model.edits.entries import Entries, EnvironmentEntries
from varsmith.model.edits.holders import Holder
from varsmith.model.manifest.schema import LevelSpec
from varsmith.model.module.filenames import auto_var_files

_INTERPOLATION = re.compile(r"(?<![$%])[$%]\{.*\}", re.DOTALL)


class _Level(NamedTuple):
    spec: LevelSpec
    entries: Entries | None
    namespace: str | None
    readers: Set[str]  # the ids of stacks


def rename_variable(start: Trial, old: str, new: str) -> Proposal:
    if not IDENTIFIER.fullmatch(new) or old == new:
        raise failure("usage", "the new name must be another one, and one that a module could declare")
    stacks = start.project.select()
    evaluations = start.whole(stacks)
    keeping = {stack.id for stack, each in zip(stacks, evaluations, strict=True) if _keeps(each, old, new)}
    _require_declared(evaluations, old, new)
    renamer = _Renamer(start, old, new, keeping)
    for level in _levels(start):
        renamer.rename_in(level)
    for evaluation in evaluations:
        if (module := evaluation.module) and module.folder and not module.checkout:
            for name in auto_var_files(module.names):
                renamer.rename_key(start.places.module_file(module.folder / name), old, new)
    end = start.with_draft(renamer.draft)
    for evaluation in end.evaluate(stack for stack in stacks if stack.id not in keeping):
        if left := next((offer for offer in evaluation.offers if offer.name == old), None):
            message = f'{left.supplier} gets "{old}" from outside the project\'s files, so nothing was written'
            raise failure("edit", message, left.where, f'Rename it there, or take it with varsKeys: ["{old}:{new}"].')
    if not end.draft.rewrites:
        known = {offer.name for each in evaluations for offer in each.offers} - {old}
        raise failure("edit", f'no file gives "{old}" a value that could be renamed', hint=did_you_mean(old, known))
    if strays := [each for each in start.changes_in(end) if each.name not in (old, new) and not each.is_computed]:
        others = listed([f"{each.name} of {each.stack.title}" for each in strays])
        raise failure("shared", f'renaming "{old}" would also change {others}, so nothing was written')
    titles = [start.project.stacks[id].title for id in sorted(keeping)]
    notes = [note("edit", f'"{old}" stays in {listed(titles)}, whose module still declares it')] if titles else []
    return propose(start, end, notes, renamed={old: new})


def _keeps(evaluation: Evaluation, old: str, new: str) -> bool:
    return bool(evaluation.module and old in evaluation.module.variables and new not in evaluation.module.variables)


def _require_declared(evaluations: Sequence[Evaluation], old: str, new: str) -> None:
    declared = {name: each for e in evaluations if e.module for name, each in e.module.variables.items()}
    if new in declared:
        return
    if old in declared:
        hint = f"Rename the variable block, and each var.{old} in the module, and then run this again."
        raise failure("undeclared", f'the module still calls it "{old}"', declared[old].where, hint)
    if all(each.module and old not in each.read_by_templates for each in evaluations):
        raise failure("undeclared", f'no module declares a variable "{new}"', hint=did_you_mean(new, declared))


def _levels(trial: Trial) -> Iterator[_Level]:
    """A layer comes once for each way in which its settings are rendered, and also if no stack takes it."""
    places, seen = trial.places, set[tuple[LevelSpec, str | None]]()
    by_entries: dict[Entries | None, set[str]] = {}
    found = []
    for stack in trial.project.select():
        for level in places.levels(stack):
            entries = places.entries(level, stack)
            by_entries.setdefault(entries, set()).add(stack.id)
            if (level.spec, stack.namespace) not in seen:
                seen.add((level.spec, stack.namespace))
                found.append((level.spec, entries, stack.namespace))
    yield from (_Level(spec, entries, namespace, by_entries[entries]) for spec, entries, namespace in found)
    for layer in trial.project.layers.values():
        if not places.stacks_taking(layer):
            yield _Level(layer.spec, places.layer_entries(layer), layer.metadata.namespace, frozenset())


class _Renamer:
    def __init__(self, trial: Trial, old: str, new: str, keeping: Set[str]) -> None:
        self._project, self._old, self._new, self._keeping = trial.project, old, new, keeping
        self._places: Places = trial.places
        self._done: set[tuple[Holder, str]] = set()
        self.draft = trial.draft

    def rename_in(self, level: _Level) -> None:
        old, new, entries = self._old, self._new, level.entries
        if entries and (entries, old) not in self._done:
            self.rename_key(entries, old, new, level.readers)
            self.rename_key(EnvironmentEntries(entries.path, entries.spec), PREFIX + old, PREFIX + new, level.readers)
            if level.spec.templates and old in level.spec.templates.variables and self._applies(level.readers, entries):
                self._rename_references(entries, level.spec)
        for index, source in enumerate(level.spec.vars_from):
            holder = self._places.source(source, level.namespace)
            if source.vars_keys is None and holder:
                self.rename_key(holder, old, new)
            for position, entry in enumerate(source.vars_keys or ()):
                if entries and _variable_of(entry) == old and self._applies(level.readers, entries):
                    self._rename_choice(entries, ["varsFrom", index, "varsKeys", position], entry, holder)
        for taken in (each for group in level.spec.variables for each in group.env_from):
            reference = taken.secret_ref or taken.config_map_ref
            kind = "Secret" if taken.secret_ref else "ConfigMap"
            holder = self._places.data_map(kind, reference.name, level.namespace) if reference else None
            if holder and PREFIX.startswith(taken.prefix):
                lead = PREFIX.removeprefix(taken.prefix)
                self.rename_key(holder, lead + old, lead + new)

    def rename_key(self, holder: Holder, old: str, new: str, readers: Set[str] | None = None) -> None:
        if (holder, old) in self._done:
            return
        self._done.add((holder, old))
        readers = self._places.readers_of(holder) if readers is None else readers
        if holder.has(self.draft, old) and self._applies(readers, holder):
            if holder.has(self.draft, new):
                raise failure(
                    "edit", f'{holder.label} gives both "{old}" and "{new}"', hint="Remove one of them first."
                )
            self.draft = holder.rename(self.draft, old, new)

    def _applies(self, readers: Set[str], holder: Holder) -> bool:
        """Not where only stacks read it whose module keeps the old name."""
        keepers = readers & self._keeping
        if keepers and keepers != readers:
            titles = listed([self._project.stacks[id].title for id in sorted(keepers)])
            message = f'{holder.label} also gives "{self._old}" to {titles}, whose module still declares it'
            raise failure("shared", message, hint="Rename it in that module too.")
        return not keepers

    def _rename_choice(self, entries: Entries, path: Sequence[Step], entry: str, holder: Holder | None) -> None:
        """A key that is outside the project, or that has another name, stays, and is taken under the new one."""
        if entry == self._old and holder and not self._places.readers_of(holder) & self._keeping:
            self.rename_key(holder, self._old, self._new)
            self.draft = entries.spec.put(self.draft, path, Value(self._new))
        else:
            written = entries.spec.find(self.draft, path)
            key = ((written and written.text) or entry).removesuffix(f":{self._old}").removesuffix(f":{self._new}")
            self.draft = entries.spec.put(self.draft, path, Value(f"{key}:{self._new}"))

    def _rename_references(self, entries: Entries, spec: LevelSpec) -> None:
        assert spec.templates
        templates = [*spec.templates.computed.values(), *(each.template for each in spec.templates.settings.values())]
        texts = {text for template in templates for _, text in _texts(template.source, ())}
        name = re.escape(self._old)
        reference = re.compile(rf'(?<![\w.-])(var\s*(?:\.\s*|\[\s*")){name}(?![\w-])')

        def renamed(found: re.Match[str]) -> str:
            return reference.sub(lambda each: each[1] + self._new, found[0])

        for path, text in _texts(entries.spec.find(self.draft) or Value(None), ()):
            is_literal = path[0] == "values" or (path[0] == "vars" and path[2] == "value")
            if text in texts and not is_literal:
                self.draft = entries.spec.put(self.draft, path, Value(_INTERPOLATION.sub(renamed, text)))


def _variable_of(entry: str) -> str:
    """Of an entry of `varsKeys`, as far as that can be told without its source."""
    return read_choice(entry, re.split(r"[.\[:]", entry)[:1]).variable


def _texts(value: Value, path: tuple[Step, ...]) -> Iterator[tuple[tuple[Step, ...], str]]:
    if isinstance(value.data, str):
        yield path, value.data
    steps: Sequence[Step] = list(value.data) if isinstance(value.data, dict) else range(len(value.parts))
    for step, part in zip(steps, value.parts, strict=True):
        yield from _texts(part, (*path, step))
