"""Work on a fleet that must cost no more than its job: a layer for each stack, and one stack among many."""

from benchmarks.bench_check import HEAD, entries, own_values, write_fleet
from benchmarks.harness import VARSMITH, Figure, environment, measure, medians


def write_layered_fleet(folder, stacks):
    """Each stack's own values are in a layer that selects it alone, by a label that all have and one of its own."""
    write_fleet(folder, 0, 0)
    for n in range(stacks):
        labels = f"team: core, app: a{n}"
        selector = f"  selector: {{matchLabels: {{{labels}}}}}\n  priority: 20\n"
        layer = f"kind: VarLayer\nmetadata: {{name: a{n}}}\nspec:\n{selector}  vars:\n{entries(own_values(n))}"
        metadata = f"metadata: {{name: s{n}, labels: {{{labels}, region: r{n % 10}}}}}\n"
        stack = f"kind: VarStack\n{metadata}spec: {{module: {{path: ../module}}}}\n"
        (folder / f"stacks/s{n}.varsmith.yaml").write_text(f"{HEAD}{layer}---\n{HEAD}{stack}")


def run(folder):
    env = environment(folder)

    def command(name, *words):
        return lambda: measure([VARSMITH, *words], folder / name, env)

    write_layered_fleet(folder / "small", 200)
    write_layered_fleet(folder / "large", 2000)
    small, large = medians(5, command("small", "check", "--strict"), command("large", "check", "--strict"))
    growth = large.seconds / small.seconds
    measured = f"{large.seconds:.2f} s, {growth:.1f} times as long"
    yield Figure(
        "`check` with a selector layer for each stack, 200 to 2,000", measured, "at most 12 times", growth <= 12
    )

    for name, rules in (("plain", 0), ("ruled", 10)):
        write_fleet(folder / name, 5000, rules)
        one, whole = medians(3, command(name, "explain", "s2500", "v0"), command(name, "check", "--strict"))
        share = one.seconds / whole.seconds
        measured = f"{one.seconds:.2f} s, {share:.0%} of a whole `check`"
        yield Figure(f"`explain` of one stack among 5,000, {rules} rules", measured, "at most 40%", share <= 0.4)
