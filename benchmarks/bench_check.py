"""`check` on a fleet, beside running a peer once for each stack. The peers are timed on a sample of the stacks."""

from benchmarks.bench_resolve import tfvars, write_module
from benchmarks.harness import VARSMITH, Figure, environment, measure, medians

SAMPLE = 30
HEAD = "apiVersion: varsmith.dev/v1alpha1\n"


def own_values(number):
    """Each stack sets five variables itself, all of which have rules, so that few answers can be shared."""
    return {
        "v0": f'"value-{number}-a"',
        "v1": str(number + 100),
        "v6": f'"value-{number}-b"',
        "v7": str(number + 200),
        "v12": f'"value-{number}-c"',
    }


def entries(values):
    return "".join(f"    - {{name: {name}, value: {value.replace(' =', ':')}}}\n" for name, value in values.items())


def write_fleet(folder, stacks, rules):
    shared = write_module(folder / "module", 50, rules)
    layers = [f"{HEAD}kind: VarLayer\nmetadata: {{name: global}}\nspec:\n  selector: {{}}\n  vars:\n{entries(shared)}"]
    for region in range(10):
        selector = f"  selector: {{matchLabels: {{region: r{region}}}}}\n  priority: 10\n"
        values = entries({"v18": f'"value-r{region}"', "v3": f'["r{region}"]'})
        layers.append(f"{HEAD}kind: VarLayer\nmetadata: {{name: r{region}}}\nspec:\n{selector}  vars:\n{values}")
    (folder / "varsmith.yaml").write_text("---\n".join(layers))
    (folder / "stacks").mkdir()
    for n in range(stacks):
        spec = f"spec:\n  module: {{path: ../module}}\n  vars:\n{entries(own_values(n))}"
        metadata = f"metadata: {{name: s{n}, labels: {{region: r{n % 10}}}}}\n"
        (folder / f"stacks/s{n}.varsmith.yaml").write_text(f"{HEAD}kind: VarStack\n{metadata}{spec}")
    return shared


def peers(folder, shared, env):
    """The mean seconds for one stack."""
    (folder / "root.hcl").write_text(f"inputs = {{\n{tfvars(shared)}}}\n")
    console = render = 0
    for n in range(SAMPLE):
        unit = folder / f"units/s{n}"
        unit.mkdir(parents=True)
        (unit / "values.tfvars").write_text(tfvars(shared | own_values(n)))
        include = 'include "root" {\n  path = "../../root.hcl"\n}\n'
        (unit / "terragrunt.hcl").write_text(f"{include}inputs = {{\n{tfvars(own_values(n))}}}\n")
        console += measure(
            ["terraform", "console", f"-var-file={unit}/values.tfvars"], folder / "module", env, "var.v0\n"
        ).seconds
        render += measure(["terragrunt", "render", "--format", "json"], unit, env).seconds
    return console / SAMPLE, render / SAMPLE


def run(folder):
    env = environment(folder)

    def check(name):
        return lambda: measure([VARSMITH, "check", "--strict", "--engine", "terraform"], folder / name, env)

    for name, rules, goal in (("plain", 0, 30), ("ruled", 10, 15)):
        console, render = peers(folder / name, write_fleet(folder / name, 1000, rules), env)
        (cost,) = medians(3, check(name))
        ratio = console * 1000 / cost.seconds
        ratios = f"{ratio:.0f} times `terraform console`, {render * 1000 / cost.seconds:.0f} times `terragrunt render`"
        measured = f"{cost.seconds:.2f} s: {ratios}"
        yield Figure(f"1,000 stacks, {rules} rules", measured, f"{goal} times `console`", ratio >= goal)
        yield Figure("its memory", f"{cost.megabytes:.0f} MB", "under 300 MB", cost.megabytes < 300)
    write_fleet(folder / "large", 10_000, 0)
    small, large = medians(2, check("plain"), check("large"))
    growth = large.seconds / small.seconds
    yield Figure(
        "10,000 stacks", f"{growth:.1f} times as long; {large.megabytes:.0f} MB", "at most 12 times", growth <= 12
    )
