"""`run`: a stack's tasks on this machine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from varsmith.core.ports.progress import Progress
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.tasks.arguments import with_flag
from varsmith.core.tasks.handover import Handover, handover, passed_values
from varsmith.core.tasks.interrupts import Interrupts
from varsmith.core.tasks.listing import Goal, Places, Task, TaskLister
from varsmith.core.tasks.masking import secret_texts
from varsmith.core.tasks.process import Escorted, escorted
from varsmith.core.tasks.sites import Site, Sites, prepare_site
from varsmith.language.problems import failure
from varsmith.model.module.engine import Engine


class Console(NamedTuple):
    """The person who watches a run."""

    approve: Callable[[], bool]  # asked once the plan has been shown
    color: bool
    interrupts: Interrupts


class TaskRunner(NamedTuple):
    """It works from any thread."""

    engine: Engine
    shell: Mapping[str, str]
    logins: Sequence[str]  # the shell's keys and tokens, which are masked too
    lister: TaskLister
    sites: Sites
    progress: Progress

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

    def run(self, goal: Goal, evaluation: Evaluation, site: Site, console: Console) -> None:
        """Stops at the first task that fails."""
        assert evaluation.module
        prepare_site(site, evaluation.module, afresh=True)
        with handover() as files, escorted(files.keepers, console.interrupts) as escort:
            places = Places(
                files.var_file(passed_values(evaluation)),
                str(files.folder / "plan.tfplan"),
                str(site.data_folder),
                files.backend_file(evaluation),
                site.workspace,
            )
            tasks = self.lister.list(goal, evaluation, places, self.shell, self.engine.name)
            secrets = [*_secret_values(evaluation), *(text for task in tasks for text in task.secrets), *self.logins]
            starter = _Starter(self.engine, self.shell, site.folder, files, escort, secrets, console.color)
            by_stage = {task.stage: task for task in tasks}
            gate = by_stage.get("preapply") or by_stage.get("apply")
            for task in tasks:
                if task is gate:
                    if by_stage["apply"].script is None and not Path(places.plan_file).exists():
                        # A script took the plan's place and saved none. Nothing is applied unseen.
                        starter.run(by_stage["plan"]._replace(script=None))
                    if not console.approve():
                        raise failure("declined", "the plan was not approved, and nothing was applied")
                self.progress.say(evaluation.title, task.name)
                starter.run(task)


def _secret_values(evaluation: Evaluation) -> Iterator[str]:
    for resolved in evaluation.variables.values():
        if resolved.sensitive:
            for value in filter(None, [resolved.value, *(offer.value for offer in resolved.offers)]):
                yield from secret_texts(value)


class _Starter(NamedTuple):
    engine: Engine
    shell: Mapping[str, str]
    folder: Path
    files: Handover
    escort: Escorted
    secrets: list[str]
    color: bool

    def run(self, task: Task) -> None:
        environ = {**self.shell, **task.env, "PWD": str(self.folder), "VARSMITH_ENGINE": self.engine.name}
        if not self.color:
            environ |= with_flag(environ, ("init", "plan", "apply", "destroy"), "-no-color")
        commands = [[self.engine.require(), *arguments] for arguments in task.commands]
        if task.script is not None:
            # Through its interpreter, since a temporary folder may not allow programs.
            interpreter = task.script.partition("\n")[0].removeprefix("#!").split()
            commands = [[*interpreter, self.files.write(f"{task.name}.script", task.script)]]
        for command in commands:
            code = self.escort.run(command, self.folder, environ, self.secrets)
            if code is None:
                raise failure("interrupted", f"task {task.name} was interrupted")
            if code:
                raise failure("task", f"task {task.name} failed with exit code {code}")
