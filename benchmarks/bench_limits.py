"""What it costs to refuse each runaway file that the tests know."""

from benchmarks.harness import VARSMITH, Figure, environment, measure
from tests.runaways import RUNAWAYS, plant


def run(folder):
    costs = {}
    for case in RUNAWAYS:
        (folder / case).mkdir()
        plant(case, folder / case)
        costs[case] = measure(["sh", "-c", '! "$0" resolve', VARSMITH], folder / case, environment(folder))
    slowest = max(costs, key=lambda case: costs[case].seconds)
    seconds, megabytes = costs[slowest].seconds, max(cost.megabytes for cost in costs.values())
    yield Figure(f"the slowest of {len(costs)} refusals", f"{seconds:.1f} s ({slowest})", "within 5 s", seconds <= 5)
    yield Figure("the largest", f"{megabytes:.0f} MB", "within 1 GiB", megabytes <= 1024)
