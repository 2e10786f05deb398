"""Putting plug-ins where Python finds them, and never into the environment that runs the tests."""

import subprocess
import sys

from tests.support import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "plugin"


def install_example(site):
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "install", *offline, "--target", site, EXAMPLE]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return site


def register(site, package, sources=None, targets=None):
    """What installing a package leaves of its entry points."""
    folder = site / f"{package}-1.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
    lines = []
    for group, points in (("sources", sources), ("targets", targets)):
        lines += [f"[varsmith.{group}]", *(f"{name} = {path}" for name, path in (points or {}).items())]
    (folder / "entry_points.txt").write_text("\n".join(lines))
