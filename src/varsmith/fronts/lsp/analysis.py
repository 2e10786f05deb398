"""What `check` finds in a project or in a lone var file, kept up to date at the cost of what each edit affects."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from varsmith.core.resolution.offers import Offer
from varsmith.core.stacks.advice import advise
from varsmith.core.stacks.engine_inputs import flag_offers
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.origins import template_inputs
from varsmith.fronts.lsp.live_project import LiveProject
from varsmith.fronts.wiring.editor import editor_evidence, editor_readers
from varsmith.fronts.wiring.reading import marks_of
from varsmith.language.problems import Problem, VarsmithError, unexpected
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.discovery.pairing import discover
from varsmith.model.discovery.project import as_project
from varsmith.model.discovery.varfiles import read_var_file
from varsmith.model.files.port import Files
from varsmith.model.manifest.loading import ManifestCache, load_project
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.module.filenames import CONFIG_NAME, holds_module, load_order
from varsmith.model.module.model import Module
from varsmith.providers.catalog import KINDS

_FEW_STACKS = 10
_AS_CHECK = Request(remote=True, mocks=True)  # each service is refused, so what one may hold is unknown, not missing


class Settings(NamedTuple):
    engine: str
    checkouts: str | None  # the folder of fetched modules; None for the user's cache


class Checked(NamedTuple):
    evaluation: Evaluation
    value_files: frozenset[Path] = frozenset()  # resolved
    own_file: Path | None = None  # the one that a new value belongs in, if not a manifest
    module_files: frozenset[Path] = frozenset()

    def reads(self, path: Path) -> bool:
        return path in self.value_files or path in self.module_files


def is_config(path: Path) -> bool:
    return bool(CONFIG_NAME.match(path.name))


class Analysis(ABC):
    def __init__(self) -> None:
        self.checked: Sequence[Checked] = ()
        self.faults: Sequence[Problem] = ()  # those of no one stack
        self.advice: Sequence[Problem] = ()
        self.project: Project | None = None

    @property
    def is_small(self) -> bool:
        """Whether all of it can be done at each keystroke. Otherwise the advice waits for a pause in the typing."""
        return len(self.checked) <= _FEW_STACKS

    @abstractmethod
    def refresh(self) -> None:
        """Brings all but the advice up to date."""

    @abstractmethod
    def advise(self) -> None:
        """Brings the advice up to date. It compares all the stacks, and so takes longer."""

    @abstractmethod
    def close(self) -> None: ...

    def reported(self) -> Sequence[Checked]:
        """Those whose findings and values may be shown."""
        return self.checked

    def withholds(self, evaluation: Evaluation, name: str) -> bool:
        """Whether the value may be a secret of another stack, as of one whose module is half typed."""
        return False

    def reading(self, path: Path) -> list[Checked]:
        return [each for each in self.checked if each.reads(path)]


class ProjectAnalysis(Analysis):
    def __init__(self, root: Path, files: Files, settings: Settings) -> None:
        super().__init__()
        self._root, self._files = root, files
        self._live, self._manifests = LiveProject(root), ManifestCache()
        self._readers = editor_readers(files, self._live.view, *settings)
        self._projects: Cache[None, Project] = Cache()
        self._stacks: Cache[str, Checked] = Cache()
        self._module_files: Cache[Module, frozenset[Path]] = Cache()

    def refresh(self) -> None:
        self._reload()
        self._recheck()

    def _reload(self) -> None:
        project = self._projects.get(None, self._load)
        if project is not self._live.loaded:
            self._live.become(project)

    def _recheck(self) -> None:
        self.project, self.faults = self._live.whole, self._live.loaded.problems
        self.checked = [self._stacks.get(key, partial(self._check, key)) for key in sorted(self.project.stacks)]

    def advise(self) -> None:
        evaluations = [each.evaluation for each in self.reported()]
        whole = bool(evaluations) and not self.faults
        self.advice = advise(evaluations, self._live.whole, self._readers.modules, set(), whole=whole)

    def close(self) -> None:
        self._projects.drop(None)
        self._live.become(Project(self._root))

    def reported(self) -> Sequence[Checked]:
        """A stack that is half typed, or may take a document that is, only lends its variables' names and types."""
        loaded = self._live.loaded

        def is_sure(stack: Stack | None) -> bool:
            assert stack
            return stack.id in loaded.stacks and not any(doubt.bears_on(stack.labels) for doubt in loaded.doubts)

        return [each for each in self.checked if is_sure(each.evaluation.stack)] if loaded.problems else self.checked

    def withholds(self, evaluation: Evaluation, name: str) -> bool:
        stack = evaluation.stack
        if stack is None or not (withheld := marks_of(self._readers).of(evaluation)):
            return False
        return not withheld.keys().isdisjoint([name, *template_inputs(evaluation.levels).get(name, ())])

    def _load(self) -> Project:
        try:
            return load_project(self._files, [self._root], KINDS, self._manifests)
        except VarsmithError as cause:
            return Project(self._root, problems=cause.problems)

    def _check(self, key: str) -> Checked:
        stack = self._live.view.stacks[key]
        evaluate = partial(self._readers.evaluator.evaluate, stack, _AS_CHECK)
        evaluation = _guarded(evaluate, Evaluation(stack.title, stack))
        sources = {source: source.value_file() for level in evaluation.levels for source in level.spec.vars_from}
        own_level = [level for level in evaluation.levels if not level.is_layer]
        own_files = [
            sources[source]
            for level in own_level
            for source in level.spec.vars_from
            if source.kind == "File" and source.vars_keys is None and not source.sensitive
        ]
        module = evaluation.module
        of_module = self._module_files.get(module, partial(_files_of, module)) if module else frozenset[Path]()
        value_files = frozenset(filter(None, sources.values()))
        return Checked(evaluation, value_files, own_files[-1] if own_files else None, of_module)


