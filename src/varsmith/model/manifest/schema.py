"""Schema: VarLayer and VarStack."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self, cast

from varsmith.language.durations import whole_seconds
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import digest_field, doc, field
from varsmith.model.manifest.sources import Environment, FilePath, KeyRef, NameRef, ObjectName, SourceSpec, Var
from varsmith.model.manifest.targets import Policy, TargetEntry

if TYPE_CHECKING:
    from varsmith.language.functions.templates import Template
    from varsmith.model.manifest.templates import Templates

STAGES = ("init", "plan", "apply")
APPLY_TASKS = ("setup", *(hook + stage for stage in STAGES for hook in ("pre", "", "post")))
TASKS = (*APPLY_TASKS, *(f"{name}-delete" for name in APPLY_TASKS))
_TASK_PATTERN = rf"^(\*|(setup|(pre|post)?({'|'.join(STAGES)}))(-delete)?)$"


class Requirement(Part):
    """A condition on one label."""

    key: Annotated[str, doc("A label's name.")]
    operator: Annotated[Literal["In", "NotIn", "Exists", "DoesNotExist"], doc("How the label is tested.")]
    values: Annotated[list[str], doc("For In and NotIn.")] = []


class Selector(Part):
    """A Kubernetes label selector. {} takes every stack."""

    match_labels: Annotated[dict[str, str], doc("Labels that it must have, each with this value.")] = {}
    match_expressions: Annotated[list[Requirement], doc("Conditions on labels. All must hold.")] = []


class Dependency(Part):
    """Stacks that must have succeeded first."""

    one_of: ClassVar = ("stack", "selector")
    stack: Annotated[str | None, doc("A stack's name.")] = None
    selector: Selector | None = None
    namespace_selector: Annotated[
        Selector | None, doc("In a ClusterVarLayer, the namespaces in which `selector` looks; default: all.")
    ] = None
    soak: Annotated[
        str, doc("How long they must have held their versions, such as 90s, 10m or 1h.", r"^[0-9]{1,6}[smh]$")
    ] = "0s"

    @property
    def seconds(self) -> int:
        return whole_seconds(self.soak)


class Script(Part):
    """Replaces the task's default command. It runs under sh unless it starts with #!."""

    one_of: ClassVar = ("inline", "path", "configMapSelector")
    object_fields: ClassVar = {"config_map_selector": "ConfigMap"}
    local_fields: ClassVar = ("path",)
    inline: Annotated[str | None, doc("The script itself.")] = None
    path: FilePath | None = None
    config_map_selector: Annotated[KeyRef | None, doc("The key of a ConfigMap that holds the script.")] = None


class TaskOption(Environment):
    """Settings for some of the tasks."""

    tasks: Annotated[
        list[Annotated[str, doc("*, setup, or [pre|post]init|plan|apply, with -delete for destroy.", _TASK_PATTERN)]],
        doc("The tasks that this entry is for: *, setup, or [pre|post]init|plan|apply, with -delete for destroy."),
    ] = field(name="for")
    script: Script | None = None

    def is_for(self, task: str) -> bool:
        return task in self.tasks or "*" in self.tasks


class SecretNameRef(Part):
    """The Secret to take."""

    name: ObjectName
    key: Annotated[str | None, doc("Take only this key.")] = None


class Credential(Part):
    """A Secret whose keys become the environment of every task, but of no version or target."""

    object_fields: ClassVar = {"secret_name_ref": "Secret"}
    secret_name_ref: SecretNameRef


class GitModule(Part):
    """A module in a git repository."""

    object_fields: ClassVar = {"secret_ref": "Secret"}
    url: Annotated[str, doc("The repository's URL, with no password in it.", r"^[^\s-]\S*$")]
    ref: Annotated[str, doc("A branch, tag or commit.", r"^[^\s:+*-][^\s:*]*$")] = "HEAD"
    path: Annotated[str, doc("The module's folder in the repository.", r"^[^\x00]*$")] = "."
    secret_ref: Annotated[NameRef | None, doc("A Secret: username and password, or identity and known_hosts.")] = None


class ModuleRef(Part):
    """The module whose variables these are."""

    one_of: ClassVar = ("path", "git", "configMap")
    object_fields: ClassVar = {"config_map": "ConfigMap"}
    local_fields: ClassVar = ("path",)
    path: FilePath | None = None
    git: GitModule | None = None
    config_map: Annotated[NameRef | None, doc("A ConfigMap with a key for each file.")] = None


class BackendFiles(NamedTuple):
    """What a stack's `backendFiles` hold."""

    paths: tuple[Path, ...] = ()  # weakest first
    settings: Mapping[str, Value] = {}


