import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from varsmith.core.tasks.masking import Masker

KEY = "-----BEGIN KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n-----END KEY-----\n"


def masked(secrets, *chunks):
    masker = Masker(secrets)
    return b"".join([*map(masker.feed, chunks), masker.flush()])


def test_a_secret_is_masked_wherever_a_chunk_ends():
    text = "a caf\u00e9-horse, \x1b[1m\u2502 and caf\u00e9-horse".encode()
    for cut in range(len(text) + 1):
        shown = masked(["caf\u00e9-horse"], text[:cut], text[cut:])
        assert shown.decode() == "a (sensitive), \x1b[1m\u2502 and (sensitive)"


@pytest.mark.parametrize(
    ("secret", "printed", "shown"),
    [
        (KEY, f"key: {KEY}done", "key: (sensitive)\ndone"),
        (KEY, "  " + KEY.replace("\n", "\r\n      "), "  (sensitive)\r\n      "),
        (KEY, "+ MIIEvQIBADANBg\n- kqhkiG9w0BAQEF\n", "+ (sensitive)\n- (sensitive)\n"),
        (KEY, json.dumps(KEY), '"(sensitive)"'),
        ("my dog has six legs", "\u2502 bad: my dog\n\u2502 has six legs.", "\u2502 bad: (sensitive)."),
        ("my dog has six legs", "my\n\x1b[31m\u2502\x1b[0m \x1b[0mdog has six legs", "(sensitive)"),
        ('a"b\\c${d}', r'"a\"b\\c$${d}"', '"(sensitive)"'),
        ("a<b>&c", r'"a\u003cb\u003e\u0026c"', '"(sensitive)"'),
        ("p@ss/word", "db://me:p%40ss%2Fword@host", "db://me:(sensitive)@host"),
        ("p@ss/word!", base64.b64encode(b"p@ss/word!").decode(), "(sensitive)=="),
        ('{"user": "u", "key": "inner-secret"}', '+ key = "inner-secret"', '+ key = "(sensitive)"'),
        ("ab", "ab YWI", "ab YWI"),
    ],
)
def test_a_secret_is_masked_in_the_shapes_that_it_is_printed_in(secret, printed, shown):
    assert masked([secret], printed.encode()).decode() == shown
    assert masked([secret], *(bytes([byte]) for byte in printed.encode())).decode() == shown


def test_overlapping_secrets_leave_no_piece():
    assert masked(["abcdef", "defghi"], b"<abcdef", b"ghi>") == b"<(sensitive)>"


def test_only_what_could_begin_a_secret_is_held_back():
    masker = Masker(["secret"])
    assert masker.feed(b"Still creating resources\n") == b"Still creating resources\n"
    assert masker.feed(b"one sec") == b"one "
    assert masker.feed(b"ond \xff\n") == b"second \xff\n"


PIECES = st.lists(st.sampled_from(["a", "b", "ab", " ", "\n", "\u2502", "\u20ac", "\x1b[0m"]), max_size=12).map("".join)


@given(st.lists(PIECES, max_size=3), st.lists(PIECES, max_size=4), st.lists(st.integers(0, 80), max_size=6))
def test_chunks_make_no_difference_and_no_secret_is_left(secrets, fillers, cuts):
    secrets = [f"a{secret}ba" for secret in secrets]
    text = "".join(filler + secret for filler, secret in zip(fillers, secrets, strict=False)).encode()
    edges = [0, *sorted(cuts), len(text)]
    whole = masked(secrets, text)
    assert masked(secrets, *(text[edges[n] : edges[n + 1]] for n in range(len(edges) - 1))) == whole
    assert not any(secret.encode() in whole for secret in secrets)
