import sys
import tempfile
from importlib import import_module
from pathlib import Path

names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
print("| Benchmark | Figure | Measured | Goal | Met |\n|---|---|---|---|---|")
for name in names:
    with tempfile.TemporaryDirectory() as folder:
        for figure in import_module(f"benchmarks.bench_{name}").run(Path(folder)):
            met = {True: "yes", False: "no", None: ""}[figure.met]
            print(f"| `{name}` | {figure.what} | {figure.measured} | {figure.goal} | {met} |", flush=True)
