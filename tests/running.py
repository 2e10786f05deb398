"""What the tests of `run` share."""

import json

MODULE = """
variable "region" { default = "north" }
resource "terraform_data" "it" { input = var.region }
output "region" { value = terraform_data.it.output }
"""


def script(task, text, **fields):
    return {"for": task.split(), "script": {"inline": text}, **fields}


def env(**entries):
    return [{"name": name, "value": value} for name, value in entries.items()]


def backend(kind="local", body=""):
    return f'terraform {{\nbackend "{kind}" {{\n{body.replace(";", chr(10))}\n}}\n}}\n'


def apply(work, name="app", *words, goal="apply", code=0):
    return work.run("run", name, goal, "--auto-approve", *words, code=code)


def region(work, state="m/terraform.tfstate"):
    return json.loads((work / state).read_text())["outputs"].get("region", {}).get("value")


def events(work):
    return [(each["action"], each["outcome"], each["version"]) for each in reversed(work.history()["events"])]


def leftovers(work):
    return list(work.folder.parent.glob("tmp/varsmith-*"))
