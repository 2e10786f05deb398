"""The token for an HCP Terraform host, from the places where Terraform and the SDKs keep theirs."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from varsmith.clients.addresses import base_url, host_of
from varsmith.files import read_document
from varsmith.language.formats.json import read_json
from varsmith.language.hcl.evaluate import Evaluator
from varsmith.language.hcl.parser import parse_file
from varsmith.language.hcl.syntax import Block
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.language.values.value import Value

DEFAULT_HOST = "app.terraform.io"


def sdk_url(environ: Mapping[str, str]) -> str | None:
    return base_url(address, Location(label="$TFE_ADDRESS")) if (address := environ.get("TFE_ADDRESS")) else None


def find_token(url: str, environ: Mapping[str, str]) -> str | None:
    host = host_of(url)
    for name, token in environ.items():
        if token and name.startswith("TF_TOKEN_") and name[9:].replace("__", "-").replace("_", ".").lower() == host:
            return token
    if environ.get("TFE_TOKEN") and host_of(sdk_url(environ) or base_url(DEFAULT_HOST)) == host:
        return environ["TFE_TOKEN"]
    home = Path(environ.get("APPDATA" if os.name == "nt" else "HOME") or Path.home())
    dot = "" if os.name == "nt" else "."
    folder = home / f"{dot}terraform.d"
    usual = [folder / "credentials.tfrc.json", home / ".tofurc", home / (".terraformrc" if dot else "terraform.rc")]
    if config := environ.get("XDG_CONFIG_HOME"):
        usual += [Path(config, "opentofu", name) for name in ("credentials.tfrc.json", "tofurc")]
    chosen = environ.get("TF_CLI_CONFIG_FILE")
    helpers = []
    for path in filter(Path.is_file, [Path(chosen)] if chosen else usual):
        document = read_document(path)
        if document.text.lstrip().startswith("{"):
            if (token_value := read_json(document).find(["credentials", host, "token"])) and token_value.text:
                return token_value.text
            continue
        for block in parse_file(document, {"credentials": "parse", "credentials_helper": "parse"}, "outline").blocks:
            if block.type == "credentials" and [label.lower() for label in block.labels] == [host]:
                return _setting(block, "token").text
            if block.type == "credentials_helper" and block.labels:
                helpers.append(block)
    return _ask_helper(helpers[0], host, folder, environ) if helpers else None


def _setting(block: Block, name: str) -> Value:
    attribute = block.body.attributes.get(name)
    return Evaluator().evaluate(attribute.expression, {}) if attribute and attribute.expression else Value(None)


def _ask_helper(block: Block, host: str, folder: Path, environ: Mapping[str, str]) -> str | None:
    name = f"terraform-credentials-{block.labels[0]}"
    programs = sorted(path for depth in ("", "*/") for path in folder.glob(f"plugins/{depth}{name}*"))
    if not programs:
        raise failure("token", f"the credentials helper {name} is not in {folder / 'plugins'}", block.where)
    given = _setting(block, "args").data
    arguments = [item.text or "" for item in given] if isinstance(given, list) else []
    try:
        command = [str(programs[-1]), *arguments, "get", host]
        answer = json.loads(subprocess.run(command, env=environ, capture_output=True, timeout=60, check=True).stdout)
        return str(answer.get("token") or "") or None
    except (OSError, subprocess.SubprocessError, ValueError, AttributeError):
        raise failure("token", f"the credentials helper {name} failed for {host}", block.where) from None
