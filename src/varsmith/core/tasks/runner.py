"""`run`: a stack's tasks on this machine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.withholding import masked_names
from varsmith.core.tasks.arguments import with_flag
from varsmith.core.tasks.benches import Bench, Benches
from varsmith.core.tasks.changes import NO_CHANGES, UNTOLD, Changes, read_changes
from varsmith.core.tasks.engine_options import EngineOptions
from varsmith.core.tasks.handover import passed_values
from varsmith.core.tasks.inits import Inits, Stamp, forget_init
from varsmith.core.tasks.listing import Goal, Places, Task, TaskLister
from varsmith.core.tasks.masking import secret_texts
from varsmith.core.tasks.process import Output
from varsmith.core.tasks.sites import Site, Sites, prepare_site
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.module.dependencies import early_variables
from varsmith.model.module.engine import Engine

_HAS_CHANGES = 2  # the exit code of `plan -detailed-exitcode`
_PLANNING = ("preplan", "plan", "postplan")


class Console(NamedTuple):
    """Whoever watches one stack's run."""

    begin: Callable[[Task], None]
    planned: Callable[[Changes, Path], None]  # with the plan's file, which a script may not have made
    approve: Callable[[bool], bool]  # once the plan has been shown; told whether there is anything to ask about
    color: bool
    output: Output | None = None


class Manner(NamedTuple):
    """How a run departs from the plain task list."""

    options: EngineOptions = EngineOptions()
    counts: bool = False  # find out what the plan changes
    among_many: bool = False  # leave out an init and an apply that would do nothing
    module_digest: str = ""
    saved_plan: bytes | None = None  # apply this, and make none


class TaskRunner(NamedTuple):
    """It works from any thread."""

    engine: Engine
    shell: Mapping[str, str]
    logins: Sequence[str]  # the shell's keys and tokens, which are masked too
    lister: TaskLister
    sites: Sites
    inits: Inits
    benches: Benches

    def site_for(self, evaluation: Evaluation) -> Site:
        """Refuses a stack that cannot run here, before anything is written."""
        assert evaluation.stack
        if evaluation.module is None:
            message = f"stack {evaluation.title} has no module to run"
            raise failure("usage", message, evaluation.stack.spec.at(), "Give it a `module`.")
        if evaluation.runs_remotely:
            hint = "Give it a workspace target with `run: plan` or `run: apply`, and use `varsmith apply`."
            raise failure("usage", f"the module of {evaluation.title} runs in its workspace", hint=hint)
        self.engine.require()
        return self.sites.find(evaluation)

    def run(self, goal: Goal, evaluation: Evaluation, site: Site, console: Console, manner: Manner) -> None:
        """Stops at the first task that fails."""
        assert evaluation.module
        prepare_site(site, evaluation.module, afresh=True)
        with self.benches.borrow() as bench:
            places = Places(
                bench.files.var_file(passed_values(evaluation)),
                str(bench.files.folder / "plan.tfplan"),
                str(site.data_folder),
                bench.files.backend_file(evaluation),
                site.workspace,
            )
            tasks = self.lister.list(goal, evaluation, places, self.shell, self.engine.name)
            try:
                _Run(self, evaluation, site, places, bench, tasks, console, manner).run()
            except VarsmithError as cause:
                if cause.code == "task":  # an init may be just what it lacked
                    forget_init(site.data_folder)
                raise


def _secret_values(evaluation: Evaluation) -> Iterator[str]:
    masked = masked_names(evaluation)  # other stacks' secrets
    yield from (entry.value.text or "" for name, entry in evaluation.environment.items() if name in masked)
    for resolved in evaluation.variables.values():
        if resolved.sensitive or resolved.name in masked:
            for value in filter(None, [resolved.value, *(offer.value for offer in resolved.offers)]):
                yield from secret_texts(value)


