"""What every source must do."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from varsmith.testing.bench import AWKWARD, SECRET, Bench, Contract, Place


class SourceContract(Contract):
    """Subclass it under a name that starts with Test, set `use`, and supply the fixture `place`."""

    def _stack(self, settings: Mapping[str, Any], **fields: object) -> dict[str, Any]:
        return {"varsFrom": [{"kind": "Plugin", "use": self.use, "with": settings, **fields}]}

    def test_text_arrives_as_it_was_written(self, bench: Bench, place: Place) -> None:
        values = {"awkward": AWKWARD, "version": "1.30", "large": "12345678901234567890.123456789"}
        for name, text in values.items():
            place.write(name, text)
        bench.stacks(app=self._stack(place.settings))
        assert bench.data("resolve", "app", "--show-sensitive") == values

    def test_a_large_place_is_read_whole(self, bench: Bench, place: Place) -> None:
        values = {f"key_{number}": str(number) for number in range(120)}
        for name, text in values.items():
            place.write(name, text)
        bench.stacks(app=self._stack(place.settings))
        assert bench.data("resolve", "app", "--show-sensitive") == values

    def test_absence_is_an_error_that_optional_forgives(self, bench: Bench, place: Place) -> None:
        bench.stacks(app=self._stack(place.settings))
        assert [each["code"] for each in bench.data("check", code=1)["problems"]] == ["not-found"]
        bench.stacks(app=self._stack(place.settings, optional=True))
        assert bench.data("resolve", "app") == {}

    def test_a_failure_is_never_absence(self, bench: Bench, place: Place) -> None:
        bench.stacks(app=self._stack(place.broken_settings, optional=True))
        codes = {each["code"] for each in bench.data("check", code=1)["problems"]}
        assert not codes & {"manifest", "unknown-field"}, "broken_settings must be valid settings"
        assert not codes & {"plugin", "internal"}, "catch the client's exception, and raise `failure`"

    def test_only_a_changed_value_makes_a_version(self, bench: Bench, place: Place) -> None:
        bench.stacks(app=self._stack(place.settings))
        for text in ("one", "one", "two"):
            place.write("size", text)
            bench.apply()
        assert [each["name"] for each in bench.data("history", "app")["versions"]] == ["v2", "v1"]

    def test_a_sensitive_value_is_never_shown(self, bench: Bench, place: Place) -> None:
        place.write("token", SECRET)
        bench.stacks(app=self._stack(place.settings, sensitive=True))
        explained = bench.run("explain", "app", "token")
        assert "(sensitive)" in explained
        assert SECRET not in explained + bench.run("check") + bench.apply() + bench.run("history", "app")

    def test_it_asks_before_it_connects(self, bench: Bench, place: Place) -> None:
        place.write("size", "1")
        bench.stacks(app=self._stack(place.settings))
        bench.assert_is_confined("resolve", "app")
