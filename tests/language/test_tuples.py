"""Our NamedTuple behaves as the standard one."""

from __future__ import annotations

import inspect
import pickle
import typing

import pytest

from varsmith.language import tuples


def define(base):
    class Span(base):
        """A span."""

        start: int
        end: int = 9

        @property
        def length(self):
            return self.end - self.start

    return Span


class Point(tuples.NamedTuple):
    x: int


def test_it_has_the_same_fields_defaults_and_members():
    ours, theirs = define(tuples.NamedTuple), define(typing.NamedTuple)
    for name in ("_fields", "_field_defaults", "__doc__", "__module__", "__match_args__"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert typing.get_type_hints(ours) == typing.get_type_hints(theirs)
    assert ours(2)._replace(end=5).length == 3
    assert repr(ours(2)) == repr(theirs(2))
    assert pickle.loads(pickle.dumps(Point(1))) == Point(1)


def test_it_is_frozen():
    for name in ("x", "other"):
        with pytest.raises(AttributeError):
            setattr(Point(1), name, 2)


def test_classes_of_one_size_keep_their_own_names():
    class Label(tuples.NamedTuple):
        text: str

    assert (Point(x=1).x, Label(text="a").text) == (1, "a")
    assert Label("a")._asdict() == {"text": "a"}
    assert not hasattr(Label("a"), "x")
    for wrong in (lambda: Label(x=1), Label, lambda: Label("a", "b"), lambda: Label("a")._replace(x=1)):
        with pytest.raises(TypeError, match="Label"):
            wrong()


def test_it_has_the_same_signature():
    ours, theirs = (
        inspect.signature(define(base)).parameters.values() for base in (tuples.NamedTuple, typing.NamedTuple)
    )
    assert [(each.name, each.default) for each in ours] == [(each.name, each.default) for each in theirs]
