"""Templates in settings, rendered for one stack. Most need only its labels; a few may wait for its values."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar, cast

from varsmith.language.functions.reader import NoFiles
from varsmith.language.functions.templates import Input, Template
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.manifest.inheritance import inherited, overridden_texts
from varsmith.model.manifest.schema import LevelSpec
from varsmith.model.manifest.scope import StackScope, Variables
from varsmith.model.manifest.templates import LATE_SETTINGS

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level, Stack

_S = TypeVar("_S", bound=LevelSpec)
_NEEDS_VALUES = "setting-needs-var"
_ENGINE = "tofu"  # a project is read before an engine is chosen, and this one has the most functions
_NO_FILES = NoFiles("A setting that says where values come from is rendered before any file is read.")


class _NotYet:
    def read(self, name: str, by: Template) -> Input | None:
        raise failure(_NEEDS_VALUES, "a setting that says where values come from cannot depend on var", by.where)

    def names(self) -> Iterable[str]:
        return [""]  # so that `var` as a whole is not taken for empty


def early_scope(stack: Stack, levels: Sequence[Level]) -> StackScope:
    return StackScope(stack, levels, _ENGINE, lambda _: _NO_FILES)


def stack_rendered(stack: Stack, levels_of: Callable[[Stack], Sequence[Level]]) -> Stack:
    """`layers` comes first, with the locals of the layers that select the stack, since it brings in others."""
    written = stack.spec.written
    unnamed = stack._replace(spec=written.replaced(layers=[]))
    named = rendered(written, early_scope(stack, levels_of(unnamed)), only="layers") if written.layers else written
    spec = rendered(written, early_scope(stack, levels_of(stack._replace(spec=named))))
    if spec.layers != named.layers:
        raise failure("cycle", "`layers` reads a local that one of those layers changes", written.at("layers"))
    return stack._replace(spec=spec)


def layers_rendered(stack: Stack, levels: Sequence[Level]) -> list[Level]:
    scope = early_scope(stack, levels)
    unused = set(overridden_texts(levels))
    return [each._replace(spec=rendered(each.spec, scope, unused=unused)) if each.is_layer else each for each in levels]


def with_values_known(
    stack: Stack, levels: Sequence[Level], scope: StackScope, variables: Variables
) -> tuple[Stack, list[Level]]:
    """The stack and its levels, once the settings that waited for its values are rendered."""
    unused = set(overridden_texts(levels))
    levels = [
        level._replace(spec=rendered(level.spec, scope, variables, unused=unused)) if level.spec.waiting else level
        for level in levels
    ]
    return stack._replace(spec=inherited(levels, stack.spec.from_files)), levels


def rendered(
    spec: _S,
    scope: StackScope,
    variables: Variables | None = None,
    *,
    only: str | None = None,
    unused: Container[Value] = (),
) -> _S:
    """The spec with its settings rendered, or `only` one field's. With no `variables`, those that need them wait."""
    if not (spec.templates and spec.templates.settings):
        return spec
    results, problems = {}, list[Problem]()
    for text, (field, template) in spec.templates.settings.items():
        try:
            if only in (None, field) and text not in unused:
                results[text] = _usable(scope.compute(template, variables or _NotYet()).value)
        except VarsmithError as cause:
            if variables is None and field in LATE_SETTINGS and cause.code in (_NEEDS_VALUES, "no-files"):
                continue
            if cause.code != _NEEDS_VALUES:
                problems += cause.problems
            else:
                hint = "Use a label, or a local that reads no variable."
                problems.append(cause.problems[0]._replace(location=text.where, hint=hint))
    if problems:
        raise VarsmithError(*problems)
    return cast(_S, spec.templates.rendered(results))


def _usable(result: Value) -> Value:
    if result.holds_sensitive:
        hint = "Settings are shown and stored in the clear. Pass a secret in an entry of `variables`."
        raise failure("sensitive-setting", "a setting cannot be made from a sensitive value", result.where, hint)
    if unknown := result.first_unknown():
        raise failure("unknown-setting", f"this setting is {unknown.reason}", result.where)
    return result
