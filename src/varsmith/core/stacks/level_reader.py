"""Offers from one layer or stack: its `vars`, its `varsFrom`, and its environment."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from varsmith.core.resolution.offers import Decoding, Offer, Tier, Undeclared
from varsmith.core.sources.keys import Choice, pick_part, read_choice
from varsmith.core.sources.objects import Objects
from varsmith.core.sources.reading import ABSENT, Reading
from varsmith.core.sources.texts import Texts, as_text, one_value
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, error, failure, warning
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Level
from varsmith.model.manifest.sources import Environment, EnvVar, SourceSpec, Var


class LevelReader:
    """A source that fails becomes a problem, and the rest are still read, so that one run reports them all."""

    def __init__(
        self, level: Level, namespace: str | None, objects: Objects, texts: Texts, read: Callable[[SourceSpec], Reading]
    ) -> None:
        self._level, self._namespace = level, namespace
        self._objects, self._texts, self._read = objects, texts, read
        self._supplier, self._tie = level.label, level.rank if level.by_selector else None
        self._undeclared: Undeclared = "quiet" if level.is_layer else "error"
        self.problems: list[Problem] = []

    def values(self) -> list[Offer]:
        """Weakest first."""
        spec = self._level.spec
        below: list[Offer] = []
        above: list[Offer] = []
        for entry in spec.vars:
            beats_sources = entry.override or spec.precedence == "vars"
            (above if beats_sources else below).extend(self._var(entry))
        inline = above if spec.precedence == "vars" else below
        for name, value in spec.values.items():
            inline.append(self._offer(name, value, Tier.MANIFEST, inline=True, undeclared=self._undeclared))
        for name, source in spec.computed.items():
            inline.append(self._computed(name, source, Tier.MANIFEST, undeclared=self._undeclared))
        return [*below, *(offer for source in spec.vars_from for offer in self._source(source)), *above]

    def environment(self, groups: Sequence[Environment]) -> list[Offer]:
        """Weakest first, in Kubernetes' order: every envFrom, then every env."""
        offers = []
        for source in (source for group in groups for source in group.env_from):
            reference = source.secret_ref or source.config_map_ref
            assert reference
            with self._tolerating(source.optional or reference.optional):
                kind = "Secret" if source.secret_ref else "ConfigMap"
                offers += self.keys_of(kind, reference.name, None, source.prefix, source.at())
        for variable in (variable for group in groups for variable in group.env):
            offers += self._entry(variable, Value(variable.value, variable.at("value")), Tier.VARIABLES)
        for offer in offers:
            text = offer.value.text or ""
            if offer.sensitive and offer.from_environment and not text:
                self.problems.append(error("empty-secret", f"the sensitive {offer.name} is empty", offer.where))
            elif "\0" in text or "=" in offer.name or "\0" in offer.name:
                self.problems.append(error("source", f"{offer.name} cannot be put in an environment", offer.where))
        return offers

    def keys_of(self, kind: str, name: str, only: str | None, prefix: str, at: Location) -> list[Offer]:
        reading = self._objects.read(kind, name, self._namespace, at)
        keys = [only] if only else reading.values
        return [self._offer(prefix + key, reading.pick(key, at), Tier.VARIABLES) for key in keys]

    @contextmanager
    def _tolerating(self, optional: bool) -> Iterator[None]:
        try:
            yield
        except VarsmithError as cause:
            first = cause.problems[0]
            if cause.code == "offline":
                self.problems.append(warning("offline", first.message, first.location))
            elif not (optional and cause.code in ABSENT):
                self.problems += cause.problems

    def _offer(self, name: str, value: Value, tier: Tier, **fields: Any) -> Offer:
        return Offer(name, value, self._supplier, tier, shared=self._level.is_layer, tie=self._tie, **fields)

    def _computed(self, name: str, source: Value, tier: Tier, **fields: Any) -> Offer:
        template = self._level.spec.template(source)
        pending = Invalid(failure("not-computed", "it is not computed", source.where), source.where, template.place)
        return self._offer(name, pending.as_sensitive(template.secret), tier, inline=True, template=template, **fields)

    def _entry(self, entry: Var | EnvVar, written: Value, tier: Tier, **fields: Any) -> list[Offer]:
        """Empty if its `valueFrom` cannot be read."""
        source, at = entry.value_from, entry.at("name")
        if entry.computed is not None:
            return [self._computed(entry.name, entry.node.find(["computed"]) or written, tier, named_at=at, **fields)]
        if source is None:
            return [
                self._offer(entry.name, written.as_sensitive(entry.sensitive), tier, named_at=at, inline=True, **fields)
            ]
        with self._tolerating(source.is_optional):
            fields |= {"decoding": Decoding.TEXT, "from_environment": bool(source.env)}
            if source.source:
                reading = self._read(source.source)
                self.problems += reading.notes
                value = one_value(reading, source)
                if isinstance(entry, EnvVar):
                    value = as_text(value, "an entry of the environment", source.at())
                elif source.key is not None and not reading.text:
                    fields["decoding"] = None
                fields["foreign"] = source.source.is_foreign
            else:
                value = self._texts.value(source, self._namespace)
            return [self._offer(entry.name, value.as_sensitive(entry.sensitive), tier, named_at=at, **fields)]
        return []

    def _var(self, entry: Var) -> list[Offer]:
        return self._entry(
            entry,
            entry.value,
            Tier.MANIFEST,
            merge=entry.merge,
            final=entry.final,
            description=entry.description,
            undeclared=self._undeclared,
        )

    def _source(self, source: SourceSpec) -> list[Offer]:
        offers = []
        with self._tolerating(source.optional):
            reading, file = self._read(source), source.value_file()
            reading.require_keys(source.at())
            self.problems += reading.notes
            if source.vars_keys is None:
                choices = [Choice(key, [], key) for key in reading.values]
            else:
                choices = [read_choice(entry, reading.values) for entry in source.vars_keys]
            for choice in choices:
                with self._tolerating(source.optional):
                    offer = self._offer(
                        choice.variable,
                        _chosen(source, reading, choice),
                        Tier.MANIFEST,
                        decoding=Decoding.TEXT if reading.text else None,
                        merge=source.merge,
                        foreign=source.is_foreign,
                        asked_for=source.vars_keys is not None,
                        file_key=(file, choice.key) if file and not choice.path else None,
                    )
                    offers.append(_awaiting(offer, source, reading, choice) if offer.value.unknown else offer)
        return offers


def _awaiting(offer: Offer, source: SourceSpec, reading: Reading, choice: Choice) -> Offer:
    offer = offer._replace(awaits=reading.awaits, named_at=source.at())
    if choice.key not in reading.mocks:
        return offer
    mocks = Reading(f"the mock of {reading.label}", reading.mocks)
    return offer._replace(stand_in=offer._replace(value=_chosen(source, mocks, choice)))


def _chosen(source: SourceSpec, reading: Reading, choice: Choice) -> Value:
    """A whole key is taken even if it is Invalid, as a binary one is: that matters only where it would win."""
    if not choice.path and choice.key in reading.values:
        return reading.values[choice.key].as_sensitive(source.sensitive)
    return pick_part(reading, choice, source.at("varsKeys"), sensitive=source.sensitive)
