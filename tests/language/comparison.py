"""Generated calls, evaluated by us and by a real engine: the value, its type, its marks, or that it fails.

For a long run: python -m tests.language.comparison COUNT [SEED [FUNCTION...]]
"""

import base64
import gzip
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from tests.language.calls import FILES, Calls
from tests.language.support import ENGINES, Disk, evaluate
from tests.servers.programs import require
from varsmith.language.functions.catalog import IMPURE, function_names
from varsmith.language.problems import VarsmithError

OPERATORS = "operators"
BATCH = 2_500


class Answer(NamedTuple):
    json: str | None = None  # None if it fails
    type: object = None
    sensitive: bool = False
    holds_sensitive: bool = False


def subjects(engine):
    return [*sorted(function_names(engine) - IMPURE), *[OPERATORS] * 12]


def generate(names, count, seed):
    calls = Calls(random.Random(seed))
    chosen = (names[index % len(names)] for index in range(count))
    return [(name, calls.expression() if name == OPERATORS else calls.call(name)) for name in chosen]


def plant_files(folder):
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def probe(text):
    """An infinite number cannot be written out, but its text can."""
    written = "try(jsonencode(v), tostring(v))"
    facts = f"[{written}, can(jsonencode(v)) ? v : null, issensitive(v), issensitive({written})]"
    return f"[for v in [{text}] : {facts}][0]"


def theirs(engine, folder, texts):
    """Only the state of an applied output has exact types."""
    listed = "".join(f"try({probe(text)}, []),\n" for text in texts)
    (folder / "main.tf").write_bytes(f'output "all" {{\nsensitive = true\nvalue = [{listed}]\n}}\n'.encode())
    with tempfile.TemporaryDirectory() as elsewhere:
        state = Path(elsewhere, "state")
        command = [require(engine), "apply", "-auto-approve", "-no-color", "-lock=false", f"-state={state}"]
        environment = {"HOME": str(folder), "CHECKPOINT_DISABLE": "1"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[:3000]
        output = json.loads(state.read_bytes(), parse_float=Decimal, parse_int=Decimal)["outputs"]["all"]
    pairs = zip(output["value"], output["type"][1], strict=True)
    return [Answer(value[0], type[1][1], *value[2:]) if value else Answer() for value, type in pairs]


def ours(engine, folder, text):
    try:
        written, value, sensitive, holds_sensitive = evaluate(probe(text), engine, Disk(folder)).data
    except VarsmithError as cause:
        return Answer(None if cause.code == "expression" else cause.code)
    return Answer(written.data, type_json(value.type), sensitive.data, holds_sensitive.data)


def type_json(type):
    if type.element:
        return [type.kind, type_json(type.element)]
    if type.kind == "object":
        return ["object", {member.name: type_json(member.type) for member in type.members}]
    if type.kind == "tuple":
        return ["tuple", [type_json(part) for part in type.parts]]
    return "dynamic" if type.kind == "any" else type.kind


def verdict(engine, name, text, mine, other):
    """Each verdict but "same", "both fail" and "different" is a difference that docs/functions.md lists."""
    if mine.json and other.json and "\ufffd" in mine.json:  # which the engines escape if it stands for a bad byte
        other = other._replace(json=other.json.replace("\\ufffd", "\ufffd"))
    if mine == other:
        return "same" if mine.json is not None else "both fail"
    if mine[:2] == other[:2] and mine.sensitive >= other.sensitive and mine.holds_sensitive >= other.holds_sensitive:
        return "we keep a mark that it drops"
    if name == "base64gzip" and mine.json and other.json and mine[1:] == other[1:]:
        unpacked = {gzip.decompress(base64.b64decode(json.loads(each.json))) for each in (mine, other)}
        if len(unpacked) == 1:
            return "compressed differently"
    if (engine, name, other.json) == ("tofu", "templatestring", None) and re.search(r"sensitive\((tomap|[{[])", text):
        return "it fails on sensitive variables"
    if name == "fileset" and None in (mine.json, other.json) and re.search(r'"[^"]*[{[][^"]*"\W*$', text):
        return "one fails on brackets in a pattern"
    return "different"


def compare(engine, folder, cases):
    """Each case's function, verdict and description."""
    plant_files(folder)
    answers = theirs(engine, folder, [text for _, text in cases])
    for (name, text), other in zip(cases, answers, strict=True):
        mine = ours(engine, folder, text)
        yield name, verdict(engine, name, text, mine, other), f"{text}\n  we: {tuple(mine)}\n  it: {tuple(other)}"


def main(count, seed="1", *names):
    totals = Counter()
    for engine in ENGINES:
        chosen = [name for name in subjects(engine) if name in names or not names]
        cases = generate(chosen, int(count) // len(ENGINES), f"{seed} {engine}") if chosen else []
        for start in range(0, len(cases), BATCH):
            with tempfile.TemporaryDirectory() as folder:
                for name, outcome, description in compare(engine, Path(folder).resolve(), cases[start : start + BATCH]):
                    totals[outcome] += 1
                    if outcome not in ("same", "both fail"):
                        print(f"{outcome} | {name} | {engine} | {description}", flush=True)
    print(dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])
