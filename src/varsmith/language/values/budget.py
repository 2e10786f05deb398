"""How much evaluation may do. Going past it is an error with the code "limit", which nothing forgives."""

from __future__ import annotations

from collections.abc import Hashable

from varsmith.language import limits
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.language.values.value import Value


class Budget:
    """Shared by all that belongs together, such as one stack's templates. A step is about a microsecond or two."""

    def __init__(self, steps: int = limits.MAX_STEPS, exceeded: str = "") -> None:
        """`exceeded`, if given, is the message for too many steps and for too large a result alike."""
        self.steps = steps
        self.results = limits.MAX_RESULTS
        self._exceeded = exceeded
        self.asked_once = 0  # how often `spend_once` was called
        self._paid: set[Hashable] = set()

    def spend(self, steps: int, where: Location) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise failure("limit", self._exceeded or limits.TOO_COSTLY, where)

    def spend_once(self, work: Hashable, steps: int, where: Location) -> None:
        """For work whose result is cached, such as compiling a pattern."""
        self.asked_once += 1
        if work not in self._paid:
            self._paid.add(work)
            self.spend(steps, where)

    def pay_again(self, steps: int, results: int) -> bool:
        """For a result that is taken from elsewhere. If too little is left it pays nothing, and says so."""
        if steps > self.steps or results > self.results:
            return False
        self.steps -= steps
        self.results -= results
        return True

    def reserve(self, where: Location, *, values: int = 0, characters: int = 0) -> None:
        """Pay for one result before it is built."""
        size = values + characters // limits.CHARACTERS_PER_VALUE
        if size > limits.MAX_VALUES:
            raise failure("limit", self._exceeded or limits.TOO_LARGE, where)
        self.spend(size, where)

    def admit(self, value: Value, where: Location) -> Value:
        """Sharing a part is cheap, but whoever walks the value pays for every copy, so it is bounded at once."""
        measure = value.measure
        if measure.depth > limits.MAX_DEPTH:
            raise failure("limit", limits.TOO_DEEP, where)
        if measure.size > limits.MAX_VALUES:
            raise failure("limit", self._exceeded or limits.TOO_LARGE, where)
        return value

    def hand_out(self, result: Value, where: Location) -> Value:
        self.results -= result.measure.size
        if self.results < 0:
            raise failure("limit", self._exceeded or limits.TOO_MUCH, where)
        return result
