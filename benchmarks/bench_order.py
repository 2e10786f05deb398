"""`run --all plan` beside Terragrunt and the bare engine, and what the order of stacks adds to `check`."""

import json
import resource
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks.harness import VARSMITH, Figure, beside, environment, measure

PARALLELISM = 4
LEVELS = ("network", "cluster", "app")
FLEET = 10_000
MODULE = """
variable "given" { default = "" }
variable "word" { type = string }
variable "size" { default = 1 }
resource "terraform_data" "it" { input = [var.given, var.word, var.size] }
output "said" { value = var.word }
"""


class Timing(NamedTuple):
    seconds: float
    processor: float


def manifest(kind, name, spec, **labels):
    metadata = {"name": name, "labels": labels}
    return json.dumps({"apiVersion": "varsmith.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})


def units(count):
    """Each name, with that of the stack whose output it takes."""
    for number in range(count // len(LEVELS)):
        names = [f"{level}-{number}" for level in LEVELS]
        yield from zip(names, [None, *names], strict=False)


def write_both(folder, count):
    """The same module in a folder for each stack, with a local state, once for each tool."""
    documents = []
    for name, upstream in units(count):
        for tool in ("ours", "theirs"):
            (folder / tool / name).mkdir(parents=True)
            (folder / tool / name / "main.tf").write_text(MODULE)
        sources = [{"kind": "Outputs", "stack": upstream, "varsKeys": ["said:given"]}] if upstream else []
        spec = {"module": {"path": name}, "values": {"word": name}, "varsFrom": sources}
        documents.append(manifest("VarStack", name, spec))
        dependency = f'dependency "up" {{\n  config_path = "../{upstream}"\n}}\n' if upstream else ""
        given = "dependency.up.outputs.said" if upstream else '""'
        inputs = f'inputs = {{\n  word = "{name}"\n  given = {given}\n}}\n'
        (folder / "theirs" / name / "terragrunt.hcl").write_text(dependency + inputs)
    (folder / "ours/varsmith.yaml").write_text("\n---\n".join(documents))


def bare_plans(folder, count, env):
    def plan(unit):
        name, upstream = unit
        command = ["tofu", "plan", "-input=false", f"-var=word={name}", f"-var=given={upstream or ''}"]
        subprocess.run(command, cwd=folder / name, env=env, check=True, capture_output=True)

    with ThreadPoolExecutor(PARALLELISM) as pool:
        list(pool.map(plan, units(count)))


def timings(runs, *actions):
    """The median of each. They take turns, and processor time tells what a busy machine hides."""

    def once(action):
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        action()
        return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used

    rounds = [[once(action) for action in actions] for _ in range(runs)]
    return [Timing(*map(statistics.median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)]


def compare_plans(folder, count, runs):
    write_both(folder, count)
    env = environment(folder)
    ours = [VARSMITH, "run", "--all", "--engine", "tofu", "--parallelism", PARALLELISM]
    theirs = ["terragrunt", "run", "--all", "--non-interactive", "--tf-path", "tofu", "--parallelism", PARALLELISM]
    measure([*ours, "apply", "--auto-approve"], folder / "ours", env)
    measure([*theirs, "apply"], folder / "theirs", env)
    for what, shell in (("nothing to change", env), ("a change in each", env | {"TF_VAR_size": "2"})):
        varsmith, terragrunt, bare = timings(
            runs,
            lambda shell=shell: measure([*ours, "plan"], folder / "ours", shell),
            lambda shell=shell: measure([*theirs, "plan"], folder / "theirs", shell),
            lambda shell=shell: bare_plans(folder / "ours", count, shell),
        )
        ratio = varsmith.seconds / terragrunt.seconds
        measured = (
            f"{ratio:.2f} times Terragrunt's {terragrunt.seconds:.2f} s; "
            f"{varsmith.seconds / bare.seconds:.2f} times the bare plans' {bare.seconds:.2f} s; "
            f"in processor time {varsmith.processor / terragrunt.processor:.2f} "
            f"and {varsmith.processor / bare.processor:.2f} times"
        )
        yield Figure(f"`run --all plan`, {count} stacks, {what}", measured, "at most 0.9", ratio <= 0.9)


def write_fleet(folder, *, ordered):
    """Chains of three by name, and a ring of nine tenths that waits for the other tenth."""
    (folder / "module").mkdir(parents=True)
    (folder / "module/main.tf").write_text(MODULE)
    after_canary = [{"selector": {"matchLabels": {"ring": "canary"}}}] if ordered else []
    documents = [
        manifest("VarLayer", "prod", {"selector": {"matchLabels": {"ring": "prod"}}, "dependsOn": after_canary})
    ]
    for number, (name, upstream) in enumerate(units(FLEET + 2)):
        spec = {"module": {"path": "module"}, "workspace": name, "values": {"word": name}}
        spec["dependsOn"] = [upstream] if ordered and upstream else []
        documents.append(manifest("VarStack", name, spec, ring="canary" if number < FLEET // 10 else "prod"))
    (folder / "varsmith.yaml").write_text("\n---\n".join(documents[: FLEET + 1]))


def compare_checks(folder, runs):
    write_fleet(folder / "ordered", ordered=True)
    write_fleet(folder / "loose", ordered=False)
    env = environment(folder)
    ordered, ratio = beside(
        runs,
        lambda: measure([VARSMITH, "check"], folder / "ordered", env),
        lambda: measure([VARSMITH, "check"], folder / "loose", env),
    )
    measured = f"adds {ratio - 1:.0%}, to make {ordered.seconds:.2f} s"
    yield Figure(f"`check`, {FLEET:,} stacks with dependencies", measured, "at most 10%", ratio <= 1.1)


def run(folder):
    yield from compare_plans(folder / "small", 12, runs=3)
    yield from compare_plans(folder / "large", 120, runs=1)
    yield from compare_checks(folder / "fleet", runs=15)
