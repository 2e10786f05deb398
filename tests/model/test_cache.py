"""Computing once, and forgetting exactly what depends on a change."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest

from varsmith.language.problems import VarsmithError, failure
from varsmith.model.cache import Cache

PATIENCE = 10


class Sums:
    """Two caches: numbers by name, and sums of them."""

    def __init__(self, **numbers):
        self.numbers, self.computed = numbers, Counter()
        self.inputs, self.totals = Cache(), Cache()

    def number(self, name):
        def read():
            self.computed[name] += 1
            if name not in self.numbers:
                raise failure("not-found", f"there is no {name}")
            return self.numbers[name]

        return self.inputs.get(name, read)

    def total(self, *names):
        def add():
            self.computed[names] += 1
            return sum(map(self.number, names))

        return self.totals.get(names, add)

    def change(self, name, number):
        self.numbers[name] = number
        self.inputs.drop(name)
        self.computed.clear()


def test_a_drop_reaches_what_depends_on_the_entry_and_nothing_else():
    sums, doubles = Sums(a=1, b=2, c=4), Cache()

    def results():
        return doubles.get("ab", lambda: 2 * sums.total("a", "b")), sums.total("b", "c")

    assert results() == results() == (6, 6)
    assert set(sums.computed.values()) == {1}
    for number in (10, 20):  # a second time, since what is computed anew must register anew
        sums.change("a", number)
        assert results() == (2 * (number + 2), 6)
        assert sums.computed == {"a": 1, ("a", "b"): 1}


def test_an_entry_that_was_known_already_counts_as_a_dependency():
    sums = Sums(a=1)
    assert sums.number("a") == sums.total("a") == 1
    sums.change("a", 2)
    assert sums.total("a") == 2


def test_dropping_a_result_keeps_its_inputs():
    sums = Sums(a=1)
    sums.total("a")
    sums.totals.drop(("a",))
    sums.totals.drop("never asked for")
    sums.total("a")
    assert sums.computed == {"a": 1, ("a",): 2}


def test_a_failure_is_kept_until_its_cause_is_dropped():
    sums = Sums(a=1)
    for names in (("a", "b"), ("a", "b"), ("b",)):
        with pytest.raises(VarsmithError, match="there is no b"):
            sums.total(*names)
    assert sums.computed["b"] == sums.computed["a", "b"] == 1
    sums.change("b", 2)
    assert sums.total("a", "b") == 3


def test_a_crash_is_not_kept_and_leaves_no_false_dependency():
    sums, cache = Sums(a=1), Cache()
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    sums.number("a")
    assert cache.get("key", lambda: "first") == "first"
    sums.change("a", 2)
    assert cache.get("key", lambda: "second") == "first"


def test_threads_that_ask_together_share_one_computation():
    cache, together, calls = Cache(), Barrier(8, timeout=PATIENCE), []

    def compute():
        calls.append(None)
        Event().wait(0.05)  # long enough for the others to ask
        return object()

    def ask(_):
        together.wait()
        return cache.get("key", compute)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(ask, range(8)))) == len(calls) == 1


@pytest.mark.parametrize("dropped", ["the entry", "its input"])
def test_a_computation_that_a_drop_overtakes_is_not_kept(dropped):
    sums, cache, has_read, may_end = Sums(a=1), Cache(), Event(), Event()

    def slowly():
        number = sums.number("a")
        has_read.set()
        assert may_end.wait(PATIENCE)
        return number

    with ThreadPoolExecutor(1) as pool:
        overtaken = pool.submit(cache.get, "key", slowly)
        assert has_read.wait(PATIENCE)
        if dropped == "the entry":
            cache.drop("key")
        else:
            sums.change("a", 2)
        assert cache.get("key", lambda: "new") == "new"
        may_end.set()
        assert overtaken.result() == 1
    assert cache.get("key", lambda: "newer") == "new"
