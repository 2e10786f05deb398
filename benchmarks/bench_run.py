"""`run plan` beside the same engine commands typed by hand, and the speed of masking."""

import json
import secrets
import time

from benchmarks.bench_resolve import tfvars, write_module
from benchmarks.harness import VARSMITH, Cost, Figure, environment, measure, medians
from varsmith.core.tasks.masking import Masker

STACKS = 100
RESOURCES = """
variable "password" { sensitive = true }
resource "terraform_data" "it" {
  count = 20
  input = [var.v0, var.v3, var.v5, var.password]
}
"""


def write_project(folder):
    """Stacks that share one module, each in a workspace of its own but the first."""
    values = write_module(folder / "module", 200)
    (folder / "module/main.tf").write_text(RESOURCES)
    (folder / "values.tfvars").write_text(tfvars(values | {"password": '"a-password-to-mask"'}))
    shared = {"selector": {}, "varsFrom": [{"kind": "File", "path": "values.tfvars"}]}
    specs = [("VarLayer", "shared", shared)]
    for n in range(STACKS):
        specs.append(("VarStack", f"s{n}", {"module": {"path": "module"}, "workspace": f"w{n}" if n else "default"}))
    documents = (
        json.dumps({"apiVersion": "varsmith.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
        for kind, name, spec in specs
    )
    (folder / "varsmith.yaml").write_text("\n---\n".join(documents))


def run(folder):
    env = environment(folder)
    write_project(folder)

    def by_hand(engine):
        steps = [["init", "-input=false"], ["plan", "-input=false", "-var-file=../values.tfvars", "-out=../plan"]]
        costs = [measure([engine, *step], folder / "module", env) for step in steps]
        return Cost(sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))

    for engine in ("tofu", "terraform"):
        ours, theirs = medians(
            15,
            lambda engine=engine: measure([VARSMITH, "run", "s0", "plan", "--engine", engine], folder, env),
            lambda engine=engine: by_hand(engine),
        )
        added = ours.seconds - theirs.seconds
        measured = f"adds {added:.2f} s: {ours.seconds:.2f} s against {theirs.seconds:.2f} s by hand"
        yield Figure(
            f"`run plan` with {engine}, 200 variables, {STACKS} stacks", measured, "at most 0.3 s", added <= 0.3
        )

    masker = Masker(secrets.token_urlsafe(24) for _ in range(100))
    chunk = b'      + kubernetes_version = "1.31" -> (known after apply)\n' * 1000
    began = time.perf_counter()
    size = sum(len(masker.feed(chunk)) for _ in range(100))
    yield Figure("masking 100 secrets in a plan", f"{size / 2**20 / (time.perf_counter() - began):.0f} MB/s")
