"""The whole `resolve` process beside `terraform console`, on a module and its tfvars."""

from benchmarks.harness import VARSMITH, Figure, beside, environment, measure, medians

SHAPES = [
    ("string", '"value-{n}"'),
    ("number", "{n}"),
    ("bool", "true"),
    ("list(string)", '["a-{n}", "b", "c"]'),
    ("map(string)", '{{ team = "data", index = "{n}" }}'),
    (
        'object({ name = string, size = optional(number, 2), zones = optional(set(string), ["a"]) })',
        '{{ name = "n{n}" }}',
    ),
]


def write_module(folder, count, rules=0):
    """Variables of six common shapes. Returns each one's value as text that is both HCL and, with ":", YAML."""
    folder.mkdir(parents=True)
    blocks, values = [], {}
    for n in range(count):
        kind, value = SHAPES[n % len(SHAPES)]
        condition = f'can(regex("^value-", var.v{n}))' if kind == "string" else f"var.v{n} >= 0"
        ruled = kind in ("string", "number") and (rules := rules - 1) >= 0
        rule = f'  validation {{\n    condition = {condition}\n    error_message = "Not allowed."\n  }}\n' * ruled
        blocks.append(f'variable "v{n}" {{\n  description = "Variable number {n}."\n  type = {kind}\n{rule}}}\n')
        values[f"v{n}"] = value.format(n=n)
    (folder / "variables.tf").write_text("\n".join(blocks))
    return values


def tfvars(values):
    return "".join(f"{name} = {value}\n" for name, value in values.items())


MANIFEST = """apiVersion: varsmith.dev/v1alpha1
kind: VarLayer
metadata: {name: global}
spec: {selector: {}, values: {v0: value-global}}
---
apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata: {name: app}
spec: {module: {path: .}, values: {v1: 7}}
"""


def beside_console(folder, env):
    question = "jsonencode({" + ", ".join(f"v{n} = var.v{n}" for n in range(200)) + "})\n"
    return beside(
        61,
        lambda: measure([VARSMITH, "resolve", "--format", "json"], folder, env),
        lambda: measure(["terraform", "console"], folder, env, question),
    )


def with_manifest(folder, env):
    values = write_module(folder, 200, rules=10)
    (folder / "terraform.tfvars").write_text(tfvars(values))
    (folder / "varsmith.yaml").write_text(MANIFEST)
    mine, ratio = beside_console(folder, env)
    measured = f"{mine.seconds * 1000:.0f} ms, {ratio:.2f} times `terraform console`"
    yield Figure("with a manifest, a layer and 10 rules", measured, "at most 1.3 times", ratio <= 1.3)


def run(folder):
    env = environment(folder)
    for count in (200, 2000, 20_000):
        values = write_module(folder / str(count), count)
        (folder / str(count) / "terraform.tfvars").write_text(tfvars(values))

    def ours(count):
        return lambda: measure([VARSMITH, "resolve", "--format", "json"], folder / str(count), env)

    mine, ratio = beside_console(folder / "200", env)
    times = f"{mine.seconds * 1000:.0f} ms, {ratio:.2f} times `terraform console`"
    yield Figure("200 variables", times, "at most 0.9 times", ratio <= 0.9)
    yield Figure("its memory", f"{mine.megabytes:.0f} MB", "under 60 MB", mine.megabytes < 60)
    yield from with_manifest(folder / "managed", env)
    large, larger = medians(3, ours(2000), ours(20_000))
    ratios = large.seconds / mine.seconds, larger.seconds / large.seconds
    yield Figure(
        "2,000 variables, then 20,000",
        "{:.1f} times, then {:.1f} times".format(*ratios),
        "about 10 times each",
        max(ratios) <= 11,
    )
