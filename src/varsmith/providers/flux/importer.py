"""The `Terraform` of Flux's tofu-controller. Its order, `values`, `vars`, `varsFrom`, is Varsmith's own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from varsmith.language.problems import failure
from varsmith.language.values.value import Value
from varsmith.model.module.filenames import auto_var_files
from varsmith.model.module.model import Module
from varsmith.providers.common.importing.backends import carry_backend, require_backend
from varsmith.providers.common.importing.draft import Draft, filled
from varsmith.providers.common.importing.entries import env, env_from, withheld
from varsmith.providers.common.importing.fields import Fields
from varsmith.providers.common.importing.jobs import hand_over, use_git_module
from varsmith.providers.common.importing.surroundings import ImportSettings

DEFAULTS = {
    "alwaysCleanupRunnerPod": True,
    "retryStrategy": "StaticInterval",
    "runnerTerminationGracePeriodSeconds": 30,
    "storeReadablePlan": "none",
    "upgradeOnInit": True,
}
_GENERATED = "generated.auto.tfvars.json"
# To Kubernetes' YAML these are a boolean, octal, hexadecimal, binary and 1000; to ours, text or a decimal number.
_READ_OTHERWISE = re.compile(r"[yYnN]|[-+]?(0[0-7]+|0[oO][0-7_]+|0[xX][\da-fA-F_]+|0[bB][01_]+|\d[\d.]*_[\d_.]*)")


def convert(spec: Fields, draft: Draft, around: ImportSettings) -> None:
    _module(spec, draft, around)
    _vars(spec, draft)
    _vars_from(spec, draft)
    _var_files(spec, draft)
    pod = spec.part("runnerPodTemplate").part("spec")
    if environment := filled(envFrom=env_from(pod), env=env(pod, draft, {})):
        draft.add("variables", environment)
    _state(spec, draft, around)
    limits = [name for name in ("planOnly", "destroy") if spec.flag(name)]
    if spec.texts("targets"):
        limits.append("targets")
    if limits:
        draft.note(f"A job has no {' or '.join(limits)}: once approved, it applies the whole module.")
    spec.skip("interval", "suspend")
    draft.note("A Job runs once for each version, with OpenTofu. Nothing plans at an interval to correct drift.")
    job = filled(
        serviceAccountName=spec.text("serviceAccountName") or "tf-runner",
        destroyOnDelete=spec.flag("destroyResourcesOnDeletion"),
    )
    applied_itself = spec.text("approvePlan") == "auto" and not limits
    hand_over(draft, job, "set its destroyResourcesOnDeletion to false", applied_itself=applied_itself)


def _module(spec: Fields, draft: Draft, around: ImportSettings) -> None:
    source, path = spec.part("sourceRef"), spec.text("path")
    kind, name = source.required("kind"), source.required("name")
    repository = around.repositories.get((source.text("namespace") or draft.namespace or "default", name))
    spec.skip("sourceRef")
    if "module" in draft.spec:
        return
    if kind != "GitRepository" or repository is None:
        advice = "Import it together with this resource." if kind == "GitRepository" else "Varsmith cannot read that."
        draft.note(f"The module comes from {kind} {name}. {advice}")
        return
    ref = repository.part("ref")
    if "semver" in ref and not ("commit" in ref or "name" in ref):
        draft.note(f"GitRepository {name} follows a range of versions. Choose a tag for module.git.ref.")
        return
    chosen = ref.text("commit") or ref.text("name") or ref.text("tag") or ref.text("branch") or "master"
    use_git_module(draft, repository.required("url"), chosen, path, repository.part("secretRef").text("name"))


def _scalars(value: Value) -> Iterator[Value]:
    if isinstance(value.data, list | dict):
        items = value.data.values() if isinstance(value.data, dict) else value.data
        for item in items:
            yield from _scalars(item)
    else:
        yield value


def _vars(spec: Fields, draft: Draft) -> None:
    given = {"values": spec.value("values")} if "values" in spec else {}
    if any("${{" in (each.text or "") for value in given.values() for each in _scalars(value)):
        draft.note("values is left out: it holds ${{ }} templates. An Outputs source takes their place.")
        given = {}
    for variable in spec.parts("vars"):
        name = variable.required("name")
        given[name] = variable.value("value")
        if variable.value("valueFrom").data and given[name].data is None:
            draft.note(f"{name} is null, as it was: the controller never reads valueFrom. Varsmith would.")
    for name, value in given.items():
        for scalar in _scalars(value):
            at = scalar.where
            if at.document and _READ_OTHERWISE.fullmatch(at.document.text, at.start, at.end):
                message = f'a value in "{name}" is unquoted, and Kubernetes may have read it as something else'
                raise failure("unquoted", message, at, "Quote it, or import what kubectl get prints.")
            if scalar.spelling:
                draft.note(f"{name} has an unquoted number or boolean, which is written as Kubernetes read it.")
        if draft.lacks(name):
            draft.note(f"{name} is left out: the module does not declare it.")
        elif draft.marks_secret(name) and value.data is not None:
            draft.add("vars", withheld(draft, name))
        else:
            draft.add("vars", {"name": name, "value": value})


def _vars_from(spec: Fields, draft: Draft) -> None:
    for source in spec.parts("varsFrom"):
        keys, optional = source.texts("varsKeys"), source.flag("optional")
        draft.add(
            "varsFrom",
            filled(kind=source.required("kind"), name=source.required("name"), varsKeys=keys, optional=optional),
        )
        draft.note("varsFrom gave only strings. Varsmith reads the text by the variable's declared type.")
        if keys:
            draft.note(
                "A missing key in varsKeys was empty (Secret) or skipped (ConfigMap). Now it is an error, "
                "or is skipped if the source is optional."
            )
        if optional:
            draft.note("optional forgave any failure to read a source. Now it forgives only absence.")


def _var_files(spec: Fields, draft: Draft) -> None:
    """They outrank everything, so they come last."""
    module_path = spec.text("path")
    for name in spec.texts("tfVarsFiles"):
        if path := _file_in_source(draft.module, module_path, name):
            draft.add("varsFrom", {"kind": "File", "path": draft.relative(path)})
        else:
            draft.note(
                f"The values in {name} (tfVarsFiles) are missing, and they beat all others. Add them as the last "
                "entry of varsFrom, or import again with --module in a checkout of the source."
            )
    for mapping in spec.parts("fileMappings"):
        mapping.skip("location", "secretRef")
        name = mapping.required("path")
        advice = " Add its values to varsFrom." if name.endswith((".tfvars", ".tfvars.json")) else ""
        draft.note(f"A job does not get the file {name} (fileMappings).{advice}")
    module_files = draft.module.names if draft.module else ()
    for name in auto_var_files(module_files):
        if ".auto." in name and name > _GENERATED:
            draft.note(f"The module's {name} beat the resource's values. Now the stack's values beat it.")


def _file_in_source(module: Module | None, module_path: str, name: str) -> Path | None:
    """None if it is not at hand. Both paths start at the source's root, which is found from the module's folder."""
    if module is None or module.home is None:
        return None
    files, folder = module.home
    way_up = [".." for _ in PurePosixPath(module_path.lstrip("/")).parts]
    path = files.real(folder.joinpath(*way_up)) / name.lstrip("/")
    return path if files.is_file(path) else None


def _state(spec: Fields, draft: Draft, around: ImportSettings) -> None:
    if (workspace := spec.text("workspace")) != "default":
        draft.spec["workspace"] = workspace
    config = spec.part("backendConfig")
    if spec.value("cloud").data:
        draft.note("A job cannot use a cloud block. For HCP Terraform, use a workspace target instead.")
    elif custom := config.text("customConfiguration"):
        carry_backend(f"terraform {{\n{custom}\n}}\n", draft, around.engine)
    elif not config.flag("disable"):
        config.skip("inClusterConfig")
        suffix = config.text("secretSuffix") or around.resource_name
        draft.spec["backendConfig"] = filled(secret_suffix=suffix, namespace=draft.namespace, in_cluster_config=True)
        require_backend("kubernetes", draft)
