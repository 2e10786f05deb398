"""Regular expressions that wait for their first use."""

import re
import sys

import pytest

from varsmith.language.regexes import import_with_lazy_regexes, lazy_regex


def test_it_matches_with_its_flags_every_time():
    word = lazy_regex("a.c", re.IGNORECASE)
    assert [word.match("-AbC", 1)[0], word.match("abc")[0], word.sub("x", "1abc")] == ["AbC", "abc", "1x"]


def test_nothing_is_compiled_before_then():
    broken = lazy_regex("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.match("")


def test_a_librarys_patterns_can_wait_too(tmp_path, monkeypatch):
    (tmp_path / "patterned.py").write_text('import re\nBROKEN, WORD = re.compile("("), re.compile("a", re.I)\n')
    monkeypatch.syspath_prepend(tmp_path)
    import_with_lazy_regexes("patterned")
    assert sys.modules.pop("patterned").WORD.match("A")
    assert isinstance(re.compile("b"), re.Pattern)
