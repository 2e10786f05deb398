"""Our NamedTuple behaves as the standard one."""

from __future__ import annotations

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
