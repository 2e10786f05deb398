"""Regular expressions that wait for their first use."""

import re

import pytest

from varsmith.language.regexes import lazy_regex


def test_it_matches_with_its_flags_every_time():
    word = lazy_regex("a.c", re.IGNORECASE)
    assert [word.match("-AbC", 1)[0], word.match("abc")[0], word.sub("x", "1abc")] == ["AbC", "abc", "1x"]


def test_nothing_is_compiled_before_then():
    broken = lazy_regex("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.match("")
