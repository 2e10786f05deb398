"""The token for an HCP Terraform host, from the places where Terraform and the SDKs keep theirs."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from threading import Event

from varsmith.core.ports.programs import run_program
from varsmith.language.formats.json import read_json
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.files.writing import read_document
from varsmith.providers.common.addresses import base_url, host_of
from varsmith.providers.hcp.hcl1 import Setting, read_hcl1

DEFAULT_HOST = "app.terraform.io"


def sdk_url(environ: Mapping[str, str]) -> str | None:
    """The server that TFE_TOKEN is for, as the SDK or the `tfe` provider names it."""
    for name in ("TFE_ADDRESS", "TFE_HOSTNAME"):
        if address := environ.get(name):
            return base_url(address, Location(label=f"${name}"))
    return None


def find_token(url: str, environ: Mapping[str, str], cancelled: Event | None = None) -> str | None:
    host = host_of(url)
    for name, token in environ.items():
        if token and name.startswith("TF_TOKEN_"):
            named = name.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", ".")
            if _is_host(named, host):
                return token
    if environ.get("TFE_TOKEN") and host_of(sdk_url(environ) or base_url(DEFAULT_HOST)) == host:
        return environ["TFE_TOKEN"]
    settings: list[Setting] = []
    unreadable: list[VarsmithError] = []
    for path in _settings_files(environ):
        try:
            in_file = _read_settings(path)
        except VarsmithError as cause:  # the engines go on without such a file
            unreadable.append(cause)
            continue
        if saved := _saved_token(in_file, host):
            return saved
        settings += in_file
    helped = _ask_helper(settings, host, environ, cancelled)
    if helped is None and unreadable:
        raise unreadable[0]
    return helped


def _is_host(name: str, host: str) -> bool:
    """Case, the default port and the spelling of an international name make no difference."""
    try:
        return "/" not in name and host_of(base_url(name)) == host
    except VarsmithError:
        return False


def _settings_folder(environ: Mapping[str, str]) -> Path:
    if os.name == "nt":
        return Path(environ.get("APPDATA") or Path.home()) / "terraform.d"
    return Path(environ.get("HOME") or Path.home()) / ".terraform.d"


def _settings_files(environ: Mapping[str, str]) -> list[Path]:
    """Strongest first. In a settings folder, the later name wins."""

    def within(folder: Path) -> list[Path]:
        return sorted([*folder.glob("*.tfrc"), *folder.glob("*.tfrc.json")], reverse=True)

    if chosen := environ.get("TF_CLI_CONFIG_FILE") or environ.get("TERRAFORM_CONFIG"):
        paths = [Path(chosen)]
    else:
        folder = _settings_folder(environ)
        names = ("tofu.rc", "terraform.rc") if os.name == "nt" else (".tofurc", ".terraformrc")
        paths = [*within(folder), *(folder.parent / name for name in names)]
        if config := environ.get("XDG_CONFIG_HOME"):
            paths += [*within(Path(config, "opentofu")), Path(config, "opentofu", "tofurc")]
    return list(filter(os.path.isfile, paths))


def _read_settings(path: Path) -> list[Setting]:
    document = read_document(path)
    if document.text.lstrip().startswith("{"):
        return list(_json_settings(read_json(document), ()))
    return read_hcl1(document)


def _json_settings(value: Value, keys: tuple[str, ...]) -> Iterator[Setting]:
    if isinstance(value.data, dict):
        yield Setting(keys, None, value.where)
        for key, item in value.data.items():
            yield from _json_settings(item, (*keys, key))
    elif isinstance(value.data, list):
        for item in value.data:
            yield from _json_settings(item, keys)
    else:
        yield Setting(keys, value.text, value.where)


def _saved_token(settings: list[Setting], host: str) -> str | None:
    for setting in reversed(settings):  # a later block wins
        match setting.keys:
            case (section, name, "token") if section.lower() == "credentials" and _is_host(name, host):
                return setting.text
    return None


def _ask_helper(settings: list[Setting], host: str, environ: Mapping[str, str], cancelled: Event | None) -> str | None:
    block = next((each for each in settings if len(each.keys) == 2 and each.keys[0] == "credentials_helper"), None)
    if block is None:
        return None
    name, plugins = f"terraform-credentials-{block.keys[1]}", _settings_folder(environ) / "plugins"
    installed = [*plugins.glob("terraform-credentials-*"), *plugins.glob("*/terraform-credentials-*")]
    # Another helper whose name only starts like this one's must not be asked.
    programs = sorted(path for path in installed if path.name.removesuffix(".exe").partition("_v")[0] == name)
    if not programs:
        raise failure("token", f"the credentials helper {name} is not in {plugins}", block.where)
    own = [each for each in settings if each.where.document is block.where.document]
    arguments = [each.text or "" for each in own if each.keys == (*block.keys, "args")]
    try:
        done = run_program([str(programs[-1]), *arguments, "get", host], environ, 60, cancelled)
        done.check_returncode()
        return str(json.loads(done.stdout).get("token") or "") or None
    except (OSError, subprocess.SubprocessError, ValueError, AttributeError):
        raise failure("token", f"the credentials helper {name} failed for {host}", block.where) from None
