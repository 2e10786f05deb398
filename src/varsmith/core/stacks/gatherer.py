"""Offers from one layer or stack: its `vars`, its `varsFrom`, and its environment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.sources.context import Context
from varsmith.core.sources.keys import Choice, pick_part, read_choice
from varsmith.core.sources.kinds import read_source
from varsmith.core.sources.objects import read_named
from varsmith.core.sources.reading import ABSENT, Reading
from varsmith.core.sources.texts import is_optional, pick, read_value
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Location, real_path
from varsmith.language.problems import Problem, VarsmithError, error, warning
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Level
from varsmith.model.manifest.sources import Environment, EnvVar, FileSource, OutputsSource, SopsSource, Source, Var


class Gatherer:
    """A source that fails becomes a problem, and the rest are still read, so that one run reports them all."""

    def __init__(self, holder: Level, context: Context, namespace: str | None, trail: tuple[Path, ...] = ()) -> None:
        self.holder, self.context, self.namespace = holder, context, namespace
        self.trail = trail  # the folders whose outputs wait for these values
        self.problems: list[Problem] = []

    @contextmanager
    def reading(self, optional: bool) -> Iterator[None]:
        try:
            yield
        except VarsmithError as cause:
            first = cause.problems[0]
            if cause.code == "offline":
                self.problems.append(warning("offline", first.message, first.location))
            elif not (optional and cause.code in ABSENT):
                self.problems += cause.problems

    def values(self) -> list[Offer]:
        """Weakest first."""
        spec = self.holder.spec
        inline = [(entry.override, offer) for entry in spec.vars for offer in self._var(entry)]
        sourced = [offer for source in spec.vars_from for offer in self._source(source)]
        above = spec.precedence == "vars"
        return [
            *(offer for override, offer in inline if not (above or override)),
            *sourced,
            *(offer for override, offer in inline if above or override),
        ]

    def _single(self, entry: Var | EnvVar, given: Value, tier: Tier) -> Iterator[Offer]:
        source = entry.value_from
        with self.reading(bool(source and is_optional(source))):
            offer = Offer(
                entry.name,
                read_value(source, self.context, self.namespace) if source else given,
                self.holder.label,
                tier,
                where=entry.at("name"),
                decoding="text" if source else None,
                sensitive=entry.sensitive or bool(source and source.secret_key_ref),
            )
            offer.inline, offer.from_environment = source is None, bool(source and source.env)
            offer.shared = self.holder.is_layer
            yield offer

    def _var(self, entry: Var) -> list[Offer]:
        offers = list(self._single(entry, entry.value, "manifest"))
        for offer in offers:
            offer.merge, offer.final, offer.description = entry.merge, entry.final, entry.description
            offer.undeclared = "quiet" if self.holder.is_layer else "error"
        return offers

    def _source(self, source: Source) -> list[Offer]:
        offers = []
        with self.reading(source.optional):
            reading = self._read(source)
            self.problems += reading.notes
            choices = [Choice(key, [], key) for key in reading.values]
            if source.vars_keys is not None:
                choices = [read_choice(entry, reading.values) for entry in source.vars_keys]
            file = real_path(source.local_path(source.path)) if isinstance(source, FileSource | SopsSource) else None
            for choice in choices:
                with self.reading(source.optional):
                    offer = self._chosen(source, reading, choice)
                    offer.file_key = (file, choice.key) if file and not choice.path else None
                    offers.append(offer)
        return offers

    def _read(self, source: Source) -> Reading:
        if isinstance(source, OutputsSource) and source.module is not None:
            from varsmith.core.stacks.outputs import read_module_outputs

            return read_module_outputs(source, self.context, self.trail)
        return read_source(source, self.context, self.namespace)

    def _chosen(self, source: Source, reading: Reading, choice: Choice) -> Offer:
        sensitive = source.sensitive or reading.sensitive or choice.key in reading.sensitive_keys
        whole = None if choice.path else _lenient(reading.values.get(choice.key))
        offer = Offer(
            choice.variable,
            whole or pick_part(reading, choice, source.at("varsKeys"), sensitive=sensitive),
            self.holder.label,
            "manifest",
            decoding="text" if reading.text else None,
            sensitive=sensitive,
        )
        offer.merge, offer.shared = source.merge, self.holder.is_layer
        offer.foreign = isinstance(source, OutputsSource)
        offer.asked_for = source.vars_keys is not None
        return offer

    def environment(self, entries: Sequence[Environment]) -> list[Offer]:
        """Weakest first, in Kubernetes' order: every envFrom, then every env."""
        offers = []
        for source in (source for entry in entries for source in entry.env_from):
            reference = source.secret_ref or source.config_map_ref
            assert reference
            with self.reading(source.optional or reference.optional):
                kind = "Secret" if source.secret_ref else "ConfigMap"
                offers += self.keys_of(kind, reference.name, None, source.prefix, source.at())
        for variable in (variable for entry in entries for variable in entry.env):
            offers += self._single(variable, Value(variable.value, variable.at("value")), "variables")
        for offer in offers:
            text = offer.value.text or ""
            if offer.sensitive and offer.from_environment and not text:
                self.problems.append(error("empty-secret", f"the sensitive {offer.name} is empty", offer.where))
            elif "\0" in text or "=" in offer.name or "\0" in offer.name:
                self.problems.append(error("source", f"{offer.name} cannot be put in an environment", offer.where))
        return offers

    def keys_of(self, kind: str, name: str, only: str | None, prefix: str, at: Location) -> list[Offer]:
        reading = read_named(kind, name, self.context, self.namespace, at)
        return [
            Offer(prefix + key, pick(reading, key, at), self.holder.label, "variables", sensitive=reading.sensitive)
            for key in ([only] if only else reading.values)
        ]


def _lenient(found: Value | Problem | None) -> Value | None:
    """A key that cannot be read, such as a binary one, matters only to a stack whose value it would be."""
    return Invalid(VarsmithError(found), found.location, found.location) if isinstance(found, Problem) else found


def terraform_variables(environment: Sequence[Offer]) -> list[Offer]:
    """What the `TF_VAR_` entries of an environment offer."""
    offers = []
    for entry in environment:
        if entry.name.startswith(PREFIX):
            name = entry.name.removeprefix(PREFIX)
            offer = Offer(
                name,
                entry.value,
                entry.holder,
                "variables",
                where=entry.where,
                decoding="engine",
                sensitive=entry.sensitive,
            )
            offer.from_environment = entry.from_environment
            offers.append(offer)
    return offers


class Gathered(NamedTuple):
    values: list[Offer]
    environment: list[Offer]
    from_environment: list[Offer]
    problems: list[Problem]


def gather(holder: Level, context: Context, namespace: str | None) -> Gathered:
    def read() -> Gathered:
        gatherer = Gatherer(holder, context, namespace)
        values, environment = gatherer.values(), gatherer.environment(holder.spec.variables)
        from_environment = terraform_variables(environment)
        for offer in (*values, *from_environment) if holder.by_selector else ():
            offer.tie = holder.priority
        return Gathered(values, environment, from_environment, gatherer.problems)

    return context.once((holder, namespace), read) if holder.is_layer else read()
