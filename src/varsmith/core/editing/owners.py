"""Whose value is being changed, a stack's or a layer's, and the places that are theirs alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from varsmith.core.editing.places import Slot, is_entry, is_written, level_of
from varsmith.core.editing.trial import Change, Trial
from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.edits.entries import Entries, EnvironmentEntries
from varsmith.model.edits.holders import DataMap, Holder
from varsmith.model.manifest.project import Level, Stack
from varsmith.model.manifest.schema import VarLayer
from varsmith.model.manifest.sources import SourceSpec


class Owner(NamedTuple):
    label: str  # as its offers' supplier is spelt
    stacks: Sequence[Stack]  # those whose values may change
    is_layer: bool = False
    edits_shared: bool = False  # the value is to be changed where it is written, whoever else reads it
    files: Set[Path] = frozenset()  # a layer's, but for those whose path is made for each stack

    def gives(self, offer: Offer) -> bool:
        is_a_stacks_file = self.is_layer and offer.file_key and offer.file_key[0] not in self.files
        return offer.supplier == self.label and not is_a_stacks_file

    def chain(self, evaluation: Evaluation, name: str) -> list[Offer]:
        """The offers that make up its value, weakest first. What lies below or above a layer is not the layer's."""
        offers = evaluation.local[name].offers if name in evaluation.local else evaluation.offers
        return [each for each in offers if each.name == name and (not self.is_layer or self.gives(each))]

    def strays(self, changes: Sequence[Change], name: str) -> list[Change]:
        """The changes that an edit of this variable must not bring."""
        ids = {stack.id for stack in self.stacks}
        return [
            change
            for change in changes
            if not (change.stack.id in ids or self.edits_shared) or not (change.name == name or change.is_computed)
        ]


def stack_owner(stack: Stack, *, edits_shared: bool = False) -> Owner:
    return Owner(f"stack {stack.title}", [stack], edits_shared=edits_shared)


def layer_owner(trial: Trial, name: str) -> Owner:
    layers = {_title(layer): layer for layer in trial.project.layers.values()}
    named = [layer for title, layer in layers.items() if name in (title, layer.metadata.name)]
    if name not in layers and len(named) != 1:
        known = list(map(_title, named)) or sorted(layers)
        hint = ("" if named else did_you_mean(name, known)) or f"Name one of: {', '.join(known[:20]) or 'none'}."
        raise failure("usage", f'there is no {"single " if named else ""}layer "{name}"', hint=hint)
    layer = layers.get(name) or named[0]
    stacks = trial.places.stacks_taking(layer)
    if not stacks:
        raise failure("edit", f"no stack takes layer {name}, so a change to it cannot be checked", layer.at())
    return Owner(f"layer {layer.metadata.name}", stacks, is_layer=True, files=_files_of(layer))


def _files_of(layer: VarLayer) -> Set[Path]:
    return {file for source in layer.spec.vars_from if (file := source.value_file())}


def _title(layer: VarLayer) -> str:
    return "/".join(filter(None, (layer.metadata.namespace, layer.metadata.name)))


class Belongings:
    """The owner's places, as one of its stacks reads them."""

    def __init__(self, trial: Trial, owner: Owner, evaluation: Evaluation) -> None:
        self._places, self._owner, self._evaluation = trial.places, owner, evaluation
        self._ids = {stack.id for stack in owner.stacks}
        self._stack = trial.project.stacks[(evaluation.stack or owner.stacks[0]).id]
        self._levels = list(filter(self._is_own_level, evaluation.levels))

    def slot(self, offer: Offer) -> Slot | None:
        """Where the offer is written, if that is the owner's alone."""
        level, slot = level_of(offer, self._evaluation), self._places.slot(offer, self._evaluation)
        if self._owner.edits_shared:
            return slot
        if slot and level and offer.file_key and self._is_made_for_stack(level, slot.holder):
            return slot if self._is_unshared(slot.holder) else None
        if slot is None or not (level in self._levels or offer.tier is Tier.MODULE_FILE):
            return None
        if isinstance(slot.holder, Entries | EnvironmentEntries):
            return slot if level and self._has_own_manifest(level) else None
        if self._is_unshared(slot.holder):
            return slot
        # An entry that only points to a shared ConfigMap is still the owner's.
        entries = self._places.entries(level, self._stack) if level and self._has_own_manifest(level) else None
        return (
            Slot(entries, offer.name)
            if entries and level and is_entry(offer, level) and offer.tier is Tier.MANIFEST
            else None
        )

    def entries(self) -> list[Entries]:
        """Strongest first."""
        levels = filter(self._has_own_manifest, reversed(self._levels))
        return list(filter(None, (self._places.entries(level, self._stack) for level in levels)))

    def sources(self, *, shared: bool = False) -> Iterator[tuple[SourceSpec, Holder]]:
        """Those that would offer a new key, strongest first."""
        for level in reversed(self._evaluation.levels):
            for source in reversed(level.spec.vars_from):
                holder = self._places.source(source, self._stack.namespace) if source.vars_keys is None else None
                is_ours = holder and (level in self._levels or self._is_made_for_stack(level, holder))
                if holder and is_ours and self._is_unshared(holder) != shared:
                    yield source, holder

    def module_file(self) -> Holder | None:
        """The var file that the engines load first, if no other stack has this module."""
        module = self._evaluation.module
        holder = self._places.module_file(module.folder / "terraform.tfvars") if module and module.folder else None
        return holder if holder and self._is_unshared(holder) else None

    def _is_unshared(self, holder: Holder) -> bool:
        return self._places.readers_of(holder) == self._ids

    def _is_made_for_stack(self, level: Level, holder: Holder) -> bool:
        """Whether a layer names this file by a template, such as envs/${label.env}.tfvars."""
        if self._owner.is_layer or not level.is_layer or isinstance(holder, DataMap):
            return False
        return holder.path not in _files_of(self._places.layer_of(level, self._stack))

    def _has_own_manifest(self, level: Level) -> bool:
        return level.is_layer or is_written(self._stack)

    def _is_own_level(self, level: Level) -> bool:
        if level.label == self._owner.label:
            return True
        if self._owner.is_layer or not level.is_layer or is_written(self._stack):
            return False
        # A generated stack's exceptions are in layers. One for ring=prod is not such, though one stack has that ring.
        layer = self._places.layer_of(level, self._stack)
        selector = layer.spec.selector
        if selector is None or len(self._places.stacks_taking(layer)) > 1:
            return False
        return self._places.varying_labels(self._stack) <= selector.match_labels.keys()
