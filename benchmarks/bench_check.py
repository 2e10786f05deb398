"""`check` on a fleet, beside running a peer once for each stack. The peers are timed on a sample of the stacks."""

import json
import statistics

from benchmarks.bench_resolve import tfvars, write_module
from benchmarks.harness import VARSMITH, Cost, Figure, beside, environment, measure, medians

SAMPLE = 10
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


COMPUTED = {
    "v24": "value-${local.prefix}",
    "v30": "${var.v0}-${label.region}",
    "v36": "${lower(var.v6)}",
    "v42": '${format("%s-%03d", var.v18, var.v1)}',
    "v48": '${try(label.team, "none")}',
    "v25": "${var.v1 + var.v7}",
    "v26": '${label.region == "r0"}',
    "v27": "${concat(var.v3, [stack.name])}",
    "v33": '${[for i in range(3) : cidrsubnet("10.0.0.0/16", 4, i)]}',
    "v28": "${merge(var.v28, {region = label.region})}",
}


def naming_layer():
    """Ten values for each stack, of which six read something that no other stack has."""
    spec = {"selector": {}, "priority": 5, "locals": {"prefix": "${stack.name}-${label.region}"}, "computed": COMPUTED}
    return f"{HEAD}kind: VarLayer\nmetadata: {{name: naming}}\nspec: {json.dumps(spec)}\n"


def write_modules(folder, modules, rules):
    """A stack for each."""
    stacks = []
    for n in range(modules):
        values = write_module(folder / f"m{n}", 50, rules)
        path = folder / f"m{n}/variables.tf"  # no two modules share a rule's text
        text = path.read_text().replace("^value-", f"^value-|m{n}").replace(">= 0", f">= -{n}")
        path.write_text(text.replace("Not allowed", f"Not allowed in m{n}"))
        (folder / f"m{n}/terraform.tfvars").write_text(tfvars(values))
        stacks.append(f"{HEAD}kind: VarStack\nmetadata: {{name: s{n}}}\nspec: {{module: {{path: m{n}}}}}\n")
    (folder / "varsmith.yaml").write_text("---\n".join(stacks))


def write_fleet(folder, stacks, rules, more=()):
    shared = write_module(folder / "module", 50, rules)
    layers = [f"{HEAD}kind: VarLayer\nmetadata: {{name: global}}\nspec:\n  selector: {{}}\n  vars:\n{entries(shared)}"]
    for region in range(10):
        selector = f"  selector: {{matchLabels: {{region: r{region}}}}}\n  priority: 10\n"
        values = entries({"v18": f'"value-r{region}"', "v3": f'["r{region}"]'})
        layers.append(f"{HEAD}kind: VarLayer\nmetadata: {{name: r{region}}}\nspec:\n{selector}  vars:\n{values}")
    (folder / "varsmith.yaml").write_text("---\n".join([*layers, *more]))
    (folder / "stacks").mkdir()
    for n in range(stacks):
        spec = f"spec:\n  module: {{path: ../module}}\n  vars:\n{entries(own_values(n))}"
        metadata = f"metadata: {{name: s{n}, labels: {{region: r{n % 10}}}}}\n"
        (folder / f"stacks/s{n}.varsmith.yaml").write_text(f"{HEAD}kind: VarStack\n{metadata}{spec}")
    return shared


def peers(folder, shared, env):
    """Two measurements: of `terraform console` and of `terragrunt render`, each the mean for a sample of stacks."""
    (folder / "root.hcl").write_text(f"inputs = {{\n{tfvars(shared)}}}\n")
    units = [folder / f"units/s{n}" for n in range(SAMPLE)]
    for n, unit in enumerate(units):
        unit.mkdir(parents=True)
        (unit / "values.tfvars").write_text(tfvars(shared | own_values(n)))
        include = 'include "root" {\n  path = "../../root.hcl"\n}\n'
        (unit / "terragrunt.hcl").write_text(f"{include}inputs = {{\n{tfvars(own_values(n))}}}\n")

    def console(unit):
        return measure(["terraform", "console", f"-var-file={unit}/values.tfvars"], folder / "module", env, "var.v0\n")

    def render(unit):
        return measure(["terragrunt", "render", "--format", "json"], unit, env)

    def mean(peer):
        return lambda: Cost(*map(statistics.mean, zip(*map(peer, units), strict=True)))

    return mean(console), mean(render)


def run(folder):
    env = environment(folder)

    def check(name):
        return lambda: measure([VARSMITH, "check", "--strict", "--engine", "terraform"], folder / name, env)

    fleets = [("plain", 0, [], 30), ("ruled", 10, [], 100), ("computed", 10, [naming_layer()], 70)]
    for name, rules, more, goal in fleets:
        shared = write_fleet(folder / name, 1000, rules, more)
        cost, *times_one_stack = beside(15 if more else 5, check(name), *peers(folder / name, shared, env))
        ratio, to_render = (1000 / each for each in times_one_stack)
        ratios = f"{ratio:.0f} times `terraform console`, {to_render:.0f} times `terragrunt render`"
        measured = f"{cost.seconds:.2f} s: {ratios}"
        what = f"1,000 stacks, {rules} rules" + (", 10 computed values" if more else "")
        yield Figure(what, measured, f"{goal} times `console`", ratio >= goal)
        yield Figure("its memory", f"{cost.megabytes:.0f} MB", "under 100 MB", cost.megabytes < 100)
    for name, rules in (("modules", 0), ("ruled-modules", 10)):
        write_modules(folder / name, 300, rules)
    ruled, ratio = beside(5, check("ruled-modules"), check("modules"))
    measured = f"{ruled.seconds:.2f} s, {ratio:.2f} times as long as without"
    yield Figure("300 modules, 10 rules each", measured, "at most 1.5 times", ratio <= 1.5)
    write_fleet(folder / "large", 10_000, 0)
    small, large = medians(2, check("plain"), check("large"))
    growth = large.seconds / small.seconds
    yield Figure(
        "10,000 stacks", f"{growth:.1f} times as long; {large.megabytes:.0f} MB", "at most 12 times", growth <= 12
    )
