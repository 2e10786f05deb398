"""Edits of each format: the exact text that results."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from tests.servers.programs import require
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import from_plain
from varsmith.model.edits.editor import Editor
from varsmith.model.edits.embedded import as_text
from varsmith.model.edits.formats import MANIFEST, syntax_of
from varsmith.model.files.writing import Rewrite, write_together

GONE = object()
AWKWARD = [
    *("1.30", "no", "y", "~", "null", "007", "0x1F", "1e3", "12:30", "2024-01-01", "", " a ", "${x}", "$${x}", "%{if}"),
    *("a\nb", "a\nb\n", "a\n\n", "\n a", "a\r\nb", "it's", 'say "hi"', "a\\nb", "a # b", "a: b", "- a", "*a", "[a, b]"),
    *("é 日本 🙂", "\t", "\x1b", "\u2028", "\x85", "$(id) `id`", "EOT\n", "---", "a,b", "long " * 60 + "end"),
]


def edited(name, text, path, value):
    editor = Editor(MANIFEST if name == "manifest" else syntax_of(name))
    return editor.remove(text, path) if value is GONE else editor.put(text, path, from_plain(value))


@pytest.mark.parametrize(
    ("name", "before", "path", "value", "after"),
    [
        (".tfvars", 'a="x"   // why\nbb  = 2\n', ["a"], "y", 'a="y"   // why\nbb  = 2\n'),
        (".tfvars", 'a  = "x" # one\nbb = 2   # two\n', ["a"], "xyz", 'a  = "xyz" # one\nbb = 2     # two\n'),
        (".tfvars", "a = 1\n", ["long"], 2, "a    = 1\nlong = 2\n"),
        (".tfvars", "a    = 1\nlong = 2\n", ["long"], GONE, "a = 1\n"),
        (".tfvars", "\ufeffa = 1\r\nb = 2", ["c"], 3, "\ufeffa = 1\r\nb = 2\r\nc = 3"),
        (".tfvars", "a = 1\r\nb = 2\nc = 3\r\n", ["b"], 4, "a = 1\r\nb = 4\nc = 3\r\n"),
        (".tfvars", "a = (1 + 2) # sum\n", ["a"], 4, "a = 4 # sum\n"),
        (".tfvars", "a = [for n in [1, 2] : n]\n", ["a", 0], 5, "a = [5, 2]\n"),
        (".tfvars", "a = [[1], [2]][0] # c\nb = {}\n", ["a", 0], 5, "a = [5] # c\nb = {}\n"),
        (".tfvars", "a = <<-EOT\n  one\nEOT\n", ["a"], "${x}\n b\n", "a = <<-EOT\n  $${x}\n   b\nEOT\n"),
        (".tfvars", "a = <<EOT\none\nEOT\n", ["a"], "EOT\n", 'a = "EOT\\n"\n'),
        (".tfvars", "m = { a = 1 }\n", ["m", "b.c"], 2, 'm = { a = 1, "b.c" = 2 }\n'),
        (".tfvars", "m = {}\n", ["m", "a", "b"], 2, "m = { a = { b = 2 } }\n"),
        (".tfvars", "m = { a = 1, a = 2, b = 3 }\n", ["m", "a"], GONE, "m = { b = 3 }\n"),
        (".tfvars", "m = {\n  a = 1 # one\n}\n", ["m"], {"a": 1, "bb": 2}, "m = {\n  a  = 1 # one\n  bb = 2\n}\n"),
        (".tfvars", "l = [\n  1, # a\n  2, # b\n  3  # c\n]\n", ["l"], [2], "l = [\n  2 # b\n]\n"),
        (".tfvars", "l = [\n  1,\n]\n", ["l"], [0, 1, 2], "l = [\n  0,\n  1,\n  2,\n]\n"),
        (".tfvars", "", ["a"], 1, "a = 1\n"),
        (".json", '{\n\t"a": 1\n}\n', ["b"], [1], '{\n\t"a": 1,\n\t"b": [\n\t\t1\n\t]\n}\n'),
        (".json", '{\n  "a": 1.50,\n  "b": 2\n}', ["b"], GONE, '{\n  "a": 1.50\n}'),
        (".json", '{"a":1,"b":2}', ["c"], "é", '{"a":1,"b":2,"c":"é"}'),
        (".json", '{"a": 1}', ["a"], GONE, "{}"),
        (".json", "", ["a"], 1, '{\n  "a": 1\n}\n'),
        (".yaml", "a:   x   # why\n", ["a"], "z", "a:   z   # why\n"),
        (".yaml", 'a: "1.30"\n', ["a"], "latest", 'a: "latest"\n'),
        (".yaml", "a: 'x'\n", ["a"], "it's", "a: 'it''s'\n"),
        (".yaml", "a: x\n", ["a"], "no", "a: 'no'\n"),
        (".yaml", "a: Yes\n", ["a"], False, "a: No\n"),
        (".yaml", "a: # none\nb: 1\n", ["a"], 2, "a: 2 # none\nb: 1\n"),
        (".yaml", "a: !!str 1.30\n", ["a"], 2, "a: 2\n"),
        (".yaml", "a: | # c\n    one\n\nb: 1\n", ["a"], "x\ny", "a: |- # c\n    x\n    y\n\nb: 1\n"),
        (".yaml", "a: >\n  one\n  two\nb: 1\n", ["a"], "x\ny\n", "a: |\n  x\n  y\nb: 1\n"),
        (".yaml", "a: |\n  one\n", ["b"], "1.30", 'a: |\n  one\nb: "1.30"\n'),
        (".yaml", "l:\n- 1 # a\n- 2\nz: 1\n", ["l"], [0, 1], "l:\n- 0\n- 1 # a\nz: 1\n"),
        (".yaml", "l:\n- 1 # a\n- 2\n", ["l"], [2, 2], "l:\n- 2 # a\n- 2\n"),
        (".yaml", "l: # c\n  - 1\nz: 1\n", ["l", 0], GONE, "l: [] # c\nz: 1\n"),
        (".yaml", "l:\n  - a: 1\n    b: 2\n", ["l", 0, "a"], GONE, "l:\n  - b: 2\n"),
        (".yaml", "m:\n  a: 1\nz: 1\n", ["m"], "x", "m: x\nz: 1\n"),
        (".yaml", "m: {a: x}\n", ["m", "a"], "p, q", "m: {a: 'p, q'}\n"),
        (".yaml", "a: &v 1\nb: *v\n", ["b"], 2, "a: &v 1\nb: 2\n"),
        (".yaml", "a: &v 1\nb: *v\nc: *v\n", ["a"], 2, "a: 2\nb: &v 1\nc: *v\n"),
        (".yaml", "a: &v\n  x: 1\nb: *v\n", ["a"], GONE, "b: &v {x: 1}\n"),
        (".yaml", "a: &v {x: 1}\nb:\n  <<: *v\n", ["b", "x"], 2, "a: &v {x: 1}\nb:\n  <<: *v\n  x: 2\n"),
        (".yaml", "a: &v {x: 1, z: 2}\nb:\n  <<: *v\n", ["b", "x"], GONE, "a: &v {x: 1, z: 2}\nb: {z: 2}\n"),
        (".yaml", "# only this\n", ["a"], {"b": [1]}, "# only this\na:\n  b: [1]\n"),
        (".yaml", "é🙂: 1\nb: 2\n", ["b"], 3, "é🙂: 1\nb: 3\n"),
        ("manifest", "---\n---\na: 1\n# next\n---\nb: 2\n", [0, "c"], 3, "---\n---\na: 1\nc: 3\n# next\n---\nb: 2\n"),
        (".env", "export A=x # why\n", ["A"], "a b", "export A='a b' # why\n"),
        (".env", 'A="x"\n', ["A"], "$y\n", 'A="\\$y\\n"\n'),
        (".env", "export A=x\r\n", ["B"], "1", "export A=x\r\nexport B=1\r\n"),
        (".env", "A=\nB='x\ny'\nC=1\n", ["B"], GONE, "A=\nC=1\n"),
    ],
)
def test_only_the_value_changes(name, before, path, value, after):
    assert edited(name, before, path, value) == after


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".tfvars", 'a = "x"\nz = 1\n'),
        (".tfvars", "a = <<-EOT\n  x\n  EOT\nz = 1\n"),
        (".json", '{"a": "x", "z": 1}'),
        *((".yaml", f"a: {old}\nz: 1\n") for old in ("x", "'x'", '"x"', "|\n  x", ">-\n  x", "")),
        (".yaml", "{a: x, z: 1}"),
        (".yaml", "z: 1\r\na: |\r\n  x"),
        *((".env", f"a={old}\nz=1\n") for old in ("x", "'x'", '"x"', "")),
    ],
)
def test_text_stays_text(name, text):
    editor = Editor(syntax_of(name))
    for key in ("a", "new")[: 1 if text.endswith("x") else 2]:
        for value in AWKWARD:
            read = editor.read(editor.put(text, [key], from_plain(value))).plain()
            assert read == editor.read(text).plain() | {key: value}


@pytest.mark.parametrize(
    ("name", "before", "path", "after"),
    [
        (".tfvars", "a = 1 # c\nb = 2\n", ["a"], "new = 1 # c\nb   = 2\n"),
        (".json", '{"a" : 1}', ["a"], '{"new" : 1}'),
        (".yaml", "'a': &v 1\nb: *v\n", ["a"], "'new': &v 1\nb: *v\n"),
        (".yaml", "m: &v {a: 1}\nn: *v\n", ["n", "a"], "m: &v {new: 1}\nn: *v\n"),
        (".env", "export a = 1\n", ["a"], "export new = 1\n"),
    ],
)
def test_a_key_is_renamed_in_its_place(name, before, path, after):
    assert Editor(syntax_of(name)).rename(before, path, "new") == after


def test_a_map_in_text_keeps_its_own_syntax():
    value = from_plain({"a": 2})
    assert as_text(value, '{ "a": 1 }\n') == '{ "a": 2 }\n'
    assert as_text(value, "{\n  a = 1 # why\n}") == "{\n  a = 2 # why\n}"
    assert as_text(value, "") == '{"a":2}'


FORMATTED = """\
# head
name  = "é" # one
count = 2   # two
tags = {
  a     = "b" // three
  "c/d" = 1
  in    = { x = 1 }
  deep = {
    k = [1, 2]
  }
}
text = <<EOT
a = b # not a comment
EOT
last = true
rules = [{
  port = 1
}]
"""


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["name"], "a much longer name"),
        (["count"], {"a": 1, "long": {"b": 2, "cc": [{"d": 1, "eee": 2}]}}),
        (["tags"], None),
        (["tags", "much_longer"], 1),
        (["tags", "c/d"], GONE),
        (["tags", "in", "y"], [1]),
        (["tags", "deep"], GONE),
        (["text"], "one line"),
        (["rules", 0, "protocol"], "tcp"),
        (["rules", 1], {"port": 2}),
        (["appended_at_the_end"], ["x" * 40, "y" * 40]),
    ],
)
def test_a_formatted_file_stays_as_the_engine_would_format_it(path, value):
    def formatted(text):
        return subprocess.run(
            [require("tofu"), "fmt", "-"], input=text, text=True, capture_output=True, check=True
        ).stdout

    after = edited(".tfvars", FORMATTED, path, value)
    assert after != FORMATTED
    assert formatted(after) == after


def _three_files(folder):
    (folder / "a").write_bytes(b"1")
    (folder / "b").write_bytes(b"2")
    (folder / "a").chmod(0o640)
    return [Rewrite(folder / "a", b"1", b"x"), Rewrite(folder / "c", None, b"z"), Rewrite(folder / "b", b"2", None)]


def _contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_files_are_written_together_and_keep_their_permissions(tmp_path):
    write_together(_three_files(tmp_path), tmp_path)
    assert _contents(tmp_path) == {"a": b"x", "c": b"z"}
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name", ["b", "c"])
def test_nothing_is_written_if_a_file_changed_meanwhile(tmp_path, name):
    rewrites = _three_files(tmp_path)
    (tmp_path / name).write_bytes(b"theirs")
    with pytest.raises(VarsmithError, match="changed meanwhile"):
        write_together(rewrites, tmp_path)
    assert _contents(tmp_path) == {"a": b"1", "b": b"2", name: b"theirs"}


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_write_that_fails_half_way_is_undone(tmp_path, monkeypatch, fault):
    rewrites, replace = _three_files(tmp_path), os.replace

    def fail_on_the_second(source, destination):
        if str(destination).endswith("c"):
            raise fault
        replace(source, destination)

    monkeypatch.setattr("pathlib.Path.replace", fail_on_the_second)
    with pytest.raises((VarsmithError, KeyboardInterrupt)):
        write_together(rewrites, tmp_path)
    assert _contents(tmp_path) == {"a": b"1", "b": b"2"}


def test_more_files_are_written_than_a_process_may_hold_open(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = len(list(Path("/dev/fd").iterdir())) + 30
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, limits[1]))
    try:
        write_together([Rewrite(tmp_path / str(number), None, b"x") for number in range(allowed)], tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(_contents(tmp_path)) == allowed
