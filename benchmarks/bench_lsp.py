"""The language server in a fleet: from a keystroke to its diagnostics, beside a whole `check`, and its memory."""

import re
import statistics
import time
from pathlib import Path

from benchmarks.bench_check import write_fleet
from benchmarks.harness import VARSMITH, Figure, environment, measure
from tests.fronts.lsp.editor import Editor

MANIFEST, VAR_FILE = "stacks/s500.varsmith.yaml", "stacks/s500.tfvars"
ROUNDS, KEYSTROKES, EDITS = 3, 20, 1000


class Typist:
    def __init__(self, editor):
        self.editor, self.count = editor, 0
        self.manifest = (editor.folder / MANIFEST).read_text()

    def strike(self, name):
        """Seconds until the diagnostics have come. Each text is new, and every other one has a wrong type."""
        self.count += 1
        is_wrong = self.count % 2 == 1
        value = f'"n{self.count}"' if is_wrong else str(self.count + 1000)
        text = f"v13 = {value}\n" if name == VAR_FILE else self.manifest.replace("value: 600", f"value: {value}")
        began = time.perf_counter()
        found = self.editor.type(name, text)
        seconds = time.perf_counter() - began
        assert [each.code for each in found] == (["type"] if is_wrong else []), found
        return seconds

    def advice(self):
        """Seconds until a warning that compares all the stacks has come."""
        began = time.perf_counter()
        self.editor.type(VAR_FILE, "nowhere = 1\n")
        self.editor.until(lambda: self.editor.codes(VAR_FILE) == ["undeclared"])
        seconds = time.perf_counter() - began
        self.editor.type(VAR_FILE, "")
        self.editor.until(lambda: not self.editor.codes(VAR_FILE))
        return seconds

    def megabytes(self):
        status = Path(f"/proc/{self.editor.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


def run(folder):
    env, fleet = environment(folder), folder / "fleet"
    write_fleet(fleet, 1000, 10)
    (fleet / VAR_FILE).write_text("")
    with (fleet / MANIFEST).open("a") as manifest:
        manifest.write("  varsFrom: [{kind: File, path: s500.tfvars}]\n")
    editor = Editor(fleet, command=[VARSMITH, "lsp"], environ=env)
    typist, began = Typist(editor), time.perf_counter()
    editor.type(VAR_FILE)
    yield Figure("the first diagnostics of 1,000 stacks", f"{time.perf_counter() - began:.1f} s")

    checks, pauses, keystrokes = [], [], {VAR_FILE: [], MANIFEST: []}
    for _ in range(ROUNDS):
        for name, times in keystrokes.items():
            times += [typist.strike(name) for _ in range(KEYSTROKES)]
        pauses.append(typist.advice())
        checks.append(measure([VARSMITH, "check"], fleet, env).seconds)
    check = statistics.median(checks)
    for name, what in ((VAR_FILE, "var file"), (MANIFEST, "manifest")):
        seconds = statistics.median(keystrokes[name])
        measured = f"{seconds * 1000:.0f} ms, {seconds / check:.3f} of a whole `check` ({check:.2f} s)"
        yield Figure(f"a keystroke in one stack's {what}", measured, "at most 0.1", seconds <= check / 10)
    yield Figure("the warnings that compare stacks, with the 0.4 s pause", f"{statistics.median(pauses):.2f} s")

    before = typist.megabytes()
    for name in keystrokes:
        for _ in range(EDITS // 2):
            typist.strike(name)
    after = typist.megabytes()
    editor.quit()
    yield Figure("memory over 1,000 edits", f"{before:.1f} MB, then {after:.1f} MB", "within 2%", after < before * 1.02)
