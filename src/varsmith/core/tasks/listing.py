"""A stack's tasks as plain data, which runs the same here and in a Job."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Literal, NamedTuple

from varsmith.core.resolution.offers import Offer
from varsmith.core.sources.context import Context
from varsmith.core.sources.reading import ABSENT
from varsmith.core.sources.texts import read_key
from varsmith.core.stacks.engine_arguments import ArgumentReader, broken_finals, unseen_finals
from varsmith.core.stacks.environment import environment_ties
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.gatherer import Gatherer
from varsmith.core.tasks.arguments import value_commands, with_flag, without_outer_values
from varsmith.core.tasks.handover import values_beside_plan
from varsmith.language.problems import VarsmithError, has_errors
from varsmith.model.files.writing import read_document
from varsmith.model.manifest.schema import APPLY_TASKS, STAGES, Script

Goal = Literal["plan", "apply", "destroy"]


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


def list_tasks(
    goal: Goal,
    evaluation: Evaluation,
    context: Context,
    places: Places,
    inherited: Mapping[str, str],
    engine: str | None = None,
) -> list[Task]:
    """`inherited` is the environment that the tasks' own will be laid over. With no `engine`, they suit either."""
    inherited = without_outer_values(inherited)
    init = [["init", "-input=false"]]
    backend = evaluation.module and evaluation.module.backend
    creates_workspace = places.workspace not in (None, "default") and not (backend and backend.remote)
    if places.workspace and creates_workspace:
        init.append(["workspace", "select", "-no-color", "-or-create", places.workspace])
    commands = {
        "init": init,
        "plan": [["plan", "-input=false"]],
        "apply": [["apply", "-input=false", places.plan_file]],
    }
    tasks = []
    for stage in APPLY_TASKS[: APPLY_TASKS.index("preapply")] if goal == "plan" else APPLY_TASKS:
        name = f"{stage}-delete" if goal == "destroy" else stage
        options = [
            each for holder in evaluation.levels for each in holder.spec.task_options if {name, "*"} & {*each.tasks}
        ]
        is_hook = stage not in ("setup", *STAGES)
        if is_hook and not any(name in each.tasks for each in options):
            continue
        scripts = (_read_script(each.script, evaluation, context) for each in reversed(options) if each.script)
        script = next(filter(None, scripts), None)
        if is_hook and not script:
            continue
        offers = task_environment(name, evaluation, context)
        env = {key: offer.value.text or "" for key, offer in offers.items()}
        secrets = [env[key] for key, offer in offers.items() if evaluation.is_secret(offer)]
        takers, environ = value_commands(engine, evaluation.module), {**inherited, **env}
        runs_engine = stage in ("plan", "apply")
        if script or runs_engine:
            _refuse_changed_finals(None if script else stage, evaluation, inherited, offers, engine)
        if stage == "apply" and engine and not script and not _applies_with_values(evaluation, engine, environ):
            takers.remove("apply")
        env |= _engine_environment(goal, places, takers, environ) | {"VARSMITH_TASK": name}
        if places.workspace:
            # The workspace may not exist yet, and init refuses to start in one that does not.
            env["TF_WORKSPACE"] = "" if creates_workspace and stage == "init" and not script else places.workspace
        tasks.append(Task(name, commands.get(stage, []), script, env, secrets))
    return tasks


def task_environment(name: str | None, evaluation: Evaluation, context: Context) -> dict[str, Offer]:
    """Weakest layer first; within one, `variables`, `credentials`, then the task's options (none for `exec`)."""
    namespace = evaluation.stack.namespace if evaluation.stack else None
    labels = [holder.label for holder in evaluation.levels]
    entries = []
    for holder in evaluation.levels:
        gatherer = Gatherer(holder, context, namespace)
        offers = [offer for offer in evaluation.environment.values() if offer.holder == holder.label]
        for credential in holder.spec.credentials:
            reference = credential.secret_name_ref
            offers += gatherer.keys_of("Secret", reference.name, reference.key, "", reference.at())
        offers += gatherer.environment(
            [each for each in holder.spec.task_options if name and {name, "*"} & {*each.tasks}]
        )
        if has_errors(gatherer.problems):
            raise VarsmithError(*gatherer.problems)
        entries.append((holder, {offer.name: offer for offer in offers}))
    # The entries of `variables` are here only where they won, and their ties were judged with the values.
    if ties := [problem for _, problem in environment_ties(entries)]:
        raise VarsmithError(*ties)
    environment = {key: offer for _, given in entries for key, offer in given.items()}
    return environment | {key: offer for key, offer in evaluation.environment.items() if offer.holder not in labels}


def _refuse_changed_finals(
    subcommand: str | None,
    evaluation: Evaluation,
    inherited: Mapping[str, str],
    offers: Mapping[str, Offer],
    engine: str | None,
) -> None:
    """A task's own TF_CLI_ARGS are known only here. A script has no `subcommand`, and a Job no `engine`."""
    folder = evaluation.module.folder if engine and evaluation.module else None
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
    if goal == "destroy":  # on apply too, or a script's `tofu apply -auto-approve` would create
        env |= with_flag({**environ, **env}, ["plan", "apply"], "-destroy")
    if places.backend_file:
        env |= with_flag(env, ["init"], f"-backend-config={places.backend_file}")
    return env | {
        "TF_DATA_DIR": places.data_folder,
        "TF_IN_AUTOMATION": "1",
        "VARSMITH_VAR_FILE": places.var_file,
        "VARSMITH_PLAN_FILE": places.plan_file,
    }


def _read_script(script: Script, evaluation: Evaluation, context: Context) -> str | None:
    """None for an optional one that does not exist."""
    if selector := script.config_map_selector:
        namespace = evaluation.stack.namespace if evaluation.stack else None
        try:
            text = read_key("ConfigMap", selector, context, namespace).text or ""
        except VarsmithError as cause:
            if selector.optional and cause.code in ABSENT:
                return None
            raise
    else:
        text = read_document(script.local_path(script.path), script.at()).text if script.path else script.inline or ""
    text = text.replace("\r\n", "\n")
    return text if text.startswith("#!") else f"#!/bin/sh\nset -e\n{text}\n"
