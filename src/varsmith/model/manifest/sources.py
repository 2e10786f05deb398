"""Schema: where values come from."""

from __future__ import annotations

from typing import Annotated, ClassVar, TypeAlias

from msgspec import field

from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part, doc

ObjectName = Annotated[str, doc("The object's name.", r"^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$")]
FilePath = Annotated[str, doc("A path, relative to this file.", r"^[^\x00]+$")]
Optional = Annotated[bool, doc("Carry on if it does not exist. Any other failure to read it is still an error.")]
Address = Annotated[str, doc("A host name or a URL. Plain http is for loopback only.")]


class NameRef(Part):
    name: ObjectName


class ObjectRef(Part):
    """A whole ConfigMap or Secret."""

    name: ObjectName
    optional: Optional = False


class KeyRef(Part):
    """One key of a ConfigMap or Secret."""

    name: ObjectName
    key: Annotated[str, doc("The key to read.")]
    optional: Optional = False


class ValueFrom(Part):
    """Text kept somewhere else."""

    one_of: ClassVar = ("env", "file", "configMapKeyRef", "secretKeyRef")
    env: Annotated[str | None, doc("An environment variable.")] = None
    file: FilePath | None = None
    config_map_key_ref: KeyRef | None = None
    secret_key_ref: KeyRef | None = None
    optional: Optional = False


class Var(Part):
    """One variable's value."""

    one_of: ClassVar = ("value", "valueFrom")
    name: Annotated[str, doc("The variable's name in the module.", r"^[^\s=]+$")]
    value: Annotated[Value, doc("Any value, null included.")] = field(default_factory=lambda: Value(None))
    value_from: ValueFrom | None = None
    description: Annotated[str, doc("Shown in targets that have descriptions, in place of the module's.")] = ""
    sensitive: Annotated[bool, doc("Never print or store the value in the clear.")] = False
    override: Annotated[bool, doc("Beat this layer's or stack's varsFrom.")] = False
    merge: Annotated[bool, doc("Merge maps into the weaker value, at any depth.")] = False
    final: Annotated[bool, doc("Make any stronger, different value an error.")] = False


class BaseSource(Part, tag_field="kind", kw_only=True):
    vars_keys: Annotated[
        list[str] | None, doc('The keys to take, each "key", "key:variable" or "key.path:variable". Default: all.')
    ] = None
    optional: Optional = False
    sensitive: Annotated[bool, doc("Treat every value as sensitive.")] = False
    merge: Annotated[bool, doc("Merge maps into the weaker value, at any depth.")] = False


class FileSource(BaseSource, tag="File"):
    """A .tfvars, .json, .yaml or .env file."""

    path: FilePath


class ConfigMapSource(BaseSource, tag="ConfigMap"):
    """A ConfigMap in the project's manifests, else in the cluster."""

    name: ObjectName


class SecretSource(BaseSource, tag="Secret"):
    """A Secret in the project's manifests, else in the cluster."""

    name: ObjectName


class SopsSource(BaseSource, tag="Sops"):
    """A file that the sops program decrypts."""

    path: FilePath


class VaultSource(BaseSource, tag="Vault"):
    """A KV secret in Vault or OpenBao."""

    path: FilePath
    mount: Annotated[str, doc("Where the KV engine is mounted.")] = "secret"
    version: Annotated[int | None, doc("The secret's version, in KV version 2. Default: the latest.")] = None
    address: Address | None = None
    token_from: ValueFrom | None = None


class WorkspaceRef(Part):
    """An HCP Terraform or Terraform Enterprise workspace."""

    organization: Annotated[str, doc("The organization.")]
    name: ObjectName
    address: Address | None = None
    token_from: ValueFrom | None = None


class OutputsSource(BaseSource, tag="Outputs"):
    """Another configuration's outputs."""

    one_of: ClassVar = ("module", "workspace")
    module: Annotated[str | None, doc("A folder in which `output` works.")] = None
    workspace: WorkspaceRef | None = None


Source: TypeAlias = FileSource | ConfigMapSource | SecretSource | SopsSource | VaultSource | OutputsSource


class EnvVar(Part):
    """One environment variable."""

    name: Annotated[str, doc("The environment variable's name.", r"^[ -<>-~]+$")]
    value: Annotated[str, doc("Taken as it stands: $(NAME) is not expanded.", r"^[^\x00]*$")] = ""
    value_from: ValueFrom | None = None
    sensitive: Annotated[bool, doc("Never print or store the value in the clear.")] = False


class EnvFrom(Part):
    """Every key of a ConfigMap or Secret."""

    one_of: ClassVar = ("configMapRef", "secretRef")
    config_map_ref: ObjectRef | None = None
    secret_ref: ObjectRef | None = None
    prefix: Annotated[str, doc("Put before each key.", r"^[ -<>-~]*$")] = ""
    optional: Optional = False


class Environment(Part, kw_only=True):
    """As in a container: a later envFrom beats an earlier one, and env beats them all."""

    env: list[EnvVar] = []
    env_from: list[EnvFrom] = []