class _Run:
    def __init__(
        self,
        runner: TaskRunner,
        evaluation: Evaluation,
        site: Site,
        places: Places,
        bench: Bench,
        tasks: Sequence[Task],
        console: Console,
        manner: Manner,
    ) -> None:
        self._runner, self._evaluation, self._site, self._places = runner, evaluation, site, places
        self._bench, self._console, self._manner = bench, console, manner
        self._tasks = {task.stage: task for task in tasks}
        from_tasks = (text for task in tasks for text in task.secrets)
        self._secrets = [*_secret_values(evaluation), *from_tasks, *runner.logins]
        self._plan_file = Path(places.plan_file)
        self._plan_code: int | None = None

    def run(self) -> None:
        saved = self._manner.saved_plan
        self._each("setup", "preinit")
        self._init(self._tasks["init"])
        self._each("postinit")
        if saved is None:
            self._each(*_PLANNING)
        else:
            self._plan_file.write_bytes(saved)
        apply = self._tasks.get("apply")
        if apply and apply.script is None and not self._plan_file.exists():
            # A script took the plan's place and saved none. Nothing is applied unseen.
            self._start(self._tasks["plan"]._replace(script=None))
        changes = self._changes()
        self._console.planned(changes, self._plan_file)
        if apply is None:
            return
        # A saved plan goes to the engine in any case, which alone can tell that the state has moved since.
        is_idle = self._manner.among_many and not changes.pending and apply.script is None and saved is None
        if not self._console.approve(not is_idle):
            raise failure("declined", "the plan was not approved, and nothing was applied")
        self._each("preapply")
        if not is_idle:
            self._each("apply")
        self._each("postapply")

    def _each(self, *stages: str) -> None:
        for stage in stages:
            if task := self._tasks.get(stage):
                self._console.begin(task)
                self._start(task)

    def _init(self, task: Task) -> None:
        stamp = self._stamp(task)
        if stamp and self._manner.among_many and stamp.holds():
            return
        self._console.begin(task)
        forget_init(self._site.data_folder)
        with self._runner.inits.turn(self._site.folder):
            self._start(task)
            if stamp:
                stamp.write()

    def _stamp(self, task: Task) -> Stamp | None:
        """None where a script or a value has a say in what init does."""
        module, site, places = self._evaluation.module, self._site, self._places
        assert module
        is_scripted = any(each.script for each in self._tasks.values() if each.stage in ("setup", "preinit", "init"))
        if is_scripted or early_variables(module):
            return None
        environ = {**self._runner.shell, **task.env}
        flags = f"{environ.get('TF_CLI_ARGS')} {environ.get('TF_CLI_ARGS_init')}"
        if "-upgrade" in flags:
            return None
        backend = Path(places.backend_file).read_text() if places.backend_file else None
        inputs = [self._manner.module_digest, site.workspace, backend, flags.replace(str(self._bench.files.folder), "")]
        return Stamp(site.folder, site.data_folder, self._runner.engine.require(), inputs)

    def _changes(self) -> Changes:
        if not (self._manner.counts and self._plan_file.exists()):
            return UNTOLD
        if self._plan_code == 0:
            return NO_CHANGES
        environ = self._environment(self._tasks["plan"])
        changes = read_changes(self._runner.engine.require(), str(self._plan_file), self._site.folder, environ)
        return changes._replace(pending=True) if self._plan_code == _HAS_CHANGES else changes

    def _environment(self, task: Task) -> dict[str, str]:
        runner, folder = self._runner, self._site.folder
        environ = {**runner.shell, **task.env, "PWD": str(folder), "VARSMITH_ENGINE": runner.engine.name}
        environ |= runner.inits.cache_settings(environ, folder, among_many=self._manner.among_many)
        if not self._console.color:
            environ |= with_flag(environ, ("init", "plan", "apply", "destroy"), "-no-color")
        return self._manner.options.added_to(environ)

    def _start(self, task: Task) -> None:
        environ = self._environment(task)
        commands = [[self._runner.engine.require(), *arguments] for arguments in task.commands]
        is_detailed = task.stage == "plan" and task.script is None and self._manner.counts
        if is_detailed:
            commands[0].append("-detailed-exitcode")
        if task.script is not None:
            # Through its interpreter, since a temporary folder may not allow programs.
            interpreter = task.script.partition("\n")[0].removeprefix("#!").split()
            commands = [[*interpreter, self._bench.files.write(f"{task.name}.script", task.script)]]
        for command in commands:
            code = self._bench.escort.run(command, self._site.folder, environ, self._secrets, self._console.output)
            if code is None:
                raise failure("interrupted", f"task {task.name} was interrupted")
            if is_detailed and code in (0, _HAS_CHANGES):
                self._plan_code = code
            elif code:
                raise failure("task", f"task {task.name} failed with exit code {code}")
