"""Writing and reading lose nothing, and no text crashes a reader."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsmith.language.formats.dotenv import read_dotenv
from varsmith.language.formats.generated import write_var_file
from varsmith.language.formats.json import read_json, write_json
from varsmith.language.formats.varfile import read_source_file
from varsmith.language.formats.yaml import read_yaml, write_yaml
from varsmith.language.hcl.evaluate import read_literal, read_tfvars
from varsmith.language.hcl.write import write_value
from varsmith.language.places import NOWHERE, Document
from varsmith.language.problems import VarsmithError
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY
from varsmith.language.values.value import from_plain
from varsmith.model.module.loading import load_inline_module

texts = (
    st.text()
    | st.text('$%{}~"\\\n a')
    | st.sampled_from(["null", "true", "no", "1.30", "1e3", "0123", "for", "<<", "~"])
)
numbers = st.integers(-(10**40), 10**40) | st.builds(
    Decimal.scaleb, st.builds(Decimal, st.integers()), st.integers(-40, 40)
)
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
).map(from_plain)
TOKENS = [
    *'[]{}(),.=:?"\\\n\r\t !<>-+*/%&|~#$',
    *(
        "${",
        "%{",
        "<<E\n",
        "<<-E\n",
        "\nE\n",
        "for ",
        " in ",
        "if ",
        "endif",
        "endfor",
        "else",
        "=>",
        "...",
        "/*",
        "*/",
    ),
    *(
        "x",
        "1",
        "1e9",
        "null",
        "true",
        "x = ",
        'variable "x" {\n',
        "type = ",
        "default = ",
        "object(",
        "optional(",
        "é",
    ),
    *("&a ", "*a", "<<: ", "- ", ": ", "---\n", "!", "'", "export "),
]
soup = st.lists(st.sampled_from(TOKENS), max_size=25).map("".join)


@given(values, st.sampled_from([None, ""]))
def test_hcl_round_trip(value, indent):
    assert read_literal(write_value(value, indent), NOWHERE).same(value)


@given(values, st.sampled_from([None, ""]))
def test_json_round_trip_and_agreement_with_the_standard_parser(value, indent):
    text = write_json(value, indent)
    assert read_json(Document(text)).same(value)
    assert from_plain(json.loads(text, parse_float=Decimal)).same(value)


@given(values)
def test_yaml_round_trip_needs_no_quoting_afterwards(value):
    (read,) = read_yaml(Document(write_yaml({"x": value})))
    assert read.data["x"].same(value)
    assert convert(read, ANY)[1] == []


@given(values, st.sampled_from(["a.tfvars", "a.tfvars.json"]))
def test_generated_files_read_back(value, name):
    text = write_var_file({"x": value}, as_json=name.endswith("json"), owner="default/app", sensitive=["x"])
    (read,) = read_source_file(Document(text), name).values()
    assert read.same(value)


READERS = {
    "tfvars": lambda text: read_tfvars(Document(f"x = {text}")),
    "module": lambda text: load_inline_module({"main.tf": text}, "tofu", "", NOWHERE),
    "json": lambda text: read_json(Document(text)),
    "yaml": lambda text: read_yaml(Document(text)),
    "env": lambda text: read_dotenv(Document(text)),
}


@pytest.mark.parametrize("reader", READERS)
@settings(max_examples=400)
@given(soup | st.text())
def test_any_text_is_read_or_refused_with_a_place(reader, text):
    try:
        READERS[reader](text)
    except VarsmithError as cause:
        assert all(problem.location.line for problem in cause.problems)
