"""One notation for flags, manifests and `timeadd`."""

import pytest

from varsmith.language.durations import GO_UNITS, read_nanoseconds, read_seconds


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("90", 90),
        ("0.5", 0.5),
        ("0.1s", 0.1),
        ("250ms", 0.25),
        ("1h30m", 5400),
        ("7d", 604800),
        ("2w", 1209600),
    ],
)
def test_durations(text, seconds):
    assert read_seconds(text) == seconds


@pytest.mark.parametrize(
    "text", ["", ".", "s", "-1s", "+1s", "1h30", "1 h", "1y", "1e3", "1.2.3", "\u0663s", "9" * 5000]
)
def test_what_is_no_duration(text):
    assert read_seconds(text) is None


def test_the_engines_have_no_days():
    assert (read_nanoseconds("-1.5h", GO_UNITS), read_nanoseconds("1d", GO_UNITS)) == (-5400 * 10**9, None)
