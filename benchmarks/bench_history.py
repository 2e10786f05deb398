"""An idle `apply` with a long history, beside one with a short history."""

import hashlib

from msgspec import structs

from benchmarks.bench_check import entries
from benchmarks.bench_resolve import write_module
from benchmarks.harness import VARSMITH, Figure, environment, measure, medians
from varsmith.providers.local.store import SqliteStore

OWNER = "default/app"


def prepare(folder, versions, env):
    values = entries(write_module(folder / "module", 50))
    spec = f"  module: {{path: module}}\n  targets: [{{file: {{path: out.tfvars}}}}]\n  vars:\n{values}"
    (folder / "varsmith.yaml").write_text(
        f"apiVersion: varsmith.dev/v1alpha1\nkind: VarStack\nmetadata: {{name: app}}\nspec:\n{spec}"
    )

    def apply():
        return measure([VARSMITH, "apply", "--auto-approve"], folder, env)

    apply()
    store = SqliteStore(folder / ".varsmith/state.db")
    store.query("PRAGMA synchronous = OFF")
    first, events = store.numbered(OWNER, 1), store.events(OWNER)
    for number in range(2, versions + 1):
        store.add(OWNER, structs.replace(first, number=number, digest=hashlib.sha256(b"%d" % number).hexdigest()))
    store.save(OWNER, store.state(OWNER), *events * (versions - 1))
    store.close()
    return apply


def run(folder):
    short, long = medians(21, *(prepare(folder / str(count), count, environment(folder)) for count in (10, 10_000)))
    ratio = long.seconds / short.seconds
    measured = f"{long.seconds * 1000:.0f} ms, {ratio:.2f} times that with 10"
    yield Figure("idle `apply`, 10,000 versions", measured, "at most 1.2 times", ratio <= 1.2)
    yield Figure("its memory", f"{long.megabytes:.0f} MB", "under 100 MB", long.megabytes < 100)
