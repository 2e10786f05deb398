"""Install the programs that the demo and the tests run from conda-forge into .tools/, linked from .tools/bin."""

import asyncio
import shutil
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

TOOLS = Path(__file__).resolve().parent.parent / ".tools"

# Each package gets a prefix of its own, so that their dependencies cannot clash.
PACKAGES = {
    "opentofu": ("1.11.5", ["tofu"]),
    "terraform": ("1.15.5", ["terraform"]),
    "terragrunt": ("1.0.6", ["terragrunt"]),
    "etcd": ("3.4.16", ["etcd"]),
    "kubernetes-server": ("1.34.3", ["kube-apiserver", "kube-controller-manager"]),
    "kubernetes-client": ("1.34.3", ["kubectl"]),
    "kubernetes-helm": ("4.2.0", ["helm"]),
    "bubblewrap": ("0.11.1", ["bwrap"]),
    "vault": ("2.0.1", ["vault"]),
    "time": ("1.10", ["time"]),
    "go-sops": ("3.13.1", ["sops"]),
    "nvim": ("0.12.2", ["nvim"]),
    "postgresql": ("18.6", ["initdb", "postgres"]),
    "firefox": ("157.0", ["firefox"]),
}
# What a package needs at run time and does not declare. gtk3 brings the fonts too.
COMPANIONS = {"firefox": ["gtk3", "alsa-lib", "dbus"]}


async def fetch(package: str) -> None:
    version, programs = PACKAGES[package]
    prefix = TOOLS / f"{package}-{version}"
    links = {TOOLS / "bin" / program: prefix / "bin" / program for program in programs}
    if all(link.exists() and link.resolve() == program.resolve() for link, program in links.items()):
        return
    print(f"fetching {package} {version}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    wanted = [f"{package} =={version}", *COMPANIONS.get(package, [])]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)
    for link, program in links.items():
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(program)


async def main(packages: list[str]) -> None:
    for package in packages:
        await fetch(package)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or list(PACKAGES)))
