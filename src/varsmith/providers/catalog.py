"""Which folder serves what. A new kind of source or target is one line here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

from varsmith.language.places import Location
from varsmith.model.manifest.kinds import Kinds

# Each kind's settings, as FOLDER:CLASS, where the class is in that folder's schema.py.
SOURCES = {
    "File": "local:FileSource",
    "ConfigMap": ":ConfigMapSource",  # with no folder, the core reads it itself
    "Secret": ":SecretSource",
    "Sops": "sops:SopsSource",
    "Vault": "vault:VaultSource",
    "AwsSecret": "aws:AwsSecretSource",
    "AwsParameters": "aws:AwsParametersSource",
    "GcpSecret": "gcp:GcpSecretSource",
    "AzureSecret": "azure:AzureSecretSource",
    "Command": "command:CommandSource",
    "Outputs": ":OutputsSource",
    "Plugin": "plugin:PluginSource",
}
TARGETS = {
    "file": "local:FileSpec",
    "workspace": "hcp:WorkspaceSpec",
    "variableSet": "hcp:VariableSetSpec",
    "coder": "coder:CoderSpec",
    "secret": "kubernetes:SecretSpec",
    "job": "kubernetes:JobSpec",
    "plugin": "plugin:PluginSpec",
}
PLUGINS = "plugin"  # serves what installed packages add
REMOTE_BACKENDS = "hcp"  # a module's `cloud` or `remote` block, and the outputs of such a workspace
MODULE_REPOSITORIES = "git"
# The variables that hold a login, and how the names of more begin. `run` masks their values in what its tasks print.
LOGIN_PREFIXES = ("TF_TOKEN_",)
LOGIN_VARIABLES = (
    *("TFE_TOKEN", "CODER_SESSION_TOKEN", "VAULT_TOKEN", "BAO_TOKEN", "SOPS_AGE_KEY"),
    *("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN", "GOOGLE_OAUTH_ACCESS_TOKEN"),
    *("AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_PASSWORD"),
)


def folder_of(listing: str) -> str:
    return listing.partition(":")[0]


class _Schemas(Mapping[str, Any]):
    """Imports a schema when a manifest first names its kind."""

    def __init__(self, listings: Mapping[str, str]) -> None:
        self._listings = listings

    def __getitem__(self, kind: str) -> Any:
        folder, _, name = self._listings[kind].partition(":")
        module = f"varsmith.providers.{folder}.schema" if folder else "varsmith.model.manifest.sources"
        return getattr(import_module(module), name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listings)

    def __len__(self) -> int:
        return len(self._listings)


def kinds_permitting(permit: Callable[[str, Location], None]) -> Kinds:
    """`permit` is asked before a plug-in's code is imported. See `Access.permit_plugin`."""

    def plugin(role: Any, name: str, at: Location) -> Any:
        permit(name, at)
        return import_module(f"varsmith.providers.{PLUGINS}.loading").find_plugin(role, name, at).spec

    return Kinds(_Schemas(SOURCES), _Schemas(TARGETS), plugin)


KINDS = kinds_permitting(lambda name, at: None)  # for a person's own manifests, never for a cluster's
