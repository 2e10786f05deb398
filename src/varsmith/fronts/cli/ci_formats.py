"""Problems in the formats in which CI systems take them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from varsmith.language.places import Location
from varsmith.language.problems import Problem, grouped
from varsmith.version import VERSION


def _file_of(location: Location) -> Path | None:
    return location.document.path if location.document else None


def _repository_path(path: Path) -> str:
    """CI systems place an annotation by its path from the repository's root."""
    root = next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd())
    return Path(os.path.relpath(path, root)).as_posix()


def _sentence(problem: Problem, stacks: Sequence[str]) -> str:
    where = f"In {', '.join(stacks[:20])}." if stacks else ""
    return "\n".join(filter(None, [problem.message, problem.location.label, problem.hint, where]))


def github_annotation(problem: Problem, stacks: Sequence[str]) -> str:
    def escaped(text: object, special: str) -> str:
        return "".join(f"%{ord(each):02X}" if each in special else each for each in str(text))

    properties: dict[str, object] = {"title": f"varsmith {problem.code}"}
    if file := _file_of(problem.location):
        path = _repository_path(file)
        properties = {"file": path, "line": problem.location.line, "col": problem.location.column} | properties
    listed = ",".join(name + "=" + escaped(text, "%\r\n:,") for name, text in properties.items())
    return f"::{problem.severity.replace('note', 'notice')} {listed}::" + escaped(_sentence(problem, stacks), "%\r\n")


def sarif_log(
    problems: Sequence[Problem], stack_places: Mapping[str, Location], stand_in: Location
) -> dict[str, object]:
    """GitHub rejects the whole log if one result has no location."""
    results = []
    for problem, stacks in grouped(problems).items():
        places = [problem.location, *(stack_places[name] for name in stacks if name in stack_places), stand_in]
        place, file = next((place, file) for place in places if (file := _file_of(place)))
        artifact = {"uri": quote(os.fsencode(_repository_path(file)))}
        region = {"startLine": place.line, "startColumn": place.column}
        locations = [{"physicalLocation": {"artifactLocation": artifact, "region": region}}]
        message = {"text": _sentence(problem, stacks)}
        results.append({"ruleId": problem.code, "level": problem.severity, "message": message, "locations": locations})
    rules = [{"id": code} for code in sorted({problem.code for problem in problems})]
    tool = {"driver": {"name": "Varsmith", "version": VERSION, "rules": rules}}
    run = {"tool": tool, "columnKind": "unicodeCodePoints", "results": results}
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
