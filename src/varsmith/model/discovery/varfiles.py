"""A var file as evidence: its keys, and whether it holds values or a backend's settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.model.discovery import words
from varsmith.model.discovery.survey import LOOSE_SUFFIXES, VALUE_SUFFIXES
from varsmith.model.discovery.words import Parts

# Settings that say where a state is, and the others that backends commonly take.
_PLACES = frozenset(
    """bucket key prefix path storage_account_name container_name address conn_str schema_name secret_suffix
    organization workspaces workspace_key_prefix workspace_dir dynamodb_table""".split()  # noqa: SIM905
)
_SETTINGS = _PLACES | frozenset(
    """region encrypt profile role_arn assume_role kms_key_id acl use_lockfile endpoint endpoints use_path_style
    force_path_style access_key secret_key token resource_group_name subscription_id tenant_id client_id client_secret
    sas_token use_azuread_auth use_oidc use_msi environment credentials impersonate_service_account hostname namespace
    config_path lock_address unlock_address lock_method unlock_method username password scheme
    skip_credentials_validation skip_region_validation skip_metadata_api_check skip_requesting_account_id
    skip_s3_checksum""".split()  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class VarFile:
    folder: Parts
    name: str
    stem: str
    keys: frozenset[str]
    is_broken: bool
    is_backend: bool

    @property
    def parts(self) -> Parts:
        return (*self.folder, self.name)


def read_var_file(
    root: Path, folder: Parts, name: str, values_in: Callable[[Path], Mapping[str, Value]]
) -> VarFile | None:
    """None for a file that turns out to be something else, such as an application's backend.conf."""
    try:
        keys, is_broken = frozenset(values_in(root.joinpath(*folder, name))), False
    except VarsmithError:
        keys, is_broken = frozenset(), True
    stem = stem_of(name)
    is_loose = name.endswith(LOOSE_SUFFIXES)
    is_backend = name.endswith(".tfbackend") or _holds_backend(folder, stem, keys)
    if is_loose and not (is_backend and keys):
        return None
    return VarFile(folder, name, stem, keys, is_broken, is_backend)


def stem_of(name: str) -> str:
    suffix = next(each for each in (*VALUE_SUFFIXES, ".tfbackend", *LOOSE_SUFFIXES) if name.endswith(each))
    return name.removesuffix(suffix).removesuffix(".auto")


def is_example(name: str) -> bool:
    return not words.EXAMPLES.isdisjoint(words.tokens(stem_of(name)))


def _holds_backend(folder: Parts, stem: str, keys: frozenset[str]) -> bool:
    """The name is not enough: an application has a backend too."""
    if 2 * len(keys & _SETTINGS) < len(keys):
        return False
    if stem == "backend":
        return True
    if not keys:
        return "backend" in words.tokens(stem)
    return bool(keys & _PLACES and words.BACKEND.intersection(words.all_tokens([*folder[-1:], stem])))
