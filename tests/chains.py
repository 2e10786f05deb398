"""What the tests of stacks that depend on stacks share."""

import json
import os

from tests.servers.programs import require
from tests.support import stack

# One module for every link of a chain: it passes on what it is given, with its own word added.
LINK = """
variable "given" { default = "" }
variable "word" { type = string }
resource "terraform_data" "it" { input = "${var.given}${var.word}" }
output "said" { value = terraform_data.it.output }
"""


def reads(name, *keys, **fields):
    return {"kind": "Outputs", "stack": name, "varsKeys": list(keys or ["said:given"]), **fields}


def link(name, after=None, word=None, mock=None, **spec):
    sources = [reads(after, **({"mock": {"said": mock}} if mock else {}))] if after else []
    return stack(name, module="link", workspace=name, values={"word": word or name}, **{"varsFrom": sources} | spec)


def said(work, name):
    path = work / f"link/terraform.tfstate.d/{name}/terraform.tfstate"
    return json.loads(path.read_text())["outputs"].get("said", {}).get("value") if path.exists() else None


def write_state(work, name, sensitive=(), folder="link", **outputs):
    """As an apply would have left it."""
    listed = {key: {"value": value, "sensitive": key in sensitive} for key, value in outputs.items()}
    state = {"version": 4, "outputs": listed, "resources": []}
    work.write(f"{folder}/terraform.tfstate.d/{name}/terraform.tfstate", json.dumps(state))


def table(work, *words, code=0, **options):
    """The rows of `run --format json`, by name."""
    return {
        row["name"]: row for row in work.run("run", "--format", "json", *words, code=code, **options).json["stacks"]
    }


def outcomes(work, *words, code=0, **options):
    return {name: row["outcome"] for name, row in table(work, *words, code=code, **options).items()}


def count_calls(work, engine="tofu"):
    """Gives a function that lists the engine's subcommands since it was last called."""
    log = work / "calls"
    work.write(f"bin/{engine}", f'#!/bin/sh\necho "$1" >> {log}\nexec {require(engine)} "$@"\n').chmod(0o755)
    work.setenv(PATH=f"{work / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def calls():
        called = log.read_text().split() if log.exists() else []
        log.write_text("")
        return called

    return calls
