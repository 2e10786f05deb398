"""What a version was made of: a keyed digest of each field that bears on it, and the way that each value took.

A stack's state keeps that of its last event, so that the next can tell which fields have changed in between.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.variable import winners_of
from varsmith.core.sync.differences import ENV_PREFIX
from varsmith.core.targets.delivery import Delivery
from varsmith.core.versions.keys import Keyring
from varsmith.fronts.operator.inputs import Reference, layer_of
from varsmith.fronts.operator.stack_objects import StackObjects
from varsmith.language.formats.json import write_json
from varsmith.language.functions.templates import Input
from varsmith.model.manifest.project import Level
from varsmith.model.manifest.references import object_references
from varsmith.model.manifest.sources import ObjectSource

SOURCE = "source"  # in place of a kind, for what is not in the cluster
SELECTOR = ("spec", "selector")  # every layer that the stack takes has this field in the trace
LABELS = ("metadata", "labels")
SETTINGS = ("varsFrom", "variables", "precedence", "priority", "layers", "module", "targets", "pin")
_DIGITS = 8


class Field(Struct, frozen=True, array_like=True):
    kind: str
    name: str
    is_shared: bool
    path: tuple[str, ...]  # into a list, the last step is the name of an entry or of the object that it reads

    @property
    def holder(self) -> Reference:
        return Reference(self.kind, self.name, self.is_shared)


Route = Sequence[Field]  # from the level that offers a value to the field that holds it


class _Stored(Struct):
    key: str  # the fingerprint of the one that keyed the digests
    fields: list[tuple[Field, str]]
    routes: dict[str, list[list[int]]]
    labels: dict[str, str]
    layers: list[str]
    namespace_labels: dict[str, str] | None
    written: str


class Trace:
    def __init__(
        self, labels: Mapping[str, str], layers: Sequence[str], namespace_labels: Mapping[str, str] | None
    ) -> None:
        self.labels, self.layers, self.namespace_labels = labels, layers, namespace_labels
        self.digests: dict[Field, str] = {}
        self.routes: dict[str, list[Route]] = {}  # of all that its value is made of, by an event's name for a variable
        self.written = ""  # the time of the newest write to any of the objects

    def as_note(self, keyring: Keyring) -> str:
        numbers = {field: number for number, field in enumerate(self.digests)}
        routes = {key: [[numbers[field] for field in route] for route in each] for key, each in self.routes.items()}
        namespace_labels = None if self.namespace_labels is None else dict(self.namespace_labels)
        stored = _Stored(
            keyring.fingerprint,
            list(self.digests.items()),
            routes,
            dict(self.labels),
            list(self.layers),
            namespace_labels,
            self.written,
        )
        return msgspec.json.encode(stored).decode()


def read_note(note: str, keyring: Keyring) -> Trace | None:
    """None for no note, or one of another shape or key: a cause is then told by its time alone."""
    try:
        stored = msgspec.json.decode(note, type=_Stored)
        trace = Trace(stored.labels, stored.layers, stored.namespace_labels)
        for key, routes in stored.routes.items():
            trace.routes[key] = [[stored.fields[number][0] for number in route] for route in routes if route]
    except (msgspec.DecodeError, IndexError):
        return None
    trace.digests, trace.written = dict(stored.fields), stored.written
    return trace if stored.key == keyring.fingerprint else None


class Tracer:
    """Makes one delivery's trace."""

    def __init__(self, delivery: Delivery, objects: StackObjects, keyring: Keyring) -> None:
        self._delivery, self._objects, self._keyring = delivery, objects, keyring
        self._levels = {level.label: level for level in delivery.evaluation.levels}
        self._offers: dict[str, list[Offer]] = {}
        self._routes: dict[Offer, Route] = {}
        self._keys: dict[tuple[bool, str], tuple[Reference, str | None]] = {}  # by whether it is shared, and its place
        self._trace = Trace(delivery.stack.labels, delivery.stack.spec.layers, objects.namespace_labels)

    def trace(self) -> Trace:
        evaluation, content, trace = self._delivery.evaluation, self._delivery.content, self._trace
        self._note(self._objects.stack, LABELS, trace.labels)
        for name, text in trace.labels.items():
            self._note(self._objects.stack, (*LABELS, name), text)
        for level in self._levels.values():
            self._note_level(level)
        if (module := self._delivery.stack.spec.module) and module.config_map:
            self._note_data(Reference("ConfigMap", module.config_map.name), None)
        for offer in evaluation.offers:
            self._offers.setdefault(offer.name, []).append(offer)
            self._routes[offer] = self._route(offer)
        for name in content.values:
            trace.routes[name] = self._all_routes(evaluation.local[name].winners)
        for name, offer in evaluation.environment.items():
            self._routes[offer] = self._route(offer)
            trace.routes[ENV_PREFIX + name] = self._all_routes([offer])
        holders = {field.holder for field in trace.digests}
        trace.written = max((write.time for each in holders for write in self._objects.writes(each)), default="")
        return trace

    def _note(self, holder: Reference, path: tuple[str, ...], content: object) -> Field:
        field = Field(*holder, path)
        if field not in self._trace.digests:
            text = msgspec.json.encode(content, order="sorted").decode()
            self._trace.digests[field] = self._keyring.digest("trace", holder.name, *path, text)[:_DIGITS]
        return field

    def _holder(self, level: Level) -> Reference:
        return layer_of(level) if level.is_layer else self._objects.stack

    def _note_level(self, level: Level) -> None:
        """All that says where to look, even if nothing is there yet."""
        holder = self._holder(level)
        spec = self._objects.spec(holder)
        if level.is_layer:
            self._note(holder, SELECTOR, [spec.get("selector"), spec.get("namespaceSelector")])
        for name in SETTINGS:
            if name in spec:
                self._note(holder, ("spec", name), spec[name])
        for name, template in (spec.get("locals") or {}).items():
            self._note(holder, ("spec", "locals", name), template)
        entries: dict[tuple[str, ...], list[object]] = {}
        for entry in spec.get("vars") or ():
            entries.setdefault(("spec", "vars", entry["name"]), []).append(entry)
        for source, entry in zip(level.spec.vars_from, spec.get("varsFrom") or (), strict=False):
            named = f"{source.kind}/{source.name}" if isinstance(source, ObjectSource) else SOURCE
            entries.setdefault(("spec", "varsFrom", named), []).append(entry)
        for path, content in entries.items():
            self._note(holder, path, content)
        for kind, name in object_references(level.spec):
            reference = Reference(kind, name, level.is_cluster)
            if data := self._objects.data(reference):
                self._keys[level.is_cluster, f"{kind} {name}"] = (reference, None)
                for key, value in data.entries.items():
                    self._keys[level.is_cluster, value.where.label] = (reference, key)

    def _note_data(self, reference: Reference, key: str | None) -> Field:
        data = self._objects.data(reference)
        entries = data.entries if data else {}
        if key is None:
            return self._note(reference, ("data",), {name: value.text for name, value in entries.items()})
        return self._note(reference, ("data", key), entries[key].text)

    def _route(self, offer: Offer) -> Route:
        """Empty for what no level offers, such as a pinned version's value."""
        level = self._levels.get(offer.supplier)
        if level is None:
            return []
        holder = self._holder(level)
        route = [Field(*holder, SELECTOR)] if level.is_layer else []
        if offer.inline:
            return [*route, self._entry(holder, offer)]
        if found := self._keys.get((level.is_cluster, offer.value.where.label)):
            named, end = f"{found[0].kind}/{found[0].name}", self._note_data(*found)
        else:
            named = SOURCE
            end = self._note(Reference(SOURCE, str(offer.value.where)), (offer.name,), write_json(offer.value))
        is_entry = offer.named_at is not None and not offer.awaits
        start = self._entry(holder, offer) if is_entry or offer.tier is Tier.VARIABLES else None
        start = start or Field(*holder, ("spec", "varsFrom", named))
        return [*route, start, end] if start in self._trace.digests else [*route, end]

    def _entry(self, holder: Reference, offer: Offer) -> Field:
        spec = self._objects.spec(holder)
        if offer.tier is Tier.VARIABLES:
            return self._note(holder, ("spec", "variables"), spec.get("variables"))
        for section in ("values", "computed"):
            if offer.name in (spec.get(section) or ()):
                return self._note(holder, ("spec", section, offer.name), spec[section][offer.name])
        return self._note(holder, ("spec", "vars", offer.name), None)  # noted with its level

    def _all_routes(self, winners: Sequence[Offer]) -> list[Route]:
        routes = [self._routes.get(offer, []) for offer in winners]
        pending = [each for offer in winners for each in offer.inputs]
        seen = set()
        while pending:
            given = pending.pop()
            if (key := (given.reference, given.supplier, given.template)) not in seen:
                seen.add(key)
                routes += self._input_routes(given)
                pending += given.inputs
        return [route for route in routes if route]

    def _input_routes(self, given: Input) -> Iterator[Route]:
        root, _, name = given.reference.replace('["', ".", 1).removesuffix('"]').partition(".")
        level = self._levels.get(given.supplier)
        if root == "var":
            offers = self._offers.get(name, [])
            last = max((index for index, offer in enumerate(offers) if offer.supplier == given.supplier), default=-1)
            yield from (self._routes[offer] for offer in winners_of(offers[: last + 1]))
        elif root == "label" and name in self._trace.labels:
            yield [Field(*self._objects.stack, (*LABELS, name))]
        elif root == "local" and level:
            holder = self._holder(level)
            route = [Field(*holder, path) for path in (SELECTOR, ("spec", "locals", name))]
            yield [field for field in route if field in self._trace.digests]
