"""A part's fields, as its annotations declare them."""

from types import NoneType
from typing import Annotated, ClassVar, Literal, Optional, Union

import pytest

from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value, from_plain
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.fields import Doc, Form, doc, field, fields_of, form_of
from varsmith.model.manifest.written import as_written
from varsmith.providers.catalog import KINDS

Word = Annotated[str, doc("A word.", "^[a-z]+$")]


class Server(Part):
    retries: ClassVar[int] = 3
    host_name: Word
    port: int = 80
    aliases: list[str] = []


class Mirror(Server, kw_only=True):
    """As a plug-in may write it, with annotations that are not text."""

    fallback: Optional["Mirror"] = None
    by_region: dict[str, list["Mirror"]] = field(default={}, name="in")
    anything: Value = field(default_factory=lambda: Value(None))
    zone: Annotated[str | None, doc("A zone.", "^[a-z]$")] = None
    port: int = 443


def test_own_fields_come_first_under_their_written_names():
    fields = fields_of(Mirror)
    assert list(fields) == ["fallback", "in", "anything", "zone", "port", "hostName", "aliases"]
    assert [name for name, each in fields.items() if each.is_required] == ["hostName"]
    assert (fields["port"].default, fields_of(Server)["port"].default) == (443, 80)


@pytest.mark.parametrize(
    ("annotation", "form"),
    [
        (list[int], Form(list, (Form(int),))),
        (Literal["b", "a"], Form(Literal, choices=("a", "b"))),
        (Server | None, Form(Union, (Form(Server), Form(NoneType)))),
        (Annotated[Word, doc("Another text.")], Form(str, doc=Doc("Another text.", "^[a-z]+$"))),
        (Annotated[int, "not ours"], Form(int)),
    ],
)
def test_an_annotation_is_taken_apart(annotation, form):
    assert form_of(annotation) == form


def test_a_part_is_written_as_it_was_read():
    written = {"hostName": "a", "anything": [1], "in": {"eu": [{"hostName": "b", "port": 80, "anything": None}]}}
    mirror = decode(from_plain(written), Mirror, KINDS)
    assert (mirror.port, mirror.fallback, mirror.by_region["eu"][0].port) == (443, None, 80)
    assert as_written(mirror) == written


def test_a_pattern_on_an_optional_field_holds_for_its_text():
    with pytest.raises(VarsmithError) as refusal:
        decode(from_plain({"hostName": "a", "zone": "long"}), Mirror, KINDS)
    assert [each.hint for each in refusal.value.problems] == ["A zone. It must match ^[a-z]$"]


def test_a_made_default_belongs_to_one_part_and_stays():
    one, other = Mirror(host_name="a"), Mirror(host_name="a")
    assert one.anything is one.anything
    assert one.anything is not other.anything
    one.aliases.append("b")
    one.by_region["eu"] = []
    assert (one.aliases, other.aliases, other.by_region) == (["b"], [], {})


def test_a_copy_keeps_its_place_and_leaves_the_original_alone():
    server = decode(from_plain({"hostName": "a"}), Server, KINDS)
    copy = server.replaced(port=1)
    assert (server.port, repr(copy)) == (80, "Server(host_name='a', port=1, aliases=[])")
    assert copy.node is server.node
