"""Working on many items at once."""

import threading

import pytest

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 1001])
def test_every_result_comes_in_order(count):
    assert Workers(Clock(), Progress(), 2).each_computed("work", str, range(count)) == list(map(str, range(count)))


def test_an_interruption_begins_no_more_work():
    clock, begun = Clock(), []

    def work(number):
        begun.append(number)
        if number == 0:
            raise KeyboardInterrupt
        assert clock.cancelled.wait(10)

    with pytest.raises(KeyboardInterrupt):
        Workers(clock, Progress(), 2).each_computed("work", work, range(1000))
    assert len(begun) <= 3  # the interrupted one, and one more for each thread


@pytest.mark.parametrize("way", [Workers.each, Workers.each_computed])
def test_work_that_waits_gets_every_thread_and_no_more(way):
    together = threading.Barrier(5, timeout=30)

    def work(number):
        together.wait()
        return threading.get_ident()

    assert len(set(way(Workers(Clock(), Progress(), 5), "work", work, range(20)))) == 5
