"""What a cluster's stacks may do. Their authors must not borrow this machine's files, environment or logins."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from varsmith.core.ports.access import Access, FetchRules
from varsmith.fronts.wiring.allowed_plugins import allowed_plugins
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, error, failure
from varsmith.model.files.refused import RefusedFiles
from varsmith.model.manifest.project import Level, Stack
from varsmith.model.manifest.references import local_references
from varsmith.model.manifest.sources import OutputsSource
from varsmith.model.manifest.targets import TargetEntry
from varsmith.model.module.engine import find_program

TENANT_FILES = RefusedFiles("the operator lends no files")
# All that git may see of this machine's environment.
_LENT = (
    "PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
)
_USE_KEY_REF = "Use secretKeyRef or configMapKeyRef."
# As a manifest spells each, with what serves in a cluster. A plug-in's fields are not known here.
_LOCAL_FIELDS = {
    ("ModuleRef", "path"): ("module.path", "Use module.git or module.configMap."),
    ("ValueFrom", "env"): ("valueFrom.env", _USE_KEY_REF),
    ("ValueFrom", "file"): ("valueFrom.file", _USE_KEY_REF),
    ("FileSource", "path"): ("a File source", "Put the values in a ConfigMap."),
    ("SopsSource", "path"): ("a Sops source", "Put the values in a Secret."),
    ("OutputsSource", "module"): ("an Outputs source with a module", "Name a stack or a workspace instead."),
    ("Script", "path"): ("script.path", "Use script.inline or script.configMapSelector."),
    ("FileTarget", "path"): ("a file target", "A secret target with format: tfvars holds the same."),
    **{
        (level, "backend_files"): ("backendFiles", "Use backendConfig.")
        for level in ("StackSpec", "LayerSpec", "ClusterLayerSpec")
    },
}


class TenantAccess(Access):
    def __init__(
        self,
        environ: Mapping[str, str],
        hosts: Sequence[str],
        checkouts: str | None,
        *,
        offline: bool = False,
    ) -> None:
        """`hosts` are globs of the allowed hosts; if empty, all are. `checkouts` is None for the user's cache."""
        self._lent = {name: text for name, text in environ.items() if name.upper() in _LENT}
        self._hosts, self._checkouts, self._offline = hosts, checkouts, offline
        self._plugins = allowed_plugins(environ)

    @property
    def environ(self) -> Mapping[str, str]:
        return {}

    @property
    def is_offline(self) -> bool:
        return self._offline

    def permit_stack(self, stack: Stack, levels: Sequence[Level]) -> None:
        problems = []
        for level in levels:
            for part, field in local_references(level.spec):
                what, hint = _LOCAL_FIELDS.get((part.schema_name(), field), (f"{part.schema_name()}.{field}", ""))
                message = f"{level.label} uses {what}, but the operator lends no files or environment"
                problems.append(error("refused", message, hint=hint))
            for name in _other_namespaces_stacks(level, stack):
                message = f"{level.label} depends on {name}, which is in another namespace"
                problems.append(error("refused", message, hint="Only a ClusterVarLayer's dependsOn can do that."))
        if not stack.owner.startswith(f"{stack.namespace}/"):
            problems.append(error("refused", f'in a cluster, the owner must start with "{stack.namespace}/"'))
        if problems:
            raise VarsmithError(*problems)

    def permit_target(self, entry: TargetEntry) -> None:
        if any(local_references(entry)):
            raise failure(
                "refused", f"a {entry.kind} target needs files or an environment, and the operator lends none"
            )

    def permit_local_run(self) -> None:
        raise failure("refused", "a cluster's stack runs in its job target, and not on this machine")

    def permit_host(self, host: str, at: Location) -> None:
        if self._offline:
            raise failure("offline", f"{host} is not asked, because of --offline", at)
        if self._hosts and not any(fnmatchcase(host, glob.lower()) for glob in self._hosts):
            hint = "The chart's allowedAddresses lists them."
            raise failure("refused", f"{host} is not among the addresses that the operator allows", at, hint)

    def permit_plugin(self, name: str, at: Location) -> None:
        self._plugins.permit(name, at)

    def permit_command(self, program: str, at: Location) -> None:
        raise failure("refused", f"{program} is refused: the operator runs no program that a manifest names", at)

    def permit_machine_login(self, service: str, at: Location) -> None:
        hint = "Set credentialsFrom to a Secret of this namespace."
        raise failure("refused", f"the operator lends no login for {service}", at, hint)

    def find_program(self, name: str) -> str | None:
        return find_program(name, self._lent) if name == "git" else None

    def fetch_rules(self, namespace: str | None) -> FetchRules:
        # One namespace must not be handed a commit that only another's credentials could fetch.
        part = namespace or "default"
        return FetchRules(self._lent, self._checkouts, part, is_isolated=True, follows_redirects=not self._hosts)

    def recorded_namespace(self, stack: Stack, recorded: str | None) -> str | None:
        """A stack's author can write its store too, so a record may not lead elsewhere."""
        return stack.namespace

    def remedy(self, *, anywhere: str, in_manifest: str) -> str:
        return in_manifest


def _other_namespaces_stacks(level: Level, stack: Stack) -> list[str]:
    """A cluster layer may wait for another namespace's stack. Nothing may read its outputs."""
    names = [source.stack for source in level.spec.vars_from if isinstance(source, OutputsSource)]
    if not level.is_cluster:
        names += [entry if isinstance(entry, str) else entry.stack for entry in level.spec.depends_on]
    return [name for name in names if name and "/" in name and not name.startswith(f"{stack.namespace}/")]