class DiscoveredAnalysis(ProjectAnalysis):
    """The stacks of a repository with no manifest. In a large one, files are paired anew only with the advice."""

    def __init__(self, root: Path, files: Files, settings: Settings) -> None:
        super().__init__(root, files, settings)
        self._evidence = editor_evidence(self._readers)
        self._last_values: dict[Path, Mapping[str, Value]] = {}

    def refresh(self) -> None:
        if self.is_small:
            self._reload()
        self._recheck()

    def advise(self) -> None:
        super().refresh()
        super().advise()

    def _load(self) -> Project:
        return as_project(discover(self._root, self._evidence._replace(values_in=self._values_in)), KINDS)

    def _values_in(self, path: Path) -> Mapping[str, Value]:
        """A file that is half typed stays with its module."""
        try:
            self._last_values[path] = self._evidence.values_in(path)
        except VarsmithError:
            if path not in self._last_values:
                raise
        return self._last_values[path]


class FileAnalysis(Analysis):
    """A var file that no stack takes, as `check -var-file` in its folder sees it. With no module there, its syntax."""

    def __init__(self, path: Path, files: Files, settings: Settings) -> None:
        super().__init__()
        self._path, self._files, self._engine = path, files, settings.engine
        self._readers = editor_readers(files, None, *settings)
        self._results: Cache[None, Checked] = Cache()

    def refresh(self) -> None:
        self.checked = [self._results.get(None, self._check)]

    def advise(self) -> None:
        found = advise([self.checked[0].evaluation], None, self._readers.modules, {self._path}, whole=False)
        self.advice = [problem for problem in found if problem.code != "unloaded-file"]  # they are of other files

    def close(self) -> None:
        self._results.drop(None)

    def _check(self) -> Checked:
        evaluation = _guarded(self._evaluate, Evaluation(self._path.name))
        return Checked(evaluation._replace(title=self._path.name), frozenset([self._path]), self._path)

    def _evaluate(self) -> Evaluation:
        folder = self._path.parent
        faults: Sequence[Problem] = ()
        try:
            flags = flag_offers([("-var-file", str(self._path))], self._files, self._engine)
        except VarsmithError as cause:
            flags, faults = [], cause.problems
        if not (holds_module(self._files, folder) and self._has_values(flags)):
            return Evaluation(self._path.name, problems=faults)
        if load_order(self._path.name):
            return self._readers.evaluator.evaluate(folder, _AS_CHECK)
        evaluation = self._readers.evaluator.evaluate(folder, _AS_CHECK._replace(flags=tuple(flags)))
        # It may be one part of several, so what it lacks is no mistake.
        problems = faults or tuple(problem for problem in evaluation.problems if problem.code != "missing")
        return evaluation._replace(problems=problems, complete=evaluation.complete and not faults)

    def _has_values(self, offers: Sequence[Offer]) -> bool:
        """A backend's settings are kept in such files too."""
        given = {offer.name: offer.value for offer in offers}
        file = read_var_file(self._path.parent.parent, (self._path.parent.name,), self._path.name, lambda path: given)
        return bool(file and not file.is_backend)


def _guarded(evaluate: Callable[[], Evaluation], unchecked: Evaluation) -> Evaluation:
    """A fault of ours with one stack is shown as such, and leaves the others checked."""
    try:
        return evaluate()
    except Exception as cause:
        fault = unexpected(cause)._replace(stack=unchecked.title)
        return unchecked._replace(problems=(fault,), complete=False)


def _files_of(module: Module) -> frozenset[Path]:
    """Its configuration and the var files that it loads unasked. Any of them may be a link."""
    if module.home is None:
        return frozenset()
    files, folder = module.home
    return frozenset(files.real(folder / name) for name in module.names if CONFIG_NAME.match(name) or load_order(name))
