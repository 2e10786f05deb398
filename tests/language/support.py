"""Evaluating an expression as a caller would."""

import os
from pathlib import Path

from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.reader import NoFiles
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.places import Document
from varsmith.language.values.value import from_plain

ENGINES = ["tofu", "terraform"]
NO_FILES = NoFiles("The tests have none.")


class Disk:
    def __init__(self, folder):
        self.folder = str(folder)
        self.home = str(folder)

    def kind(self, path):
        if not os.path.exists(path):  # noqa: PTH110 (pathlib raises for a name that is too long)
            return None
        return "file" if Path(path).is_file() else "folder" if Path(path).is_dir() else "other"

    def read(self, path):
        return Path(path).read_bytes()

    def entries(self, path):
        return [entry.name for entry in Path(path).iterdir()]


def evaluate(text, engine="tofu", files=NO_FILES, **variables):
    scope = {"var": {name: from_plain(value) for name, value in variables.items()}}
    return Interpreter(engine, files).evaluate(parse_expression(Document(text)), scope)
