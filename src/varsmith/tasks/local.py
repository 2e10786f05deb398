"""`run`: a stack's tasks on this machine."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from varsmith.problems import failure
from varsmith.sources.modules import selected_workspace
from varsmith.stacks.model import Evaluation
from varsmith.stacks.session import Session
from varsmith.tasks.handover import Handover, handover, passed_values
from varsmith.tasks.listing import Goal, Places, Task, list_tasks
from varsmith.tasks.masking import secret_texts
from varsmith.tasks.process import run_child
from varsmith.tasks.state import create_data_folder, prepare_site


def run_tasks(
    goal: Goal, evaluation: Evaluation, session: Session, approve: Callable[[], bool], *, color: bool
) -> None:
    """Stops at the first task that fails. `approve` is asked once the plan has been shown."""
    stack, module = evaluation.stack, evaluation.module
    if stack is None or module is None:
        raise failure("usage", f"stack {evaluation.title} has no module to run")
    if evaluation.runs_remotely:
        hint = "Give it a workspace target with `run: plan` or `run: apply`, and use `varsmith apply`."
        raise failure("usage", f"the module of {evaluation.title} runs in its workspace", hint=hint)
    engine = session.engine.require()
    site = prepare_site(stack, module, session)
    create_data_folder(site)
    with handover() as files:
        workspace = selected_workspace(session, module, stack)
        places = Places(
            files.var_file(passed_values(evaluation)),
            str(files.folder / "plan.tfplan"),
            str(site.data_folder),
            files.backend_file(evaluation),
            workspace,
        )
        tasks = list_tasks(goal, evaluation, session, places, session.environ)
        secrets = [text for task in tasks for text in task.secrets]
        for resolved in evaluation.variables.values():
            if resolved.sensitive:
                values = [resolved.value, *(offer.value for offer in resolved.offers)]
                secrets += [text for value in values if value for text in secret_texts(value)]
        runner = _Runner(engine, site.folder, session, files, secrets, color)
        by_stage = {task.stage: task for task in tasks}
        approved = False
        for task in tasks:
            if task.stage in ("preapply", "apply") and not approved:
                if by_stage["apply"].script is None and not Path(places.plan_file).exists():
                    # A script took the plan's place and saved none. Nothing is applied unseen.
                    runner.run(by_stage["plan"]._replace(script=None))
                if not (approved := approve()):
                    raise failure("declined", "the plan was not approved, and nothing was applied")
            session.progress.say(evaluation.title, task.name)
            runner.run(task)


class _Runner(NamedTuple):
    engine: str
    folder: Path
    session: Session
    files: Handover
    secrets: list[str]
    color: bool

    def run(self, task: Task) -> None:
        environ = {
            **self.session.environ,
            **task.env,
            "PWD": str(self.folder),
            "VARSMITH_ENGINE": self.session.engine.name,
        }
        if not self.color:
            for name in ("TF_CLI_ARGS_init", "TF_CLI_ARGS_plan", "TF_CLI_ARGS_apply"):
                environ[name] += " -no-color"
        commands = [[self.engine, *arguments] for arguments in task.commands]
        if task.script is not None:
            # Through its interpreter, since a temporary folder may not allow programs.
            interpreter = task.script.partition("\n")[0].removeprefix("#!").split()
            commands = [[*interpreter, self.files.write(f"{task.name}.script", task.script)]]
        for command in commands:
            ending = run_child(command, self.folder, environ, self.secrets)
            if ending.interrupted:
                raise failure("interrupted", f"task {task.name} was interrupted")
            if ending.code:
                raise failure("task", f"task {task.name} failed with exit code {ending.code}")
