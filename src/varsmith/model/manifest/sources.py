"""Schema: where values come from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, ClassVar

from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import doc, field

OBJECT_NAME = r"^[A-Za-z0-9]([-A-Za-z0-9_.]{0,251}[A-Za-z0-9])?$"
ObjectName = Annotated[str, doc("The object's name.", OBJECT_NAME)]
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
    """One value that is kept somewhere else."""

    one_of: ClassVar = ("env", "file", "configMapKeyRef", "secretKeyRef", "source")
    object_fields: ClassVar = {"config_map_key_ref": "ConfigMap", "secret_key_ref": "Secret"}
    file_field: ClassVar = "file"
    local_fields: ClassVar = ("file", "env")
    env: Annotated[str | None, doc("An environment variable.")] = None
    file: FilePath | None = None
    config_map_key_ref: Annotated[KeyRef | None, doc("One key of a ConfigMap.")] = None
    secret_key_ref: Annotated[KeyRef | None, doc("One key of a Secret. Its text is sensitive.")] = None
    source: Annotated[SourceSpec | None, doc("Any source, with the fields of an entry of varsFrom.")] = None
    key: Annotated[str, doc("A key of the source, or a path into one. Default: the whole.", r"^.+$")] | None = None
    optional: Optional = False

    @property
    def is_optional(self) -> bool:
        reference = self.secret_key_ref or self.config_map_key_ref or self.source
        return self.optional or bool(reference and reference.optional)

    def flaws(self) -> Iterator[tuple[str, str]]:
        source = self.source
        if source is None and self.key is not None:
            yield "key", '"key" goes only with "source"'
        if source and (source.vars_keys is not None or source.merge):
            yield "source", 'a source in valueFrom takes no varsKeys or merge; "key" chooses its one value'
        if isinstance(source, OutputsSource) and source.stack:
            yield "source", "another stack's outputs may not exist yet, so take them in varsFrom, with varsKeys"


TokenFrom = Annotated[ValueFrom | None, doc("Where the service's token is. In a cluster, use secretKeyRef.")]


class Var(Part):
    """One variable's value."""

    one_of: ClassVar = ("value", "valueFrom", "computed")
    name: Annotated[str, doc("The variable's name in the module.", r"^[^\s=]+$")]
    value: Annotated[Value, doc("Any value, null included.")] = field(default_factory=lambda: Value(None))
    value_from: ValueFrom | None = None
    computed: Annotated[Value, doc("A template: every string in it may hold ${...}.")] | None = None
    description: Annotated[str, doc("Shown in targets that have descriptions, in place of the module's.")] = ""
    sensitive: Annotated[bool, doc("Never print or store the value in the clear.")] = False
    override: Annotated[bool, doc("Beat this layer's or stack's varsFrom.")] = False
    merge: Annotated[bool, doc("Merge maps into the weaker value, at any depth.")] = False
    final: Annotated[bool, doc("Make any stronger, different value an error.")] = False


class SourceSpec(Part):
    """An entry of `varsFrom`. A provider's kind subclasses this in its own folder."""

    kind: ClassVar[str]
    is_foreign: ClassVar[bool] = False  # another configuration shapes its values, so extra attributes are no slip
    runs_program: ClassVar[bool] = False  # one that the manifest names, so no store may remember it
    vars_keys: Annotated[
        list[str] | None, doc('The keys to take, each "key", "key:variable" or "key.path:variable". Default: all.')
    ] = None
    optional: Optional = False
    sensitive: Annotated[bool, doc("Treat every value as sensitive.")] = False
    merge: Annotated[bool, doc("Merge maps into the weaker value, at any depth.")] = False

    def __init_subclass__(cls, tag: str = "", kw_only: bool = True) -> None:
        super().__init_subclass__(kw_only)
        cls.kind = tag or cls.__name__


class ObjectSource(SourceSpec):
    name: ObjectName

    def objects(self) -> Iterator[tuple[str, str]]:
        yield self.kind, self.name


class ConfigMapSource(ObjectSource, tag="ConfigMap"):
    """A ConfigMap in the project's manifests, else in the cluster."""


class SecretSource(ObjectSource, tag="Secret"):
    """A Secret in the project's manifests, else in the cluster."""


class WorkspaceRef(Part):
    """An HCP Terraform or Terraform Enterprise workspace."""

    organization: Annotated[str, doc("The organization.")]
    name: Annotated[str, doc("The workspace's name.", OBJECT_NAME)]
    address: Address | None = None
    token_from: TokenFrom = None


class OutputsSource(SourceSpec, tag="Outputs"):
    """The outputs of one of stack, module and workspace."""

    is_foreign: ClassVar = True
    one_of: ClassVar = ("stack", "module", "workspace")
    local_fields: ClassVar = ("module",)
    stack: Annotated[str, doc("A stack of the project, which is then applied first.", r"^.+$")] | None = None
    mock: Annotated[dict[str, Value], doc("Stand-ins for that stack's outputs, for check and run plan only.")] = {}
    module: Annotated[str | None, doc("A folder in which `output` works.")] = None
    workspace: WorkspaceRef | None = None


class EnvVar(Part):
    """One environment variable."""

    name: Annotated[str, doc("The environment variable's name.", r"^[ -<>-~]+$")]
    value: Annotated[str, doc("Taken as it stands: $(NAME) is not expanded.", r"^[^\x00]*$")] = ""
    value_from: ValueFrom | None = None
    computed: Annotated[str | None, doc("A template, which may hold ${...}.")] = None
    sensitive: Annotated[bool, doc("Never print or store the value in the clear.")] = False


class EnvFrom(Part):
    """Every key of a ConfigMap or Secret."""

    one_of: ClassVar = ("configMapRef", "secretRef")
    object_fields: ClassVar = {"config_map_ref": "ConfigMap", "secret_ref": "Secret"}
    config_map_ref: Annotated[ObjectRef | None, doc("Every key of a ConfigMap.")] = None
    secret_ref: Annotated[ObjectRef | None, doc("Every key of a Secret. Their texts are sensitive.")] = None
    prefix: Annotated[str, doc("Put before each key.", r"^[ -<>-~]*$")] = ""
    optional: Optional = False


class Environment(Part):
    """As in a container: a later envFrom beats an earlier one, and env beats them all."""

    env: Annotated[list[EnvVar], doc("Environment variables. They beat envFrom.")] = []
    env_from: Annotated[list[EnvFrom], doc("Whole ConfigMaps and Secrets. A later one beats an earlier one.")] = []
