"""The `Terraform` of GalleyBytes' terraform-operator, whose variables are the TF_VAR_ of its plan task."""

from __future__ import annotations

import re
from urllib.parse import parse_qs

from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.schema import TASKS
from varsmith.model.module.loading import load_inline_module
from varsmith.providers.common.importing.backends import carry_backend
from varsmith.providers.common.importing.draft import Draft, Entry, filled, variable_set_by
from varsmith.providers.common.importing.entries import env, env_from
from varsmith.providers.common.importing.fields import Fields
from varsmith.providers.common.importing.jobs import hand_over, use_git_module
from varsmith.providers.common.importing.surroundings import ImportSettings

DEFAULTS: dict[str, object] = {}
_SOURCE = re.compile(r"(?P<forced>git::)?(?P<url>(?:\w+://)?.*?)(?://(?P<path>[^?]*))?(?:\?(?P<query>.*))?", re.DOTALL)
_GITHUB_SHORTHAND = re.compile(r"(?P<repository>github\.com/[^/]+/[^/]+)(?P<folder>.*)")
_GIT_URL = re.compile(r".*\.git|(git@|ssh://).*|https://([^/]*@)?github\.com/[^/]+/[^/]+")


class _Option(NamedTuple):
    tasks: list[str]
    env_from: list[Entry]
    env: list[Entry]
    script: Entry | None


def convert(spec: Fields, draft: Draft, around: ImportSettings) -> None:
    _module(spec, draft, around.engine)
    for credential in spec.parts("credentials"):
        if reference := credential.part("secretNameRef"):
            reference.skip("key", "namespace")  # the operator takes the whole Secret, from the resource's namespace
            draft.add("credentials", {"secretNameRef": {"name": reference.required("name")}})
            draft.note("If a Secret in credentials holds TF_VAR_ keys, add it to envFrom in variables to resolve them.")
    _place(_options(spec, draft), draft)
    if any(each.flag("useAsVar") for each in spec.part("setup").parts("resourceDownloads")):
        draft.note(
            "The values of the downloads marked useAsVar are missing. Add them to varsFrom, which beats TF_VAR_."
        )
    if backend := spec.text("backend"):
        carry_backend(backend, draft, around.engine)
    job = filled(
        engine="terraform",
        image=f"hashicorp/terraform:{spec.required('terraformVersion')}",
        serviceAccountName=spec.text("serviceAccount"),
        destroyOnDelete=not spec.flag("ignoreDelete"),
    )
    if "serviceAccountName" not in job:
        draft.note("The operator made a ServiceAccount for its pods. Make one, and name it in serviceAccountName.")
    hand_over(draft, job, "set its ignoreDelete to true", applied_itself=not spec.flag("requireApproval"))


def _module(spec: Fields, draft: Draft, engine: str) -> None:
    module = spec.part("terraformModule")
    spec.skip("terraformModule")
    selector = module.part("configMapSelector") or module.part("configMapSeclector")  # the CRD has both spellings
    if "module" in draft.spec:
        return
    if inline := module.text("inline"):
        name, files = f"{draft.name}-module", {"main.tf": inline}
        draft.module = load_inline_module(files, engine, "the inline module", module.where)
        metadata = filled(name=name, namespace=draft.namespace)
        draft.companions.append({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": files})
        draft.spec["module"] = {"configMap": {"name": name}}
    elif selector:
        draft.spec["module"] = {"configMap": {"name": selector.required("name")}}
        if "key" in selector:
            draft.note(
                "The module was one key of its ConfigMap. Now every key is a file, and must end in .tf to count."
            )
    else:
        _source(module.required("source"), draft)


def _source(address: str, draft: Draft) -> None:
    source = _SOURCE.fullmatch(address)
    assert source  # every part of the pattern may be empty
    url, path = source["url"], source["path"] or ""
    if short := _GITHUB_SHORTHAND.fullmatch(url):
        url, path = f"https://{short['repository']}", f"{short['folder']}/{path}"
    if source["forced"] or _GIT_URL.fullmatch(url):
        use_git_module(draft, url, parse_qs(source["query"] or "").get("ref", [""])[0], path)
    else:
        draft.note("The module's source is not a git repository, and Varsmith reads no registry or archive.")


def _options(spec: Fields, draft: Draft) -> list[_Option]:
    options = []
    definitions: list[tuple[set[str], dict[str, str | None]]] = []
    for option in spec.parts("taskOptions"):
        named = option.texts("for")
        if unknown := [task for task in named if task not in (*TASKS, "*")]:
            draft.note(f"{option.path} is not carried over for {', '.join(unknown)}: Varsmith has no such task.")
        tasks = [task for task in named if task not in unknown]
        reach = set(TASKS if "*" in tasks else tasks)
        visible: dict[str, str | None] = {}
        for others, defined in definitions:
            if reach <= others:
                visible |= defined
            elif reach & others:  # a text that only some of these tasks see cannot be put in for all
                visible |= dict.fromkeys(defined)
        entries = env(option, draft, visible)
        definitions.append((reach, {entry["name"]: visible[entry["name"]] for entry in entries}))
        if tasks:
            options.append(_Option(tasks, env_from(option), entries, _script(option.part("script"), draft)))
    return options


def _script(script: Fields, draft: Draft) -> Entry | None:
    selector = script.part("configMapSelector")
    if inline := script.text("inline"):
        found: Entry = {"inline": inline}
    elif selector:
        found = {"configMapSelector": {"name": selector.required("name"), "key": selector.required("key")}}
    else:
        return None
    draft.note("Scripts run in the job's image, without the operator's TFO_ variables.")
    return found


def _place(options: list[_Option], draft: Draft) -> None:
    """What can set a variable for the plan goes to `variables`, where it is resolved and checked.

    The operator ranks every envFrom, then credentials, then every env, each in list order. Varsmith ranks
    `variables`, credentials, then `taskOptions`. So what must beat something else stays in `taskOptions`.
    """
    credentials = draft.spec.get("credentials", [])
    specific = [option for option in options if "*" not in option.tasks]
    restated = any(option.env_from for option in specific)
    unrivalled = not (credentials or restated or any(option.env for option in specific))
    for option in options:
        plans = bool({"*", "plan"} & {*option.tasks})
        moved = [each for each in option.env if plans and (unrivalled or variable_set_by(each["name"]))]
        kept = [each for each in option.env if each not in moved]
        if environment := filled(envFrom=plans and option.env_from, env=moved):
            draft.add("variables", environment)
            if "*" not in option.tasks:
                draft.note("The plan task's envFrom and TF_VAR_ entries are now in variables, so every task sees them.")
        if rest := filled(envFrom=restated and option.env_from, env=kept, script=option.script):
            draft.add("taskOptions", {"for": option.tasks} | rest)
        for name in (each["name"] for each in kept if variable_set_by(each["name"])):
            draft.note(f"{name} for {', '.join(option.tasks)} loses to any value that the stack gives the variable.")
    if restated and credentials:
        secrets = [{"secretRef": each["secretNameRef"]} for each in credentials]
        draft.add("taskOptions", {"for": ["*"], "envFrom": secrets})
