"""What every target that others also write to must do."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from typing import Any

from varsmith.testing.bench import AWKWARD, KEY, SECRET, Bench, Contract, Place


class TargetContract(Contract):
    """Subclass it under a name that starts with Test, set `use`, and supply the fixture `place`."""

    def _target(self, settings: Mapping[str, Any], **policy: object) -> dict[str, Any]:
        return {"plugin": {"use": self.use, "with": settings}, "policy": policy}

    def _stack(self, place: Place, values: Mapping[str, object], **policy: object) -> dict[str, Any]:
        entries = [{"name": name, "value": value, "sensitive": name == "token"} for name, value in values.items()]
        return {"vars": entries, "targets": [self._target(place.settings, **policy)]}

    def _assert_idle(self, bench: Bench) -> None:
        bench.run("plan", "--detailed-exitcode")

    def test_a_plan_writes_nothing(self, bench: Bench, place: Place) -> None:
        bench.stacks(app=self._stack(place, {"size": 1}))
        bench.run("plan", "--detailed-exitcode", code=2)
        assert place.read() == {}

    def test_values_arrive_and_a_second_apply_is_idle(self, bench: Bench, place: Place) -> None:
        tags = {"zones": ["a", 1]}
        bench.stacks(app=self._stack(place, {"awkward": AWKWARD, "size": 3, "on": True, "tags": tags}))
        bench.apply()
        held = dict(place.read())
        assert json.loads(held.pop("tags")) == tags
        assert held == {"awkward": AWKWARD, "size": "3", "on": "true"}
        self._assert_idle(bench)

    def test_only_ours_is_changed_or_deleted_even_without_the_store(self, bench: Bench, place: Place) -> None:
        place.write("theirs", "kept")
        bench.stacks(app=self._stack(place, {"size": 1, "old": "x"}))
        bench.apply()
        shutil.rmtree(bench.folder / ".varsmith")
        bench.stacks(app=self._stack(place, {"size": 2}))
        bench.apply()
        assert place.read() == {"theirs": "kept", "size": "2"}

    def test_an_outside_edit_is_reverted(self, bench: Bench, place: Place) -> None:
        bench.stacks(app=self._stack(place, {"size": 1}))
        bench.apply()
        place.write("size", "edited")
        assert "edited outside" in bench.apply()
        assert place.read() == {"size": "1"}

    def test_another_stacks_variable_is_taken_only_with_adopt(self, bench: Bench, place: Place) -> None:
        bench.stacks(first=self._stack(place, {"size": 1}), second=self._stack(place, {"size": 2}))
        bench.apply("first")
        assert "belongs to default/first" in bench.apply("second", code=1)
        assert place.read() == {"size": "1"}
        bench.apply("second", "--adopt")
        assert place.read() == {"size": "2"}

    def test_a_release_leaves_the_value_to_anyone(self, bench: Bench, place: Place) -> None:
        bench.stacks(first=self._stack(place, {"size": 1}), second=self._stack(place, {"size": 2}))
        bench.apply("first")
        bench.run("release", "first", "--auto-approve")
        assert place.read() == {"size": "1"}
        bench.apply("second")
        assert place.read() == {"size": "2"}

    def test_a_deleted_variable_leaves_no_claim(self, bench: Bench, place: Place) -> None:
        for values in ({"size": 1}, {}):
            bench.stacks(app=self._stack(place, values))
            bench.apply()
        place.write("size", "theirs")
        bench.apply()
        assert place.read() == {"size": "theirs"}

    def test_a_dropped_target_is_found_again_and_emptied(self, bench: Bench, place: Place) -> None:
        place.write("theirs", "kept")
        stack = self._stack(place, {"size": 1}) | {"deletionPolicy": "delete"}
        bench.stacks(app=stack)
        bench.apply()
        bench.stacks(app=stack | {"targets": []})
        bench.apply()
        assert place.read() == {"theirs": "kept"}

    def test_an_old_version_can_be_brought_back(self, bench: Bench, place: Place) -> None:
        for size in (1, 2):
            bench.stacks(app=self._stack(place, {"size": size}))
            bench.apply()
        bench.run("promote", "app", "v1", "--auto-approve")
        assert place.read() == {"size": "1"}

    def test_claims_move_to_a_new_key(self, bench: Bench, place: Place) -> None:
        bench.stacks(app=self._stack(place, {"size": 1, "token": SECRET}))
        bench.apply()
        before = dict(place.read())
        bench.monkeypatch.setenv("VARSMITH_KEY", f"{KEY}-the-next")
        bench.monkeypatch.setenv("VARSMITH_PREVIOUS_KEYS", KEY)
        bench.run("rekey")
        bench.monkeypatch.delenv("VARSMITH_PREVIOUS_KEYS")
        assert place.read() == before
        self._assert_idle(bench)

    def test_a_secret_is_delivered_and_never_shown_or_stored(self, bench: Bench, place: Place) -> None:
        printed = ""
        for values in ({"token": f"{SECRET}-1"}, {"token": f"{SECRET}-2"}, {}):
            bench.stacks(app=self._stack(place, values))
            printed += bench.run("plan", "--format", "json") + bench.apply() + bench.run("history", "app")
            assert place.read() == values
        assert SECRET not in printed
        stored = [path for path in (bench.folder / ".varsmith").iterdir() if path.is_file()]
        assert not any(SECRET.encode() in path.read_bytes() for path in stored)

    def test_a_place_that_cannot_be_read_is_not_taken_for_empty(self, bench: Bench, place: Place) -> None:
        bench.stacks(app={"vars": [{"name": "size", "value": 1}], "targets": [self._target(place.broken_settings)]})
        bench.run("check")
        printed = bench.run("plan", code=1)
        assert f'the plug-in "{self.use}" failed' not in printed, "catch the client's exception, and raise `failure`"

    def test_it_asks_before_it_connects(self, bench: Bench, place: Place) -> None:
        bench.stacks(app=self._stack(place, {"size": 1}))
        bench.assert_is_confined("plan")
