"""Working on many items at once."""

import pytest

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 1001])
def test_batches_give_every_result_in_order(count):
    assert Workers(Clock(), Progress(), 2).in_batches("work", str, range(count)) == list(map(str, range(count)))


def test_an_interruption_stops_a_batch_that_has_begun():
    clock, begun = Clock(), []

    def work(number):
        begun.append(number)
        if number == 0:
            raise KeyboardInterrupt
        assert clock.cancelled.wait(10)

    with pytest.raises(KeyboardInterrupt):
        Workers(clock, Progress(), 2).in_batches("work", work, range(1000))
    assert len(begun) <= 3  # the interrupted one, and one more for each thread
