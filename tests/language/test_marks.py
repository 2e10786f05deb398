"""Sensitive and unknown travel with a value."""

import pytest

from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_value
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY, NUMBER, STRING, Member, Type
from varsmith.language.values.value import Value, from_plain, merge

SECRET = Value("hunter2").as_sensitive()
LATER = Value.unknown_of(ANY, "known after network is applied")
ELSEWHERE = Location(label="elsewhere")


@pytest.mark.parametrize("value", [SECRET, LATER, LATER.as_sensitive()])
def test_marks_survive_a_copy(value):
    nested = from_plain({"a": [value]}).relocated(ELSEWHERE).find(["a", 0])
    for copy in (value.keyed(ELSEWHERE), value.at(ELSEWHERE), nested, convert(value, STRING)[0]):
        assert (copy.sensitive, copy.unknown, copy.reason) == (value.sensitive, value.unknown, value.reason)


def test_a_part_has_the_marks_of_what_holds_it():
    value = from_plain({"a": {"b": 1}, "c": SECRET})
    assert (value.sensitive, value.holds_sensitive, value.find(["a"]).holds_sensitive) == (False, True, False)
    assert value.as_sensitive().find(["a", "b"]).sensitive
    assert LATER.as_sensitive().find(["a", 0]).sensitive
    later = Value.unknown_of(Type("object", None, (Member("id", NUMBER),)), "later")
    assert (later.find(["id"]).unknown, later.find(["id"]).type, later.find(["other"])) == (True, NUMBER, None)


def test_merging_keeps_marks():
    plain, secret = from_plain({"a": 1}), from_plain({"b": 2}).as_sensitive()
    assert merge(secret, plain).sensitive
    assert merge(plain, secret).sensitive
    assert not merge(secret, Value("replaced")).sensitive
    assert merge(LATER, plain).unknown
    assert merge(secret, LATER).sensitive
    assert merge(LATER, Value("replaced")).data == "replaced"


def test_a_set_takes_the_marks_of_its_elements():
    assert convert(from_plain([SECRET, "hunter2"]), Type("set", STRING))[0].sensitive
    assert convert(from_plain([LATER, "a"]), Type("set", STRING))[0].unknown
    assert convert(from_plain([LATER, "a"]), Type("list", STRING))[0].masked().plain() == [f"({LATER.reason})", "a"]


def test_a_finding_within_a_sensitive_value_is_sensitive():
    _, (finding,) = convert(from_plain({"key": "x"}).as_sensitive(), Type("map", NUMBER))
    assert finding.value.sensitive


def test_an_unknown_takes_no_default_and_must_be_able_to_fit():
    wanted = Type("object", None, (Member("a", STRING, optional=True, default=Value("x")),))
    assert convert(from_plain({"a": LATER}), wanted)[0].holds_unknown
    assert convert(Value.unknown_of(STRING, "later"), wanted)[0] is None


@pytest.mark.parametrize("write", [write_json, write_value, Value.plain])
def test_an_unknown_is_never_written_as_null(write):
    with pytest.raises(VarsmithError, match="known after network"):
        write(from_plain({"a": [LATER]}))


def test_masking_and_writing():
    value = from_plain({"a": SECRET, "b": 1})
    assert value.masked().plain() == {"a": "(sensitive)", "b": 1}
    assert write_json(value) == write_json(value.revealed()) == '{"a":"hunter2","b":1}'
    assert not value.revealed().holds_sensitive
