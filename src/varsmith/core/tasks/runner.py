"""`run`: a stack's tasks on this machine."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.session import Session
from varsmith.core.tasks.arguments import with_flag
from varsmith.core.tasks.handover import Handover, handover, passed_values
from varsmith.core.tasks.listing import Goal, Places, Task, list_tasks
from varsmith.core.tasks.masking import secret_texts
from varsmith.core.tasks.process import Escorted, escorted
from varsmith.core.tasks.sites import Site, find_site, prepare_site
from varsmith.language.problems import failure


class Console(NamedTuple):
    """The person who watches a run."""

    approve: Callable[[], bool]  # asked once the plan has been shown
    color: bool


def site_to_run(evaluation: Evaluation, session: Session) -> Site:
    """Refuses a stack that cannot run here, before anything is written."""
    assert evaluation.stack
    if evaluation.module is None:
        message = f"stack {evaluation.title} has no module to run"
        raise failure("usage", message, evaluation.stack.spec.at(), "Give it a `module`.")
    if evaluation.runs_remotely:
        hint = "Give it a workspace target with `run: plan` or `run: apply`, and use `varsmith apply`."
        raise failure("usage", f"the module of {evaluation.title} runs in its workspace", hint=hint)
    session.engine.require()
    return find_site(evaluation, session)


def run_tasks(goal: Goal, evaluation: Evaluation, site: Site, session: Session, console: Console) -> None:
    """Stops at the first task that fails."""
    assert evaluation.stack
    assert evaluation.module
    prepare_site(site, evaluation.stack, evaluation.module, afresh=True)
    with handover() as files, escorted(files.keepers) as escort:
        places = Places(
            files.var_file(passed_values(evaluation)),
            str(files.folder / "plan.tfplan"),
            str(site.data_folder),
            files.backend_file(evaluation),
            site.workspace,
        )
        tasks = list_tasks(goal, evaluation, session, places, session.environ, session.engine.name)
        secrets = [*_secret_values(evaluation), *(text for task in tasks for text in task.secrets)]
        runner = _Runner(site.folder, session, files, escort, [*secrets, *_logins(session)], console.color)
        by_stage = {task.stage: task for task in tasks}
        gate = by_stage.get("preapply") or by_stage.get("apply")
        for task in tasks:
            if task is gate:
                if by_stage["apply"].script is None and not Path(places.plan_file).exists():
                    # A script took the plan's place and saved none. Nothing is applied unseen.
                    runner.run(by_stage["plan"]._replace(script=None))
                if not console.approve():
                    raise failure("declined", "the plan was not approved, and nothing was applied")
            session.progress.say(evaluation.title, task.name)
            runner.run(task)


def _secret_values(evaluation: Evaluation) -> Iterator[str]:
    for resolved in evaluation.variables.values():
        if resolved.sensitive:
            for value in filter(None, [resolved.value, *(offer.value for offer in resolved.offers)]):
                yield from secret_texts(value)


def _logins(session: Session) -> list[str]:
    """The shell's keys and tokens that Varsmith itself knows of."""
    known = ("VARSMITH_KEY", "TFE_TOKEN", "CODER_SESSION_TOKEN", "VAULT_TOKEN", "BAO_TOKEN", "SOPS_AGE_KEY")
    logins = [text for name, text in session.environ.items() if name in known or name.startswith("TF_TOKEN_")]
    return logins + session.environ.get("VARSMITH_PREVIOUS_KEYS", "").split(",")


class _Runner(NamedTuple):
    folder: Path
    session: Session
    files: Handover
    escort: Escorted
    secrets: list[str]
    color: bool

    def run(self, task: Task) -> None:
        engine = self.session.engine
        environ = {**self.session.environ, **task.env, "PWD": str(self.folder), "VARSMITH_ENGINE": engine.name}
        if not self.color:
            environ |= with_flag(environ, ("init", "plan", "apply", "destroy"), "-no-color")
        commands = [[engine.require(), *arguments] for arguments in task.commands]
        if task.script is not None:
            # Through its interpreter, since a temporary folder may not allow programs.
            interpreter = task.script.partition("\n")[0].removeprefix("#!").split()
            commands = [[*interpreter, self.files.write(f"{task.name}.script", task.script)]]
        for command in commands:
            ending = self.escort.run(command, self.folder, environ, self.secrets)
            if ending.interrupted:
                raise failure("interrupted", f"task {task.name} was interrupted")
            if ending.code:
                raise failure("task", f"task {task.name} failed with exit code {ending.code}")
