"""The fields of the schema's parts, and what may be written in each.

A field's annotation is evaluated when a manifest first writes that field. Evaluating them all would take longer than
reading a small project.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, cached_property
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin, get_type_hints

from varsmith.language.tuples import NamedTuple

_NO_DEFAULT: Any = object()


class Doc(NamedTuple):
    description: str = ""
    pattern: str | None = None
    is_digest: bool = False


def doc(description: str, pattern: str | None = None) -> Doc:
    return Doc(description, pattern)


def digest_field(description: str, pattern: str) -> Doc:
    """Text that needs no quotes even where it looks like a number."""
    return Doc(description, pattern, is_digest=True)


class Form(NamedTuple):
    """An annotation, taken apart."""

    type: Any  # str, int, bool, list, dict, NoneType, Value, a part's class, Literal or Union
    inner: tuple[Form, ...] = ()  # of a list's items, a map's keys and values, or a union's alternatives
    choices: tuple[Any, ...] = ()  # a Literal's
    doc: Doc = Doc()

    @property
    def alternatives(self) -> list[Form]:
        """A union's, without None."""
        return [each for each in self.inner if each.type is not NoneType]


def form_of(annotation: Any, told: Doc = Doc()) -> Form:  # noqa: B008 - it is frozen
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        for each in arguments[1:]:
            if isinstance(each, Doc):
                told = Doc(each.description, each.pattern or told.pattern, each.is_digest or told.is_digest)
        return form_of(arguments[0], told)
    if origin is Literal:
        return Form(Literal, choices=tuple(sorted(arguments, key=str)), doc=told)
    if origin in (Union, UnionType):
        for_text = told if told.pattern else Doc()
        return Form(Union, tuple(form_of(each, for_text) for each in arguments), doc=told)
    return Form(origin or annotation, tuple(map(form_of, arguments)), doc=told)


class _Declared:
    """What `field` leaves in the class. A part that was not given the field gets its default from here."""

    def __init__(self, name: str | None, default: object, default_factory: Callable[[], object] | None) -> None:
        self.name, self.default = name, default
        self.default_factory = default.copy if isinstance(default, list | dict) else default_factory

    def __set_name__(self, part: type, attribute: str) -> None:
        self._attribute = attribute

    def __get__(self, part: object, owner: type) -> object:
        if part is None:
            return self
        if self.default_factory:
            return vars(part).setdefault(self._attribute, self.default_factory())
        return self.default


def field(
    *, name: str | None = None, default: object = _NO_DEFAULT, default_factory: Callable[[], object] | None = None
) -> Any:
    """For a field that is written under another `name`, or whose default each part must have for itself."""
    return _Declared(name, default, default_factory)


def unshare_defaults(part: type) -> None:
    """A list or a map that is a field's default is copied for each part that reads it."""
    for attribute, annotation in part.__annotations__.items():
        if isinstance(default := vars(part).get(attribute), list | dict) and not _is_class_variable(annotation):
            declared = _Declared(None, default, None)
            declared.__set_name__(part, attribute)
            setattr(part, attribute, declared)


class Field:
    def __init__(self, owner: type, attribute: str) -> None:
        declared = getattr(owner, attribute, _NO_DEFAULT)
        if not isinstance(declared, _Declared):
            declared = _Declared(None, declared, None)
        self._owner, self.attribute = owner, attribute
        self.name = declared.name or _camel_case(attribute)
        self.label = f'"{self.name}"'  # for a message
        self.default = declared.default
        self.has_fixed_default = declared.default is not _NO_DEFAULT
        self.is_required = not (self.has_fixed_default or declared.default_factory)

    @cached_property
    def annotation(self) -> Any:
        owner, attribute = self._owner, self.attribute
        alone = SimpleNamespace(__annotations__={attribute: owner.__annotations__[attribute]})
        names = vars(sys.modules[owner.__module__])
        return get_type_hints(alone, dict(vars(owner)), names, include_extras=True)[attribute]

    @cached_property
    def form(self) -> Form:
        return form_of(self.annotation)

    @cached_property
    def form_if_given(self) -> Form:
        """Without its None."""
        alternatives = self.form.alternatives if self.form.type is Union else []
        return alternatives[0] if len(alternatives) == 1 else self.form


def _fields_of(part: type) -> dict[str, Field]:
    """By the name under which each is written. A class's own come before those that it inherits."""
    owners: dict[str, type] = {}
    for owner in part.__mro__[:-1]:
        for attribute, annotation in owner.__annotations__.items():
            if not _is_class_variable(annotation):
                owners.setdefault(attribute, owner)
    fields = (Field(owner, attribute) for attribute, owner in owners.items())
    return {each.name: each for each in fields}


fields_of: Callable[[type], dict[str, Field]] = cache(_fields_of)


def _is_class_variable(annotation: object) -> bool:
    if isinstance(annotation, str):
        return annotation.partition("[")[0].endswith("ClassVar")
    return ClassVar in (annotation, get_origin(annotation))


def _camel_case(attribute: str) -> str:
    first, *others = attribute.strip("_").split("_")
    return first + "".join(map(str.title, others))
