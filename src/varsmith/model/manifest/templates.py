"""The templates in one layer or stack, compiled when it is read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

from varsmith.language.functions.templates import Template, compile_template
from varsmith.language.problems import Problem, VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.model.manifest.schema import LevelSpec

ROOTS = frozenset({"var", "local", "label", "stack"})
# The fields of a spec whose text may be a template. The first say where values come from, or when.
EARLY_SETTINGS = ("module", "layers", "varsFrom", "backendType", "backendFiles", "dependsOn")
LATE_SETTINGS = ("targets", "workspace", "backendConfig")  # these may wait for the stack's values
_HOLD_VALUE_FROM = ("vars", "variables", "taskOptions")
_WITH_SETTINGS = frozenset({*EARLY_SETTINGS, *LATE_SETTINGS, *_HOLD_VALUE_FROM})

# Decodes one field of the spec again, and gives its attribute's name too. The set holds text that is still a template.
FieldDecoder = Callable[[str, Value, Set[Value]], tuple[str, Any]]


class Setting(NamedTuple):
    field: str  # of the spec
    template: Template


def refers_to_root(text: Value) -> Template | None:
    """A setting's text is a template only if it parses as one and refers to a root. Any other stays as it is."""
    if not isinstance(text.data, str) or ("${" not in text.data and "%{" not in text.data):
        return None
    try:
        template = compile_template(text)
    except VarsmithError:
        return None
    return template if template.roots & ROOTS else None


def texts_in(value: Value) -> Iterator[Value]:
    if isinstance(value.data, str):
        yield value
    for part in value.parts:
        yield from texts_in(part)


def literal_templates(spec: LevelSpec) -> Iterator[tuple[str, Value]]:
    """Text in a plain value that was probably meant to be computed, with its variable's name."""
    plain = [*((entry.name, entry.value) for entry in spec.vars), *spec.values.items()]
    entries = (entry for group in spec.variables for entry in group.env)
    plain += [(entry.name, Value(entry.value, entry.at("value"))) for entry in entries]
    return ((name, text) for name, value in plain for text in texts_in(value) if refers_to_root(text))


def find_settings(spec: Value) -> dict[Value, Setting]:
    """By the text that holds each."""
    regions = [(field, spec.find([field])) for field in (*LATE_SETTINGS, *EARLY_SETTINGS)]
    regions += [(field, found) for field in _HOLD_VALUE_FROM for found in _value_froms(spec.find([field]))]
    texts = ((field, text) for field, region in regions if region for text in texts_in(region))
    return {text: Setting(field, template) for field, text in texts if (template := refers_to_root(text))}


def _value_froms(entries: Value | None) -> Iterator[Value]:
    for entry in entries.parts if entries else ():
        if found := entry.find(["valueFrom"]):
            yield found
        yield from _value_froms(entry.find(["env"]))


class Templates:
    """A spec's rendered copies share this with it."""

    def __init__(self, written: LevelSpec, settings: Mapping[Value, Setting], decode_field: FieldDecoder) -> None:
        self.written = written
        self.settings = settings
        self._decode_field = decode_field
        self._rendered: dict[Hashable, LevelSpec] = {}
        self.computed = _compile_all(written)  # by the value that is written
        every = [*self.computed.values(), *(setting.template for setting in settings.values())]
        self.variables = frozenset(name for each in every for root, name in each.references if root == "var")

    def rendered(self, results: Mapping[Value, Value]) -> LevelSpec:
        """The spec with these results in place of their templates. Stacks with the same results share one."""
        key = tuple((text, result.identity(), result.spelling) for text, result in results.items())
        if key not in self._rendered:
            self._rendered[key] = self._with(results)
        return self._rendered[key]

    def _with(self, results: Mapping[Value, Value]) -> LevelSpec:
        node, waiting = self.written.node, frozenset(self.settings.keys() - results.keys())
        assert isinstance(node.data, dict)
        fields = {field: _replaced(value, results) for field, value in node.data.items() if field in _WITH_SETTINGS}
        changed = {field: value for field, value in fields.items() if value is not node.data[field]}
        spec = self.written.replaced(**dict(self._decode_field(*each, waiting) for each in changed.items()))
        spec.__dict__.update(node=Value(node.data | changed, node.where), waiting=waiting)
        return spec


def _replaced(value: Value, results: Mapping[Value, Value]) -> Value:
    """What holds no template stays the very same value."""
    if value in results:
        return results[value].relocated(value.where).keyed(value.key)
    parts = [_replaced(part, results) for part in value.parts]
    if all(new is old for new, old in zip(parts, value.parts, strict=True)):
        return value
    data = dict(zip(value.data, parts, strict=True)) if isinstance(value.data, dict) else parts
    return Value(data, value.where, key=value.key)


def _compile_all(spec: LevelSpec) -> dict[Value, Template]:
    entries: Sequence[Any] = [*spec.vars, *(entry for group in spec.variables for entry in group.env)]
    sources = [(source, False) for source in (*spec.computed.values(), *spec.locals.values())]
    sources += [(entry.node.data["computed"], entry.sensitive) for entry in entries if entry.computed is not None]
    compiled, problems = {}, list[Problem]()
    for source, sensitive in sources:
        try:
            compiled[source] = compile_template(source.as_sensitive(sensitive))
        except VarsmithError as cause:
            problems += cause.problems
    if problems:
        raise VarsmithError(*problems)
    return compiled
