"""A stack's tasks as plain data, which runs the same here and in a Job."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from enum import StrEnum, auto

from varsmith.core.resolution.offers import Offer
from varsmith.core.sources.objects import Objects
from varsmith.core.sources.reading import ABSENT
from varsmith.core.stacks.engine_arguments import ArgumentReader, broken_finals, unseen_finals
from varsmith.core.stacks.environment import environment_ties
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.gatherer import Gatherer
from varsmith.core.tasks.arguments import value_commands, with_flag, without_outer_values
from varsmith.core.tasks.handover import values_beside_plan
from varsmith.language.problems import VarsmithError, has_errors
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document
from varsmith.model.manifest.schema import APPLY_TASKS, STAGES, Script


class Goal(StrEnum):
    PLAN = auto()
    APPLY = auto()
    DESTROY = auto()


class Places(NamedTuple):
    """Where the runner puts things."""

    var_file: str
    plan_file: str
    data_folder: str
    backend_file: str | None
    workspace: str | None


class Task(NamedTuple):
    name: str
    commands: list[list[str]]  # the engine's arguments; empty for setup and hooks
    script: str | None  # runs in place of the commands
    env: dict[str, str]
    secrets: list[str]

    @property
    def stage(self) -> str:
        return self.name.removesuffix("-delete")


class TaskLister(NamedTuple):
    files: Files
    objects: Objects
    gatherer: Gatherer

    def list(
        self,
        goal: Goal,
        evaluation: Evaluation,
        places: Places,
        inherited: Mapping[str, str],
        engine: str | None = None,
    ) -> Sequence[Task]:
        """`inherited` is the environment that the tasks' own will be laid over. With no `engine`, they suit either."""
        stages = APPLY_TASKS[: APPLY_TASKS.index("preapply")] if goal is Goal.PLAN else APPLY_TASKS
        inherited = without_outer_values(inherited)
        tasks = (self._task(stage, goal, evaluation, places, inherited, engine) for stage in stages)
        return [task for task in tasks if task]

    def environment(self, task: str | None, evaluation: Evaluation) -> dict[str, Offer]:
        """Weakest layer first; within one, `variables`, `credentials`, then the task's options (none for `exec`)."""
        entries = []
        for level in evaluation.levels:
            reader = self.gatherer.reader(level, evaluation.namespace)
            offers = [offer for offer in evaluation.environment.values() if offer.supplier == level.label]
            for credential in level.spec.credentials:
                reference = credential.secret_name_ref
                offers += reader.keys_of("Secret", reference.name, reference.key, "", reference.at())
            offers += reader.environment([each for each in level.spec.task_options if task and each.is_for(task)])
            if has_errors(reader.problems):
                raise VarsmithError(*reader.problems)
            entries.append((level, {offer.name: offer for offer in offers}))
        # The entries of `variables` are here only where they won, and their ties were judged with the values.
        if ties := [problem for _, problem in environment_ties(entries)]:
            raise VarsmithError(*ties)
        labels = [level.label for level in evaluation.levels]
        from_levels = {name: offer for _, given in entries for name, offer in given.items()}
        return from_levels | {
            name: each for name, each in evaluation.environment.items() if each.supplier not in labels
        }

    def _task(
        self,
        stage: str,
        goal: Goal,
        evaluation: Evaluation,
        places: Places,
        inherited: Mapping[str, str],
        engine: str | None,
    ) -> Task | None:
        """None for a hook that has nothing to run."""
        name = f"{stage}-delete" if goal is Goal.DESTROY else stage
        options = [
            (each, level.home(evaluation.namespace))
            for level in evaluation.levels
            for each in level.spec.task_options
            if each.is_for(name)
        ]
        is_hook = stage not in ("setup", *STAGES)
        if is_hook and not any(name in each.tasks for each, _ in options):
            return None
        scripts = (self._script(each.script, home) for each, home in reversed(options) if each.script)
        script = next(filter(None, scripts), None)
        if is_hook and not script:
            return None
        offers = self.environment(name, evaluation)
        env = {key: offer.value.text or "" for key, offer in offers.items()}
        secrets = [env[key] for key, offer in offers.items() if evaluation.is_secret(offer)]
        takers, environ = value_commands(engine, evaluation.module), {**inherited, **env}
        if script or stage in ("plan", "apply"):
            _refuse_changed_finals(None if script else stage, evaluation, inherited, offers, engine)
        if stage == "apply" and engine and not script and not _applies_with_values(evaluation, engine, environ):
            takers.remove("apply")
        env |= _engine_environment(goal, places, takers, environ) | {"VARSMITH_TASK": name}
        is_remote = evaluation.module and evaluation.module.remote_backend
        to_create = places.workspace if places.workspace != "default" and not is_remote else None
        if places.workspace:
            # The workspace may not exist yet, and init refuses to start in one that does not.
            env["TF_WORKSPACE"] = "" if to_create and stage == "init" and not script else places.workspace
        return Task(name, _engine_commands(stage, places, to_create), script, env, secrets)

    def _script(self, script: Script, namespace: str | None) -> str | None:
        """None for an optional one that does not exist."""
        if selector := script.config_map_selector:
            try:
                text = self.objects.key("ConfigMap", selector, namespace).text or ""
            except VarsmithError as cause:
                if selector.optional and cause.code in ABSENT:
                    return None
                raise
        elif script.path:
            text = read_document(self.files, script.local_path(script.path), script.at()).text
        else:
            text = script.inline or ""
        text = text.replace("\r\n", "\n")
        return text if text.startswith("#!") else f"#!/bin/sh\nset -e\n{text}\n"


