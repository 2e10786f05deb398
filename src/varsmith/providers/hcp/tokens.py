"""The token for an HCP Terraform host, from the places where Terraform and the SDKs keep theirs."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from threading import Event

from varsmith.core.ports.programs import run_program
from varsmith.language.formats.json import read_json
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document
from varsmith.providers.common.addresses import base_url, host_of
from varsmith.providers.common.logins import entries_if_any, home_folder
from varsmith.providers.hcp.hcl1 import Setting, read_hcl1

DEFAULT_HOST = "app.terraform.io"
_HELPER_SECONDS = 60


def sdk_url(environ: Mapping[str, str]) -> str | None:
    """The server that TFE_TOKEN is for, as the SDK or the `tfe` provider names it."""
    for name in ("TFE_ADDRESS", "TFE_HOSTNAME"):
        if address := environ.get(name):
            return base_url(address, Location(label=f"${name}"))
    return None


class TokenFinder(NamedTuple):
    files: Files
    environ: Mapping[str, str]
    find_program: Callable[[str], str | None]
    cancelled: Event

    def find(self, url: str) -> str | None:
        host = host_of(url)
        return self._in_environment(host) or self._in_settings(host)

    def _in_environment(self, host: str) -> str | None:
        for name, token in self.environ.items():
            if token and name.startswith("TF_TOKEN_"):
                named = name.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", ".")
                if _is_host(named, host):
                    return token
        if self.environ.get("TFE_TOKEN") and host_of(sdk_url(self.environ) or base_url(DEFAULT_HOST)) == host:
            return self.environ["TFE_TOKEN"]
        return None

    def _in_settings(self, host: str) -> str | None:
        settings: list[Setting] = []
        unreadable: list[VarsmithError] = []
        for path in self._settings_files():
            try:
                in_file = _read_settings(self.files, path)
            except VarsmithError as cause:  # the engines go on without such a file
                unreadable.append(cause)
                continue
            if saved := _saved_token(in_file, host):
                return saved
            settings += in_file
        helped = self._ask_helper(settings, host)
        if helped is None and unreadable:
            raise unreadable[0]
        return helped

    def _settings_files(self) -> list[Path]:
        """Strongest first."""
        if chosen := self.environ.get("TF_CLI_CONFIG_FILE") or self.environ.get("TERRAFORM_CONFIG"):
            paths = [Path(chosen).absolute()]
        else:
            folder = _settings_folder(self.environ)
            names = ("tofu.rc", "terraform.rc") if os.name == "nt" else (".tofurc", ".terraformrc")
            paths = [*self._settings_files_in(folder), *(folder.parent / name for name in names)]
            if config := self.environ.get("XDG_CONFIG_HOME"):
                tofu_folder = Path(config, "opentofu").absolute()
                paths += [*self._settings_files_in(tofu_folder), tofu_folder / "tofurc"]
        return list(filter(self.files.is_file, paths))

    def _settings_files_in(self, folder: Path) -> list[Path]:
        """Strongest first: the later name wins."""
        return [path for path in reversed(self._paths_in(folder)) if path.name.endswith((".tfrc", ".tfrc.json"))]

    def _paths_in(self, folder: Path) -> list[Path]:
        return [folder / entry.name for entry in entries_if_any(self.files, folder)]

    def _ask_helper(self, settings: list[Setting], host: str) -> str | None:
        block = next((each for each in settings if len(each.keys) == 2 and each.keys[0] == "credentials_helper"), None)
        if block is None:
            return None
        name = f"terraform-credentials-{block.keys[1]}"
        program = self.find_program(str(self._helper_path(name, block.where)))
        failed = failure("token", f"the credentials helper {name} failed for {host}", block.where)
        if program is None:
            raise failed
        in_same_file = [each for each in settings if each.where.document is block.where.document]
        arguments = [each.text or "" for each in in_same_file if each.keys == (*block.keys, "args")]
        try:
            done = run_program([program, *arguments, "get", host], self.environ, _HELPER_SECONDS, self.cancelled)
            done.check_returncode()
            return str(json.loads(done.stdout).get("token") or "") or None
        except (OSError, subprocess.SubprocessError, ValueError, AttributeError):
            raise failed from None

    def _helper_path(self, name: str, at: Location) -> Path:
        plugins = _settings_folder(self.environ) / "plugins"
        at_top = self._paths_in(plugins)
        by_platform = [path for folder in at_top for path in self._paths_in(folder)]
        # Another helper whose name only starts like this one's must not be asked.
        named = [path for path in at_top + by_platform if path.name.removesuffix(".exe").partition("_v")[0] == name]
        if not named:
            raise failure("token", f"the credentials helper {name} is not in {plugins}", at)
        return max(named)


def _is_host(name: str, host: str) -> bool:
    """Case, the default port and the spelling of an international name make no difference."""
    try:
        return "/" not in name and host_of(base_url(name)) == host
    except VarsmithError:
        return False


def _settings_folder(environ: Mapping[str, str]) -> Path:
    if os.name == "nt":
        return Path(environ.get("APPDATA") or home_folder(environ)) / "terraform.d"
    return home_folder(environ) / ".terraform.d"


def _read_settings(files: Files, path: Path) -> list[Setting]:
    document = read_document(files, path)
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
