"""The operator's witness: which object changed each variable, and which field manager changed that object."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from msgspec import structs

from varsmith.core.sync.history import Ending, History
from varsmith.core.targets.delivery import Delivery
from varsmith.core.versions.records import Cause, Event, State
from varsmith.fronts.operator.inputs import Reference
from varsmith.fronts.operator.sets import SET_MANAGER
from varsmith.fronts.operator.stack_objects import StackObjects
from varsmith.fronts.operator.trace import LABELS, SELECTOR, SOURCE, Field, Route, Trace, Tracer, read_note
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.cluster_layers import takes_stack
from varsmith.model.manifest.objects import KINDS
from varsmith.model.manifest.schema import ClusterLayerSpec, LayerSpec
from varsmith.model.manifest.selectors import matches
from varsmith.providers.kubernetes.field_managers import last_owner, manager_of_change

_RANKING = ("varsFrom", "precedence", "priority", "layers")


class ClusterWitness(NamedTuple):
    objects: StackObjects
    history: History

    def testify(self, delivery: Delivery, event: Event, state: State) -> None:
        if event.changed is None:  # a destroy or a release, which only a deletion brings
            event.causes = [_cause(self.objects, self.objects.stack, deleted=True)]
            state.inputs = ""
            return
        now = Tracer(delivery, self.objects, self.history.keyring).trace()
        earlier = [each for each in self.history.store.events(delivery.stack.owner) if each.action != "backup"]
        if before := read_note(state.inputs, self.history.keyring):
            inquiry: _Inquiry = _Comparison(self.objects, before, now, earlier)
        elif earlier:
            inquiry = _Dating(self.objects, now, earlier[0].time)
        else:
            inquiry = _Inquiry(self.objects)
        event.causes = inquiry.causes(event, delivery.content.module_commit)
        state.inputs = now.as_note(self.history.keyring)


def _cause(objects: StackObjects, holder: Reference, manager: str | None = None, *, deleted: bool = False) -> Cause:
    namespace = None if holder.kind == SOURCE else objects.namespace_of(holder)
    return Cause(kind=holder.kind, name=holder.name, namespace=namespace, manager=manager, deleted=deleted)


def _owned_path(field: Field) -> tuple[str, ...]:
    """To Kubernetes, a spec's list or map is one field."""
    return field.path[:2] if field.path[:1] == ("spec",) else field.path


class _Inquiry:
    """Into a stack's first event, which its creation accounts for."""

    def __init__(self, objects: StackObjects) -> None:
        self._objects = objects

    def causes(self, event: Event, module_commit: str | None) -> list[Cause]:
        """Each object and manager once, with its variables."""
        of_module = self._of_module(module_commit) if event.module_changed else []
        found = [(cause, list[str]()) for cause in (*of_module, *self._of_event(event))]
        for key in event.changed or ():
            found += [(cause, [key]) for cause in self._of_variable(key) or of_module]
        merged: dict[object, Cause] = {}
        for cause, keys in found:
            identity = (cause.kind, cause.name, cause.namespace, cause.manager, cause.deleted)
            variables = merged.setdefault(identity, structs.replace(cause, variables=[])).variables
            variables += [key for key in keys if key not in variables[-1:]]
        return list(merged.values())

    def _of_variable(self, key: str) -> list[Cause]:
        return [self._blame(Field(*self._objects.stack, ("spec",)))]

    def _of_module(self, commit: str | None) -> list[Cause]:
        return []

    def _of_event(self, event: Event) -> list[Cause]:
        return [] if event.changed else self._of_variable("")

    def _blame(self, field: Field, after: str = "") -> Cause:
        """With no time to go by, whoever wrote the field last. What a set has written is the set's doing."""
        objects, path = self._objects, _owned_path(field)
        if field.kind == SOURCE:
            return _cause(objects, field.holder)
        manager = manager_of_change(objects.writes(field.holder), path, after)
        if manager == SET_MANAGER and field.holder == objects.stack and (owner := objects.stack_set):
            is_in_template = path[0] == "spec" and len(path) > 1
            in_set = ("spec", "template") if is_in_template else ("spec",)
            return _cause(objects, owner, manager_of_change(objects.writes(owner), in_set, after))
        return _cause(objects, field.holder, manager)


class _Dating(_Inquiry):
    """Where the last event left no trace, as the first release's and a command's do not: what was written since."""

    def __init__(self, objects: StackObjects, now: Trace, since: str) -> None:
        super().__init__(objects)
        self._now, self._since = now, since

    def _of_variable(self, key: str) -> list[Cause]:
        routes = self._now.routes.get(key, [])
        fields = [route[-1] for route in routes if self._is_recent(route[-1])]
        fields = fields or [field for route in routes for field in route if self._is_recent(field)]
        fields = fields or [route[-1] for route in routes if route[-1].kind == SOURCE]
        if fields:
            return list(map(self._blame, fields))
        holders = {field.holder for field in self._now.digests}
        written = [each for each in holders if any(one.time >= self._since for one in self._objects.writes(each))]
        return [_cause(self._objects, written[0])] if len(written) == 1 else []

    def _of_module(self, commit: str | None) -> list[Cause]:
        fields = filter(self._is_recent, _module_fields(self._now))
        return list(map(self._blame, fields)) or _commit_cause(commit)

    def _of_event(self, event: Event) -> list[Cause]:
        return []

    def _is_recent(self, field: Field) -> bool:
        found = last_owner(self._objects.writes(field.holder), _owned_path(field))
        return found is not None and found[0].time >= self._since


