"""`check`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.stacks.checking import Checker, graded
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.fronts.cli.ci_formats import github_annotation, sarif_log
from varsmith.fronts.cli.opening import Acts, manifest_faults, manifest_paths, open_readers, request_of
from varsmith.fronts.cli.output import count, paint, report, tell
from varsmith.fronts.cli.pairing_summary import describe_pairing
from varsmith.fronts.cli.subjects import find_subjects, select_stacks
from varsmith.language.formats.json import write_json
from varsmith.language.places import Document, Location, real_path
from varsmith.language.problems import Problem, VarsmithError, grouped, has_errors, problems_data
from varsmith.model.files.disk import DiskFiles
from varsmith.model.manifest.discover import ROOT_FILE

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project

_left_to_exit: list[Evaluation] = []  # taking a fleet's apart takes time, and the process is about to end


def run(args: Namespace) -> int:
    try:
        evaluations, problems = _check(args)
    except VarsmithError as cause:  # a broken manifest is a finding too, in whatever format was asked for
        if cause.code == "usage":
            raise
        evaluations, problems = [], list(cause.problems)
    _left_to_exit[:] = evaluations
    checked = [each.title for each in evaluations]
    problems = graded(problems, strict=args.strict)
    failed = has_errors(problems)
    if args.format == "json":
        print(write_json({"ok": not failed, "checked": checked, "problems": problems_data(problems)}, "", sort=False))
    elif args.format == "sarif":
        stack_places = {each.title: each.stack.spec.at() for each in evaluations if each.stack}
        print(write_json(sarif_log(problems, stack_places, _stand_in(args)), "", sort=False))
    elif args.format == "github":
        for problem, stacks in grouped(problems).items():
            print(github_annotation(problem, stacks))
    else:
        report(problems, name_stacks=len(checked) > 1)
        print(paint(_summary(checked, problems), "red" if failed else "green"))
    return int(failed)


def _check(args: Namespace) -> tuple[list[Evaluation], list[Problem]]:
    with open_readers(args, args.stacks, acts=Acts.READS) as readers:
        setup = readers.setup
        if folders := _folders_beside_cluster(args.stacks, setup.project):
            return _check_apart(args, folders)
        faults = manifest_faults(setup)
        subjects = find_subjects(args.stacks, setup)
        if args.selector or (setup.project and not subjects):
            subjects = [*select_stacks(setup, args.stacks, args.selector)]
        whole = bool(subjects) and not (args.stacks or args.selector or faults)
        if not (subjects or faults):
            subjects = [Path.cwd()]
        if setup.project and setup.project.discovery:
            tell(describe_pairing(setup.project.discovery))
        loaded = {real_path(Path(argument)) for flag, argument in args.values if flag == "-var-file"}
        checker = Checker(readers.evaluator, setup.project, readers.modules)
        evaluations, problems = checker.check(subjects, request_of(args, setup, remote=True), loaded, whole=whole)
        return evaluations, [*faults, *problems]


def _folders_beside_cluster(names: Sequence[str], project: Project | None) -> list[str]:
    """The names that are folders, if others are a cluster's stacks."""
    if project is None or project.root:
        return []
    folders = [name for name in names if not project.find(name) and Path(name).is_dir()]
    return folders if len(folders) < len(names) else []


def _check_apart(args: Namespace, folders: list[str]) -> tuple[list[Evaluation], list[Problem]]:
    """A folder is read with this machine's files, which a cluster's stack must not have."""
    stacks = [name for name in args.stacks if name not in folders]
    of_stacks, stack_problems = _check(Namespace(**vars(args) | {"stacks": stacks}))
    of_folders, folder_problems = _check(Namespace(**vars(args) | {"stacks": folders}))
    return [*of_stacks, *of_folders], [*stack_problems, *folder_problems]


def _summary(checked: Sequence[str], problems: Sequence[Problem]) -> str:
    severities = [problem.severity for problem in grouped(problems)]
    tally = ", ".join(count(severities.count(each), each) for each in ("error", "warning") if each in severities)
    if len(checked) == 1:
        what = "this folder" if checked[0] == "." else checked[0]
    else:
        what = count(len(checked), "stack") if checked else "the manifests"
    return f"Checked {what}: {tally or 'no problems'}."


def _stand_in(args: Namespace) -> Location:
    """Where a problem is shown that has no file and no stack: a manifest, else the module that was to be checked."""
    paths = [path / ROOT_FILE if path.is_dir() else path for path in manifest_paths(args, DiskFiles())]
    paths += [path for name in [*args.stacks, "."] for path in sorted(Path(name).glob("*.t[fo]*"))]
    return Location(Document("", next(filter(Path.is_file, paths), Path(ROOT_FILE)).absolute()))
