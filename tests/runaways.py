"""Files built to exhaust a reader, each with the words of its refusal. The tests and a benchmark share them."""

DEEP, MANY, LONG = "nested more than", "more than 400,000 values", "more than 1,000 digits"
MANIFEST = """apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata: {name: app}
spec: {varsFrom: [{kind: File, path: %s}]}
"""
TEN = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"


def brackets():
    return "[" * 100_000 + "]" * 100_000


def doubling(seed, double):
    return "x = " + "[for a in [" * 30 + seed + f"] : {double}][0]" * 30


def alias_bomb():
    return "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))


RUNAWAYS = {
    "nested brackets in HCL": ("v.tfvars", lambda: f"x = {brackets()}", DEEP),
    "nested brackets in a resource": ("main.tf", lambda: f'resource "a" "b" {{\nx = {brackets()}\n}}', DEEP),
    "nested brackets in JSON": ("v.json", lambda: f'{{"x": {brackets()}}}', DEEP),
    "nested brackets in YAML": ("v.yaml", lambda: f"x: {brackets()}", DEEP),
    "nested brackets in a manifest": ("varsmith.yaml", brackets, DEEP),
    "nested templates": ("v.tfvars", lambda: "x = " + '"${' * 100_000, DEEP),
    "nested directives": ("v.tfvars", lambda: 'x = "' + "%{if true}" * 10_000 + '"', DEEP),
    "a chain of signs": ("v.tfvars", lambda: "x = " + "-" * 100_000 + "1", DEEP),
    "a chain of splats": ("v.tfvars", lambda: "x = 1" + "[*]" * 100_000, DEEP),
    "an alias bomb": ("v.yaml", alias_bomb, MANY),
    "aliases of a long string": ("v.yaml", lambda: f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 10_000}]", "expands"),
    "aliases that nest": (
        "v.yaml",
        lambda: "a0: &a0 1\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 500)),
        DEEP,
    ),
    "an alias cycle": ("v.yaml", lambda: "x: &a [*a]", "cannot hold itself"),
    "twelve nested fors": ("v.tfvars", lambda: "x = " + f"[for a in {TEN} : " * 12 + "a" + "]" * 12, MANY),
    "twelve nested for directives": (
        "v.tfvars",
        lambda: 'x = "' + f"%{{for a in {TEN}}}" * 12 + "x" + "%{endfor}" * 12 + '"',
        MANY,
    ),
    "a doubling list": ("v.tfvars", lambda: doubling("1", "[a, a]"), MANY),
    "a doubling string": ("v.tfvars", lambda: doubling('"xx"', '"${a}${a}"'), MANY),
    "a squaring number": ("v.tfvars", lambda: doubling("99", "a * a"), LONG),
    "many slow fractions": ("v.tfvars", lambda: "x = " + f"[for a in {TEN} : " * 6 + "1 / 3" + "]" * 6, MANY),
    "a vast exponent in a template": ("v.tfvars", lambda: 'x = "a${1e999999999}"', LONG),
    "a tiny exponent in JSON": ("v.json", lambda: '{"x": 1e-99999999999999999999}', LONG),
    "a million digits in YAML": ("v.yaml", lambda: "x: " + "9" * 10**6, LONG),
    "too many values in HCL": ("v.tfvars", lambda: "x = [" + "1," * 4_000_000 + "]", MANY),
    "too many values in JSON": ("v.json", lambda: '{"x": [' + "1," * 4_000_000 + "1]}", MANY),
    "too many values in YAML": ("v.yaml", lambda: "x: [" + "1," * 4_000_000 + "]", MANY),
    "too many lines in .env": ("v.env", lambda: "a=1\n" * 4_000_000, MANY),
    "too large a file": ("v.tfvars", lambda: " " * (17 * 2**20), "16 MiB"),
}


def plant(case, folder):
    """Writes the case's project, and returns the file's name and the words of its refusal."""
    name, make, told = RUNAWAYS[case]
    if name.startswith("v."):
        (folder / "varsmith.yaml").write_text(MANIFEST % name)
    (folder / name).write_text(make())
    return name, told
