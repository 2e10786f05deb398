"""What files that are large, or many and beside the point, add to a command."""

import subprocess

from benchmarks.harness import VARSMITH, Figure, beside, environment, measure

STACKS = 20
FILES_A_FOLDER = 10

STACK = """
---
apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata: {{name: s{n}}}
spec:
  module: {{path: modules/m{n}}}
  values: {{size: {n}}}
  targets: [{{file: {{path: out/s{n}.tfvars}}}}]
"""


def write_project(folder, stacks):
    for n in range(stacks):
        module = folder / f"modules/m{n}"
        module.mkdir(parents=True)
        (module / "main.tf").write_text(f'variable "size" {{\n  type = number\n  default = {n}\n}}\n')
    (folder / "varsmith.yaml").write_text("".join(STACK.format(n=n) for n in range(stacks)))


def write_unrelated(folder, count):
    for n in range(count // FILES_A_FOLDER):
        leaf = folder / f"p{n // 50}/d{n % 50}"
        leaf.mkdir(parents=True)
        for k in range(FILES_A_FOLDER):
            (leaf / f"f{k}.js").write_text(f"// {k}\n")


def commit(folder, env):
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        subprocess.run(["git", *identity, *words], cwd=folder, env=env, check=True)


def large_modules(folder, env):
    write_project(folder, 100)
    for n in range(100):
        (folder / f"modules/m{n}/bundle.bin").write_bytes(bytes([n]) * 5_000_000)
    megabytes = measure([VARSMITH, "plan"], folder, env).megabytes
    return Figure("`plan` of 100 modules with a 5 MB file each", f"{megabytes:.0f} MB", "under 200 MB", megabytes < 200)


def tracked_files(folder, env):
    def affected(count):
        project = folder / str(count)
        write_project(project, STACKS)
        write_unrelated(project / "src", count)
        commit(project, env)
        (project / "modules/m0/more.tf").write_text("locals {}\n")
        return lambda: measure([VARSMITH, "affected", "--since", "HEAD"], project, env)

    many, growth = beside(21, affected(50_000), affected(5_000))
    measured = f"{many.seconds:.2f} s, {growth:.2f} times as long as with 5,000"
    return Figure("`affected` with 50,000 unrelated tracked files", measured, "at most 1.5 times", growth <= 1.5)


def node_modules(folder, env):
    def check(count):
        project = folder / str(count)
        write_project(project, STACKS)
        write_unrelated(project / "node_modules", count)
        return lambda: measure([VARSMITH, "check"], project, env)

    _, growth = beside(21, check(100_000), check(0))
    measured = f"{growth:.2f} times as long as without"
    return Figure("`check` with 100,000 files in `node_modules`", measured, "at most 1.2 times", growth <= 1.2)


def run(folder):
    env = environment(folder)
    for each in (large_modules, tracked_files, node_modules):
        yield each(folder / each.__name__, env)
