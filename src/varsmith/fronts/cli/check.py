"""`check`, and the formats in which CI systems take its problems."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from varsmith import __version__
from varsmith.core.stacks.advice import advise
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.evaluator import evaluate_all
from varsmith.fronts.cli.opening import find_subject, manifest_paths, open_session, request_of, require_project
from varsmith.fronts.cli.output import count, paint, report
from varsmith.language.formats.json import write_json
from varsmith.language.places import Document, Location, real_path
from varsmith.language.problems import Problem, VarsmithError, grouped, has_errors, problems_data
from varsmith.model.manifest.discover import ROOT_FILE


def run(args: Namespace) -> int:
    try:
        evaluations, problems = _check(args)
    except VarsmithError as cause:  # a broken manifest is a finding too, in whatever format was asked for
        if cause.code == "usage":
            raise
        evaluations, problems = [], list(cause.problems)
    checked = [each.title for each in evaluations]
    if args.strict:
        problems = [each._replace(severity="error") if each.severity == "warning" else each for each in problems]
    failed = has_errors(problems)
    if args.format == "json":
        print(write_json({"ok": not failed, "checked": checked, "problems": problems_data(problems)}, "", sort=False))
    elif args.format == "sarif":
        stack_places = {each.title: each.stack.spec.at() for each in evaluations if each.stack}
        print(write_json(_sarif(problems, stack_places, _stand_in(args)), "", sort=False))
    elif args.format == "github":
        for problem, stacks in grouped(problems).items():
            print(_annotation(problem, stacks))
    else:
        report(problems, name_stacks=len(checked) > 1)
        severities = [problem.severity for problem in grouped(problems)]
        tally = ", ".join(count(severities.count(each), each) for each in ("error", "warning") if each in severities)
        what = checked[0] if len(checked) == 1 else count(len(checked), "stack") if checked else "the manifests"
        print(
            paint(
                f"Checked {'this folder' if what == '.' else what}: {tally or 'no problems'}.",
                "red" if failed else "green",
            )
        )
    return int(failed)


def _check(args: Namespace) -> tuple[list[Evaluation], list[Problem]]:
    with open_session(args, args.stacks) as session:
        subjects = [find_subject(name, session) for name in args.stacks]
        if args.selector or (session.project and not subjects):
            subjects = [*require_project(session).select(args.stacks, args.selector)]
        whole = bool(subjects) and not args.stacks and not args.selector
        evaluations = evaluate_all(subjects or [Path.cwd()], session, request_of(args, remote=True))
        loaded = {real_path(Path(argument)) for flag, argument in args.values if flag == "-var-file"}
        problems = [problem for each in evaluations for problem in each.problems]
        return evaluations, problems + advise(evaluations, session, loaded, whole=whole)


def _file_of(location: Location) -> Path | None:
    return location.document.path if location.document else None


def _repository_path(path: Path) -> str:
    """CI systems place an annotation by its path from the repository's root."""
    root = next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd())
    return Path(os.path.relpath(path, root)).as_posix()


def _stand_in(args: Namespace) -> Location:
    """Where a problem is shown that has no file and no stack: a manifest, else the module that was to be checked."""
    paths = [path / ROOT_FILE if path.is_dir() else path for path in manifest_paths(args)]
    paths += [path for name in [*args.stacks, "."] for path in sorted(Path(name).glob("*.t[fo]*"))]
    return Location(Document("", next(filter(Path.is_file, paths), Path(ROOT_FILE)).absolute()))


def _sentence(problem: Problem, stacks: Sequence[str]) -> str:
    where = f"In {', '.join(stacks[:20])}." if stacks else ""
    return "\n".join(filter(None, [problem.message, problem.location.label, problem.hint, where]))


def _annotation(problem: Problem, stacks: Sequence[str]) -> str:
    def escaped(text: object, special: str) -> str:
        return "".join(f"%{ord(each):02X}" if each in special else each for each in str(text))

    properties: dict[str, object] = {"title": f"varsmith {problem.code}"}
    if file := _file_of(problem.location):
        path = _repository_path(file)
        properties = {"file": path, "line": problem.location.line, "col": problem.location.column} | properties
    listed = ",".join(name + "=" + escaped(text, "%\r\n:,") for name, text in properties.items())
    return f"::{problem.severity.replace('note', 'notice')} {listed}::" + escaped(_sentence(problem, stacks), "%\r\n")


def _sarif(problems: Sequence[Problem], stack_places: Mapping[str, Location], stand_in: Location) -> dict[str, object]:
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
    tool = {"driver": {"name": "Varsmith", "version": __version__, "rules": rules}}
    run = {"tool": tool, "columnKind": "unicodeCodePoints", "results": results}
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