class LevelSpec(Part):
    local_fields: ClassVar = ("backend_files",)
    vars: Annotated[list[Var], doc("Variables, each with one of value, valueFrom and computed.")] = []
    values: Annotated[dict[str, Value], doc("Plain values by name: short for `vars` entries with no flags.")] = {}
    computed: Annotated[dict[str, Value], doc("Templates by name, computed for each stack.")] = {}
    locals: Annotated[dict[str, Value], doc("Templates by name, for other templates to read. Never delivered.")] = {}
    vars_from: Annotated[list[SourceSpec], doc("Sources of values. A later one beats an earlier one.")] = []
    precedence: Annotated[Literal["varsFrom", "vars"], doc("Whether varsFrom or the inline values win here.")] = (
        "varsFrom"
    )
    variables: Annotated[list[Environment], doc("The environment of every task. TF_VAR_ keeps its prefix.")] = []
    depends_on: Annotated[
        list[str | Dependency],
        doc("Stacks to apply first. Each is a name, or a map of stack or selector, and soak (as in 10m)."),
    ] = []
    credentials: list[Credential] = []
    task_options: list[TaskOption] = []
    policy: Policy | None = None
    module: ModuleRef | None = None
    targets: Annotated[list[TargetEntry], doc("Where the values go. Each entry has one kind of target.")] = []
    backend_type: Annotated[str, doc("The backend for a module that has none.", r"^[a-z][a-z0-9]*$")] | None = None
    backend_config: Annotated[dict[str, Value], doc("Settings for the module's backend block.")] = {}
    backend_files: Annotated[list[FilePath] | None, doc("Files of backend settings, beneath backendConfig.")] = None
    workspace: Annotated[str, doc("The Terraform workspace that holds the state.", r"^\w[-\w.]*$")] | None = None
    state_from_pipeline: Annotated[
        bool | None, doc("Refuse to run until backendConfig or workspace says where the state is.")
    ] = None

    @property
    def own(self) -> Self:
        """Without the settings that it has from its layers."""
        return cast(Self, self.__dict__.get("own", self))

    @property
    def from_files(self) -> BackendFiles:
        return cast(BackendFiles, self.__dict__.get("from_files", BackendFiles()))

    @property
    def templates(self) -> Templates | None:
        """None if it is sure to hold none."""
        return self.__dict__.get("templates")

    @property
    def metadata(self) -> Value:
        """The YAML of its manifest's metadata, for the line of a label."""
        metadata: Value = self.__dict__.get("metadata") or Value(None, self.at())
        return metadata

    @property
    def waiting(self) -> frozenset[Value]:
        """The text of each setting that is still a template."""
        waiting: frozenset[Value] = self.__dict__.get("waiting", frozenset())
        return waiting

    @property
    def written(self) -> Self:
        """As it was before any setting was rendered."""
        return cast(Self, self.templates.written) if self.templates else self.own

    def template(self, source: Value) -> Template:
        assert self.templates
        return self.templates.computed[source]


class LayerSpec(LevelSpec):
    """Values and defaults that many stacks share."""

    selector: Selector | None = None
    priority: Annotated[int, doc("A higher one wins. The default is 0, and the stack stands at 100.")] = 0
    variable_set: Annotated[
        str | None, doc("The variable set that gives runs these values, so that a workspace target leaves them out.")
    ] = None


class ClusterLayerSpec(LayerSpec):
    """Values and defaults for the stacks of many namespaces."""

    namespace_selector: Annotated[
        Selector | None,
        doc("The namespaces that it is for; default: all. With no selector, it takes all their stacks."),
    ] = None


class StackSpec(LevelSpec):
    """One module, its values, and where they go."""

    layers: Annotated[list[str], doc("Layers to take by name, weakest first.")] = []
    owner: Annotated[str, doc("The name on claims. Default: NAMESPACE/STACK.", r"^[-\w./@:]{1,200}$")] | None = None
    pin: (
        Annotated[str, digest_field("Hold the values of the version with this digest.", r"^[0-9a-f]{7,64}$")] | None
    ) = None
    suspend: Annotated[bool, doc("Deliver nothing until this is unset. The targets keep what they have.")] = False
    deletion_policy: Annotated[
        Literal["retain", "delete"],
        doc("Whether the variables stay or go when the stack or a target is removed."),
    ] = "retain"


class Metadata(Part):
    is_kubernetes_metadata: ClassVar = True
    name: ObjectName
    namespace: ObjectName | None = None
    labels: dict[str, str] = {}


class VarLayer(Part):
    """Values and defaults that many stacks share."""

    api_version: Literal["varsmith.dev/v1alpha1"]
    kind: Literal["VarLayer"]
    metadata: Metadata
    spec: LayerSpec = field(default_factory=LayerSpec)


class ClusterVarLayer(Part):
    """A layer for many namespaces. It reads only objects of the operator's that are labelled as shared."""

    api_version: Literal["varsmith.dev/v1alpha1"]
    kind: Literal["ClusterVarLayer"]
    metadata: Metadata
    spec: ClusterLayerSpec = field(default_factory=ClusterLayerSpec)


class VarStack(Part):
    """One module, its values, and where they go."""

    api_version: Literal["varsmith.dev/v1alpha1"]
    kind: Literal["VarStack"]
    metadata: Metadata
    spec: StackSpec = field(default_factory=StackSpec)


class StackSetSpec(Part):
    """Many stacks from one template."""

    paths: Annotated[list[FilePath], doc("Patterns of files or folders. Each {capture} becomes a label.")] = []
    matrix: Annotated[dict[str, list[str]], doc("Labels, each with its values. Every combination is a stack.")] = {}
    exclude: Annotated[list[dict[str, str]], doc("A combination that holds one of these is left out.")] = []
    name: Annotated[str | None, doc("A template of labels. Default: the set's name, then their values.")] = None
    template: Annotated[Value, doc("A VarStack's spec.")] = field(default_factory=lambda: Value(None))


class VarStackSet(Part):
    """Many stacks from one template."""

    api_version: Literal["varsmith.dev/v1alpha1"]
    kind: Literal["VarStackSet"]
    metadata: Metadata
    spec: StackSetSpec
