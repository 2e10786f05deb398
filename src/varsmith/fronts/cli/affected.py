"""`affected`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from varsmith.core.sync.affected import Affected, Difference, ProjectAtCommit
from varsmith.core.sync.downstream import Reached, affected_with_downstream, describe_upstream
from varsmith.fronts.cli.opening import Acts, manifest_paths, open_readers
from varsmith.fronts.cli.output import columns, report, tell
from varsmith.fronts.cli.subjects import require_project, select_stacks
from varsmith.fronts.wiring.contents import build_contents
from varsmith.fronts.wiring.delivery import build_repository
from varsmith.fronts.wiring.machine import read_manifests
from varsmith.fronts.wiring.reading import Readers, build_reading, upstream_of
from varsmith.language.formats.json import write_json
from varsmith.language.problems import Problem, failure, warning
from varsmith.model.files.port import Files
from varsmith.model.manifest.discover import manifest_files_again
from varsmith.model.manifest.project import Project, Stack


def run(args: Namespace) -> int:
    with open_readers(args, args.stacks, acts=Acts.READS) as readers:
        project = require_project(readers.setup)
        stacks = select_stacks(readers.setup, args.stacks, args.selector)
        reached = _reached(args, readers, stacks)
    through = {each.affected.stack.id: each.through for each in reached if each.through}
    removed = [each.affected.stack.title for each in reached if each.affected.reason is Difference.REMOVED]
    found = [each.affected for each in reached if each.affected.reason is not Difference.REMOVED]
    problems = [
        warning("unknown", f"counted as affected, since it cannot be compared: {each.detail}")._replace(
            stack=each.stack.title
        )
        for each in found
        if each.reason is Difference.UNKNOWN
    ]
    if removed:
        problems.append(Problem("note", "removed", f"no longer in the project: {', '.join(removed)}"))
    report([*project.problems, *problems])
    if args.format == "json":
        rows = [
            {
                "stack": each.stack.title,
                "labels": each.stack.labels,
                "reason": each.reason.value,
                "variables": each.names,
                "module": each.module,
            }
            | ({"settings": each.settings} if each.settings else {})
            | ({"upstream": through[each.stack.id]} if each.stack.id in through else {})
            for each in found
        ]
        print(write_json({"include": rows}, sort=False))  # on one line, as a step's output must be
    elif found:
        print("\n".join(columns([[each.stack.title, _cause(each, through.get(each.stack.id, ()))] for each in found])))
    else:
        tell(f"No stack has changed since {args.since}.")
    return int(bool(project.problems))


def changed_stacks(args: Namespace, readers: Readers, stacks: Sequence[Stack]) -> list[Stack]:
    """For `run --since`."""
    found = (each.affected for each in _reached(args, readers, stacks))
    return [each.stack for each in found if each.reason is not Difference.REMOVED]


def _reached(args: Namespace, readers: Readers, stacks: Sequence[Stack]) -> list[Reached]:
    past, present = _snapshot(_past(args, readers)), _snapshot(readers)
    return affected_with_downstream(stacks, past, present, upstream_of(readers).graph, args.since)


def _cause(found: Affected, through: Sequence[str]) -> str:
    names = [*found.names, *found.settings]
    own = ", ".join([*names, "the module"] if found.module else names)
    if found.reason is Difference.UPSTREAM:
        return describe_upstream(through)
    return "; ".join([own or found.reason, *([describe_upstream(through)] if through else [])])


def _past(args: Namespace, readers: Readers) -> Readers:
    """The same ports, with the commit's files in place of today's."""
    setup, repository = readers.setup, build_repository(readers)
    if repository is None:
        raise failure("usage", "affected compares files in git, and a cluster's stacks have none")
    files = repository.files_at(args.since, setup.files, _paths_named(require_project(setup), setup.files))
    if found := require_project(setup).discovery:
        from varsmith.fronts.wiring.discovery import rediscovered

        return rediscovered(build_reading(setup._replace(project=None, files=files)), found)
    if args.files:
        paths = [path for path in manifest_paths(args, setup.files) if files.kind(path.absolute())]
    else:
        [root] = manifest_paths(args, setup.files)
        paths = manifest_files_again(files, root, require_project(setup).found_at, files.replaced)
    project = read_manifests(files, paths) if paths else Project(setup.root)
    return build_reading(setup._replace(project=project, files=files, state_files=setup.files))


def _paths_named(project: Project, files: Files) -> set[Path] | None:
    """Where its past is likely to be too. None for one that was discovered, by looking everywhere."""
    if project.discovery:
        return None
    modules = (stack.spec.module for stack in project.stacks.values())
    folders = {module.local_path(module.path) for module in modules if module and module.path}
    return {*project.found_at, *project.value_files(), *map(files.real, folders)}


def _snapshot(readers: Readers) -> ProjectAtCommit:
    project = require_project(readers.setup)
    return ProjectAtCommit(project, readers.evaluator, build_contents(readers.setup, readers.modules))