class _Comparison(_Inquiry):
    """Of the last event's trace with this one's."""

    def __init__(self, objects: StackObjects, before: Trace, now: Trace, earlier: Sequence[Event]) -> None:
        super().__init__(objects)
        self._before, self._now = before, now
        self._unfinished = list(takewhile(lambda event: event.outcome != Ending.SUCCEEDED, earlier))
        fields = dict.fromkeys([*now.digests, *before.digests])
        self._changed = {field: None for field in fields if before.digests.get(field) != now.digests.get(field)}

    def _of_variable(self, key: str) -> list[Cause]:
        if (pin := Field(*self._objects.stack, ("spec", "pin"))) in self._changed:
            return [self._edit(pin)]
        routes = [*self._now.routes.get(key, []), *self._before.routes.get(key, [])]
        causes = [cause for route in routes for cause in self._of_route(route)]
        return causes or self._told_before(key) or self._of_ranking(routes)

    def _of_module(self, commit: str | None) -> list[Cause]:
        fields = [field for field in _module_fields(self._now) if field in self._changed]
        settings = [field for field in fields if field.kind not in KINDS]
        return list(map(self._edit, settings or fields)) or _commit_cause(commit)

    def _of_event(self, event: Event) -> list[Cause]:
        """A new target, or the approval or correction that lets an earlier version through."""
        is_resumed = any(each.digest == event.digest for each in self._unfinished)
        if (event.changed or event.module_changed) and not is_resumed:
            return []
        return [self._edit(field) for field in self._changed if field.path == ("spec", "targets")]

    def _of_route(self, route: Route) -> list[Cause]:
        """A value that was offered both times has been edited where it stands. Otherwise the way to it has."""
        first, last = route[0], route[-1]
        if first.path == SELECTOR and not self._is_in_both(first):
            return [self._of_admission(first)]
        if self._is_in_both(last):
            return [self._edit(last)] if last in self._changed else []
        field = next(each for each in route if each in self._changed and each.path != SELECTOR)
        if field.path[:2] == ("spec", "varsFrom") and Field(*field.holder, field.path[:2]) not in self._changed:
            return []  # a template in it now names another object
        return [self._edit(field)]

    def _of_admission(self, selector: Field) -> Cause:
        """Of a layer that the stack has come to take, or no longer takes."""
        objects, before, now = self._objects, self._before, self._now
        spec = objects.layer(selector.holder)
        if spec is None:
            return _cause(objects, selector.holder, deleted=True)
        if _selects(spec, before.labels, selector.name in before.layers) != _selects(
            spec, now.labels, selector.name in now.layers
        ):
            is_renamed = (selector.name in before.layers) != (selector.name in now.layers)
            return self._edit(Field(*objects.stack, ("spec", "layers")) if is_renamed else self._label_field(spec))
        if isinstance(spec, ClusterLayerSpec) and spec.namespace_selector:
            both = (before.namespace_labels, now.namespace_labels)
            if len({matches(spec.namespace_selector, each) for each in both if each is not None}) > 1:
                return Cause(kind="Namespace", name=objects.namespace)
        selectors = [name for name in ("selector", "namespaceSelector") if name in objects.spec(selector.holder)]
        if len(selectors) == 1 and selector.name not in now.layers:
            return self._edit(Field(*selector.holder, ("spec", *selectors)))
        whole = Field(*selector.holder, ("spec",))
        return self._blame(whole) if selector in now.digests else self._edit(whole)

    def _label_field(self, spec: LayerSpec) -> Field:
        """The label that the layer asks about and that has changed."""
        selector, stack = spec.selector, self._objects.stack
        asked = [*selector.match_labels, *(each.key for each in selector.match_expressions)] if selector else []
        fields = (Field(*stack, (*LABELS, key)) for key in asked)
        return next((field for field in fields if field in self._changed), Field(*stack, LABELS))

    def _told_before(self, key: str) -> list[Cause]:
        """By a delivery that failed, or that only planned."""
        for event in self._unfinished:
            if causes := [cause for cause in event.causes if key in cause.variables]:
                return causes
        return []

    def _of_ranking(self, routes: Sequence[Route]) -> list[Cause]:
        """No value has changed, but how they are read or which of them wins."""
        holders = {self._objects.stack, *(field.holder for route in routes for field in route)}
        on_the_way = [field for route in routes for field in route if field.path != SELECTOR]
        settings = [Field(*holder, ("spec", name)) for holder in sorted(holders) for name in _RANKING]
        for fields in (filter(self._is_in_both, on_the_way), settings, [Field(*self._objects.stack, LABELS)]):
            if edited := [field for field in fields if field in self._changed]:
                return list(map(self._edit, edited))
        return []

    def _is_in_both(self, field: Field) -> bool:
        return field in self._before.digests and field in self._now.digests

    def _edit(self, field: Field) -> Cause:
        if field.kind in KINDS and self._objects.data(field.holder) is None:
            return _cause(self._objects, field.holder, deleted=True)
        return self._blame(field, self._before.written)


def _selects(spec: LayerSpec, labels: Mapping[str, str], is_named: bool) -> bool:
    if isinstance(spec, ClusterLayerSpec):
        return is_named or takes_stack(spec, labels)
    return is_named or bool(spec.selector and matches(spec.selector, labels))


def _module_fields(trace: Trace) -> Iterator[Field]:
    return (field for field in trace.digests if field.path in (("spec", "module"), ("data",)))


def _commit_cause(commit: str | None) -> list[Cause]:
    return [Cause(kind=SOURCE, name=f"module commit {commit}")] if commit else []
