"""When inputs count as settled, with no cluster and no waiting."""

import time

import pytest

from varsmith.fronts.operator.inputs import Inputs
from varsmith.fronts.operator.settling import ReadTooEarly, Settling, Unsettled

SETTLE = 100


def inputs(layer, other, layers_since):
    return Inputs(hash((layer, other)), frozenset(), frozenset(), frozenset(), {}, other, layers_since)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return now


@pytest.fixture
def settling(clock):
    """Of a stack that has settled on layer 1 and other inputs 1, and is next looked at when the clock says 1,000."""
    settling = Settling(SETTLE, 0, inherited=False)
    with pytest.raises(Unsettled):
        settling.require_settled(inputs(1, 1, 0), 0, 0)
    clock[0] = SETTLE
    settling.require_settled(inputs(1, 1, 0), SETTLE, 0)
    clock[0] = 1000
    return settling


@pytest.mark.parametrize(
    ("now", "edited", "seconds"),
    [
        (inputs(2, 1, 900), 0, None),
        (inputs(2, 1, 960), 0, 60),
        (inputs(2, 1, 900), 930, 30),
        (inputs(2, 2, 900), 0, SETTLE),
    ],
    ids=["only a layer", "a fresh layer", "an edit nearby", "another input too"],
)
def test_a_layer_is_quiet_since_any_stack_first_read_it(settling, now, edited, seconds):
    try:
        settling.require_settled(now, 1000, edited)
    except Unsettled as waiting:
        assert waiting.seconds == seconds
    else:
        assert seconds is None


def test_a_read_from_within_the_quiet_period_shows_nothing(settling):
    with pytest.raises(ReadTooEarly):
        settling.require_settled(inputs(2, 1, 850), 900, 0)
    assert settling.read_not_before() == 950
    settling.require_settled(inputs(2, 1, 850), 950, 0)