def _engine_commands(stage: str, places: Places, workspace_to_create: str | None) -> list[list[str]]:
    if stage == "init":
        select = (
            [["workspace", "select", "-no-color", "-or-create", workspace_to_create]] if workspace_to_create else []
        )
        return [["init", "-input=false"], *select]
    if stage == "plan":
        return [["plan", "-input=false"]]
    return [["apply", "-input=false", places.plan_file]] if stage == "apply" else []


def _refuse_changed_finals(
    subcommand: str | None,
    evaluation: Evaluation,
    inherited: Mapping[str, str],
    offers: Mapping[str, Offer],
    engine: str | None,
) -> None:
    """A task's own TF_CLI_ARGS are known only here. A script has no `subcommand`, and a Job no `engine`."""
    folder = evaluation.module.home if engine and evaluation.module else None
    reader = ArgumentReader(inherited, offers, folder, engine or "tofu")
    subcommands = [subcommand] if subcommand else [None, *reader.subcommands()]
    problems = [
        problem for each in subcommands for problem in broken_finals(evaluation.local, reader.from_environment(each))
    ]
    if problems := [*problems, *unseen_finals(evaluation.local, reader)]:
        raise VarsmithError(*problems)


def _applies_with_values(evaluation: Evaluation, engine: str, environ: Mapping[str, str]) -> bool:
    """In a Job the var file also stands in for the module's own, so any ephemeral value or key may be in it."""
    module = evaluation.module
    unsaved = module and (module.encrypts or any(each.ephemeral for each in module.variables.values()))
    return bool(unsaved or values_beside_plan(evaluation, engine, environ))


def _engine_environment(goal: Goal, places: Places, takers: list[str], environ: Mapping[str, str]) -> dict[str, str]:
    """Flags travel in TF_CLI_ARGS_, so that a script's bare `tofu plan` does what the default would."""
    env = with_flag(environ, takers, f"-var-file={places.var_file}")
    env["TF_CLI_ARGS_plan"] += " " + shlex.quote(f"-out={places.plan_file}")
    if goal is Goal.DESTROY:  # on apply too, or a script's `tofu apply -auto-approve` would create
        env |= with_flag({**environ, **env}, ["plan", "apply"], "-destroy")
    if places.backend_file:
        env |= with_flag(env, ["init"], f"-backend-config={places.backend_file}")
    return env | {
        "TF_DATA_DIR": places.data_folder,
        "TF_IN_AUTOMATION": "1",
        "VARSMITH_VAR_FILE": places.var_file,
        "VARSMITH_PLAN_FILE": places.plan_file,
    }
