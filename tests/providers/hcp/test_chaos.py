"""A seeded state machine: two stacks and a person share a workspace, and everything that can fail does."""

import random

import pytest

from tests.services import applied, lose_store, planned, serving_hcp, workspace
from tests.support import stack

STEPS = 30
NAMES = {"a": ["a1", "a2", "a3"], "b": ["b1", "b2"]}
PERSONAL = ["p1", "p2"]


class World:
    def __init__(self, work, hcp, seed):
        self.work, self.hcp, self.random = work, hcp, random.Random(seed)
        self.wanted = {owner: {} for owner in NAMES}
        self.personal = {}  # a person's variables, exactly as they left them
        self.write()

    def write(self):
        stacks = (stack(owner, vars=list(each.values()), targets=[workspace()]) for owner, each in self.wanted.items())
        self.work.manifests(*stacks)

    def edit_manifest(self):
        owner = self.random.choice(list(NAMES))
        for name in self.random.sample(NAMES[owner], 2):
            value = self.random.choice(["x", "y", ["z"], None, None])
            self.wanted[owner][name] = {"name": name, "value": value, "sensitive": self.random.random() < 0.4}
            if value is None:
                del self.wanted[owner][name]
        self.write()

    def edit_outside(self):
        there = self.hcp.variables("prod")
        name = self.random.choice([*PERSONAL, *there])
        if name in there and self.random.random() < 0.3:
            self.hcp.delete_variable("prod", name)
            self.personal.pop(name, None)
        else:
            secret = {"sensitive": True} if self.random.random() < 0.3 else {}
            written = self.hcp.set_variable("prod", name, f'"{self.random.random()}"', **secret)
            self.personal |= {name: written} if name in PERSONAL else {}

    def lose_store(self):
        lose_store(self.work)

    def apply_in_a_storm(self):
        """A crash is the store as it was at some request, and no request acted on after that one."""
        store, crash = self.work / ".varsmith/state.db", []

        def chaos(request):
            if crash:
                return 401
            if request.method != "GET" and self.random.random() < 0.15:
                crash.append(store.read_bytes())
                return self.random.choice(["lost", 503])
            return self.random.choices([None, "lost", 429, 500, 503], [12, 3, 1, 1, 1])[0]

        owner = self.random.choice(list(NAMES))
        others = self.others(owner)
        self.hcp.chaos = chaos
        self.work.apply(owner, code=None)
        self.hcp.chaos = None
        if crash:
            store.write_bytes(crash[0])
        assert self.others(owner) == others

    def others(self, owner):
        return {name: each for name, each in self.hcp.variables("prod").items() if name not in NAMES[owner]}

    def converge(self):
        self.work.apply()
        assert applied(self.work, self.hcp) == []
        unverified, there = planned(self.work), self.hcp.variables("prod")
        wanted = self.wanted["a"] | self.wanted["b"]
        assert there.keys() == wanted.keys() | self.personal.keys()
        assert {name: there[name] for name in self.personal} == self.personal
        assert all(action == "unverified" and wanted[name]["sensitive"] for name, action in unverified.items())
        for name, entry in wanted.items():
            text = entry["value"] if isinstance(entry["value"], str) else '["z"]'
            assert there[name].sensitive == entry["sensitive"]
            assert name in unverified or (there[name].value, there[name].hcl) == (text, text == '["z"]')


@pytest.mark.parametrize("seed", range(8))
def test_others_variables_are_never_touched_and_one_clean_apply_converges(work, seed):
    with serving_hcp(work) as hcp:
        hcp.freeze_sensitive_descriptions = seed % 4 == 3
        world = World(work, hcp, seed)
        steps = world.edit_manifest, world.edit_outside, world.apply_in_a_storm, world.lose_store, world.converge
        for step in world.random.choices(steps, [6, 4, 8, 1, 1], k=STEPS):
            step()
        world.converge()
        work.apply("--rewrite-secrets")
        assert planned(work) == {}
        world.converge()
